"""An in-memory cache of requests, which concurrent callers share while they are pending."""

import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from threading import Lock
from typing import Any, TypeVar

from cachetools import LRUCache

from weatherkit.http import client

T = TypeVar("T")

DEFAULT_TTL_SECONDS = 600
MAX_ENTRIES = 1000

# Each value is a request and the time at which it started.
_entries: LRUCache[Hashable, tuple[Future[Any], float]] = LRUCache(MAX_ENTRIES)
_lock = Lock()


def get_or_fetch(
    key: Hashable, start_fetch: Callable[[], Future[T]], ttl_seconds: float = DEFAULT_TTL_SECONDS
) -> Future[T]:
    """Return the request cached under `key`, or call `start_fetch` if it failed or expired."""
    with _lock:
        entry = _entries.get(key)
        if entry is None or not _is_reusable(*entry, ttl_seconds):
            entry = _entries[key] = start_fetch(), time.time()
        return entry[0]


def clear_cache() -> None:
    """Remove every entry."""
    with _lock:
        _entries.clear()


def _is_reusable(request: Future[Any], start_time: float, ttl_seconds: float) -> bool:
    """Return whether `request` succeeded within `ttl_seconds`, or is pending with time left."""
    # Use the wall clock, because the monotonic clock stops while the system is suspended.
    age = abs(time.time() - start_time)
    if not request.done():
        return age < client.TIMEOUT_SECONDS * 3 / 4  # an older request is about to time out
    return age < ttl_seconds and request.exception() is None
