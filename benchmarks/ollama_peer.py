"""Ollama on loopback, serving the smaller embedded model's weights in 8 bits."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import requests

from tests.servers.ollama import Ollama, serve_ollama

MODEL = "smol-peer"
SOURCE = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
MODELFILE = Path(__file__).with_name("peers") / "Modelfile"


@contextmanager
def start_peer() -> Iterator[Ollama]:
    """Start Ollama, with MODEL created."""
    with serve_ollama() as ollama:
        ollama.create(MODEL, SOURCE, MODELFILE.read_text(encoding="utf-8"), "-q", "q8_0")
        yield ollama


def get_resident_megabytes(ollama: Ollama) -> float:
    """Return the resident memory of the server and of its child, which runs the model."""
    table = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,rss="], text=True)
    rows = ([*map(int, line.split())] for line in table.splitlines())
    return sum(size for pid, parent, size in rows if ollama.process.pid in (pid, parent)) / 1024


def unload_model(ollama: Ollama) -> None:
    """Remove MODEL from memory."""
    body = {"model": MODEL, "keep_alive": 0}
    requests.post(f"{ollama.url}/api/generate", json=body, timeout=60).raise_for_status()
