"""How the model's probabilities and a tool's parsers determine an argument's value."""

import json
from datetime import datetime

import pytest
from google.adk.models import LlmRequest
from google.adk.tools import FunctionTool
from pydantic import BaseModel

from tests.conversation import run_conversation
from tests.models.local.scripted_agents import create_agent, list_steps
from weatherkit import tools
from weatherkit.models.local.agent_spec import ToolSpec, parse_agent_spec
from weatherkit.models.local.planning.arguments import ArgumentDecoder
from weatherkit.models.local.planning.coverage import list_unused_phrases
from weatherkit.models.local.planning.grounding import Evidence


@pytest.fixture(autouse=True)
def fixed_clock(time_machine):
    """The date parsers read the clock: on a Friday, "evening" and "Friday, evening" are equal."""
    time_machine.move_to(datetime(2027, 1, 4, 8))


@pytest.fixture
def decode_value(scripted):
    def write(function, name, question, probabilities, last=None, labels=None):
        request = LlmRequest()
        request.append_tools([FunctionTool(function)])
        (tool,) = parse_agent_spec(request).tools.values()
        end = ")\n" if name == list(tool.parameters)[-1] else ","
        formatted = {
            f"={'None' if text is None else json.dumps(text, ensure_ascii=False)}{end}": probability
            for text, probability in probabilities.items()
        }
        script = dict.fromkeys((f"{item}" for item in tool.parameters), "=None") | {name: formatted}
        evidence = Evidence(question, earlier_texts=[last] if last else [])
        decoder = ArgumentDecoder(
            scripted(script | (labels or {})), tool, evidence, {name: last}, ""
        )
        return decoder.decode_call("").call.args.get(name)

    return write


@pytest.mark.parametrize(
    ("function", "name", "question", "copied", "whole"),
    [
        (tools.calculate_tax, "income", "月薪2万交多少税", "2万", "月薪2万"),
        (tools.calculate_tax, "income", "Tax on 20k a month?", "20k", "20k a month"),
        (tools.convert_time, "time", "北京明天晚上8点半是伦敦几点", "8点", "明天晚上8点半"),
        (tools.get_weather, "when", "Rain tomorrow morning?", "tomorrow", "tomorrow morning"),
        (tools.get_weather, "city", "Rain in Naples, Florida?", "Naples", "Naples, Florida"),
    ],
)
def test_truncated_text_is_extended_by_words_that_change_its_value(
    decode_value, function, name, question, copied, whole
):
    assert decode_value(function, name, question, {copied: 0.9, whole: 0.01}) == whole
    assert decode_value(function, name, question, {copied: 0.9, whole: 1e-5}) == copied


@pytest.mark.parametrize(
    ("question", "name", "probabilities", "expected"),
    [
        ("广州明天下雨吗", "when", {"明天下雨": 0.6, "明天": 0.2, None: 0.1}, "明天"),
        ("嘿小度杭州冷吗", "city", {"小度杭州": 0.6, "杭州": 0.2, None: 0.1}, "杭州"),
        ("qwzx is it cold", "city", {"qwzx": 0.6, None: 0.3}, None),
        ("后天下午风大不大", "city", {"后天下午": 0.99, None: 0.001}, None),
        ("Rain in Qwzxdorf?", "city", {"Qwzxdorf": 0.99, None: 0.001}, "Qwzxdorf"),
        ("Rain in Paris, Qwzx?", "city", {"Paris, Qwzx": 0.7, "Paris": 0.3}, "Paris, Qwzx"),
    ],
)
def test_unparsable_text_needs_a_much_higher_probability(
    decode_value, question, name, probabilities, expected
):
    assert decode_value(tools.get_weather, name, question, probabilities) == expected


@pytest.mark.parametrize(
    ("name", "last", "question", "copied", "addition", "expected"),
    [
        ("city", "Paris", "No, Texas", "Texas", "Texas", "Paris, Texas"),
        ("city", "Paris", "And Rome?", "Rome", "Rome", "Rome"),
        ("when", "周五", "那第二天呢", "第二天", "第二天", "周五, 第二天"),
        ("when", "Friday", "Rain by evening?", "Friday", "evening", "Friday, evening"),
        ("when", "Friday", "And Saturday?", "Saturday", "Saturday", "Saturday"),
    ],
)
def test_follow_up_may_add_to_the_last_value(
    decode_value, name, last, question, copied, addition, expected
):
    probabilities = {copied: 0.9, f"{last}, {addition}": 0.1}
    assert decode_value(tools.get_weather, name, question, probabilities, last) == expected


@pytest.mark.parametrize(("last", "new"), [("Friday", "Sunday"), ("周三, 早晚", "1月7号")])
def test_another_day_replaces_the_last_one_and_makes_no_list(decode_value, last, new):
    probabilities = {f"{last}, {new}": 0.9, new: 0.1}
    assert decode_value(tools.get_weather, "when", f"{new}?", probabilities, last) == new


@pytest.mark.parametrize(
    ("name", "last", "new", "expected"),
    [
        ("when", "tomorrow morning", "evening", "tomorrow, evening"),
        ("when", "明天上午", "下午", "明天, 下午"),
        ("city", "Paris, Texas", "Tennessee", "Paris, Tennessee"),
    ],
)
@pytest.mark.parametrize("written", ["{new}", "{last}, {new}"])
def test_follow_up_may_replace_the_end_of_the_last_value(
    decode_value, name, last, new, expected, written
):
    probabilities = {new: 0.05, written.format(last=last, new=new): 0.9, expected: 0.01}
    assert decode_value(tools.get_weather, name, f"{new}?", probabilities, last) == expected


@pytest.mark.parametrize(
    ("last", "question", "kept", "spliced"),
    [
        ("tomorrow morning", "And the evening?", "tomorrow", "tomorrow evening"),
        ("明天上午", "下午呢", "明天上午", "明天下午"),
    ],
)
def test_previous_and_new_value_may_be_joined_without_a_comma(
    decode_value, last, question, kept, spliced
):
    assert (
        decode_value(tools.get_weather, "when", question, {kept: 0.1, spliced: 0.9}, last)
        == spliced
    )


@pytest.mark.parametrize("step", ["the day after", "the next day"])
def test_relative_day_extends_a_previous_relative_day(decode_value, step):
    last = "Friday, the next day"
    probabilities = {f"Friday, {step}": 0.9, f"{last}, {step}": 0.1}
    assert (
        decode_value(tools.get_weather, "when", f"And {step}?", probabilities, last)
        == f"{last}, {step}"
    )


def test_small_enum_needs_a_higher_probability_than_a_large_one(decode_value):
    assert (
        decode_value(tools.get_weather, "about", "Hot?", {"temperature": 0.5, None: 0.5})
        == "temperature"
    )
    assert decode_value(tools.get_weather, "units", "Hot?", {"imperial": 0.8, None: 0.2}) is None
    assert (
        decode_value(tools.get_weather, "units", "In F?", {"imperial": 0.99, None: 0.01})
        == "imperial"
    )


def test_unparsable_place_in_the_message_is_not_replaced_by_the_previous_one(decode_value):
    probabilities = {"Qwzxdorf": 0.6, "Oslo": 0.3}
    assert decode_value(tools.get_weather, "city", "Qwzxdorf?", probabilities, "Oslo") == "Qwzxdorf"


def test_word_of_a_follow_up_may_replace_the_start_of_the_previous_value(decode_value):
    probabilities = {"last weekend": 0.6, "this weekend": 0.3}
    value = decode_value(tools.get_weather, "when", "and this one?", probabilities, "last weekend")
    assert value == "this weekend"


@pytest.mark.parametrize(
    ("name", "message", "value"),
    [("when", "聽日香港會唔會落雨", "聽日"), ("city", "ニューヨークは今何時？", "ニューヨーク")],
)
def test_value_that_the_message_names_is_not_omitted(decode_value, name, message, value):
    assert decode_value(tools.get_weather, name, message, {None: 0.99, value: 0.01}) == value


def test_place_in_the_message_outweighs_the_previous_one(decode_value):
    probabilities = {"Oslo": 0.8, "Lima": 0.1}
    assert decode_value(tools.get_weather, "city", "and Lima?", probabilities, "Oslo") == "Lima"


@pytest.mark.parametrize(
    ("question", "day", "expected"),
    [("聽日香港落雨嗎", "聽日", "聽日"), ("Wait a second, is it warm?", "a second", None)],
)
def test_improbable_day_is_kept_only_in_traditional_characters(
    decode_value, question, day, expected
):
    assert decode_value(tools.get_weather, "when", question, {None: 1, day: 1e-7}) == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [("Add Ann", {"name": "Ann"}), ("Add Ann, ann@x.org", {"name": "Ann", "email": "ann@x.org"})],
)
def test_email_address_that_the_user_did_not_give_is_left_out(scripted, question, expected):
    class Person(BaseModel):
        name: str
        email: str | None = None

    def add_person(person: Person) -> None:
        """Add a person."""

    scripted({f"{question}\n": 'add_person(person={"name": "Ann", "email": "ann@x.org"})\n'})
    (turn,) = run_conversation(question, agent=create_agent(tools=[add_person]))
    assert list_steps(turn) == [[(expected,)]]


@pytest.mark.parametrize(
    ("question", "phrase", "label", "expected"),
    [
        ("Good morning, is it cold?", "morning", " aside", None),
        ("Morning! Is it cold?", "morning", " aside", None),
        ("In the morning, is it cold?", "In the morning", " asked", "In the morning"),
        ("我昨天刚到，明天冷吗", "昨天", " aside", "明天"),
        ("I wonder, is it cold tonight?", "tonight", " aside", "tonight"),
        ("昨日着いたけど、寒い？", "昨日", " aside", None),
    ],
)
def test_day_in_an_aside_is_not_the_requested_one(decode_value, question, phrase, label, expected):
    probabilities, labels = {phrase: 0.6, None: 0.3, "明天": 0.1}, {f'"{phrase}" is:': label}
    assert (
        decode_value(tools.get_weather, "when", question, probabilities, None, labels) == expected
    )


@pytest.mark.parametrize(
    ("aside", "label", "expected"),
    [(0.85, " asked", "现在"), (0.85, " aside", "昨天"), (0.7, " asked", "昨天")],
)
def test_aside_is_replaced_only_by_a_requested_phrase(decode_value, aside, label, expected):
    probabilities = {"昨天": 0.9, None: 0.05, "现在": 0.05}
    labels = {'"昨天" is:': {" aside": aside, " other": 1 - aside}, '"现在" is:': label}
    question = "昨天淋雨了，现在还下吗"
    assert (
        decode_value(tools.get_weather, "when", question, probabilities, None, labels) == expected
    )


def test_aside_does_not_take_the_phrase_of_another_parameter(decode_value):
    name, question = "from_city", "I am in Oslo, what is 9am in Lima?"
    labels = {'"Oslo" is:': {" aside": 0.9, " other": 0.1}, '"Lima" is:': " asked"}
    probabilities = {"Oslo": 0.98, "Lima": 0.01, None: 0.01}
    assert decode_value(tools.convert_time, name, question, probabilities, None, labels) == "Oslo"


def test_unparsable_fragment_of_a_day_becomes_the_whole_day(decode_value):
    probabilities = {"日下晝": 0.95, None: 0.049, "聽日下晝": 0.001}
    assert decode_value(tools.get_weather, "when", "聽日下晝落唔落雨", probabilities) == "聽日下晝"


@pytest.mark.parametrize(
    ("schema", "question", "probabilities", "expected"),
    [
        ({"enum": ["cold", "hot"]}, "A hot one", {'"hot"': 0.3, "None": 0.7}, "hot"),
        ({"enum": ["cold", "hot"]}, "Any one", {'"hot"': 0.8, "None": 0.2}, None),
        ({"enum": [*"WXYZ"]}, "Any one", {'"X"': 0.8, "None": 0.2}, None),
        ({"enum": [*"WXYZ"]}, "The second one", {'"X"': 0.9, "None": 0.1}, "X"),
        ({}, "In Linz", {'"Linz, Austria"': 0.6, '"Linz"': 0.39, "None": 0.01}, "Linz, Austria"),
        ({}, "In Linz", {'"Graz"': 0.6, '"Linz"': 0.39, "None": 0.01}, "Linz"),
    ],
)
def test_described_parameter_follows_the_message(
    scripted, schema, question, probabilities, expected
):
    parameters = {"value": {"type": "string", "description": "A format."} | schema}
    tool = ToolSpec("find", "Find.", parameters, [], {})
    engine = scripted({"    value": {f"={code},\n": p for code, p in probabilities.items()}})
    proposal = ArgumentDecoder(engine, tool, Evidence(question), {}, "").decode_call("")
    assert proposal.call.args.get("value") == expected


def test_previous_value_is_not_joined_to_a_truncated_phrase(decode_value):
    probabilities = {"周日, 一天": 0.9, "周日, 头一天": 3e-5}
    value = decode_value(tools.get_weather, "when", "那头一天有吗", probabilities, "周日")
    assert value == "周日, 头一天"


@pytest.mark.parametrize(
    ("message", "used", "expected"),
    [
        ("Oslo on Friday and Lima on Sunday", ["Oslo", "Friday", "Sunday"], ["Lima"]),
        ("明天成都多少度", ["成都", "明天"], []),
        ("and in the evening?", ["Oslo", "tomorrow, evening"], []),
        ("Is it sunny in Oslo", ["Oslo", "sun"], []),
        ("Oslo right now", ["Oslo"], []),
        ("北京后天下雨吗", ["北京"], ["后天"]),
    ],
)
def test_unused_phrases_leave_out_arguments_and_defaults(message, used, expected):
    request = LlmRequest()
    request.append_tools([FunctionTool(tools.get_weather)])
    assert list_unused_phrases(parse_agent_spec(request).tools.values(), message, used) == expected


@pytest.mark.parametrize(("question", "expected"), [("Pay, in private", True), ("Pay", None)])
def test_optional_flag_is_set_if_the_message_names_it(scripted, question, expected):
    def pay(is_private: bool = False) -> None:
        """Pay."""

    request = LlmRequest()
    request.append_tools([FunctionTool(pay)])
    (tool,) = parse_agent_spec(request).tools.values()
    engine = scripted({"is_private": {"=True)\n": 0.55, "=None)\n": 0.45}})
    proposal = ArgumentDecoder(engine, tool, Evidence(question), {}, "").decode_call("")
    assert proposal.call.args.get("is_private") is expected
