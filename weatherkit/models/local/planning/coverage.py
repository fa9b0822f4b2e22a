"""Find the values that a message asks about and that no call has used, such as a second city."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable
from typing import TYPE_CHECKING

from weatherkit.models.local import messages
from weatherkit.models.local.agent_spec import AgentSpec, ToolSpec
from weatherkit.models.local.planning.candidates import filter_parsable
from weatherkit.models.local.planning.classifier import ASKED_THRESHOLD, score_aside
from weatherkit.models.local.planning.grounding import contains_value
from weatherkit.models.local.transcript import TranscriptTurn, is_document

if TYPE_CHECKING:
    from weatherkit.models.local.runtime.engine import Engine

MAX_PHRASES = 5


def describe_unused_phrases(engine: Engine, agent: AgentSpec, turn: TranscriptTurn) -> str:
    """Return a sentence with the values that `turn` asks about and no call has, or ""."""
    if turn.answers or any(call.has_failed for call in turn.active_calls):
        return ""
    message, values = turn.message, (v for call in turn.calls for v in call.args.values())
    used = [str(value) for value in values if not is_document(value)]
    # If no argument is from the message, its last word is no aside: "What about mobile?"
    is_unread = not any(contains_value(message, text) for text in used)
    last_words = re.findall(r"\w+", message)[-1:] if is_unread else []
    given = [name for call in turn.calls for name in call.args]
    overridden = {name for name in given if given.count(name) == len(turn.calls)}
    unused = list_unused_phrases(agent.tools.values(), message, used, overridden)
    phrases = [
        f"“{phrase}”"
        for phrase in unused[:MAX_PHRASES]
        if phrase in last_words or score_aside(engine, message, phrase) < ASKED_THRESHOLD
    ]
    return messages.UNUSED_PHRASES(phrases=", ".join(phrases)) if phrases else ""


def list_unused_phrases(
    tools: Iterable[ToolSpec], message: str, used: list[str], overridden: Container[str] = ()
) -> list[str]:
    """Return the longest phrases of `message` that a parser of `tools` accepts and `used` lacks.

    A phrase is used if it is part of one of those texts, or has the same parsed value. A
    parameter's default counts as used, unless its name is in `overridden`.
    """
    covered, phrases = [*filter(None, used), "\n"], list[str]()
    for tool in tools:
        for name, schema in tool.parameters.items():
            default = "" if name in overridden else str(schema.get("default") or "")
            texts = filter(None, [*used, default])
            values = [tool.parse_argument(name, text) for text in texts]
            for text in filter_parsable(tool, name, [message]):
                is_used = tool.parse_argument(name, text) in values or contains_value(used, text)
                (covered if is_used else phrases).append(text)
    pattern = "|".join(map(re.escape, sorted(covered, key=len, reverse=True)))
    rest = re.split(pattern, message, flags=re.I)
    unused = [phrase for phrase in dict.fromkeys(phrases) if any(phrase in part for part in rest)]
    return [phrase for phrase in unused if sum(phrase in other for other in unused) == 1]
