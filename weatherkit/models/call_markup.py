"""Detects a tool call that a model wrote as text, because its provider did not parse it."""

import ast
import re
import warnings
from collections.abc import Collection

# The special tokens with which model families open a call. Code spans are matched to be skipped.
CODE_OR_CALL_TAG = re.compile(
    r"(`+).*?(\1|\Z)|(?P<call><[｜|] ?(DSML|tool.call|python_tag|channel)|<function=|<invoke name="
    r"|(<(\w+:)?(tool_calls?|function_calls)>|\[TOOL_CALLS\])(?=\s*([{\[<`]|\Z)|[\nA-Za-z]))",
    re.S,
)
# What can surround calls: code fences, a code span, Gemini's label, and an end-of-turn token.
WRAPPER = re.compile(r"^(```|~~~)\w*|\A`|`+\Z|\Atool_code\b|<[|｜][^<>]{1,24}>\Z", re.M)
# The start of a JSON call. Small models often get its closing brackets or its quotes wrong.
BROKEN_JSON_CALL = re.compile(
    r'\[?\s*\{\s*"name"\s*:\s*"([\w.-]+)"\s*,\s*"(?:parameters|arguments)"\s*:.*[}\]]', re.S
)
NAME_WITH_JSON = re.compile(r"(?:\w+[.:])?([\w-]+)(?::\d+)?\s*(?:\[ARGS\])?\s*\{.*\}", re.S)
# What an untagged call can start with, besides the name of a tool.
CALL_PREFIXES = ("{", "[", "`", "~~~", "tool_code", "print(", "default_api.", "functions.", "call:")
MAX_NAME_OFFSET = 80  # characters that can precede the tool's name
NAME_KEYS = {"name", "function", "tool", "tool_name", "action", "tool_calls", "function_call"}
ARGUMENT_KEYS = {"parameters", "arguments", "args", "params", "input", "tool_input", "action_input"}


def strip_tagged_call(text: str) -> str:
    """Return the part of `text` before the first call tag that is outside a code span."""
    starts = (match.start() for match in CODE_OR_CALL_TAG.finditer(text) if match["call"])
    return text[: next(starts, None)]


def may_start_untagged_call(text: str, tool_names: Collection[str]) -> bool:
    """Return whether `text`, the start of a stream, could become an untagged call."""
    text = text.lstrip()
    prefixes = (*CALL_PREFIXES, *tool_names) if tool_names else ()
    if not any(prefix.startswith(text[: len(prefix)]) for prefix in prefixes):
        return False
    max_length = MAX_NAME_OFFSET + max(map(len, tool_names))
    return len(text) < max_length or any(name in text[:max_length] for name in tool_names)


def is_untagged_call(text: str, tool_names: Collection[str]) -> bool:
    """Return whether all of `text` is calls to `tool_names`, as JSON or Python, fenced or not."""
    if not any(name in text for name in tool_names):
        return False
    source = WRAPPER.sub("", text.strip()).strip()
    if match := NAME_WITH_JSON.fullmatch(source):
        return match[1] in tool_names
    try:
        with warnings.catch_warnings(action="ignore"):  # for an invalid escape sequence
            statements = ast.parse(source).body  # JSON is valid Python syntax too
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        match = BROKEN_JSON_CALL.fullmatch(source)
        return bool(match and _is_tool_name(match[1], tool_names))
    return bool(statements) and all(_is_call(node, tool_names) for node in statements)


def _is_tool_name(name: object, tool_names: Collection[str]) -> bool:
    """Return whether `name` is in `tool_names`, with or without a prefix such as `functions.`."""
    return name in tool_names or str(name).partition(".")[2] in tool_names


def _is_call(node: ast.AST, tool_names: Collection[str]) -> bool:
    """Return whether `node` is only calls to `tool_names`, as Python calls or JSON objects."""
    match node:
        case ast.Expr(value) | ast.Call(ast.Name("print"), [value]):
            return _is_call(value, tool_names)
        case ast.List(items) | ast.Tuple(items):
            return bool(items) and all(_is_call(item, tool_names) for item in items)
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name in tool_names
        case ast.Dict(keys, values):
            entries = {getattr(key, "value", None): v for key, v in zip(keys, values, strict=True)}
            if (
                len(entries) == 1
                and isinstance(values[0], ast.Dict)
                and entries.keys() & tool_names
            ):
                return True  # {"tool": {arguments}}
            if entries.keys() - NAME_KEYS - ARGUMENT_KEYS - {"type", "id"}:
                return False  # data, or a tool's declaration with its description
            has_arguments = bool(ARGUMENT_KEYS & entries.keys())
            return any(
                has_arguments and _is_tool_name(value.value, tool_names)
                if isinstance(value, ast.Constant)
                else _is_call(value, tool_names)
                for key, value in entries.items()
                if key in NAME_KEYS
            )
    return False
