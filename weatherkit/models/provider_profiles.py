"""Every provider-specific rule, as data. To add one, add or edit a row in `PROFILES`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Any, Literal, NamedTuple

from weatherkit.language import Text


class ErrorRule(NamedTuple):
    """Overrides the classification or the wording of a provider's error.

    `pattern` is searched in "CODE: message", where CODE is the generic classification. Its named
    groups are available to `text`, along with the fields of the standard messages.
    """

    pattern: str
    code: str
    text: Text | None = None  # None selects the standard message for `code`


@dataclass(frozen=True)
class ProviderProfile:
    """How a provider or a model family differs from a plain OpenAI-compatible endpoint."""

    # A row applies if either of these matches. Rows that apply are merged; later rows win.
    providers: tuple[str, ...] = ()  # values of `ModelConfig.provider`
    pattern: str = ""  # searched in the model name and the endpoint URL

    # Provider selection
    litellm_provider: str = ""  # the LiteLLM adapter to use, if it is not the prefix of MODEL
    fallback_key_setting: str = ""
    requires_key: bool = True
    is_openai_compatible: bool = False  # so its adapter is kept under OPENAI_API_BASE

    # Requests
    requires_call_ids: bool = True
    requires_alternating_roles: bool = False
    # True: every assistant message needs `reasoning_content`. False: none may have it.
    requires_reasoning_content: bool | None = None
    # An OpenAI model: LiteLLM may call /v1/responses, where tools default to `strict: true`.
    uses_responses_api: bool = False
    body_with_tools: Mapping[str, Any] = field(default_factory=dict)
    body_without_thinking: Mapping[str, Any] = field(default_factory=dict)
    # Set if the adapter silently drops files other than text and images: names the source that
    # says whether a model accepts images.
    vision_source: Literal["litellm", "ollama"] | None = None

    # Responses
    replays_redacted_thinking: bool = False  # ADK drops these blocks, but they must be sent back
    protects_think_tags: bool = False  # from an adapter that strips them and leaves the thoughts
    error_rules: tuple[ErrorRule, ...] = ()


NOT_PULLED = Text(
    "Ollama does not have {name} yet; run `ollama pull {name}`, or change MODEL.",
    "Ollama 还没有 {name}，请运行 `ollama pull {name}`，或更换 MODEL。",
)
NOT_IN_LOCATION = Text(
    "Vertex AI has no model {model} in the location {location}; set GOOGLE_CLOUD_LOCATION to one "
    "that serves it (global for Gemini 3), or change MODEL.",
    "Vertex AI 在区域 {location} 没有 {model}，请把 GOOGLE_CLOUD_LOCATION 设为提供该模型的区域"
    "（Gemini 3 为 global），或更换 MODEL。",
)

PROFILES = (
    # ADK's Gemini class, on the Gemini API and on Vertex AI. Calls pair with results by position.
    ProviderProfile(providers=("google", "vertex"), requires_call_ids=False),
    ProviderProfile(
        providers=("vertex",),
        error_rules=(ErrorRule("^MODEL_NOT_FOUND", "MODEL_NOT_FOUND", NOT_IN_LOCATION),),
    ),
    # Gemini through LiteLLM.
    ProviderProfile(providers=("gemini",), fallback_key_setting="GOOGLE_API_KEY"),
    # OpenAI's models, on OpenAI, Azure or a gateway.
    ProviderProfile(pattern=r"gpt(?!-oss)|codex|\bo\d|responses/", uses_responses_api=True),
    # Anthropic's models, on Anthropic, Bedrock or Vertex AI.
    ProviderProfile(providers=("anthropic",), pattern="claude", replays_redacted_thinking=True),
    # Perplexity's API, and chat templates that raise on adjacent messages of one role.
    ProviderProfile(
        providers=("perplexity",), pattern=r"mi[sx]tral|gemma", requires_alternating_roles=True
    ),
    ProviderProfile(providers=("deepseek",), is_openai_compatible=True, vision_source="litellm"),
    ProviderProfile(pattern="deepseek", requires_reasoning_content=True),
    ProviderProfile(
        providers=("dashscope",),
        pattern="dashscope",
        is_openai_compatible=True,
        body_with_tools={"parallel_tool_calls": True},  # the default is one call per step
        body_without_thinking={"enable_thinking": False},  # some models think only when streamed
        # Its tokens-per-minute limit has the code and text of OpenAI's exhausted balance.
        error_rules=(ErrorRule("exceeded your current quota", "RATE_LIMITED"),),
    ),
    ProviderProfile(
        providers=("ollama", "ollama_chat"),
        litellm_provider="ollama_chat",  # the plain ollama/ adapter can loop on tool calls
        requires_key=False,
        vision_source="ollama",
        protects_think_tags=True,
    ),
    # Errors that identify their provider, which may be behind any endpoint or gateway.
    ProviderProfile(
        pattern=".",
        error_rules=(
            ErrorRule(r"exceeded your current quota.*model-studio", "RATE_LIMITED"),
            ErrorRule(
                r"""^MODEL_NOT_FOUND: model ['"](?P<name>[\w./:-]+)['"] not found""",
                "MODEL_NOT_FOUND",
                NOT_PULLED,
            ),
            ErrorRule(r"^HOST_ERROR: error parsing tool call", "MALFORMED_FUNCTION_CALL"),  # Ollama
        ),
    ),
)

# Requirements that a provider reveals by rejecting a request: error message pattern -> changes.
# The first match decides. The request is repeated with the changes, which then stay in effect.
LEARNED_REQUIREMENTS: dict[str, dict[str, Any]] = {
    r"^(?=.*reasoning_content).*(passed back|missing)": {"requires_reasoning_content": True},
    r"reasoning_content": {"requires_reasoning_content": False},
    r"alternat|successive|consecutive|adjacent|\broles?\b": {"requires_alternating_roles": True},
}


@cache
def get_profile(provider: str, model: str = "", api_base: str = "") -> ProviderProfile:
    """Return the merge of the rows that match `provider`, or `model` or `api_base`."""
    default = profile = ProviderProfile()
    for row in PROFILES:
        is_match = row.pattern and re.search(row.pattern, f"{model} {api_base}", re.I)
        if is_match or provider in row.providers:
            values = {spec.name: getattr(row, spec.name) for spec in fields(row)}
            changes = {
                name: value for name, value in values.items() if value != getattr(default, name)
            }
            changes["error_rules"] = row.error_rules + profile.error_rules
            profile = replace(profile, **changes)
    return profile


def learn_requirement(profile: ProviderProfile, error_message: str) -> ProviderProfile:
    """Return `profile` with the requirement that `error_message` states, if it states one."""
    for pattern, changes in LEARNED_REQUIREMENTS.items():
        if re.search(pattern, error_message, re.I | re.S):
            return replace(profile, **changes)
    return profile
