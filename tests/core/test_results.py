"""Tool return values and exceptions as results, error messages, and the `@tool` call signature."""

import asyncio
import itertools
import json
import logging
from collections import deque
from dataclasses import dataclass
from datetime import date
from fractions import Fraction

import numpy as np
import pytest
from pydantic import BaseModel, ConfigDict

from weatherkit.core.results import (
    get_result_text,
    is_success,
    make_error_result,
    make_success_result,
)
from weatherkit.core.tool_policy import get_tool_policy
from weatherkit.errors import ToolError
from weatherkit.language import Text, create_turn
from weatherkit.toolcall import tool
from weatherkit.turn import use_turn


class Account:
    def __init__(self):
        self.owner, self._password = "Ann", "hunter2"


class Money:
    def __str__(self):
        return "$5"


class Unprintable:
    def __str__(self):
        raise RuntimeError("no text")


@dataclass
class Fit:
    weights: object


class Matrix(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)
    rows: np.ndarray


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (np.int64(7), 7),
        (np.float32(0.5), 0.5),
        (np.bool_(True), True),
        (np.array([[1, 2], [3, 4]]), [[1, 2], [3, 4]]),
        (deque([np.int8(1)]), [1]),
        (map(abs, [-1, -2]), [1, 2]),
        ([{1: "a", (2, 3): "b"}], [{"1": "a", "(2, 3)": "b"}]),
        ([float("nan"), float("inf")], ["nan", "inf"]),
        (["a\ud83d", "\ud83d\ude00"], ["a\ufffd", "😀"]),
        ([Account(), Money(), Text("Hello")], [{"owner": "Ann"}, "$5", "Hello"]),
        ([Fit(np.arange(2)), Matrix(rows=np.arange(2))], [{"weights": [0, 1]}, {"rows": [0, 1]}]),
    ],
)
def test_unserializable_value_is_converted_to_json(value, expected):
    result = make_success_result(value)
    assert json.loads(json.dumps(result)) == {"status": "success", "result": expected}


@pytest.mark.parametrize("value", [date(2027, 1, 4), Fraction(1, 3), b"\xff", Fit(1), (1, 2)])
def test_serializable_value_is_unchanged(value):
    assert make_success_result(value)["result"] == value


def make_cycle():
    cycle = []
    cycle.append(cycle)
    return cycle


@pytest.mark.parametrize("make_value", [make_cycle, itertools.count, lambda: 10**5000])
def test_unbounded_value_returns_error(make_value):
    result = asyncio.run(tool(lambda: make_value())())
    assert result["status"] == "error"
    assert "too large" in result["error_message"] or "contains itself" in result["error_message"]


@pytest.mark.parametrize(
    "error", [0.03, 2, None, "", False, [0.1, 0.2], {"x": 0.1}, np.ones(2), np.nan, "±3 cm", "0.5%"]
)
def test_numeric_or_empty_error_field_is_success(error):
    assert is_success({"slope": 2.0, "error": error})
    assert is_success(make_success_result({"slope": 2.0, "error": error}))
    assert "slope" in get_result_text(make_success_result({"slope": 2.0, "error": error}))


@pytest.mark.parametrize(
    "error", ["No.", "404", "2.5 is odd", True, ["No."], {"message": "No."}, {"code": 404}]
)
def test_descriptive_error_field_is_failure_unless_status_is_success(error):
    assert not is_success({"error": error})
    assert is_success({"status": "success", "error": error})


@pytest.mark.parametrize("message", ["n must be even", 'Send {"n": {"a": 2}}', "{n} {} {0} { }{"])
@pytest.mark.parametrize("wrap", [str, Text, ValueError])
@pytest.mark.parametrize("user_message", ["What is it?", "这是什么"])
def test_tool_error_message_is_shown_verbatim(message, wrap, user_message):
    with use_turn(create_turn(user_message)):
        assert make_error_result(ToolError(wrap(message)))["error_message"] == message


@pytest.mark.parametrize("wrap", [str, Text])
def test_known_fields_are_filled_beside_literal_braces(wrap):
    error = ToolError(wrap('{n:,} is not in {"a", "b"} or {other}'), n=1000)
    assert str(error) == '1,000 is not in {"a", "b"} or {other}'


def test_unexpected_exception_text_is_logged_and_not_returned(caplog):
    result = make_error_result(ConnectionError("postgres://app:hunter2@db"))
    assert "ConnectionError" in result["error_message"]
    assert "hunter2" not in str(result)
    assert "hunter2" in caplog.text


def test_returned_exception_reveals_only_its_type(caplog):
    error = ConnectionError("hunter2")
    result = make_success_result({"values": [1, error, ToolError("No city.")]})
    assert result["values"] == [1, make_error_result(error)["error_message"], "No city."]
    assert ("hunter2" in str(result), "hunter2" in caplog.text) == (False, True)
    assert asyncio.run(tool(lambda: ToolError("No city."))())["status"] == "error"


def test_tool_error_in_task_group_keeps_its_message_and_choices():
    group = ExceptionGroup("tasks", [ToolError("Which?").offering(["a", "b"])])
    expected = {"status": "error", "error_message": "Which?", "choices": ["a", "b"]}
    assert make_error_result(group) == expected


def test_unformattable_tool_error_returns_error_result():
    result = make_error_result(ToolError("{value}", value=Unprintable()))
    assert "RuntimeError" in result["error_message"]


def test_log_record_with_unprintable_argument_is_created_unchanged():
    argument = Unprintable()
    record = logging.getLogger("other").makeRecord("other", 40, "", 0, "%s", (argument,), None)
    assert record.args == (argument,)


@pytest.mark.parametrize(("args", "kwargs"), [((1, 2), {}), ((1,), {"number": 2})])
def test_surplus_or_duplicate_positional_argument_raises_type_error(args, kwargs):
    @tool
    def scale(number: int, *, factor: int = 2):
        return number * factor

    with pytest.raises(TypeError, match="argument"):
        asyncio.run(scale(*args, **kwargs))


def test_sticky_parameters_are_validated():
    def convert(units: str = ""):
        return units

    assert get_tool_policy(tool(sticky=["units"])(convert)).sticky == {"units"}
    with pytest.raises(ValueError, match="unit"):
        tool(sticky=["unit"])(convert)
