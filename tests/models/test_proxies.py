"""Model calls through a SOCKS proxy."""

import os
import select
import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import suppress

import pytest

from tests.commands import find_free_port
from tests.conversation import create_runner, run_turn
from tests.models.helpers import TAX
from tests.servers.models import GeminiServer, OpenAIServer, retell
from tests.servers.vendors import DashScopeServer


class Socks5Handler(socketserver.BaseRequestHandler):
    """Forwards to loopback ports only, without authentication."""

    def handle(self):
        client = self.request
        client.recv(257)
        client.sendall(b"\5\0")
        port = int.from_bytes(client.recv(262)[-2:])
        self.server.ports.add(port)
        with socket.create_connection(("127.0.0.1", port)) as upstream, suppress(ConnectionError):
            client.sendall(b"\5\0\0\1" + bytes(6))
            while True:
                (ready, *_), _, _ = select.select([client, upstream], [], [])
                if not (data := ready.recv(65536)):
                    return
                (upstream if ready is client else client).sendall(data)


@pytest.fixture
def proxy(monkeypatch):
    """Start a SOCKS5 proxy that records the ports to which it forwards."""
    os.environ.update(LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_MODE="PRODUCTION")
    import litellm

    monkeypatch.setattr(litellm, "disable_aiohttp_transport", False)  # restored after the test
    litellm.in_memory_llm_clients_cache.flush_cache()
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks5Handler) as server:
        server.daemon_threads, server.ports = True, set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
    litellm.in_memory_llm_clients_cache.flush_cache()


@pytest.mark.parametrize("server_type", [GeminiServer, OpenAIServer, DashScopeServer])
@pytest.mark.parametrize(("name", "scheme"), [("ALL_PROXY", "socks5"), ("http_proxy", "socks5h")])
def test_requests_use_socks_proxy(serve, run_chat, proxy, server_type, name, scheme):
    server = serve(server_type([TAX], retell))
    os.environ[name] = f"{scheme}://127.0.0.1:{proxy.server_address[1]}"
    assert "11,480" in run_chat("Tax?")[0].text
    assert proxy.ports == {server.server_port}


def test_model_outlives_its_event_loop_and_honours_no_proxy(provider, proxy):
    provider("Hello.")
    os.environ.update(ALL_PROXY=f"socks5://127.0.0.1:{proxy.server_address[1]}")
    os.environ.update(NO_PROXY="127.0.0.1")
    runner = create_runner()
    assert ([run_turn(runner=runner).answer for _ in "12"], proxy.ports) == (["Hello."] * 2, set())


def test_onnx_runtime_telemetry_is_disabled(tmp_path):
    """Its uploader thread honours ALL_PROXY, so it would also connect to the proxies above."""
    pytest.importorskip("onnxruntime")
    environment = os.environ | {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    environment["ALL_PROXY"] = (
        f"socks5h://127.0.0.1:{find_free_port()}"  # a regression uploads nothing
    )
    del environment["ORT_DISABLE_TELEMETRY"]
    environment.pop("CI", None)  # ONNX Runtime may treat CI as an opt-out
    subprocess.run(
        [sys.executable, "-c", "import weatherkit, onnxruntime"], env=environment, check=True
    )
    assert list(tmp_path.rglob("*")) == []  # no device id and no event queue
