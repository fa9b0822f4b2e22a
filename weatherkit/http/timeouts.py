"""A requests session with one deadline for a whole response.

requests' own timeout restarts with every byte, so a host that sends its headers or body slowly
could hold a thread and a connection indefinitely. Here each read gets only the remaining time.
"""

import http.client
import io
import socket
import time
from contextvars import ContextVar
from functools import cache
from typing import Any

import requests
from requests.adapters import HTTPAdapter

MAX_POOL_SIZE = 32  # connections to one host

current_deadline: ContextVar[float] = ContextVar("deadline")  # on time.monotonic()'s clock


def create_session() -> requests.Session:
    """Return a session whose requests end at `current_deadline`. Set that before each one."""
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, _DeadlineAdapter(pool_maxsize=MAX_POOL_SIZE))
    return session


def get_remaining_seconds() -> float:
    """Return the seconds until `current_deadline`, or raise `TimeoutError` if it has passed."""
    if (remaining := current_deadline.get() - time.monotonic()) <= 0:
        raise TimeoutError
    return remaining


class _DeadlineReader(io.RawIOBase):
    """A socket stream that sets the socket's timeout to the remaining time before each read."""

    def __init__(self, connection: socket.socket, stream: io.RawIOBase) -> None:
        self._connection, self._stream = connection, stream

    def readable(self) -> bool:
        """Return True, which `io.BufferedReader` requires."""
        return True

    def readinto(self, buffer: Any) -> int | None:
        """Read into `buffer`, or raise `TimeoutError` at the deadline."""
        self._connection.settimeout(get_remaining_seconds())
        return self._stream.readinto(buffer)

    def close(self) -> None:
        """Close the underlying stream too."""
        self._stream.close()
        super().close()


class _DeadlineResponse(http.client.HTTPResponse):
    """An HTTP response that reads its headers and body through `_DeadlineReader`."""

    def __init__(self, connection: socket.socket, *args: Any, **kwargs: Any) -> None:
        super().__init__(connection, *args, **kwargs)
        self.fp = io.BufferedReader(_DeadlineReader(connection, self.fp.detach()))


class _DeadlineAdapter(HTTPAdapter):
    """A requests adapter whose connections return `_DeadlineResponse`."""

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        """Return the request's connection pool, set to create connections with a deadline."""
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        pool.ConnectionCls = _create_deadline_subclass(type(pool).ConnectionCls)
        return pool


@cache
def _create_deadline_subclass(connection: type) -> type:
    """Return `connection` with `_DeadlineResponse`. Plain, TLS and SOCKS each have a class."""
    return type(connection.__name__, (connection,), {"response_class": _DeadlineResponse})
