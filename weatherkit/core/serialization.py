"""Converts any Python value to one that a session store and a model request accept."""

import dataclasses
import json
import logging
import math
from collections.abc import Collection, Iterator, Mapping
from enum import Enum
from itertools import islice
from typing import Any

import pydantic_core
from pydantic import BaseModel

from weatherkit.errors import ToolError, WeatherkitError, unwrap_exception_group
from weatherkit.language import Text
from weatherkit.redaction import redact

logger = logging.getLogger(__name__)

# pydantic cannot parse JSON beyond 200 levels or 4,300 digits, so the session would never load.
MAX_DEPTH = 64
MAX_INTEGER_BITS = 14_000
MAX_ITERATOR_ITEMS = 100_000

TOO_DEEP = Text(
    "The value contains itself or is nested more than {limit} levels deep.",
    "该值包含自身，或嵌套超过 {limit} 层。",
)
TOO_LARGE = Text("The {type} is too large to be sent.", "该 {type} 值过大，无法发送。")
UNEXPECTED_ERROR = Text(
    "The tool failed with {type}. The details are in the log.", "工具运行出错：{type}。详情见日志。"
)


def make_serializable(value: Any, depth: int = 0) -> Any:
    """Return `value` with every part that has no JSON form replaced by an equivalent that has.

    Objects that pydantic serializes, such as dates and media `Part`s, are kept as they are.

    Raises:
        ToolError: If `value` is cyclic, too deep or too large.
        Exception: `value` itself, if a tool returned it in place of raising it.
    """
    if depth > MAX_DEPTH:
        raise ToolError(TOO_DEEP, limit=MAX_DEPTH)
    match value:
        case None | bytes() | Enum() if _is_serializable(value):
            return value
        case str() | Text():
            return replace_lone_surrogates(str(value))
        case Exception() if not depth:
            raise value
        case Exception():  # as from `asyncio.gather(return_exceptions=True)`
            return describe_exception(value)
        case float():
            return float(value) if math.isfinite(value) else str(value)
        case int() if value.bit_length() > MAX_INTEGER_BITS:
            raise ToolError(TOO_LARGE, type="int")
        case int():
            return value
        case Mapping():
            return {_convert_key(key): make_serializable(value[key], depth + 1) for key in value}
        case list() | tuple():
            items = [make_serializable(item, depth + 1) for item in value]
            return tuple(items) if isinstance(value, tuple) else items
        case Iterator() | range():
            if len(items := list(islice(value, MAX_ITERATOR_ITEMS + 1))) > MAX_ITERATOR_ITEMS:
                raise ToolError(TOO_LARGE, type=type(value).__name__)
            return make_serializable(items, depth)
    return value if _is_serializable(value) else make_serializable(_unpack_object(value), depth + 1)


def describe_exception(error: Exception) -> str:
    """Return what a model may be told about a tool's `error`.

    The message of an unexpected exception may hold secrets, so it is logged and only the type is
    returned.
    """
    if not isinstance(cause := unwrap_exception_group(error), WeatherkitError):
        logger.error("A tool raised %s", type(cause).__name__, exc_info=error)
        return UNEXPECTED_ERROR(type=type(cause).__name__)
    try:
        return replace_lone_surrogates(redact(str(cause)))
    except Exception as formatting_error:  # such as `{count:d}` with a string value
        return describe_exception(formatting_error)


def replace_lone_surrogates(text: str) -> str:
    """Return `text` with U+FFFD for each unpaired surrogate, which UTF-8 cannot encode."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _convert_key(key: object) -> str:
    """Return the dict key `key` as a string that JSON can hold."""
    return replace_lone_surrogates(str(key.value if isinstance(key, Enum) else key))


def _is_serializable(value: object) -> bool:
    """Return whether pydantic can serialize `value` as strict JSON, which has no NaN."""
    try:
        json.dumps(pydantic_core.to_jsonable_python(value, bytes_mode="base64"), allow_nan=False)
        pydantic_core.to_json(value, bytes_mode="base64")
    except Exception:
        return False
    return True


def _unpack_object(value: Any) -> Any:
    """Return the data in `value` as built-in types, or its text if it has no data to unpack."""
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, BaseModel):
        return value.model_dump(warnings=False)
    if isinstance(value, type):
        return str(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    for method in ("to_dict", "tolist"):  # pandas and numpy
        if callable(getattr(value, method, None)):
            return getattr(value, method)()
    if isinstance(value, Collection):
        return iter(value)
    has_text = any({"__str__", "__repr__"} & vars(base).keys() for base in type(value).__mro__[:-1])
    attributes = {} if has_text else getattr(value, "__dict__", {})
    return {name: item for name, item in attributes.items() if name[0] != "_"} or str(value)
