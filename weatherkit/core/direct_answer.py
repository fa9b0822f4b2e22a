"""Builds an answer from tool results when no model writes one."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from weatherkit import settings
from weatherkit.compat import is_control_flow_tool
from weatherkit.core.results import ToolResult, get_result_text, is_success
from weatherkit.core.tool_policy import Combine, get_tool_policy

if TYPE_CHECKING:
    from google.genai import types

logger = logging.getLogger(__name__)

Tools = Mapping[str, object]  # functions or ADK's tools, by name
NamedResult = tuple[str, ToolResult]  # (tool name, result)


def format_results(results: Iterable[NamedResult], tools: Tools) -> str:
    """Format each distinct result. A tool with `combine` formats its successes together."""
    groups: dict[str | int, list[ToolResult]] = {}
    for index, (name, result) in enumerate(results):
        is_combined = get_tool_policy(tools.get(name)).combine and is_success(result)
        if result not in (group := groups.setdefault(name if is_combined else index, [])):
            group.append(result)
    texts = []
    for key, group in groups.items():
        texts += _format_group(group, get_tool_policy(tools.get(str(key))).combine)
    return "\n\n".join(dict.fromkeys(texts))


def _format_group(results: list[ToolResult], combine: Combine | None) -> list[str]:
    """Return one text from `combine` for several `results`, or else one text for each."""
    if combine and len(results) > 1:
        try:
            return [str(combine(results))]
        except Exception:
            logger.exception("A tool's combine function failed; its results are listed separately")
    return [get_result_text(result) for result in results]


def format_partial_answer(contents: Sequence[types.Content], tools: Tools) -> str:
    """Format a stopped turn's successful results or, if it has none, its errors."""
    results = [entry for step in _get_latest_steps(contents) for entry in step]
    return format_results([entry for entry in results if is_success(entry[1])] or results, tools)


def build_direct_answer(contents: Sequence[types.Content], tools: Tools) -> str:
    """With ANSWERS=direct, return the formatted results if they complete the turn, else ""."""
    if settings.get_answer_mode() != "direct" or not (steps := _get_latest_steps(contents)):
        return ""
    # An unmarked tool may write too, and the model may have meant to call it next.
    is_read_only_agent = all(
        get_tool_policy(tool).read_only or is_control_flow_tool(tool) for tool in tools.values()
    )
    has_succeeded = all(
        get_tool_policy(tools.get(name)).read_only and is_success(result)
        for name, result in steps[-1]
    )
    return format_partial_answer(contents, tools) if is_read_only_agent and has_succeeded else ""


def _get_latest_steps(contents: Sequence[types.Content]) -> list[list[NamedResult]]:
    """Return the results of each step since the last message that was not a call or a result."""
    steps: list[list[NamedResult]] = []
    for content in reversed(contents):
        responses = filter(None, (part.function_response for part in content.parts or []))
        if step := [(response.name or "", response.response or {}) for response in responses]:
            steps.insert(0, step)
        elif not any(part.function_call for part in content.parts or []):
            break
    return steps
