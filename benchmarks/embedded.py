"""The embedded model's speed and memory beside Ollama's: `python -m benchmarks.embedded`."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import click

from benchmarks import ollama_peer
from benchmarks.contenders import (
    PEERS_DIRECTORY,
    enter_workspace,
    install_stock_adk,
    start_api_server,
)
from tests.commands import BIN
from tests.servers.ollama import HF, can_run
from tests.servers.weather import WeatherServer
from weatherkit.models.local.runtime import store

OUR_AGENT, PEER_AGENT = "ours/multi_tool_agent", "peer/ollama"
FIRST_QUESTION = "What time is it in Tokyo?"
QUESTIONS = [
    "What's the weather in Paris?",
    "北京今天天气怎么样？",
    "What time is it in Chicago?",
    "伦敦现在几点了？",
    "Is it raining in Seattle right now?",
    "杭州现在冷不冷？",
    "Tell me the current time in Sydney.",
    "请问纽约的天气怎样，当前时间是多少？",
    "How hot is it in Madrid?",
]

Measurements = dict[str, float]


@click.command()
@click.option("--questions", default=len(QUESTIONS), help="How many to time in each warm row.")
@click.option("--cold-starts", default=3)
def main(questions: int, cold_starts: int) -> None:
    """Print medians, and how many times as large the baseline's are."""
    selected = QUESTIONS[:questions]
    with enter_workspace(), WeatherServer() as weather:
        os.environ |= weather.env
        columns = {
            "ours": measure_embedded_model(store.DEFAULT_SOURCE, selected, cold_starts),
            "same weights": measure_embedded_model(ollama_peer.SOURCE, selected, cold_starts),
        }
        peer_figures = measure_ollama(selected, cold_starts)
    print(f"\n{'':32}{'Ollama':>8}", *(f"{title:>17}" for title in columns))
    for name in columns["ours"]:
        peer = peer_figures.get(name)
        cells = (
            f"{item[name]:10.2f}" + (f"{peer / item[name]:6.1f}x" if peer else " " * 7)
            for item in columns.values()
        )
        print(f"{name:32}" + (f"{peer:8.2f}" if peer else " " * 8), *cells)


def measure_embedded_model(source: str, questions: list[str], cold_starts: int) -> Measurements:
    """Measure the model `source` in a cache of its own, so that its first run is a real one."""
    home = store.get_model_directory(source).parent
    home.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home) as cache:
        settings = {"MODEL": f"local/{source}", "HF_HOME": cache, "HF_HUB_CACHE": f"{cache}/hub"}
        _download_weights(source, settings)
        seconds, peak = measure_one_shot(BIN, OUR_AGENT, **settings)
        cold = [measure_one_shot(BIN, OUR_AGENT, **settings) for _ in range(cold_starts)]
        return measure_warm_turns(BIN, OUR_AGENT, questions, **settings) | {
            "cold one-shot `adk run`, s": median(seconds for seconds, _ in cold),
            "first run after the download, s": seconds,
            "its peak memory, MB": peak,
        }


def _download_weights(source: str, settings: dict[str, str]) -> None:
    """Download the checkpoint `source`, with `settings` as environment variables."""
    files = [f"--include={item}" for item in ("*.json", "model*.safetensors")]
    revision = store.REVISIONS.get(source, "main")
    command = [*HF, "download", source, *files, "--revision", revision]
    subprocess.run(command, env=os.environ | settings, check=True, stdout=subprocess.DEVNULL)


def measure_ollama(questions: list[str], cold_starts: int) -> Measurements:
    """Measure ADK's quickstart agent on Ollama, if it can be installed."""
    if not can_run():
        print("Skipping Ollama: it is installed with micromamba, which is not on the PATH.")
        return {}
    with ollama_peer.start_peer() as ollama:
        # On some questions the baseline never stops calling tools. Such a turn ends here.
        os.environ |= {"OLLAMA_API_BASE": ollama.url, "ADK_MAX_LLM_CALLS": "4"}
        os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
        Path(PEER_AGENT).mkdir()
        shutil.copyfile(PEERS_DIRECTORY / "tutorial_ollama.py", f"{PEER_AGENT}/agent.py")
        figures = measure_warm_turns(install_stock_adk(), PEER_AGENT, questions)
        figures["resident memory, MB"] += ollama_peer.get_resident_megabytes(ollama)
        cold = []
        for _ in range(cold_starts):
            ollama_peer.unload_model(ollama)  # its server stays up, as it does on a user's machine
            cold.append(measure_one_shot(install_stock_adk(), PEER_AGENT)[0])
        return figures | {"cold one-shot `adk run`, s": median(cold)}


def measure_warm_turns(
    bin_directory: Path, agent: str, questions: list[str], **settings: str
) -> Measurements:
    """Return the median turn times and the memory of `agent` behind `adk api_server`."""
    with start_api_server(agent, settings, bin_directory=bin_directory) as ask:

        def measure_turn(question: str, session: str = "") -> float:
            elapsed, (answer,) = ask([question], session)
            print(f"{agent} {elapsed:5.2f} s  {question} -> {answer[:60]!r}", flush=True)
            return elapsed

        measure_turn(FIRST_QUESTION)
        return {
            "warm turn in a new chat, s": median(measure_turn(item) for item in questions),
            "warm turn in one long chat, s": median(
                measure_turn(item, "chat") for item in questions
            ),
            "resident memory, MB": ask.get_resident_megabytes(),
        }


def measure_one_shot(bin_directory: Path, agent: str, **settings: str) -> tuple[float, float]:
    """Return the seconds and peak megabytes of a new process that answers one question."""
    command = [bin_directory / "adk", "run", "--in_memory", agent, FIRST_QUESTION]
    started = time.perf_counter()
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=os.environ | settings, **streams) as process:
        output = process.stdout.read().decode()
        _, _, usage = os.wait4(process.pid, 0)
    if "Tokyo" not in output.rpartition("[weather_time_agent]")[2]:
        raise RuntimeError(f"no answer in {output!r}")
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return time.perf_counter() - started, usage.ru_maxrss / unit


if __name__ == "__main__":
    main()
