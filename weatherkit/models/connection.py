"""Proxy and transport options for the client libraries."""

import re
from typing import Any
from urllib.request import getproxies

import httpx
from google.genai import types

from weatherkit.errors import SettingError
from weatherkit.language import Text
from weatherkit.models.config import ModelConfig

INVALID_PROXY = Text(
    "{name} must start with socks5://, http:// or https://.",
    "{name} 必须以 socks5://、http:// 或 https:// 开头。",
)


def requires_httpx() -> bool:
    """Return whether the proxy settings rule out aiohttp, the default of both client libraries.

    aiohttp does not support SOCKS and ignores ALL_PROXY. Raises SettingError for SOCKS4.
    """
    proxies = getproxies()
    for scheme, url in proxies.items():
        if re.match(r"socks4?a?://", url, re.I) and scheme in ("all", "http", "https"):
            raise SettingError(INVALID_PROXY, name=f"{scheme.upper()}_PROXY")
    return "all" in proxies or any(url.lower().startswith("socks") for url in proxies.values())


def get_gemini_client_options(config: ModelConfig) -> dict[str, Any]:
    """Return the keyword arguments for `genai.Client`."""
    # By default, google-genai sleeps up to 10 s on a failed connection and retries.
    options = types.HttpOptions(retry_options=types.HttpRetryOptions(attempts=1))
    if requires_httpx():
        # No keep-alive: a pooled connection is bound to an event loop, which the model may outlive.
        limits = httpx.Limits(max_keepalive_connections=0)
        options.httpx_async_client = httpx.AsyncClient(limits=limits, timeout=None)
    return {"http_options": options} | ({"api_key": config.api_key} if config.api_key else {})
