"""Measure what weatherkit adds to the start of `adk run`, and the time to the first answer."""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks.contenders import enter_workspace, install_stock_adk, start_terminal_chat
from benchmarks.loopback import format_calls, start_loopback_servers
from tests.commands import BIN

ROUND_COUNT = 5
TYPING_SECONDS = 5
BARE_AGENT = (
    "from google.adk import Agent\nroot_agent = Agent(name='bare', model='gemini-3.8-flash')"
)


def time_startup(bin_directory: Path, agent: str, settings: dict[str, str]) -> float:
    """Return the seconds from the start of `adk run` to its prompt."""
    start_time = time.perf_counter()
    with start_terminal_chat(settings, bin_directory / "adk", "run", agent):
        return time.perf_counter() - start_time


def time_first_answer(bin_directory: Path, agent: str, settings: dict[str, str]) -> float:
    """Return the seconds from the first question, sent after TYPING_SECONDS, to its answer."""
    with start_terminal_chat(settings, bin_directory / "adk", "run", agent) as ask_question:
        time.sleep(TYPING_SECONDS)
        seconds, answer = ask_question(format_calls("get_weather", {"city": "Oslo"}))
    if "°C" not in answer:
        raise RuntimeError(f"The answer has no temperature: {answer!r}")
    return seconds


def print_comparison(
    title: str, measure: Callable[..., float], contenders: dict[str, tuple], round_count: int
) -> None:
    """Print each contender's median of `measure`, and its difference from the first one's."""
    rows = [[measure(*arguments) for arguments in contenders.values()] for _ in range(round_count)]
    medians = [median(column) for column in zip(*rows, strict=True)]
    print(f"\n{title}: median of {round_count}")
    for name, seconds in zip(contenders, medians, strict=True):
        print(f"  {name:<24}{seconds:6.2f} s  {seconds - medians[0]:+.2f} s", flush=True)


def main() -> None:
    """Print the time to the prompt and to the first answer, for our agents and the peers."""
    with enter_workspace(), start_loopback_servers(0.3) as servers:
        Path("peer/bare").mkdir()
        Path("peer/bare/agent.py").write_text(BARE_AGENT)
        tutorial = {
            "tutorial agent": (install_stock_adk(), "peer/tutorial", servers.openai_settings)
        }
        hosted = {
            "ours, on LiteLLM": (BIN, "ours/multi_tool_agent", servers.openai_settings),
            "ours, on Gemini": (BIN, "ours/multi_tool_agent", servers.gemini_settings),
        }
        bare = {"an agent with no tools": (BIN, "peer/bare", {})}
        embedded = {"ours, embedded model": (BIN, "ours/multi_tool_agent", {})}
        contenders = bare | hosted | embedded | tutorial
        print_comparison("`adk run` to its prompt", time_startup, contenders, ROUND_COUNT)
        title = f"First answer, after {TYPING_SECONDS} s of typing"
        print_comparison(title, time_first_answer, tutorial | hosted, 3)


if __name__ == "__main__":
    main()
