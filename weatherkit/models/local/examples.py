"""Parse example requests and their calls, from an examples.txt or an instruction."""

import ast
import re
import unicodedata
from collections.abc import Container
from itertools import takewhile
from pathlib import Path

from weatherkit.errors import SettingError
from weatherkit.language import Text
from weatherkit.models.local.transcript import RESULTS, Call, TranscriptTurn
from weatherkit.settings import NOT_UTF8

ExampleChat = list[TranscriptTurn]  # a request and its follow-ups

EXAMPLE_LINE = re.compile(
    r"^(?P<indent>[^\S\n]*)(?P<message>\S.*?)[^\S\n]*->[^\S\n]*"
    r"(?P<calls>no tool|\w+\(.*\))[^\S\n]*$",
    re.M,
)
INVALID_LINE = Text(
    '{path}, line {number}, is not an example. Write it as: request -> tool(name="value")',
    '{path} 第 {number} 行不是有效的示例。请写成：请求 -> tool(name="值")',
)


def parse_examples(text: str) -> list[ExampleChat]:
    """Return the chats in lines like `request -> f(a=1); then g()`, skipping any other line.

    An indented line is a follow-up to the line above it.
    """
    lines = [(line, turn) for line in EXAMPLE_LINE.finditer(text) if (turn := _parse_line(line))]
    margin = min((len(line["indent"]) for line, _ in lines), default=0)
    chats: list[ExampleChat] = []
    for line, turn in lines:
        if not chats or len(line["indent"]) == margin:
            chats.append([])
        chats[-1].append(turn)
    return chats


def load_examples(path: Path) -> list[ExampleChat]:
    """Parse the file at `path`. Raise SettingError for a line that is no example or # comment."""
    try:
        text = unicodedata.normalize("NFC", path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise SettingError(NOT_UTF8, path=path) from None
    text = text.replace("\xa0", " ")  # pasted from a web page; Python rejects it in a call
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip()[:1] not in ("", "#") and not parse_examples(line):
            raise SettingError(INVALID_LINE, path=path, number=number)
    return parse_examples(re.sub(r"(?m)^[^\S\n]*#.*", "", text))


def filter_examples(chats: list[ExampleChat], tool_names: Container[str]) -> list[ExampleChat]:
    """Cut each chat at its first call of another tool, since several agents may share a file."""

    def is_supported(turn: TranscriptTurn) -> bool:
        return all(call.name in tool_names for call in turn.calls)

    return [prefix for chat in chats if (prefix := list(takewhile(is_supported, chat)))]


def _parse_line(line: re.Match[str]) -> TranscriptTurn | None:
    """Return the message and calls of a matched `line`, or None if the calls are invalid."""
    code = "" if line["calls"] == "no tool" else re.sub(r"\);\s*then ", "); ", line["calls"])
    try:
        return TranscriptTurn(line["message"], [*map(_parse_call, ast.parse(code).body)])
    except (SyntaxError, ValueError):
        return None


def _parse_call(statement: ast.stmt) -> Call:
    """Convert `statement` to a `Call`. Raise ValueError unless it has only keyword arguments."""
    match statement:
        case ast.Expr(ast.Call(ast.Name(name), [], keywords)):
            return Call(name, {str(item.arg): _parse_value(item.value) for item in keywords})
    raise ValueError(f"{ast.unparse(statement)!r} is not a call with keyword arguments")


def _parse_value(node: ast.expr) -> object:
    """Return the literal that `node` denotes, or RESULTS."""
    return RESULTS if ast.unparse(node) == "RESULTS" else ast.literal_eval(node)
