"""The callbacks around each model call: limits, direct answers, and checks of the response."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from google.adk.agents.callback_context import CallbackContext
from google.adk.models import LlmRequest, LlmResponse
from google.genai import types

from weatherkit import compat
from weatherkit.adk.error_callbacks import end_turn, should_raise_error
from weatherkit.adk.run_state import get_llm_agent, get_or_create_run_state
from weatherkit.core.direct_answer import build_direct_answer, format_partial_answer
from weatherkit.core.serialization import make_serializable, replace_lone_surrogates
from weatherkit.errors import ModelError, SettingError, ToolError
from weatherkit.language import Text
from weatherkit.models.model_errors import make_model_error, to_model_error
from weatherkit.turn import get_content_text

# Code spans and URLs are matched so that they are skipped.
CODE_OR_RANGE = re.compile(
    r"(`+).*?\1|https?://\S+|(?P<from>(?<![\w.])\d[\d.:]* ?[^\s\d~]{0,4} ?)~(?= ?[-−+$¥]?\d)",
    re.ASCII | re.DOTALL,
)
INVALID_OUTPUT = Text(
    "The model's answer does not match the output_schema of {agent}. Try again.",
    "模型的回答不符合 {agent} 的 output_schema。请重试。",
)


def record_request(callback_context: CallbackContext, llm_request: LlmRequest) -> None:
    """Store the request's tools and thinking option in the agent's state."""
    agent_state = get_or_create_run_state(callback_context)
    thinking = llm_request.config.thinking_config
    agent_state.tools = llm_request.tools_dict
    agent_state.keeps_thoughts = bool(thinking and thinking.include_thoughts)


async def answer_directly(
    callback_context: CallbackContext, llm_request: LlmRequest
) -> LlmResponse | None:
    """With ANSWERS=direct, replace the model call with the tools' reports if they suffice."""
    try:
        text = build_direct_answer(llm_request.contents, llm_request.tools_dict)
    except SettingError as error:
        return await end_turn(callback_context, to_model_error(error))
    # An output schema needs the model, and the user's own callbacks expect a model's response.
    has_schema = get_llm_agent(callback_context).output_schema
    if not text or has_schema or _get_user_after_model_callbacks(callback_context):
        return None
    return await _make_reviewed_response(callback_context, text)


async def enforce_call_limits(
    callback_context: CallbackContext, llm_request: LlmRequest
) -> LlmResponse | None:
    """If the agent has reached a limit, end the turn with the tool results so far."""
    if get_or_create_run_state(callback_context).reserve_model_call():
        return None
    error = make_model_error("TOO_MANY_CALLS")
    if text := format_partial_answer(llm_request.contents, llm_request.tools_dict):
        response = await _make_reviewed_response(callback_context, text)
        error.results_text = get_content_text(response.content)
    return await end_turn(callback_context, error)


async def _make_reviewed_response(context: CallbackContext, text: str) -> LlmResponse:
    """Return `text` as a response that has passed the plugins' and user's after-model callbacks.

    ADK skips those for the response of a before-model callback, and they may redact or log it.
    """
    response = LlmResponse(content=types.ModelContent(text), finish_reason=types.FinishReason.STOP)
    arguments: dict[str, Any] = {"callback_context": context, "llm_response": response}
    plugin_manager = compat.get_invocation(context).plugin_manager
    callbacks: list[Callable[..., Any]] = [plugin_manager.run_after_model_callback]
    for callback in callbacks + _get_user_after_model_callbacks(context):
        try:
            inspect.signature(callback).bind(**arguments)
        except TypeError:  # ADK also accepts callbacks with other parameter names
            result = callback(*arguments.values())
        else:
            result = callback(**arguments)
        replacement: LlmResponse | None = await result if inspect.isawaitable(result) else result
        if replacement:
            return replacement
    return response


def _get_user_after_model_callbacks(context: CallbackContext) -> list[Callable[..., Any]]:
    """Return the running agent's after-model callbacks, without the guards."""
    callbacks = get_llm_agent(context).canonical_after_model_callbacks
    return [item for item in callbacks if item not in (normalize_response, validate_output)]


async def normalize_response(
    callback_context: CallbackContext, llm_response: LlmResponse
) -> LlmResponse | None:
    """Make `llm_response` storable. In an answer, drop thoughts and escape the ~ of 3~5°C."""
    parts = (llm_response.content and llm_response.content.parts) or []
    try:
        for part in parts:
            part.text = part.text and replace_lone_surrogates(part.text)
            if call := part.function_call:
                # ADK answers a nameless call under another name, and then replays it forever.
                call.name = replace_lone_surrogates(call.name or "unnamed")
                call.args = make_serializable(call.args)
    except ToolError:
        return await end_turn(callback_context, make_model_error("MALFORMED_FUNCTION_CALL"))
    # A step with calls keeps its thoughts: DeepSeek and Gemini need them back with the results.
    if not parts or llm_response.get_function_calls():
        return None
    agent_state = get_or_create_run_state(callback_context)
    agent = get_llm_agent(callback_context)
    parts = [part for part in parts if agent_state.keeps_thoughts or not part.thought]
    is_for_display = not (agent_state.is_tool or agent.output_key or agent.output_schema)
    if is_for_display:
        for part in parts:
            part.text = part.text and _escape_range_tildes(part.text)
    llm_response.content = types.Content(role="model", parts=parts) if parts else None
    return None


def _escape_range_tildes(text: str) -> str:
    """Use a full-width tilde in 3~5°C and 7~9°C: Markdown strikes through text between tildes."""
    if text.count("~") < 2:
        return text
    return CODE_OR_RANGE.sub(
        lambda match: f"{match['from']}～" if match["from"] else match[0], text
    )


async def validate_output(
    callback_context: CallbackContext, llm_response: LlmResponse
) -> LlmResponse | None:
    """End the turn if the answer violates `output_schema`, where ADK would raise on storing it."""
    agent = get_llm_agent(callback_context)
    is_stored = agent.output_schema and agent.output_key and agent.mode != "task"
    if not is_stored or llm_response.partial or llm_response.get_function_calls():
        return None
    parts = (llm_response.content and llm_response.content.parts) or []
    text = "".join(part.text or "" for part in parts if not part.thought)
    try:
        if text.strip() and not should_raise_error(callback_context):
            compat.validate_output(agent.output_schema, text)
    except ValueError:
        error = ModelError("INVALID_OUTPUT", INVALID_OUTPUT, agent=agent.name)
        return await end_turn(callback_context, error)
    return None
