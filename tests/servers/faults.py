"""Transport-level faults. Each function takes a request and writes the response itself."""

import gzip
import socket
import struct
from functools import cache

from tests.servers.base import Reply
from tests.servers.weather import hang


def reset_connection(request):
    """Close the connection with a TCP reset."""
    connection = request.handler.connection
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


def send_truncated_body(request):
    """Send less of the body than Content-Length declares."""
    request.handler.wfile.write(b'HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n{"cur')


def send_slow_body(request):
    """Send the body one byte at a time."""
    _write_forever(request, b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n", b" ", 0.02)


def send_slow_headers(request):
    """Send a header one byte at a time, without end."""
    _write_forever(request, b"HTTP/1.1 200 OK\r\nX-Slow: ", b"a", 0.02)


def send_slow_chunk_size(request):
    """Send a chunk's size line one byte at a time, without end."""
    _write_forever(request, b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1;", b"a", 0.02)


def send_slow_redirects(request):
    """Redirect to this server after a delay."""
    request.handler.server.closing.wait(0.15)
    return Reply(b"", 302, {"Location": "/again"})


def send_endless_body(request):
    """Send a body without end, at full speed."""
    _write_forever(request, b"HTTP/1.1 200 OK\r\n\r\n", b" " * 65536, 0)


def send_endless_redirect_body(request):
    """Send a redirect whose body has no end."""
    _write_forever(request, b"HTTP/1.1 302 Found\r\nLocation: /again\r\n\r\n", b" " * 65536, 0)


def send_gzip_bomb(_request):
    """Send a small gzip body that decompresses to 200 MB."""
    return Reply(_compress_spaces(), headers={"Content-Encoding": "gzip"})


SLOW = (hang, send_slow_body, send_slow_headers, send_slow_chunk_size, send_slow_redirects)
OVERSIZED = (send_endless_body, send_endless_redirect_body, send_gzip_bomb)


def _write_forever(request, prefix, chunk, delay_seconds):
    request.handler.wfile.write(prefix)
    while not request.handler.server.closing.wait(delay_seconds):
        request.handler.wfile.write(chunk)


@cache
def _compress_spaces():
    """Return 200 kB of gzip data that decompresses to 200 MB."""
    return gzip.compress(b" " * (10 << 20)) * 20
