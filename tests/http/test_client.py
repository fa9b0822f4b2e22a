"""One deadline and one size limit for a whole response."""

import asyncio
import gzip
import time
import tracemalloc

import pytest

from tests.servers.base import Reply, Server
from tests.servers.faults import OVERSIZED, SLOW
from weatherkit.errors import ToolError
from weatherkit.http import client


@pytest.fixture
def server():
    with Server() as started_server:
        yield started_server


@pytest.mark.parametrize("fault", SLOW)
def test_slow_response_times_out_at_deadline(server, fault):
    server.answer = fault
    start_time = time.monotonic()
    with pytest.raises(ToolError, match="did not answer in time"):
        client.fetch_json("It", server.url, {}, timeout=0.3)
    assert time.monotonic() - start_time < 3


@pytest.mark.parametrize("fault", SLOW)
def test_slow_responses_release_host_semaphore(server, fault):
    async def saturate_semaphore():
        requests = [client.get_json("It", server.url, {}, 0.2) for _ in range(8)]
        return await asyncio.gather(*requests, return_exceptions=True)

    server.answer = fault
    assert all("in time" in str(outcome) for outcome in asyncio.run(saturate_semaphore()))
    server.answer = lambda _: Reply([1])
    assert asyncio.run(client.get_json("It", server.url, {}, 5)) == (200, [1])


@pytest.mark.parametrize("fault", OVERSIZED)
def test_oversized_response_is_rejected_with_bounded_memory(server, fault):
    server.answer = fault
    tracemalloc.start()
    try:
        with pytest.raises(ToolError, match="more than 16 MB"):
            client.fetch_json("It", server.url, {}, timeout=20)
        assert tracemalloc.get_traced_memory()[1] < 40 << 20
    finally:
        tracemalloc.stop()


def test_gzip_response_after_redirect_is_parsed(server):
    redirect = Reply(b"Moved", 302, {"Location": "/new"})
    compressed = Reply(gzip.compress(b'{"a": 1}'), headers={"Content-Encoding": "gzip"})
    server.answer = lambda request: compressed if request.path == "/new" else redirect
    assert client.fetch_json("It", server.url, {}, timeout=5) == (200, {"a": 1})


def test_deadline_applies_through_proxy(server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", server.url)
    server.answer = SLOW[2]
    with Server() as origin, pytest.raises(ToolError, match="in time"):
        client.fetch_json("It", origin.url, {}, timeout=0.3)
    assert (len(server.requests), len(origin.requests)) == (1, 0)
