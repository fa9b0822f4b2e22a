"""A real Ollama from conda-forge, on a loopback port. Its executable and models are in `HOME`."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import requests

from tests.commands import find_free_port
from tests.shared import ROOT

HOME = ROOT / ".venv-peers" / "ollama"
EXECUTABLE = HOME / "bin" / "ollama"
HF = (sys.executable, "-m", "huggingface_hub.cli.hf")


@dataclass
class Ollama:
    """A running Ollama server."""

    url: str
    process: subprocess.Popen

    def create(self, name, source, modelfile, *options):
        """Create the model `name` from the Hub's `source` and `modelfile`, unless it exists."""
        if f'"{name}:' in requests.get(f"{self.url}/api/tags", timeout=30).text:
            return
        with TemporaryDirectory(dir=HOME) as directory:
            # Ollama rejects the symlinks in a Hub snapshot, so it gets plain files. The download
            # runs in a subprocess, because this process may reach only loopback.
            files = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
            _run_command(*HF, "download", source, *files, "--local-dir", directory)
            Path(directory, "Modelfile").write_text(f"FROM {directory}\n{modelfile}")
            _run_command(
                EXECUTABLE,
                "create",
                name,
                *options,
                "-f",
                f"{directory}/Modelfile",
                env=_make_environment(self.url),
            )


def can_run():
    """Return whether Ollama is installed or can be installed."""
    return EXECUTABLE.exists() or bool(shutil.which("micromamba"))


@contextmanager
def serve_ollama():
    """Install Ollama if needed, and yield a running server."""
    if not EXECUTABLE.exists():
        _run_command(
            "micromamba", "create", "-qy", "-p", HOME, "-c", "conda-forge", "ollama=*=cpu*"
        )
    url = f"http://127.0.0.1:{find_free_port()}"
    with (
        (HOME / "serve.log").open("wb") as log,
        subprocess.Popen(
            [EXECUTABLE, "serve"], env=_make_environment(url), stdout=log, stderr=log
        ) as process,
    ):
        try:
            _wait_until_ready(url, process)
            yield Ollama(url, process)
        finally:
            process.terminate()


def _make_environment(url):
    return os.environ | {"HOME": str(HOME), "OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1"}


def _run_command(*command, env=None):
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def _wait_until_ready(url, process):
    while process.poll() is None:
        with suppress(requests.ConnectionError):
            requests.get(url, timeout=30)
            return
        time.sleep(0.2)
    raise RuntimeError(f"Ollama did not start: see {HOME / 'serve.log'}")
