"""Lark grammars for the model's output, so that it can write no invalid call or JSON."""

import json
import re
from collections.abc import Iterable
from typing import Any

from weatherkit.core.results import to_json
from weatherkit.language import HAN
from weatherkit.models.local.agent_spec import Schema, ToolSpec, is_text_schema
from weatherkit.models.local.transcript import RESULTS

# A copied span starts and ends at these: a file name ("today.txt" names no day), a run of katakana,
# a word, or any other one character.
SEGMENT = re.compile(rf"(?a:\w+\.[a-z]{{2,4}}\b)|[ァ-ヿ]+|(?:(?!{HAN.pattern}|[ぁ-ヿ])\w)+|.")
MAX_PHRASE_SEGMENTS = 16
TEXT_RULE = "\n" + r'TEXT: /"([^"\\\n]|\\["\\])+"/'  # a JSON string on one line
PYTHON_CONSTANTS = {"True": True, "False": False, "RESULTS": RESULTS}
JSON_OPTIONS = {
    "item_separator": ", ",
    "key_separator": ": ",
    "whitespace_flexible": False,
    "lenient": True,  # ignore keywords that a grammar cannot express
}


def build_argument_grammar(tool: ToolSpec, name: str, end: str, sources: Iterable[str] = ()) -> str:
    """Return the grammar of `=<value><end>`. With `sources`, text must be copied from them."""
    rule = _build_value_rule(tool, tool.parameters[name])
    if name in tool.required and tool.accepts_text(name):
        rule += ' | "RESULTS"'
    grammar = f'start: "=" ({rule}) {to_json(end)}\n'
    if not sources:
        return grammar + TEXT_RULE
    # Two spans serve a value that was given in two messages: "Portland", then "the one in Maine".
    return grammar + r'TEXT: "\"" SPAN (", " SPAN)? "\""' + build_span_rule(sources)


def build_span_rule(sources: Iterable[str]) -> str:
    """Return a line that defines SPAN: any JSON-escaped part of a source, in any letter case."""
    texts = {case(text) for text in sources for case in (str, str.lower, str.title) if text}
    chunks = ([to_json(part)[1:-1] for part in SEGMENT.findall(text)] for text in sorted(texts))
    return "\nSPAN: " + " | ".join(f"%regex {to_json({'substring_chunks': c})}" for c in chunks)


def build_choice_rule(texts: Iterable[str]) -> str:
    """Return a rule that matches any one of `texts`."""
    return " | ".join(map(to_json, texts))


def build_json_rule(schema: Schema) -> str:
    """Return a rule that matches JSON under `schema`, with no undeclared keys."""
    definitions = {name: _forbid_extra_keys(item) for name, item in schema.get("$defs", {}).items()}
    extras = {"$defs": definitions, "x-guidance": JSON_OPTIONS}
    return f"%json {to_json(_forbid_extra_keys(schema) | extras)}"


def list_phrases(sources: Iterable[str]) -> list[str]:
    """Return every short run of whole words in `sources`."""
    return list(
        dict.fromkeys(
            "".join(segments[start : last + 1])
            for segments in map(SEGMENT.findall, sources)
            for start in range(len(segments))
            for last in range(start, min(start + MAX_PHRASE_SEGMENTS, len(segments)))
            if segments[start].isalnum() and segments[last].isalnum()
        )
    )


def parse_argument_output(output: str | None) -> Any:
    """Return the value in `output`, which matches an argument grammar, or None without one."""
    if output is None:
        return None
    code = output.rstrip()[1:-1]
    value = PYTHON_CONSTANTS[code] if code in PYTHON_CONSTANTS else json.loads(code, strict=False)
    return value.strip(", ") or None if isinstance(value, str) else value


def _build_value_rule(tool: ToolSpec, schema: Schema) -> str:
    """Return a Lark rule that matches one argument of `schema`."""
    rules = []
    for option in tool.resolve_types(schema):
        if is_text_schema(option):
            rules.append("TEXT")
        elif option.get("type") == "boolean":
            rules.append('"True" | "False"')
        elif option.get("type") == "array" and is_text_schema(option.get("items", {})):
            rules.append('"[" TEXT (", " TEXT){0,31} "]"')
        else:
            rules.append(build_json_rule(option | {"$defs": tool.definitions}))
    return " | ".join(rules)


def _forbid_extra_keys(schema: Schema) -> Schema:
    """Return `schema` with no additional properties allowed, if it describes an object."""
    return schema | {"additionalProperties": False} if "properties" in schema else schema
