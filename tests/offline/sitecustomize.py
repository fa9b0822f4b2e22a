"""Refuses every address but loopback, in the tests and (through PYTHONPATH) their commands.

TEST_CLOCK_SHIFT moves the clock of all of them by that many seconds, to try another day or hour.
"""

import os
import sys
import time

LOOPBACK = {"127.0.0.1", "::1", "localhost", b"127.0.0.1", b"localhost", None}
enabled = True  # only the live tests disable this


def block_external_hosts(event, args):
    """An audit hook that raises ConnectionRefusedError for any address but loopback."""
    if event == "socket.getaddrinfo":
        host = args[0]
    elif event == "socket.connect" and isinstance(args[1], tuple):
        host = args[1][0]
    else:
        return
    if enabled and host not in LOOPBACK:
        raise ConnectionRefusedError(f"tests may not reach {host}")


sys.addaudithook(block_external_hosts)

if shift := os.environ.get("TEST_CLOCK_SHIFT"):
    import time_machine

    time_machine.travel(time.time() + float(shift)).start()
