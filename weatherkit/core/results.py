"""Tool results: building them, telling success from failure, and formatting them as text."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from weatherkit.core.serialization import describe_exception, make_serializable
from weatherkit.errors import ToolError, unwrap_exception_group
from weatherkit.language import Text

ToolResult = dict[str, Any]

UNKNOWN_TOOL = Text(
    "There is no tool {name!r}. The tools are {names}.", "没有工具 {name!r}。可用的工具：{names}。"
)
# How a decimal or a float that JSON lacks is serialized, and how a margin is written.
MEASUREMENT = re.compile(r"[±+-]? ?(\d*\.\d+(e[+-]?\d+)?%?|\d+%|nan|inf)|± ?\d.*", re.I)


def make_success_result(value: object) -> ToolResult:
    """Wrap a tool's return value as a serializable result with a "status".

    Raises:
        ToolError: If `value` is cyclic, too deep or too large.
    """
    value = make_serializable(value)
    if isinstance(value, dict):
        return {"status": "success" if is_success(value) else "error", **value}
    return {"status": "success", "report" if isinstance(value, str) else "result": value}


def make_error_result(error: Exception) -> ToolResult:
    """Convert a tool's exception to a result. See `describe_exception` for what it reveals."""
    result: ToolResult = {"status": "error", "error_message": describe_exception(error)}
    if isinstance(cause := unwrap_exception_group(error), ToolError) and cause.choices:
        try:
            result["choices"] = make_serializable(list(cause.choices))
        except Exception as conversion_error:
            return make_error_result(conversion_error)
    return result


def make_unknown_tool_result(name: str, names: Iterable[str]) -> ToolResult:
    """Return the error result for a call to `name`, which is not among the tools' `names`."""
    return make_error_result(ToolError(UNKNOWN_TOOL, name=name, names=", ".join(names)))


def is_success(result: Mapping[str, Any]) -> bool:
    """Return whether `result` reports success, by this package's, ADK's and MCP's conventions."""
    match result:
        case {"status": str("error")} | {"isError": True} | {"is_error": True}:
            return False
        case {"status": str("success")}:
            return True
    return not _is_error_description(result.get("error"))


def _is_error_description(value: object) -> bool:
    """Tell a failure under the key "error" from a measurement error, which is numeric."""
    if isinstance(value, Mapping):
        return "code" in value or any(map(_is_error_description, value.values()))
    if isinstance(value, list | tuple):
        return any(map(_is_error_description, value))
    if isinstance(value, str):
        return bool(value) and not MEASUREMENT.fullmatch(value)
    return value is True or isinstance(value, Exception)


def get_result_text(result: ToolResult) -> str:
    """Return the human-readable text of `result`, or its JSON if it has none."""
    match result:
        case {"report": text} | {"error_message": text} if text:
            return str(text)
        case {"error": description} if description and not is_success(result):
            return str(description)
        case {"content": [{"type": "text"}, *_] as blocks}:  # from an MCP server
            return "\n".join(
                str(block["text"])
                for block in blocks
                if isinstance(block, dict) and "text" in block
            )
        case {"result": value} if result.keys() <= {"result", "status"}:
            return value if isinstance(value, str) and value else to_json(value)
    return to_json(result)


def to_json(value: object) -> str:
    """Serialize `value` as JSON without escaping non-ASCII characters."""
    return json.dumps(value, ensure_ascii=False, default=str)
