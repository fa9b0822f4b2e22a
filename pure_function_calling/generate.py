"""The model call of the manual loop, for Gemini and for every other model."""

from collections.abc import AsyncGenerator, Callable

from google import genai
from google.genai import types

from pure_function_calling.loop import TOOLS, Generate
from pure_function_calling.prompt import EXAMPLES
from weatherkit.compat import install_content_conversion
from weatherkit.core.call_tracker import get_call_tracker
from weatherkit.core.history import History
from weatherkit.models import build_model
from weatherkit.models.config import ModelConfig
from weatherkit.models.connection import get_gemini_client_options
from weatherkit.models.replies import normalize_reply, validate_reply
from weatherkit.models.retry import call_with_retries

UsageCallback = Callable[[types.GenerateContentResponseUsageMetadata | None], None]


def create_generate_function(
    model_config: ModelConfig,
    on_usage: UsageCallback = lambda usage: None,
    history: History | None = None,
) -> Generate:
    """Return a function that sends messages to the model and returns its next message.

    The returned function retries transient errors, and raises ModelError.

    Args:
        on_usage: Called with the token usage of each response.
        history: The earlier turns, which a retry may omit if the provider rejects a request.
    """
    make_generate = _make_genai_generate if model_config.kind == "gemini" else _make_adk_generate
    generate = make_generate(model_config, on_usage)

    async def generate_with_history(
        contents: list[types.Content], config: types.GenerateContentConfig
    ) -> types.Content:
        get_call_tracker().history = history or History()
        return await generate(contents, config)

    return generate_with_history


def _make_genai_generate(model_config: ModelConfig, on_usage: UsageCallback) -> Generate:
    """Call Gemini through google-genai, without importing ADK."""
    client = genai.Client(**get_gemini_client_options(model_config))
    install_content_conversion(client)  # saves CPU time in a long chat

    async def generate(
        contents: list[types.Content], config: types.GenerateContentConfig
    ) -> types.Content:
        async def send_request(
            messages: list[types.Content],
        ) -> AsyncGenerator[types.Content, None]:
            response = await client.aio.models.generate_content(
                model=model_config.model, contents=messages, config=config
            )
            on_usage(response.usage_metadata)
            # A blocked prompt and an empty candidate both arrive with HTTP 200.
            candidate = response.candidates[0] if response.candidates else types.Candidate()
            content, feedback = candidate.content or types.Content(), response.prompt_feedback
            normalize_reply(content, TOOLS)
            validate_reply(
                content.parts or [],
                candidate.finish_reason,
                TOOLS,
                block_reason=feedback.block_reason if feedback else None,
            )
            yield content

        (reply,) = [item async for item in call_with_retries(send_request, contents, model_config)]
        return reply

    return generate


def _make_adk_generate(model_config: ModelConfig, on_usage: UsageCallback) -> Generate:
    """Call any other model through ADK's model classes, which need no Runner."""
    from google.adk.models import LlmRequest
    from google.adk.tools import BaseTool, FunctionTool

    model = build_model(model_config, EXAMPLES)
    # The embedded model reads each function's policy and argument parsers.
    tools: dict[str, BaseTool] = {name: FunctionTool(tool) for name, tool in TOOLS.items()}

    async def generate(
        contents: list[types.Content], config: types.GenerateContentConfig
    ) -> types.Content:
        request = LlmRequest(model=model.model, contents=contents, config=config, tools_dict=tools)
        *_, response = [item async for item in model.generate_content_async(request)]
        on_usage(response.usage_metadata)
        return response.content or types.ModelContent([])

    return generate
