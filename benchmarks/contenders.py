"""Start our agents and the peers that they are compared with, and time their turns."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from uuid import uuid4

import aiohttp

from tests.commands import BIN, build_environment, get_parts, run_command, start_adk_server
from tests.conftest import SETTING
from tests.shared import ROOT

PEERS_DIRECTORY = ROOT / "benchmarks" / "peers"
OPENAI_AGENTS_SCRIPT = PEERS_DIRECTORY / "openai_agents.py"
REQUEST_LIMIT = 5  # the open requests that the weather service accepts

# Concurrent questions -> the seconds until all are answered, and the answers.
AskBatch = Callable[[list[str]], tuple[float, list[str]]]
# One question in a chat -> its seconds, and its answer.
AskQuestion = Callable[[str], tuple[float, str]]


@contextmanager
def enter_workspace() -> Iterator[None]:
    """Unset the user's settings, and work in a temporary directory with ours/ and peer/ agents."""
    for name in list(filter(SETTING.fullmatch, os.environ)):
        del os.environ[name]
    os.environ |= {"ADK_DISABLE_LOAD_DOTENV": "1", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        run_command("weatherkit", "init", "ours")
        # ours/floor gets our session store, from ours/services.py.
        for agent in map(Path, ("peer/tutorial", "peer/careful", "peer/floor", "ours/floor")):
            agent.mkdir(parents=True)
            shutil.copyfile(PEERS_DIRECTORY / f"{agent.name}.py", agent / "agent.py")
        yield


def install_peer(name: str, *packages: str) -> Path:
    """Install `packages` in the peer's environment, unless it has them. Return its bin path."""
    directory = ROOT / ".venv-peers" / name
    marker = directory / ".installed"
    if not marker.exists() or marker.read_text().split() != list(packages):
        subprocess.run([sys.executable, "-m", "venv", directory], check=True)
        subprocess.run([directory / "bin/pip", "install", "--quiet", *packages], check=True)
        marker.write_text(" ".join(packages))
    return directory / "bin"


def install_openai_agents() -> Path:
    """Install the OpenAI Agents SDK and a web framework. Return the Python executable."""
    packages = ("openai-agents", "aiohttp", "fastapi", "uvicorn")
    return install_peer("openai-agents", *packages) / "python"


def install_stock_adk() -> Path:
    """Install our pinned ADK and LiteLLM without weatherkit. Return the bin directory."""
    pins = (ROOT / "requirements.txt").read_text().splitlines()
    prefixes = ("google-adk==", "litellm==", "requests==")
    return install_peer("tutorial", *(pin for pin in pins if pin.startswith(prefixes)))


class ApiClient:
    """An `AskBatch` for an agent behind `adk api_server`. Session creation is not timed."""

    def __init__(self, server: "subprocess.Popen[bytes]", agent: str) -> None:
        self.server, self.agent = server, agent
        self._known_users: set[str] = set()

    def __call__(self, questions: list[str], user_id: str = "") -> tuple[float, list[str]]:
        """Ask each question as a new user, or in the one session of `user_id` if it is given."""
        return asyncio.run(self._ask_concurrently(questions, user_id))

    def get_resident_megabytes(self) -> float:
        """Return the server's resident memory."""
        kilobytes = subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.server.pid)])
        return int(kilobytes) / 1024

    def get_cpu_seconds(self) -> float:
        """Return the CPU time of all of the server's threads so far. Requires Linux."""
        fields = Path(f"/proc/{self.server.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    async def _ask_concurrently(
        self, questions: list[str], user_id: str
    ) -> tuple[float, list[str]]:
        """Create any missing sessions, and return the seconds and answers of `questions`."""
        connector = aiohttp.TCPConnector(limit=0, force_close=True)
        async with aiohttp.ClientSession(self.server.url, connector=connector) as client:
            users = [user_id or uuid4().hex for _ in questions]
            for user in users:
                path = f"/apps/{self.agent}/users/{user}/sessions"
                if user not in self._known_users:
                    await client.post(path, json={"sessionId": "s"})
                    self._known_users.add(user)

            async def ask_question(user: str, question: str) -> str:
                message = {"role": "user", "parts": [{"text": question}]}
                turn = {"appName": self.agent, "userId": user, "sessionId": "s"}
                async with client.post("/run", json=turn | {"newMessage": message}) as response:
                    return get_parts(await response.json(), "text")[-1] if response.ok else ""

            start_time = time.perf_counter()
            answers = await asyncio.gather(*map(ask_question, users, questions))
            return time.perf_counter() - start_time, answers


@contextmanager
def start_api_server(
    agent_path: str, settings: dict[str, str], *options: str, bin_directory: Path = BIN
) -> Iterator[ApiClient]:
    """Serve `agent_path`, written as "directory/agent", and yield a client for it."""
    directory, agent = agent_path.split("/")
    with start_adk_server(
        "api_server", *options, directory, program=bin_directory / "adk", **settings
    ) as server:
        yield ApiClient(server, agent)


@contextmanager
def start_openai_agents_server(settings: dict[str, str]) -> Iterator[ApiClient]:
    """Serve the OpenAI Agents SDK peer, with its SQLite session and within REQUEST_LIMIT."""
    with start_adk_server(
        OPENAI_AGENTS_SCRIPT, REQUEST_LIMIT, program=install_openai_agents(), **settings
    ) as server:
        yield ApiClient(server, "peer")


@contextmanager
def start_openai_agents(
    settings: dict[str, str], max_connections: int = 0, tool_use_behavior: str = "run_llm_again"
) -> Iterator[AskBatch]:
    """Start the OpenAI Agents SDK peer. A `max_connections` of 0 means no limit."""
    with subprocess.Popen(
        [install_openai_agents(), OPENAI_AGENTS_SCRIPT, str(max_connections), tool_use_behavior],
        env=build_environment(**settings),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:

        def ask_batch(questions: list[str]) -> tuple[float, list[str]]:
            print(json.dumps(questions), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask_batch


@contextmanager
def start_terminal_chat(settings: dict[str, str], *command: str | Path) -> Iterator[AskQuestion]:
    """Start an interactive `command`, and yield once it shows its prompt."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=build_environment(**settings), **pipes) as process:

        def read_until_prompt() -> str:
            output = b""
            while not output.endswith((b"[user]: ", b"[you] ")):
                if not (chunk := process.stdout.read1()):
                    raise RuntimeError(f"{command} exited before its prompt: {output!r}")
                output += chunk
            return output.decode()

        def ask_question(question: str) -> tuple[float, str]:
            start_time = time.perf_counter()
            process.stdin.write(f"{question}\n".encode())
            process.stdin.flush()
            answer = read_until_prompt()
            return time.perf_counter() - start_time, answer

        try:
            read_until_prompt()
            yield ask_question
        finally:
            process.kill()
