"""Parse a request's contents into turns of messages, calls, results and replies.

The model keeps no state between calls. What the contents do not show, such as the call that a
question is about, travels in the `part_metadata` of its own responses, and so survives a restart.
"""

import ast
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from google.genai import types

from weatherkit.compat import INSTRUCTION, RELAYED_PART, is_relayed_message
from weatherkit.core.results import ToolResult, is_success
from weatherkit.core.serialization import replace_lone_surrogates
from weatherkit.models.local.confirmation import parse_confirmation

METADATA_KEY = "weatherkit"
FOLLOW_UP_SEPARATOR = " -> Follow-up: "  # between the user's messages, in an agent tool's request
RESULTS = ...  # as an argument: the text of earlier tool results, which have yet to be selected
MAX_PHRASE_CHARACTERS = 60


@dataclass
class Call:
    """A tool call. `agent` is empty for the calls of the agent that this model serves."""

    name: str
    args: dict[str, Any]
    result: ToolResult | None = field(default=None, compare=False)
    agent: str = field(default="", compare=False)

    @property
    def has_failed(self) -> bool:
        """Whether the call returned an error."""
        return self.result is not None and not is_success(self.result)


@dataclass
class Question:
    """A question to the user: the value of `parameter`, or else permission to run `calls`."""

    calls: list[Call]
    parameter: str = ""
    lists_results: bool = False  # whether the value is a selection of earlier results


@dataclass
class Reply:
    """An agent's text."""

    text: str
    agent: str = ""


@dataclass
class TranscriptTurn:
    """One user message, and what every agent did about it."""

    message: str
    calls: list[Call] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)
    # This agent's calls since any agent last replied. In a LoopAgent they restart each iteration.
    active_calls: list[Call] = field(default_factory=list)
    # If the turn answers a question: the answers, and the calls that ran before it was asked.
    answers: list[str] = field(default_factory=list)
    inherited_calls: list[Call] = field(default_factory=list)
    question: Question | None = None
    has_attachment: bool = False
    is_small_talk: bool = False

    @property
    def user_text(self) -> str:
        """The message and the answers, on separate lines."""
        return "\n".join(" ".join(text.split()) for text in (self.message, *self.answers))


@dataclass
class Step:
    """The outcome of one model call: `calls` to run, or else `text` to add to the answer."""

    calls: list[Call] = field(default_factory=list)
    text: str = ""
    note: str = ""  # follows a complete answer in plain text
    question: Question | None = None
    is_small_talk: bool = False
    is_unsupported: bool = False  # whether `text` says that no tool covers the message
    resumed_turn_count: int = 0  # earlier turns whose question the current message answers

    def dump_metadata(self) -> dict[str, Any] | None:
        """Return the `part_metadata` that `parse_transcript` reads back."""
        question = self.question
        fields = {
            "pending_calls": question and [[call.name, call.args] for call in question.calls],
            "parameter": question and question.parameter,
            "lists_results": question and question.lists_results,
            "is_small_talk": self.is_small_talk,
            "resumed_turn_count": self.resumed_turn_count,
        }
        fields = {name: value for name, value in fields.items() if value}
        return {METADATA_KEY: fields} if fields else None


def parse_transcript(contents: list[types.Content]) -> list[TranscriptTurn]:
    """Return the turns in `contents`. The first is empty: a pipeline step may have no message."""
    turns = [TranscriptTurn("")]
    for content in contents:
        parts = [part for part in content.parts or [] if not part.thought]
        # The tokenizer rejects a lone surrogate.
        text = replace_lone_surrogates(" ".join(part.text for part in parts if part.text).strip())
        for part in parts if content.role == "model" else []:
            turns = _apply_metadata(turns, (part.part_metadata or {}).get(METADATA_KEY, {}))
        turn = turns[-1]
        if is_relayed_message(content):
            turn.active_calls = []
            for match in filter(None, (RELAYED_PART.fullmatch(p.text or "") for p in parts)):
                _add_relayed_part(turn, match)
        elif function_calls := [part.function_call for part in parts if part.function_call]:
            calls = [Call(call.name or "", dict(call.args or {})) for call in function_calls]
            turn.calls += calls
            turn.active_calls += calls
        elif responses := [part.function_response for part in parts if part.function_response]:
            for response in responses:
                _add_result(turn, response.name or "", response.response or {})
        elif content.role == "model":
            turn.active_calls = []
            turn.replies.append(Reply(text))
        elif not INSTRUCTION.search(text):
            has_attachment = any(part.inline_data or part.file_data for part in parts)
            messages = _unwrap_request(text).split(FOLLOW_UP_SEPARATOR)
            if len(messages) == 2 and (confirmed := parse_confirmation(messages[0])):
                question = Question([Call(*call) for call in confirmed])
                turns.append(TranscriptTurn("", question=question))
                del messages[0]
            turns += [TranscriptTurn(text, has_attachment=has_attachment) for text in messages]
    return turns


def merge_turns(turns: list[TranscriptTurn], count: int) -> list[TranscriptTurn]:
    """Return `turns` with the last one, an answer, merged into the `count` requests before it."""
    requests, answer = turns[-count - 1 : -1], turns[-1]
    completed = [call for call in list_calls(requests) if call.result and not call.has_failed]
    merged = TranscriptTurn(
        " ".join(turn.message for turn in requests),
        completed.copy(),
        answers=[*(text for turn in requests for text in turn.answers), answer.message],
        inherited_calls=[call for call in completed if not call.agent],
    )
    return [*turns[: -count - 1], merged]


def find_instruction(contents: list[types.Content]) -> str:
    """Return the instruction that ADK sent as a message, or an empty string."""
    texts = (part.text or "" for content in contents for part in content.parts or [])
    return next((match[1] for text in texts if (match := INSTRUCTION.search(text))), "")


def list_calls(turns: list[TranscriptTurn]) -> list[Call]:
    """Return the calls of `turns`, in order."""
    return [call for turn in turns for call in turn.calls]


def is_document(value: object) -> bool:
    """Return whether `value` is RESULTS, or text that is longer than a phrase."""
    is_long = isinstance(value, str) and ("\n" in value or len(value) > MAX_PHRASE_CHARACTERS)
    return is_long or value is RESULTS


def _apply_metadata(turns: list[TranscriptTurn], fields: dict[str, Any]) -> list[TranscriptTurn]:
    """Return `turns` updated by the `fields` that `Step.dump_metadata` wrote."""
    if count := int(fields.get("resumed_turn_count", 0)):
        turns = merge_turns(turns, count)
    if calls := [Call(name, dict(args)) for name, args in fields.get("pending_calls", [])]:
        turns[-1].question = Question(calls, fields.get("parameter", ""), "lists_results" in fields)
    turns[-1].is_small_talk |= fields.get("is_small_talk", False)
    return turns


def _add_relayed_part(turn: TranscriptTurn, match: re.Match[str]) -> None:
    """Add another agent's call, result or reply, as ADK relays it, to `turn`."""
    agent, text = match["agent"], replace_lone_surrogates(match["text"])
    if match["called"]:
        turn.calls.append(Call(match["called"], _parse_dict(text) or {}, agent=agent))
    elif match["returned"]:
        _add_result(turn, match["returned"], _parse_dict(text) or {"result": text})
    else:
        turn.replies.append(Reply(text, agent))


def _add_result(turn: TranscriptTurn, name: str, result: ToolResult) -> None:
    """Give `result` to the first pending call of `name`, since ADK removes the call ids."""
    pending = (call for call in turn.calls if call.name == name and call.result is None)
    if call := next(pending, None):
        call.result = result


def _unwrap_request(text: str) -> str:
    """Return the request in `text`, which an agent in task mode receives as JSON."""
    fields = _parse_dict(text) if text.startswith('{"request"') else None
    return str(fields["request"]) if fields and fields.keys() == {"request"} else text


def _parse_dict(text: str) -> dict[str, Any] | None:
    """Return the dict that `text` is a Python literal of, or None."""
    with suppress(SyntaxError, ValueError, TypeError):
        if isinstance(value := ast.literal_eval(text), dict):
            return value
    return None
