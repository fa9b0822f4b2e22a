"""Normalizes and validates a model reply that arrived with HTTP 200."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass

from google.genai import types

from weatherkit.core.history import BLOCKED_FINISH_REASONS
from weatherkit.core.serialization import replace_lone_surrogates
from weatherkit.language import Text
from weatherkit.models.call_markup import (
    is_untagged_call,
    may_start_untagged_call,
    strip_tagged_call,
)
from weatherkit.models.model_errors import make_model_error, make_truncation_error

NO_CANDIDATE = Text("no candidate", "没有候选回复")
INVALID_CALL_REASONS = {"MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL"}
THINK_BLOCK = re.compile(
    r"\s*(<(?P<tag>think|thinking|thought)>|\[THINK\])"
    r"(?P<inside>.*?)((</(?P=tag)>|\[/THINK\])\s*|\Z)"
    r"|(?P<before>[^`]*?)(\n</think>|</think>\n)\s*",  # the chat template wrote the opening tag
    re.S,
)
MAX_TAG_LENGTH = 24
UNFINISHED_TAG = re.compile(r"(<(?! )[^<>\n]*|\[/?[A-Z_]*)\Z")


def normalize_reply(content: types.Content | None, tool_names: Collection[str]) -> None:
    """Separate inline thoughts, strip call markup and repair calls in `content`, in place."""
    if not (content and content.parts):
        return
    has_calls = any(part.function_call for part in content.parts)
    parts: list[types.Part] = []
    call_ids = set()
    for part in content.parts:
        part.text = part.text and replace_lone_surrogates(part.text)
        if part.text and not (part.thought or _get_answer_text(parts)):
            thoughts, part.text = _split_thoughts(part.text)
            parts += [types.Part(text=thoughts, thought=True)] if thoughts.strip() else []
            part.text = part.text.lstrip("\n") if parts else part.text
        if part.text and has_calls and not part.thought:
            part.text = _strip_call_text(part.text, tool_names)
        if call := part.function_call:
            arguments = json.dumps(call.args, ensure_ascii=False)
            call.args = json.loads(replace_lone_surrogates(arguments))
            call.name = call.name or "unnamed"  # providers reject a nameless call in the history
            call.id = None if call.id in call_ids else call.id  # a new id is assigned later
            call_ids.add(call.id)
        if part.text != "" or part.thought_signature:
            parts.append(part)
    content.parts = parts


def validate_reply(
    parts: list[types.Part],
    finish_reason: str | None,
    tool_names: Collection[str],
    *,
    block_reason: str | None = None,
    allow_empty: bool = False,
) -> None:
    """Raise ModelError unless `parts` are a complete answer or usable tool calls.

    Args:
        finish_reason: A value of Gemini's `FinishReason`, to which ADK maps every provider's.
        block_reason: Why the provider blocked the prompt, if it did.
        allow_empty: Whether a reply without content is valid.
    """
    reason = block_reason or finish_reason
    detail = getattr(reason, "value", reason) or NO_CANDIDATE()
    if block_reason or finish_reason in BLOCKED_FINISH_REASONS:
        raise make_model_error("BLOCKED", detail=detail)
    text = _get_answer_text(parts).strip()
    answer = _strip_call_text(text, tool_names)
    if finish_reason == "MAX_TOKENS":
        raise make_truncation_error(answer)
    if finish_reason != "MALFORMED_FUNCTION_CALL" and any(part.function_call for part in parts):
        return
    if finish_reason in INVALID_CALL_REASONS or answer != text:
        raise make_model_error("MALFORMED_FUNCTION_CALL")
    if finish_reason not in (None, "STOP", "FINISH_REASON_UNSPECIFIED"):
        raise make_model_error("INTERRUPTED")
    if not (text or allow_empty or any(map(_has_non_text_content, parts))):
        raise make_model_error("EMPTY_REPLY", detail=detail)


@dataclass
class StreamNormalizer:
    """Applies `normalize_reply` to the chunks of a stream, withholding text that may be markup."""

    tool_names: Collection[str]
    text: str = ""  # received so far
    thoughts: str = ""  # emitted so far
    answer: str = ""  # emitted so far

    def normalize_part(self, part: types.Part) -> list[types.Part]:
        """Return the parts that are safe to emit now that `part` has arrived."""
        part.text = part.text and replace_lone_surrogates(part.text)
        if part.thought or not part.text:
            return [part]
        thoughts, answer = self._split_text(part.text)
        deltas = {True: thoughts[len(self.thoughts) :], None: answer[len(self.answer) :]}
        self.text, self.thoughts, self.answer = self.text + part.text, thoughts, answer
        return [types.Part(text=text, thought=thought) for thought, text in deltas.items() if text]

    def get_withheld_text(self, parts: list[types.Part]) -> str:
        """Return the end of the answer in the final `parts` that was received but not emitted."""
        answer = _get_answer_text(parts)
        return answer[len(self.answer) :] if self.text and answer.startswith(self.answer) else ""

    def _split_text(self, delta: str) -> tuple[str, str]:
        """Return all the thoughts and all the answer that can be emitted once `delta` is added."""
        # With no tag nearby, `delta` continues the current section: this avoids quadratic rescans.
        if not re.search(r"[<\[]", self.text[-2 * MAX_TAG_LENGTH :] + delta):
            if self.answer and self.text.endswith(self.answer):
                return self.thoughts, self.answer + delta
            if self.thoughts.strip() and self.text.endswith(self.thoughts):
                return self.thoughts + delta, self.answer
        text = self.text + delta
        unfinished = UNFINISHED_TAG.search(text, len(text) - MAX_TAG_LENGTH)
        thoughts, answer = _split_thoughts(text[: unfinished and unfinished.start()])
        answer = strip_tagged_call(answer) if self.tool_names else answer
        # A blank start is withheld too, because a tag may follow it.
        if not answer.strip() or may_start_untagged_call(answer, self.tool_names):
            return thoughts, ""
        return thoughts, answer


def _get_answer_text(parts: list[types.Part]) -> str:
    """Return the text of `parts`, without thoughts."""
    return "".join(part.text or "" for part in parts if not part.thought)


def _split_thoughts(text: str) -> tuple[str, str]:
    """Return the content of a leading think block, and the rest of `text`."""
    match = ("<" in text or "[" in text) and THINK_BLOCK.match(text)
    return (match["inside"] or match["before"] or "", text[match.end() :]) if match else ("", text)


def _strip_call_text(text: str, tool_names: Collection[str]) -> str:
    """Return `text` without a tool call that the model wrote as text."""
    if not tool_names:
        return text
    return "" if is_untagged_call(text, tool_names) else strip_tagged_call(text)


def _has_non_text_content(part: types.Part) -> bool:
    """Return whether `part` holds a file, executable code or its result."""
    return bool(
        part.inline_data or part.file_data or part.executable_code or part.code_execution_result
    )
