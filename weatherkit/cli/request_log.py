"""`--show-requests`: print each model request and response as JSON on standard output.

The bodies are read where they leave the process, after the SDKs have built them. The SDKs have no
common hook there, so the HTTP libraries' public methods are wrapped while the command runs.
Headers and query strings, which carry the credentials, are never printed.
"""

import json
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, contextmanager
from contextvars import ContextVar
from typing import Any
from unittest.mock import patch

import aiohttp
import httpx
from google.adk.models import LlmRequest, LlmResponse

from weatherkit.models.local import LocalLlm
from weatherkit.redaction import redact

Method = Callable[..., Any]

# A model request has one of these fields: Gemini's, chat completions' or the Responses API's.
CONVERSATION_FIELDS = {"contents", "messages", "input"}

# LiteLLM runs httpx on an aiohttp transport, so one request can pass through both wrappers.
_is_inside_httpx = ContextVar("_is_inside_httpx", default=False)


@contextmanager
def log_model_requests() -> Iterator[None]:
    """Within the block, print every model request and its response, with API keys redacted."""
    with (
        patch.object(httpx.AsyncClient, "send", _wrap_httpx(httpx.AsyncClient.send)),
        patch.object(
            aiohttp.ClientSession, "request", _wrap_aiohttp(aiohttp.ClientSession.request)
        ),
        patch.object(
            LocalLlm, "generate_content_async", _wrap_embedded(LocalLlm.generate_content_async)
        ),
    ):
        yield


def _wrap_httpx(send: Method) -> Method:
    """Log the requests of LiteLLM, and of google-genai behind a proxy."""

    async def send_and_log(client: httpx.AsyncClient, request: httpx.Request, **kwargs: Any) -> Any:
        is_buffered = isinstance(request.stream, httpx.ByteStream)
        is_logged = is_buffered and _log_request(request.url, request.content)
        token = _is_inside_httpx.set(True)
        try:
            response = await send(client, request, **kwargs)
        finally:
            _is_inside_httpx.reset(token)
        if is_logged:
            _log_response(response.status_code, await response.aread())
        return response

    return send_and_log


def _wrap_aiohttp(request: Method) -> Method:
    """Log the requests of google-genai."""

    async def log_response(pending_response: Any) -> Any:
        response = await pending_response
        _log_response(response.status, await response.read())
        return response

    def request_and_log(
        session: aiohttp.ClientSession, method: str, url: Any, **kwargs: Any
    ) -> Any:
        pending_response = request(session, method, url, **kwargs)
        is_gemini_request = ":generateContent" in str(url) and not _is_inside_httpx.get()
        if is_gemini_request and _log_request(url, kwargs.get("data") or ""):
            return log_response(pending_response)
        return pending_response

    return request_and_log


def _wrap_embedded(generate: Method) -> Method:
    """Log the calls to the embedded model, which uses no HTTP, in google-genai's types."""

    async def generate_and_log(
        model: LocalLlm, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncIterator[LlmResponse]:
        options: dict[str, Any] = {"mode": "json", "by_alias": True, "exclude_none": True}
        config_fields = {"system_instruction", "tools"}
        body = {
            "contents": [content.model_dump(**options) for content in llm_request.contents],
            **llm_request.config.model_dump(include=config_fields, **options),
        }
        _print_json({"request": {"model": model.model, "body": body}})
        async with aclosing(generate(model, llm_request, stream)) as responses:
            async for response in responses:
                if not response.partial:
                    _print_json({"response": {"body": response.model_dump(**options)}})
                yield response

    return generate_and_log


def _log_request(url: object, raw_body: str | bytes) -> bool:
    """Print the request if it is a model request, and return whether it is."""
    body = _parse_body(raw_body)
    if not (isinstance(body, dict) and body.keys() & CONVERSATION_FIELDS):
        return False
    public_url = httpx.URL(str(url)).copy_with(userinfo=b"", query=None)
    _print_json({"request": {"url": str(public_url), "body": body}})
    return True


def _log_response(status: int, raw_body: bytes) -> None:
    """Print a response's HTTP `status` and body."""
    _print_json({"response": {"status": status, "body": _parse_body(raw_body)}})


def _parse_body(raw_body: str | bytes) -> object:
    """Return the body as JSON data or, if it is not JSON, as text."""
    text = raw_body if isinstance(raw_body, str) else raw_body.decode(errors="replace")
    try:
        return json.loads(text)
    except ValueError:
        return text


def _print_json(value: object) -> None:
    """Print `value` as indented JSON, with API keys redacted."""
    text = json.dumps(_redact_strings(value), indent=2, ensure_ascii=False)
    print(text.encode(errors="backslashreplace").decode(), flush=True)  # escapes lone surrogates


def _redact_strings(value: object) -> object:
    """Redact each string by itself, since redacting serialized JSON could break its escapes."""
    if isinstance(value, dict):
        return {redact(key): _redact_strings(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_redact_strings(item) for item in value]
    return redact(value) if isinstance(value, str) else value
