"""A loopback HTTP server for one test. Subclasses implement a service's responses."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    """A received HTTP request, with its query and JSON body parsed."""

    path: str
    query: dict
    headers: dict  # names in lower case
    json: object
    handler: BaseHTTPRequestHandler  # for faults below HTTP: resets, cut-off bodies


@dataclass
class Reply:
    """An HTTP response to send."""

    body: object  # bytes are sent unchanged, anything else as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)


class Server(ThreadingHTTPServer):
    """Use in a `with` block. `url` is its address and `requests` every request received."""

    request_queue_size = 1024

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.closing = threading.Event()  # wait on this to hang
        self.thread_state = threading.local()

    @property
    def latest(self):
        """The request that this thread is handling or, outside a handler, the last one."""
        return getattr(self.thread_state, "request", self.requests[-1])

    def answer(self, request):
        """Return a Reply, or None to drop the connection."""
        raise NotImplementedError

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    """Records each request on the `Server`, and sends the reply from its `answer` method."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # clients disconnect when they time out
            super().handle()

    def do_GET(self):
        url = urlsplit(self.path)
        payload = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        query = dict(parse_qsl(url.query))
        request = Request(url.path, query, headers, json.loads(payload or "null"), self)
        self.server.requests.append(request)
        self.server.thread_state.request = request
        reply = self.server.answer(request)
        if reply is None:
            self.close_connection = True
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        defaults = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (defaults | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass
