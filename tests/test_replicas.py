"""Sessions survive the server that created them: the recipe in docs/deploy.md."""

import base64
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import requests

from tests.commands import ask_server, find_free_port, get_parts, run_command, start_adk_server
from tests.servers.models import GeminiServer, call, retell
from weatherkit.cli.init import AGENTS

pytestmark = pytest.mark.full

WRITER = "weather_writer_agent"
SESSION = f"apps/{WRITER}/users/ann/sessions/chat"


@pytest.fixture
def postgres():
    """Start a temporary PostgreSQL server."""
    debian_binaries = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    pg_ctl = shutil.which("pg_ctl") or (debian_binaries and debian_binaries[-1])
    assert pg_ctl, "install PostgreSQL to run this test"
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    port = find_free_port()
    with tempfile.TemporaryDirectory() as directory:
        if user:
            shutil.chown(directory, user)

        def run_pg_ctl(*arguments):
            command = [pg_ctl, "-D", "data", "-l", "log", *arguments]
            subprocess.run(command, check=True, user=user, cwd=directory)

        run_pg_ctl("init", "-o", "-U adk -A trust -E UTF8 --no-locale")
        run_pg_ctl("start", "-o", f"-h 127.0.0.1 -p {port} -k {directory}")
        yield f"postgresql+asyncpg://adk@127.0.0.1:{port}/postgres"
        run_pg_ctl("stop", "-m", "immediate")


@pytest.fixture
def model(serve):
    """Create a project, and start a provider that saves each message to a file."""
    run_command("weatherkit", "init", "mine")

    def save_user_message(message, results):
        return retell if results else [call("write_file", content=message)]

    return serve(GeminiServer(choose=save_user_message))


def assert_conversation_continues(server, model, notes):
    ask_server(server, WRITER, "last")
    sent = json.dumps(model.requests[-1].json, ensure_ascii=False)
    assert all(note in sent for note in notes)
    events = requests.get(f"{server.url}/{SESSION}", timeout=30).json()["events"]
    assert get_parts([e for e in events if e["author"] == "user"], "text") == [*notes, "last"]
    saved = []
    for event in events:
        for name, version in event["actions"].get("artifactDelta", {}).items():
            url = f"{server.url}/{SESSION}/artifacts/{name}/versions/{version}"
            data = requests.get(url, timeout=30).json()["inlineData"]["data"]
            saved.append(base64.urlsafe_b64decode(data).decode())
    assert saved == [*notes, "last"]


def test_replica_continues_session_after_other_is_killed(model, postgres):
    stores = ["--session_service_uri", postgres]
    stores += ["--artifact_service_uri", Path("artifacts").resolve().as_uri()]
    notes = ["北京：小雨", "second note", "third note", "fourth note"]
    with (  # each with a reports directory of its own, as on two machines
        start_adk_server("api_server", *stores, "mine", REPORTS_DIR="one") as one,
        start_adk_server("api_server", *stores, "mine", REPORTS_DIR="two") as two,
    ):
        assert requests.get(f"{one.url}/list-apps", timeout=30).json() == sorted(
            [*AGENTS, "my_agent"]
        )
        for note, server in zip(notes, [one, two, one, two], strict=True):
            ask_server(server, WRITER, note, new=note == notes[0])
        one.kill()
        one.wait()
        assert_conversation_continues(two, model, notes)


def test_default_store_survives_restart(model):
    with start_adk_server("api_server", "mine") as server:
        ask_server(server, WRITER, "北京：小雨", new=True)
    with start_adk_server("api_server", "mine") as server:
        assert_conversation_continues(server, model, ["北京：小雨"])
