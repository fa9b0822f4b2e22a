"""Runs command-line programs in subprocesses, with non-loopback addresses blocked."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import requests

from tests.shared import ROOT

BIN = Path(sys.executable).parent


def build_environment(**settings):
    """Return a subprocess's environment with `settings`, which blocks non-loopback addresses."""
    offline = {"PYTHONPATH": str(ROOT / "tests" / "offline"), "PYTHONIOENCODING": "utf-8"}
    return os.environ | offline | {name: str(value) for name, value in settings.items()}


def run_command(program, *arguments, stdin_text="", timeout=120, decode="utf-8", **settings):
    """Run `program` with `stdin_text` as standard input and `settings` as environment variables."""
    return subprocess.run(
        [BIN / program, *map(str, arguments)],
        input=stdin_text,
        env=build_environment(**settings),
        capture_output=True,
        encoding=decode,
        timeout=timeout,
    )


def run_adk_chat(agent, *questions, **options):
    """Run an interactive `adk run --jsonl`, and return each turn's events."""
    stdin_text = "".join(f"{line}\n" for line in (*questions, "exit"))
    process = run_command(
        "adk", "run", "--in_memory", "--jsonl", ROOT / agent, stdin_text=stdin_text, **options
    )
    assert process.returncode == 0, process.stderr
    assert "Traceback" not in process.stdout + process.stderr
    turns = process.stdout.split("[user]: ")[1:-1]
    return [[json.loads(line) for line in turn.splitlines()] for turn in turns]


def get_parts(events, kind):
    """Return every "text", "functionCall" or "functionResponse" part in JSON `events`."""
    parts = (part for event in events for part in event.get("content", {}).get("parts", []))
    return [part[kind] for part in parts if kind in part]


def find_free_port():
    """Return a loopback port that is not in use, and that no parallel test will be assigned.

    The port is left in TIME_WAIT: binding to port 0 skips it, and SO_REUSEADDR can still take it.
    """
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        with socket.create_connection(address):
            listener.accept()[0].close()
        return address[1]


@contextmanager
def start_adk_server(command, *arguments, program=BIN / "adk", **settings):
    """Start `adk web` or `adk api_server` on a free port; yield its process, with `url` added."""
    port = find_free_port()
    log = Path(f"server-{port}.log")
    with (
        log.open("wb") as output,
        subprocess.Popen(
            [program, command, "--port", str(port), *map(str, arguments)],
            env=build_environment(**settings),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        ) as process,
    ):
        process.url = f"http://127.0.0.1:{port}"
        try:
            while not _is_reachable(f"{process.url}/list-apps"):
                assert process.poll() is None, log.read_text()
                time.sleep(0.1)
            yield process
        finally:
            process.kill()


def ask_server(server, agent, question, user="ann", session="chat", new=False):
    """Run one turn through the HTTP API, and return its events."""
    if new:
        url = f"{server.url}/apps/{agent}/users/{user}/sessions"
        requests.post(url, json={"sessionId": session}, timeout=120).raise_for_status()
    message = {"role": "user", "parts": [{"text": question}]}
    turn = {"appName": agent, "userId": user, "sessionId": session, "newMessage": message}
    response = requests.post(f"{server.url}/run", json=turn, timeout=120)
    response.raise_for_status()
    return response.json()


def _is_reachable(url):
    try:
        return requests.get(url, timeout=30).ok
    except requests.ConnectionError:
        return False
