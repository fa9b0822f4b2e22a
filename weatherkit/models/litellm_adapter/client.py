"""ADK's LiteLlm and its client, with the provider's profile applied to each call."""

from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Any

import httpx
import litellm
from google.adk.models import LlmRequest, LlmResponse
from google.adk.models.lite_llm import LiteLlm, LiteLLMClient
from google.genai import types

from weatherkit.core.history import get_files
from weatherkit.language import Text
from weatherkit.models.config import ModelConfig
from weatherkit.models.error_classification import UnexpectedResponseError, get_provider_message
from weatherkit.models.litellm_adapter.accounting import skip_unused_accounting
from weatherkit.models.litellm_adapter.reasoning import Message
from weatherkit.models.litellm_adapter.requests import adapt_messages, adapt_model_and_tools
from weatherkit.models.litellm_adapter.responses import (
    is_error_body,
    normalize_response,
    normalize_stream,
)
from weatherkit.models.model_errors import make_model_error
from weatherkit.models.provider_profiles import ProviderProfile, learn_requirement

DEFAULT_OLLAMA_URL = "http://localhost:11434"
UNSUPPORTED_FILE_TYPE = Text("it does not read {mime_type}", "它不能读取 {mime_type}")


class ProfiledLiteLlm(LiteLlm):
    """Rejects files that LiteLLM would drop, and adds the profile's default body fields."""

    _config: ModelConfig

    def __init__(self, model: str, config: ModelConfig, **options: Any) -> None:
        super().__init__(model, llm_client=ProfiledClient(config), **options)
        self._config = config

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        """Yield the responses to `llm_request`. Raises ModelError for an unsupported file."""
        for file in get_files(llm_request.contents):
            if not await self._supports_file_type(file.mime_type or ""):
                detail = UNSUPPORTED_FILE_TYPE(mime_type=file.mime_type)
                setting = self._config.endpoint_setting
                raise make_model_error("MODEL_FAILED", detail=detail, endpoint_setting=setting)
        _add_default_body(llm_request.config, self._config.profile)
        async with aclosing(super().generate_content_async(llm_request, stream)) as responses:
            async for response in responses:
                yield response

    async def _supports_file_type(self, mime_type: str) -> bool:
        """Return whether the adapter can send this type of file to the model.

        Any other would be dropped, and the model would answer as if it had read it.
        """
        vision_source = self._config.profile.vision_source
        if not vision_source or mime_type.startswith("text/"):
            return True
        if not mime_type.startswith("image/"):
            return False
        if vision_source == "litellm":
            return bool(litellm.supports_vision(self.model))
        url = f"{self._config.api_base or DEFAULT_OLLAMA_URL}/api/show"
        with suppress(httpx.HTTPError, ValueError, KeyError):  # the chat request reports any fault
            async with httpx.AsyncClient() as client:
                response = await client.post(url, json={"model": self.model.partition("/")[2]})
            return "vision" in response.json()["capabilities"]
        return True


class ProfiledClient(LiteLLMClient):
    """Adapts each request to the profile, and updates the profile from a provider's rejections."""

    def __init__(self, config: ModelConfig) -> None:
        self.config = config
        self.profile = config.profile

    async def acompletion(self, model: Any, messages: Any, tools: Any, **options: Any) -> Any:
        """Return LiteLLM's response or stream, normalized. Raises what LiteLLM raises."""
        model, tools = adapt_model_and_tools(model, tools, self.config)
        profile, attempted = self.profile, []
        while True:
            attempted.append(adapt_messages(messages, profile))
            try:
                response, body = await self._send_request(model, attempted[-1], tools, options)
                break
            except Exception as error:
                profile = learn_requirement(profile, get_provider_message(error))
                if adapt_messages(messages, profile) in attempted:
                    raise
        if len(attempted) > 1:
            self.profile = profile
        if options.get("stream"):
            return normalize_stream(response, self.config)
        return normalize_response(response, body, profile)

    async def _send_request(
        self, model: str, messages: list[Message], tools: Any, options: dict[str, Any]
    ) -> tuple[Any, str]:
        """Return LiteLLM's response and the raw body, which only its logging hook exposes."""
        body = ""

        def record_body(call_details: dict[str, Any]) -> None:
            nonlocal body
            if not body and isinstance(text := call_details.get("original_response"), str):
                body = text

        copies = [dict(message) for message in messages]  # LiteLLM may mutate them
        arguments = {"model": model, "messages": copies, "tools": tools, "logger_fn": record_body}
        try:
            response = await super().acompletion(**skip_unused_accounting(arguments | options))
        except Exception:
            if not is_error_body(body):
                raise
        else:
            return response, body
        raise UnexpectedResponseError(body)  # outside the handler, so that it is the root cause


def _add_default_body(config: types.GenerateContentConfig, profile: ProviderProfile) -> None:
    """Add the profile's fields to `config.http_options.extra_body`; the agent's own values win."""
    defaults = {
        **(profile.body_with_tools if config.tools else {}),
        **({} if config.thinking_config else profile.body_without_thinking),
    }
    if defaults:
        options = config.http_options or types.HttpOptions()
        body = defaults | (options.extra_body or {})
        config.http_options = options.model_copy(update={"extra_body": body})
