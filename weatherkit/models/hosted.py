"""ADK's Gemini and LiteLlm models, with a timeout, retries and one exception type."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from typing import NoReturn

from google.adk.models import BaseLlm, Gemini, LlmCapabilities, LlmRequest, LlmResponse
from google.genai import types
from pydantic import Field, PrivateAttr

from weatherkit.compat import install_content_conversion, supports_instruction_routing
from weatherkit.core.call_tracker import get_call_tracker
from weatherkit.core.history import get_files
from weatherkit.core.tool_policy import get_tool_policy
from weatherkit.errors import SettingError
from weatherkit.models.config import ModelConfig, resolve_model_config
from weatherkit.models.litellm_adapter import load_litellm_model
from weatherkit.models.model_errors import make_model_error
from weatherkit.models.replies import StreamNormalizer, normalize_reply, validate_reply
from weatherkit.models.retry import call_with_retries

Responses = AsyncGenerator[LlmResponse, None]
Generate = Callable[[LlmRequest, bool], Responses]


class RetryingGemini(Gemini):
    """ADK's Gemini model, with retries and reply validation. Calls raise only ModelError."""

    config: ModelConfig = Field(exclude=True)

    def generate_content_async(self, llm_request: LlmRequest, stream: bool = False) -> Responses:
        """Yield the validated responses to `llm_request`."""
        request = llm_request.model_copy(update={"model": llm_request.model or self.model})
        return _generate_with_retries(self._generate_once, request, stream, self.config)

    def _generate_once(self, request: LlmRequest, stream: bool) -> Responses:
        """Return the responses of one attempt, without retries or validation."""
        install_content_conversion(self.api_client)  # ADK creates a client for each event loop
        return super().generate_content_async(request, stream)


class LazyLiteLlm(BaseLlm):
    """A proxy for ADK's LiteLlm, whose import takes seconds and therefore runs on a thread."""

    config: ModelConfig = Field(exclude=True)
    _models: dict[ModelConfig, BaseLlm] = PrivateAttr(default_factory=dict)

    def warm_up(self) -> None:
        """Import LiteLLM and build the model. The first call reports an invalid setting."""
        with suppress(SettingError):
            self._load_model(self.config)

    @property
    def capabilities(self) -> LlmCapabilities:
        """The capabilities of the underlying LiteLlm."""
        self.warm_up()
        model = self._models.get(self.config)
        return model.capabilities if model else LlmCapabilities()

    def _supports_dynamic_instruction_routing(self) -> bool:
        """Forward ADK's private capability check to the underlying LiteLlm."""
        self.warm_up()
        return supports_instruction_routing(self._models.get(self.config))

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> Responses:
        """Yield the validated responses to `llm_request`."""
        # A callback may name another model, which must not receive this model's key.
        name = llm_request.model or self.model
        config = self.config if name == self.model else resolve_model_config(name)
        model = self._models.get(config) or await asyncio.to_thread(self._load_model, config)
        request = llm_request.model_copy(update={"model": model.model})
        responses = _generate_with_retries(model.generate_content_async, request, stream, config)
        async with aclosing(responses):
            async for response in responses:
                yield response

    def _load_model(self, config: ModelConfig) -> BaseLlm:
        """Return the cached LiteLlm for `config`, building it on first use."""
        if config not in self._models:
            self._models[config] = load_litellm_model(config)
        return self._models[config]


class MisconfiguredLlm(BaseLlm):
    """Defers a SettingError to the first call. Raised at import, it would be a traceback."""

    error: SettingError = Field(exclude=True)

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> Responses:
        """Raise `error`."""
        raise self.error
        yield  # ADK expects a generator

    def connect(self, llm_request: LlmRequest) -> NoReturn:
        """Raise `error`."""
        raise self.error


async def _generate_with_retries(
    generate: Generate, request: LlmRequest, stream: bool, config: ModelConfig
) -> Responses:
    """Yield the validated responses of `generate`, with any dropped turns in their metadata."""

    def send_request(contents: list[types.Content]) -> Responses:
        # ADK's models mutate the request as they send it, so each attempt gets a copy.
        update = {
            "contents": [*map(_copy_if_has_files, contents)],
            "config": request.config.model_copy(),
        }
        return _validate_responses(generate(request.model_copy(update=update), stream), request)

    options = request.config.http_options
    timeout = options.timeout / 1000 if options and options.timeout else None
    history = get_call_tracker().history
    responses = call_with_retries(send_request, request.contents, config, timeout)
    async with aclosing(responses):
        async for response in responses:
            if not response.partial and (metadata := history.get_event_metadata()):
                response.custom_metadata = (response.custom_metadata or {}) | metadata
            yield response


def _copy_if_has_files(content: types.Content) -> types.Content:
    """Return a copy of `content` and its parts if it holds a file, and otherwise `content`."""
    if not get_files([content]):
        return content
    parts = [part.model_copy() for part in content.parts or []]
    return types.Content(role=content.role, parts=parts)


async def _validate_responses(responses: Responses, request: LlmRequest) -> Responses:
    """Yield partial responses as they arrive, and final ones once the whole reply is valid."""
    tool_names = request.tools_dict.keys()
    final_responses, was_streamed, normalizer = [], False, StreamNormalizer(tool_names)
    async with aclosing(responses):
        async for response in responses:
            if not response.partial:
                normalize_reply(response.content, tool_names)
                final_responses.append(response)
            elif not response.error_code:
                was_streamed = True
                if (content := response.content) and content.parts:
                    normalized = map(normalizer.normalize_part, content.parts)
                    content.parts = [part for parts in normalized for part in parts]
                    if not content.parts:
                        continue
                yield response

    last = final_responses[-1] if final_responses else LlmResponse()
    finish_reason = last.error_code or last.finish_reason
    if was_streamed and not finish_reason:
        raise make_model_error("INTERRUPTED")
    if finish_reason == "MAX_TOKENS" and "arguments" in (last.error_message or "").lower():
        finish_reason = "MALFORMED_FUNCTION_CALL"  # a call was truncated, not the answer
    contents = [response.content for response in final_responses if response.content]
    parts = [part for content in contents for part in content.parts or []]
    validate_reply(
        parts,
        finish_reason,
        tool_names,
        block_reason=None if last.finish_reason else last.error_code,  # there is no candidate
        allow_empty=_follows_unmarked_tool(request),
    )
    if withheld_text := normalizer.get_withheld_text(parts):
        yield LlmResponse(content=types.ModelContent(withheld_text), partial=True)
    # Traces count model calls by their usage, which some gateways omit.
    if not any(response.usage_metadata for response in final_responses):
        last.usage_metadata = types.GenerateContentResponseUsageMetadata()
    for response in final_responses:
        yield response


def _follows_unmarked_tool(request: LlmRequest) -> bool:
    """Return whether `request` ends with a result, such as `exit_loop`'s, that needs no reply."""
    parts = (request.contents and request.contents[-1].parts) or []
    names = (part.function_response.name for part in parts if part.function_response)
    tools = (request.tools_dict.get(name or "") for name in names)
    return any(tool and get_tool_policy(tool).is_unmarked for tool in tools)
