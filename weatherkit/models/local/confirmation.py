"""Write the question that asks for permission to run calls, and parse it back.

An agent tool keeps no history. Its caller therefore sends the question back with the user's "yes".
"""

import ast
import re
from collections.abc import Iterable, Mapping
from typing import Any

from weatherkit.models.local.messages import CONFIRM

QUESTION_STARTS = ("Shall I run `", "要执行 `", "要執行 `")  # of CONFIRM, in each script
CODE_SPAN = re.compile(r"`(\w+\([^`]*\))`")


def format_confirmation(calls: Iterable[tuple[str, Mapping[str, Any], Iterable[str]]]) -> str:
    """Return the question for `calls`, each given as its tool's name, its arguments and notes."""
    descriptions = []
    for name, args, notes in calls:
        code = ", ".join(f"{key}={value!r}" for key, value in args.items()).replace("`", r"\x60")
        comment = "".join(f" ({note})" for note in notes).replace("`", "'")
        descriptions.append(f"`{name}({code})`{comment}")
    return CONFIRM(calls=", ".join(descriptions))


def parse_confirmation(line: str) -> list[tuple[str, dict[str, Any]]]:
    """Return the name and arguments of each call, if `line` is a question that shows them whole."""
    if not line.startswith(QUESTION_STARTS):
        return []
    try:
        return [_parse_call(code) for code in CODE_SPAN.findall(line)]
    except (SyntaxError, ValueError):
        return []


def _parse_call(code: str) -> tuple[str, dict[str, Any]]:
    """Return the name and arguments in `code`. Raise ValueError if a text was shortened."""
    node = ast.parse(code, mode="eval").body
    if not isinstance(node, ast.Call) or "…" in code:
        raise ValueError(f"not a complete call: {code}")
    arguments = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in node.keywords}
    return ast.unparse(node.func), arguments
