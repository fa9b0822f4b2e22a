"""Format tool results as the answer. The model misquotes figures, so it never rewrites them."""

from collections.abc import Iterable, Sequence
from typing import Any

from weatherkit.core.direct_answer import format_results
from weatherkit.core.results import ToolResult, get_result_text, to_json
from weatherkit.models.local import messages
from weatherkit.models.local.agent_spec import AgentSpec
from weatherkit.models.local.transcript import Call, is_document

MAX_PREVIEW_CHARACTERS = 120


def format_answer(agent: AgentSpec, calls: Iterable[Call], sources: Sequence[Call] = ()) -> str:
    """Return the results of `calls` as text.

    If `sources` has the chat's calls, a write's result also lists what it stored.
    """
    results, calls = [], list(calls)
    for call in calls:
        if call.result is not None:
            result = _label_result(call, call.result, calls)
            if (
                sources
                and not call.has_failed
                and (lines := _preview_content(agent, call, sources))
            ):
                heading = f"{get_result_text(result)}{messages.CONTENTS}"
                result = {"report": "\n- ".join([heading, *lines])}
            results.append((call.name, result))
    return format_results(results, {name: tool.adk_tool for name, tool in agent.tools.items()})


def format_capabilities(agent: AgentSpec) -> str:
    """Return a list of the descriptions of the agent's tools and sub-agents."""
    lines = [*(tool.summary for tool in agent.tools.values()), *agent.transfer_targets.values()]
    return "\n- ".join([messages.CAPABILITIES(), *dict.fromkeys(filter(None, lines))])


def unwrap_result(result: ToolResult) -> Any:
    """Return the text of `result`, or else its data without the status and ADK's wrapper."""
    data = {key: value for key, value in result.items() if (key, value) != ("status", "success")}
    if data.keys() <= {"result"}:
        return data.get("result")
    text = get_result_text(result)
    return data if text == to_json(result) else text


def shorten_text(text: str) -> str:
    """Return the first line of `text`, cut to a readable length."""
    line = text.strip().partition("\n")[0].strip()
    return line if len(line) <= MAX_PREVIEW_CHARACTERS else f"{line[:MAX_PREVIEW_CHARACTERS]}…"


def _label_result(call: Call, result: ToolResult, calls: list[Call]) -> ToolResult:
    """Give bare data a report that says which call it answers: `Is even (number: 36): yes`."""
    data = unwrap_result(result)
    # Two calls that both return "Deleted." need their labels, or they would be shown as one.
    is_shared = any(other.result == result and other != call for other in calls)
    if isinstance(data, str) and data and (not is_shared or call.has_failed or is_document(data)):
        return result
    label = call.name.replace("_", " ").capitalize()
    echoed = data.keys() if isinstance(data, dict) else ()
    if arguments := {n: v for n, v in call.args.items() if n not in echoed and not is_document(v)}:
        label += f" ({format_data(arguments)})"
    if isinstance(data, dict) and [*map(type, data.values())] == [list]:
        (data,) = data.values()
    if isinstance(data, dict) and data:
        data = [{key: value} for key, value in data.items()]
    if isinstance(data, list) and any(isinstance(item, dict) for item in data):
        return result | {"report": "\n- ".join([f"{label}:", *map(format_data, data)])}
    text = messages.DONE() if data is None else format_data(data)
    return result | {"report": f"{label}: {text}"}


def format_data(data: object, is_nested: bool = False) -> str:
    """Return JSON-like `data` as one readable line."""
    if isinstance(data, bool):
        return str(messages.YES if data else messages.NO)
    if data in (None, "", [], {}):
        return messages.EMPTY()
    if isinstance(data, dict):
        pairs = ((str(key).replace("_", " "), format_data(v, True)) for key, v in data.items())
        text = ", ".join(f"{key}: {value}" for key, value in pairs)
    elif isinstance(data, list):
        text = ", ".join(format_data(item, True) for item in data)
    else:
        return str(data)
    return f"({text})" if is_nested and len(data) > 1 else text


def _preview_content(agent: AgentSpec, call: Call, sources: Sequence[Call]) -> list[str]:
    """Return short lines that show what a writing `call` stored, or none for another call."""
    if call.name not in agent.tools or not agent.tools[call.name].policy.writes:
        return []
    headings = [shorten_text(get_result_text(source.result or {})) for source in sources]
    lines = []
    for name, value in call.args.items():
        if is_document(value) or agent.is_content_parameter(agent.tools[call.name], name):
            text = str(value).replace("**", "")  # `combine` may emphasize each heading
            lines += [h for h in headings if h.removesuffix("…") in text] or [shorten_text(text)]
    return list(dict.fromkeys(lines))
