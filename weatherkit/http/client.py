"""JSON over HTTP for tools: off the event loop, within a deadline and a size limit."""

import asyncio
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from threading import Semaphore, Thread
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
import urllib3
from pydantic_core import from_json

from weatherkit.errors import ToolError
from weatherkit.http import timeouts
from weatherkit.language import Text

T = TypeVar("T")
StringMap = Mapping[str, str]

TIMEOUT_SECONDS = 8.0
MAX_RESPONSE_MB = 16  # after decompression
MAX_CONCURRENT_REQUESTS = 4  # for each host; free services reject a client that opens many more

UNREACHABLE = Text(
    "{service} cannot be reached. Check the network and try again.",
    "无法连接 {service}。请检查网络后重试。",
)
TOO_SLOW = Text(
    "{service} did not answer in time. Try again in a moment.",
    "{service} 响应超时。请稍后重试。",
)
TOO_LARGE = Text(
    "{service} sent a reply of more than {limit} MB, so it was dropped. Try again in a moment.",
    "{service} 返回的内容超过 {limit} MB，已被丢弃。请稍后重试。",
)
BAD_KEY = Text(
    "{service} rejected the key. Check {setting}, or unset it to do without one.",
    "{service} 拒绝了该密钥。请检查 {setting}，或将其留空以不使用密钥。",
)
INVALID_RESPONSE = Text(
    "{service} sent a reply that cannot be read (HTTP {status}). Try again in a moment.",
    "{service} 返回了无法解析的内容（HTTP {status}）。请稍后重试。",
)

_session = timeouts.create_session()
_semaphores: dict[tuple[str, int], Semaphore] = {}


async def get_json(
    service: str, url: str, params: StringMap, timeout: float = TIMEOUT_SECONDS
) -> tuple[int, Any]:
    """Run `fetch_with_host_limit` without blocking the event loop."""
    request = run_in_background(lambda: fetch_with_host_limit(service, url, params, timeout))
    return await await_result(request, service, timeout)


def fetch_with_host_limit(
    service: str,
    url: str,
    params: StringMap,
    timeout: float,
    max_concurrent: int = MAX_CONCURRENT_REQUESTS,
    headers: StringMap | None = None,
) -> tuple[int, Any]:
    """Call `fetch_json` under the host's semaphore. The wait counts against `timeout`."""
    deadline = time.monotonic() + timeout
    with get_host_semaphore(url, max_concurrent):
        return fetch_json(service, url, params, deadline - time.monotonic(), headers)


def fetch_json(
    service: str, url: str, params: StringMap, timeout: float, headers: StringMap | None = None
) -> tuple[int, Any]:
    """Make a blocking GET request, and return the status and the parsed body for any status.

    Raises:
        ToolError: If `service` is unreachable or too slow, or the body is too large or not JSON.
    """
    body = bytearray()

    def read_body(response: requests.Response, **_: object) -> None:
        # As a hook, it also reads a redirect's body, which requests would read without a limit.
        body.clear()
        with response:
            for chunk in response.iter_content(1 << 16):
                body.extend(chunk)
                if len(body) > MAX_RESPONSE_MB << 20:
                    raise ToolError(TOO_LARGE, service=service, limit=MAX_RESPONSE_MB)

    timeouts.current_deadline.set(deadline := time.monotonic() + timeout)
    # `from None` throughout: the text of these exceptions holds the URL, and so any key in it.
    try:
        hooks, seconds = {"response": read_body}, timeouts.get_remaining_seconds()
        response = _session.get(
            url, params=params, headers=headers, hooks=hooks, timeout=seconds, stream=True
        )
    except (OSError, ValueError, urllib3.exceptions.HTTPError):
        is_timeout = time.monotonic() >= deadline - 0.05  # a socket's timer may fire slightly early
        raise ToolError(TOO_SLOW if is_timeout else UNREACHABLE, service=service) from None
    try:
        return response.status_code, from_json(body)  # which also limits the nesting
    except ValueError:
        raise ToolError(INVALID_RESPONSE, service=service, status=response.status_code) from None


def get_host_semaphore(url: str, max_concurrent: int = MAX_CONCURRENT_REQUESTS) -> Semaphore:
    """Return the semaphore for `url`'s host. A host that hangs blocks only its own requests."""
    return _semaphores.setdefault((urlsplit(url).netloc, max_concurrent), Semaphore(max_concurrent))


def create_future() -> Future[T]:
    """Return a future that any event loop can await, and that none can cancel for the others."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()
    return future


def resolve_future(future: Future[T], function: Callable[[], T]) -> None:
    """Call `function`, and set its result or exception on `future`."""
    try:
        future.set_result(function())
    except Exception as error:
        future.set_exception(error)


def run_in_background(function: Callable[[], T]) -> Future[T]:
    """Call `function` on a daemon thread, and return its future."""
    # Not an executor: Python joins those at exit, so a hung request would keep a command alive.
    future: Future[T] = create_future()
    Thread(target=resolve_future, args=(future, function), daemon=True).start()
    return future


async def await_result(future: Future[T], service: str, timeout: float) -> T:
    """Return the result of `future`, or raise `ToolError` after `timeout` seconds."""
    if future.done():
        return future.result()
    try:
        async with asyncio.timeout(timeout):
            return await asyncio.wrap_future(future)
    except TimeoutError:
        raise ToolError(TOO_SLOW, service=service) from None
