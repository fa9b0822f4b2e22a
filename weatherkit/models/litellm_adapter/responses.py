"""Corrects what LiteLLM and ADK would lose or misread in a provider's response."""

import inspect
import json
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from litellm import ModelResponseStream

from weatherkit.models.config import ModelConfig
from weatherkit.models.error_classification import UnexpectedResponseError
from weatherkit.models.litellm_adapter.reasoning import (
    store_reasoning_details,
    store_redacted_thinking,
)
from weatherkit.models.model_errors import make_model_error
from weatherkit.models.provider_profiles import ProviderProfile

# LiteLLM maps these finish reasons to "stop".
INTERRUPTED_REASON = re.compile(r"error|abort|cancel|timeout|insufficient|malformed", re.I)
LENGTH_REASON = re.compile(r"length|context_window|pause_turn")
COMPLETION_KEYS = ("choices", "content", "output", "candidates")
# A Unicode noncharacter, inserted to keep LiteLLM from recognizing a think tag.
PROTECTED_THINK_TAG = "think\ufdd0>"


def is_error_body(body: str) -> bool:
    """Return whether `body` is JSON text that holds no completion."""
    try:
        fields = json.loads(body)
    except ValueError:
        return False
    if not isinstance(fields, dict):
        return True
    has_message = isinstance(fields.get("message"), dict)  # Ollama's completion
    return not (has_message or any(map(fields.get, COMPLETION_KEYS)))


def normalize_response(response: Any, body: str, profile: ProviderProfile) -> Any:
    """Return `response` with the finish reason and reasoning data of the raw `body` restored.

    Raises ModelError if it was interrupted.
    """
    # LiteLLM does not keep Anthropic's finish reason.
    has_stop_reason = '"stop_reason"' in body and _is_json_object(body)
    stop_reason = json.loads(body).get("stop_reason") if has_stop_reason else None
    for choice in response.choices[:1]:
        choice_fields = choice.get("provider_specific_fields") or {}
        _apply_finish_reason(choice, choice_fields.get("native_finish_reason", stop_reason))
        calls = choice.message.tool_calls or []
        for call in calls:
            call.function.arguments = (
                _unquote_arguments(call.function.arguments) or call.function.arguments
            )
        message_fields = choice.message.get("provider_specific_fields") or {}
        if calls and message_fields.get("reasoning_details"):
            store_reasoning_details(calls[0], message_fields["reasoning_details"])
        if profile.replays_redacted_thinking:
            store_redacted_thinking(choice.message)
    return response


async def normalize_stream(stream: Any, config: ModelConfig) -> AsyncIterator[Any]:
    """Yield the chunks of `stream` with their calls repaired, and reasoning data restored.

    Raises ModelError if it is incomplete, and UnexpectedResponseError if it is a JSON error body.
    """
    profile, source = config.profile, stream.completion_stream
    content_type = (stream._response_headers or {}).get("content-type", "")
    reader = RawStreamReader(profile, is_json="application/json" in content_type)
    calls: dict[int, StreamedCall] = {}
    if inspect.isasyncgen(getattr(source, "streaming_response", None)):
        source.streaming_response = reader.read_lines(source.streaming_response)
    elif reader.is_json and hasattr(source, "response"):  # OpenAI's client
        body = (await source.response.aread()).decode(errors="replace")
        if is_error_body(body):
            raise UnexpectedResponseError(body)
    async for chunk in stream:
        for choice in chunk.choices[:1]:
            delta = choice.delta
            for call in delta.tool_calls or []:
                calls.setdefault(call.index, StreamedCall()).add_delta(call.function)
            if profile.protects_think_tags and delta.content:
                delta.content = delta.content.replace(PROTECTED_THINK_TAG, "think>")
            if profile.replays_redacted_thinking:
                store_redacted_thinking(delta)
            if choice.finish_reason:
                _apply_finish_reason(choice, reader.finish_reason or stream.received_finish_reason)
                if calls and reader.reasoning_details:
                    yield _make_signature_chunk(min(calls), reader.reasoning_details)
        yield chunk
    # For some providers LiteLLM invents a finish reason at EOF, and a truncated call would run.
    if not (stream.received_finish_reason or stream.intermittent_finish_reason):
        code = "WEB_PAGE" if "html" in content_type else "INTERRUPTED"
        raise make_model_error(code, endpoint_setting=config.endpoint_setting)
    if any(
        _is_quoted(call.arguments) and not _unquote_arguments(call.arguments)
        for call in calls.values()
    ):
        raise make_model_error("MALFORMED_FUNCTION_CALL")


@dataclass
class StreamedCall:
    """The tool call that is being streamed at one index."""

    name: str = ""
    arguments: str = ""

    def add_delta(self, function: Any) -> None:
        """Record `function`, and rewrite it for ADK, which concatenates names and arguments."""
        delta = function.arguments or ""
        # Some providers send all calls at one index, and some repeat the name in every chunk.
        is_next_call = delta.lstrip().startswith("{") and _is_json_object(self.arguments)
        if is_next_call or (function.name and function.name != self.name):
            function.name = self.name = function.name or self.name
            self.arguments = ""
        else:
            function.name = None
        previous, self.arguments = self.arguments, self.arguments + delta
        if _is_quoted(self.arguments):  # double-encoded, so withheld until it is complete
            function.arguments = (
                "" if _unquote_arguments(previous) else _unquote_arguments(self.arguments)
            )


@dataclass
class RawStreamReader:
    """Reads a stream's lines before LiteLLM parses them, to keep what its parser discards."""

    profile: ProviderProfile
    is_json: bool  # the content type says that the body is one JSON value, not a stream
    finish_reason: str | None = None
    reasoning_details: list[dict[str, Any]] = field(default_factory=list)

    async def read_lines(self, lines: AsyncIterator[Any]) -> AsyncIterator[Any]:
        """Yield `lines`. Raises UnexpectedResponseError for a JSON body in place of an event."""
        async for line in lines:
            if isinstance(line, str) and line.startswith(("data: {", "data:{")):
                with suppress(ValueError, LookupError, TypeError):
                    self._record_event(json.loads(line.removeprefix("data:")))
                # LiteLLM 1.106 ends the stream at any line that contains this text.
                line = line.replace("[DONE]", r"[DONE\u005d")
            elif isinstance(line, str) and line.startswith(("{", "[")):
                line = await self._read_json_line(line, lines)
            yield line

    async def _read_json_line(self, line: str, remaining_lines: AsyncIterator[Any]) -> str:
        """Return `line` if it is a chunk of newline-delimited JSON, such as Ollama streams."""
        if not _is_json_object(line):  # an indented body, or a stream that ended in mid-line
            body = line + "".join([rest async for rest in remaining_lines])
            if is_error_body(body):
                raise UnexpectedResponseError(body)
            return body
        chunk = json.loads(line)
        if chunk.get("error") or (self.is_json and is_error_body(line)):
            raise UnexpectedResponseError(line)
        if self.profile.protects_think_tags and (text := chunk.get("message", {}).get("content")):
            chunk["message"]["content"] = text.replace("think>", PROTECTED_THINK_TAG)
            return json.dumps(chunk)
        return line

    def _record_event(self, event: dict[str, Any]) -> None:
        """Store the finish reason and the reasoning details of one stream `event`."""
        if event.get("type") == "message_delta":  # Anthropic's
            self.finish_reason = event["delta"]["stop_reason"]
            return
        choice = event["choices"][0]
        # "error" until the provider sends a reason: a gateway may add [DONE] to a broken stream.
        self.finish_reason = choice.get("finish_reason") or self.finish_reason or "error"
        for detail in (choice["delta"] or {}).get("reasoning_details") or []:
            last = self.reasoning_details[-1] if self.reasoning_details else {}
            is_same_block = all(last.get(key) == detail.get(key) for key in ("type", "index"))
            if is_same_block and "data" not in detail:  # text is chunked; encrypted data is not
                for key, value in detail.items():
                    is_text = key in ("text", "summary")
                    last[key] = (last.get(key) or "") + (value or "") if is_text else value
            else:
                self.reasoning_details.append(detail)


def _apply_finish_reason(choice: Any, native_reason: str | None) -> None:
    """Mark `choice` as truncated, or raise ModelError, if the provider's own reason says so."""
    if INTERRUPTED_REASON.search(native_reason or ""):
        raise make_model_error("INTERRUPTED")
    if LENGTH_REASON.search(native_reason or ""):
        choice.finish_reason = "length"


def _is_json_object(text: str) -> bool:
    """Return whether `text` is one complete JSON object."""
    with suppress(ValueError):
        return text.rstrip().endswith("}") and isinstance(json.loads(text), dict)
    return False


def _is_quoted(arguments: str) -> bool:
    """Return whether `arguments` starts as a JSON string, and so is encoded twice."""
    return arguments[:10].lstrip().startswith('"')


def _unquote_arguments(arguments: str) -> str:
    """Return the JSON text inside the JSON string `arguments`, or "" if it is not one."""
    with suppress(ValueError):
        if _is_quoted(arguments) and arguments.rstrip().endswith('"'):
            inner: str = json.loads(arguments)
            return _unquote_arguments(inner) or inner or "{}"
    return ""


def _make_signature_chunk(call_index: int, reasoning_details: list[dict[str, Any]]) -> Any:
    """Return a stream chunk that adds `reasoning_details` to the call at `call_index`."""
    call = {"index": call_index, "type": "function", "function": {"arguments": ""}}
    chunk: Any = ModelResponseStream(choices=[{"delta": {"tool_calls": [call]}}])
    store_reasoning_details(chunk.choices[0].delta.tool_calls[0], reasoning_details)
    return chunk
