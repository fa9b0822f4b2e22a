"""Rewrites the OpenAI-format request that ADK builds, as the provider's profile requires."""

from typing import Any

from weatherkit.models.config import ModelConfig
from weatherkit.models.litellm_adapter.reasoning import Message, restore_reasoning
from weatherkit.models.provider_profiles import ProviderProfile

EMPTY_ASSISTANT_TURN: Message = {"role": "assistant", "content": "(no reply)"}


def adapt_model_and_tools(model: str, tools: Any, config: ModelConfig) -> tuple[str, Any]:
    """Return the LiteLLM model name and the tool declarations to send."""
    if config.profile.uses_responses_api:
        # In strict mode, /v1/responses treats every optional argument as required.
        return model, tools and [
            tool | {"function": {"strict": False} | tool["function"]}
            if "function" in tool
            else tool
            for tool in tools
        ]
    if config.provider == "openai" and config.api_base and "strict" not in str(tools):
        # This adapter sends the same request without OpenAI's client, which saves about a tenth
        # of the CPU time in a long chat. It knows no OpenAI model, and deletes any "strict" key.
        return f"hosted_vllm/{model.removeprefix('openai/')}", tools
    return model, tools


def adapt_messages(messages: list[Message], profile: ProviderProfile) -> list[Message]:
    """Return `messages` in the form that `profile` requires. The input is not modified."""
    messages = [restore_reasoning(message) for message in messages]
    if profile.requires_alternating_roles:
        messages = _alternate_roles(messages)
    if profile.requires_reasoning_content is not None:
        messages = [
            _set_reasoning_content(message, profile.requires_reasoning_content)
            for message in messages
        ]
    return messages


def _set_reasoning_content(message: Message, is_required: bool) -> Message:
    """Return an assistant `message` with `reasoning_content` if `is_required`, else without."""
    if message["role"] != "assistant":
        return message
    # A space replaces thoughts that were not stored, or that another model never produced.
    reasoning = (message.get("reasoning_content") or " ") if is_required else None
    return message | {"reasoning_content": reasoning}


def _alternate_roles(messages: list[Message]) -> list[Message]:
    """Merge adjacent messages of one role, and separate a tool result from a user message."""
    result = messages[:1]
    for message in messages[1:]:
        roles = (result[-1]["role"], message["role"])
        if roles in (("user", "user"), ("assistant", "assistant")):
            content = _join_contents(result[-1].get("content"), message.get("content"))
            result[-1] = message | {"content": content}
        elif roles == ("tool", "user"):
            result += [EMPTY_ASSISTANT_TURN, message]
        else:
            result.append(message)
    return result


def _join_contents(*contents: str | list[Message] | None) -> str | list[Message]:
    """Return one string if all of `contents` is text, otherwise a list of content blocks."""
    blocks = [
        block
        for content in filter(None, contents)
        for block in ([{"type": "text", "text": content}] if isinstance(content, str) else content)
    ]
    if all(block["type"] == "text" for block in blocks):
        return "\n\n".join(block["text"] for block in blocks)
    return blocks
