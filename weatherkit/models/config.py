"""Provider selection: which model the settings name, and which key goes to which endpoint."""

import io
import re
import sys
from collections.abc import Container
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from weatherkit import settings
from weatherkit.errors import SettingError
from weatherkit.language import Text
from weatherkit.models.provider_profiles import ProviderProfile, get_profile

# With MODEL unset, the first of these keys that is set decides.
DEFAULT_MODELS = {
    "GOOGLE_API_KEY": "gemini-3.8-flash",
    "GEMINI_API_KEY": "gemini-3.8-flash",
    "DASHSCOPE_API_KEY": "dashscope/qwen3.8-flash",
    "DEEPSEEK_API_KEY": "deepseek/deepseek-flash",
    "OPENAI_API_KEY": "openai/gpt-5.4-mini",
}

# The names that ADK's Gemini class takes. Other providers serve Gemma too.
GEMINI_NAME = re.compile(r"(models/)?gemini-|projects/.+/locations/", re.I)
GEMMA_NAME = re.compile(r"gemma-", re.I)

MODEL_FORMS = Text(
    "gemini-…, local, local/HUB_ID, local/PATH, or provider/name such as deepseek/deepseek-flash",
    "gemini-…、local、local/模型名、local/目录，或 提供商/模型名（如 deepseek/deepseek-flash）",
)
MISSING_KEY = Text(
    "MODEL is {model}, which needs a key: set {name}.",
    "MODEL 是 {model}，需要密钥：请设置 {name}。",
)
MISSING_MODEL = Text(
    "OPENAI_API_BASE is set, so set MODEL to a model at that endpoint, such as openai/NAME.",
    "已设置 OPENAI_API_BASE，请同时把 MODEL 设为该服务上的模型，例如 openai/模型名。",
)


@dataclass(frozen=True)
class ModelConfig:
    """A resolved model: its name, provider and credentials, and the settings they came from."""

    kind: Literal["gemini", "litellm", "local"]
    model: str
    reason: str  # why this model was selected, for the start-up notice
    provider: str = ""  # a LiteLLM adapter, or "google" or "vertex" for ADK's Gemini class
    key_setting: str = ""
    endpoint_setting: str = ""
    api_key: str = field(default="", repr=False)
    api_base: str = ""
    location: str = ""  # on Vertex AI

    def __str__(self) -> str:
        endpoint = f", at the endpoint in {self.endpoint_setting}" if self.api_base else ""
        return f"{self.model} ({self.reason}{endpoint})"

    @property
    def has_custom_endpoint(self) -> bool:
        """Whether requests go to OPENAI_API_BASE."""
        return self.endpoint_setting == "OPENAI_API_BASE" and bool(self.api_base)

    @property
    def profile(self) -> ProviderProfile:
        """The provider-specific rules for this model."""
        return get_profile(self.provider, self.model, self.api_base)

    def get_litellm_name(self, known_providers: Container[str]) -> str:
        """Return the model's name for LiteLLM. Raises SettingError for an unknown provider."""
        prefix, _, name = self.model.partition("/")
        if prefix.lower() in known_providers:
            return f"{self.provider}/{name}"
        if self.has_custom_endpoint:  # an unknown prefix is part of the name, as in Qwen/Qwen3-8B
            return f"{self.provider}/{self.model}"
        raise _make_invalid_model_error(self.model)


def resolve_model_config(name: str = "") -> ModelConfig:
    """Return the configuration for the model `name`, or for the one that the settings select.

    Raises:
        SettingError: The name is invalid, or a setting that the model needs is missing or invalid.
    """
    name = name.strip()
    model, reason = (name, "named in pick_model") if name else _select_default_model()
    prefix, slash, rest = model.partition("/")
    if prefix.lower() == "local":
        return ModelConfig("local", f"local{slash}{rest}", reason)
    has_custom_endpoint = bool(settings.get("OPENAI_API_BASE"))
    if GEMINI_NAME.match(model) or (GEMMA_NAME.match(model) and not has_custom_endpoint):
        return _resolve_gemini_config(model.lower(), reason)
    return _resolve_litellm_config(model, reason)


@cache  # `adk web` loads several agents, which would each print the same line
def print_notice(line: str) -> None:
    """Print `line` to standard error, once per process."""
    print(line, file=sys.stderr)
    stdout = sys.stdout
    if isinstance(stdout, io.TextIOWrapper) and not stdout.encoding.lower().startswith("utf"):
        # On a cp1252 or GBK console, one unencodable character would otherwise end `adk run`.
        stdout.reconfigure(errors="backslashreplace")


def _select_default_model() -> tuple[str, str]:
    """Return the model that the settings select, and the reason."""
    if model := settings.get("MODEL"):
        return model, "set by MODEL"
    key_setting = _find_first_key_setting()
    if not key_setting and _is_vertex_enabled():
        return DEFAULT_MODELS["GOOGLE_API_KEY"], "Vertex AI is turned on"
    if settings.get("OPENAI_API_BASE") and key_setting in ("", "OPENAI_API_KEY"):
        raise SettingError(MISSING_MODEL)
    if key_setting:
        return DEFAULT_MODELS[key_setting], f"{key_setting} is set"
    return "local", "no key is set"


def _resolve_gemini_config(model: str, reason: str) -> ModelConfig:
    """Return the configuration for Vertex AI or the Gemini API, or raise SettingError."""
    if _is_vertex_enabled() or model.startswith("projects/"):
        # No API key is passed on, because it would override the project's credentials.
        key_setting, location_setting = "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"
        location = settings.get(location_setting, "global")
        return ModelConfig(
            "gemini", model, reason, "vertex", key_setting, location_setting, location=location
        )
    uses_gemini_key = _find_first_key_setting() == "GEMINI_API_KEY"
    key_setting = "GEMINI_API_KEY" if uses_gemini_key else "GOOGLE_API_KEY"
    if not (api_key := settings.get_api_key(key_setting)):
        raise SettingError(MISSING_KEY, model=model, name=key_setting)
    return ModelConfig(
        "gemini", model, reason, "google", key_setting, "GOOGLE_GEMINI_BASE_URL", api_key
    )


def _resolve_litellm_config(model: str, reason: str) -> ModelConfig:
    """Select the provider, key and endpoint for a LiteLLM `model`, or raise SettingError."""
    prefix, slash, name = model.partition("/")
    profile = get_profile(prefix := prefix.lower())
    provider = profile.litellm_provider or prefix
    setting_prefix = prefix.upper().removesuffix("_CHAT")  # ollama_chat/ reads OLLAMA_*
    key_setting, endpoint_setting = f"{setting_prefix}_API_KEY", f"{setting_prefix}_API_BASE"
    if profile.fallback_key_setting and not settings.get(key_setting):
        key_setting = profile.fallback_key_setting

    # OPENAI_API_BASE applies to MODEL's provider, and to any other that has no credentials.
    is_default_provider = settings.get("MODEL").lower().partition("/")[0] == prefix
    has_credentials = slash and (settings.get(key_setting) or not profile.requires_key)
    uses_own_endpoint = settings.get(endpoint_setting) or (
        has_credentials and not is_default_provider
    )
    if settings.get("OPENAI_API_BASE") and not uses_own_endpoint:
        key_setting, endpoint_setting = "OPENAI_API_KEY", "OPENAI_API_BASE"
        provider = provider if slash and profile.is_openai_compatible else "openai"
        model = model if slash else f"openai/{model}"
    elif name:
        model = f"{provider}/{name}"
    else:
        raise _make_invalid_model_error(model)

    api_key, api_base = settings.get_api_key(key_setting), settings.get_url(endpoint_setting)
    if key_setting in DEFAULT_MODELS and not (api_key or api_base):
        raise SettingError(MISSING_KEY, model=model, name=key_setting)
    return ModelConfig(
        "litellm", model, reason, provider, key_setting, endpoint_setting, api_key, api_base
    )


def _find_first_key_setting() -> str:
    """Return the first variable in DEFAULT_MODELS that is set, or an empty string."""
    return next((name for name in DEFAULT_MODELS if settings.get(name)), "")


def _is_vertex_enabled() -> bool:
    """Return whether Vertex AI is on. GOOGLE_GENAI_USE_ENTERPRISE overrides its older name."""
    setting = "GOOGLE_GENAI_USE_ENTERPRISE"
    return settings.is_enabled(setting if settings.get(setting) else "GOOGLE_GENAI_USE_VERTEXAI")


def _make_invalid_model_error(model: str) -> SettingError:
    """Return the error that rejects `model` and lists the accepted forms of MODEL."""
    return SettingError(settings.WRONG_VALUE, name="MODEL", value=model, accepted=MODEL_FORMS)
