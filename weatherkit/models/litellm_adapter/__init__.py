"""Imports LiteLLM on demand, and builds a model that sends only its own provider's key."""

import gc
import logging
import os
import sys
import threading
from typing import Any

from google.adk.models import BaseLlm

from weatherkit.models.config import ModelConfig
from weatherkit.models.connection import requires_httpx

_import_lock = threading.Lock()  # LiteLLM's circular imports fail if two threads race


def load_litellm_model(config: ModelConfig) -> BaseLlm:
    """Return an ADK LiteLlm for `config`. Raises SettingError for an unknown provider or proxy."""
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")  # or it fetches a price table
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")  # or it searches for a .env and loads it
    with _import_lock:
        is_first_import = "litellm" not in sys.modules
        import litellm

        from weatherkit.models.litellm_adapter.client import ProfiledLiteLlm
    if is_first_import:
        gc.freeze()  # or every full collection blocks all users for 0.3 s to scan these modules

    # Both would print into the chat. LiteLLM's log records still propagate to the root logger.
    litellm.suppress_debug_info = True
    (logger := logging.getLogger("LiteLLM")).handlers.clear()
    if logger.level == logging.NOTSET and logger.getEffectiveLevel() == logging.INFO:
        logger.setLevel(logging.WARNING)  # INFO, ADK's default, only repeats each call's model name
    if requires_httpx():
        litellm.disable_aiohttp_transport = True

    model = config.get_litellm_name(litellm.provider_list)
    options: dict[str, Any] = {"max_retries": 0, "api_base": config.api_base or None}
    if config.api_key:
        options["api_key"] = config.api_key
    elif config.api_base or _falls_back_to_openai_key(model):
        options["api_key"] = "none"  # without a key, LiteLLM would send another provider's
    return ProfiledLiteLlm(model, config, **options)


def _falls_back_to_openai_key(model: str) -> bool:
    """Return whether LiteLLM would send OPENAI_API_KEY to a provider that has no key set."""
    import litellm

    _, provider, provider_key, _ = litellm.get_llm_provider(model)
    return provider in litellm.openai_compatible_providers and not provider_key
