"""Compare `multi_tool_agent` with its peers, on a loopback model and weather service."""

import argparse
import asyncio
import random
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from uuid import uuid4

from google.adk.events import Event

from benchmarks.contenders import (
    ApiClient,
    AskBatch,
    enter_workspace,
    install_stock_adk,
    start_api_server,
    start_openai_agents,
    start_openai_agents_server,
)
from benchmarks.loopback import (
    FAILURE_MARKER,
    LoopbackServers,
    format_calls,
    format_weather_question,
    generate_cities,
    start_loopback_servers,
)
from tests.commands import run_command
from weatherkit.sessions.store import LocalSessionService

DELAY_SECONDS = 0.3
CITIES = generate_cities()
AGENT = "ours/multi_tool_agent"
SDK, SDK_SERVER = "Agents SDK, in process, no limit", "Agents SDK, HTTP, SQLite, limit"
FLOOR, FLOOR_ON_DISK = "ADK's floor, in memory", "ADK's floor, our store"
IN_MEMORY = ("--session_service_uri", "memory://")

Launchers = dict[str, AbstractContextManager[AskBatch]]


def get_launchers(servers: LoopbackServers, delay: float, other_bin: Path | None) -> Launchers:
    """Return a context manager for each contender. None of them starts until it is entered."""
    settings, stock_bin = servers.openai_settings, install_stock_adk()
    floor_settings = {"FLOOR_MODEL_DELAY": str(delay)}
    launchers = {
        "ours": start_api_server(AGENT, settings),
        "ours, direct": start_api_server(AGENT, settings | {"ANSWERS": "direct"}),
        "ours, on Gemini": start_api_server(AGENT, servers.gemini_settings),
        "tutorial ADK agent": start_api_server("peer/tutorial", settings, bin_directory=stock_bin),
        "careful ADK agent": start_api_server("peer/careful", settings, bin_directory=stock_bin),
        FLOOR: start_api_server("peer/floor", floor_settings, *IN_MEMORY, bin_directory=stock_bin),
        "ADK's floor, ADK's store": start_api_server(
            "peer/floor", floor_settings, bin_directory=stock_bin
        ),
        FLOOR_ON_DISK: start_api_server("ours/floor", floor_settings),
        SDK: start_openai_agents(settings),
        "Agents SDK, first tool, no limit": start_openai_agents(settings, 0, "stop_on_first_tool"),
        SDK_SERVER: start_openai_agents_server(settings),
    }
    if other_bin:
        run_command(other_bin / "weatherkit", "init", "other")
        launchers["other version"] = start_api_server(
            "other/multi_tool_agent", settings, bin_directory=other_bin
        )
    return launchers


@contextmanager
def start_contenders(
    names: list[str], delay: float, other_bin: Path | None
) -> Iterator[tuple[dict[str, AskBatch], LoopbackServers]]:
    """Start and warm up the servers, the contenders in `names`, and any other version."""
    with enter_workspace(), start_loopback_servers(delay) as servers, ExitStack() as stack:
        contenders = {
            name: stack.enter_context(launcher)
            for name, launcher in get_launchers(servers, delay, other_bin).items()
            if name in (*names, "other version")
        }
        for ask_batch in contenders.values():
            ask_batch(make_questions(1))
        yield contenders, servers


def make_questions(user_count: int, city_count: int = 1) -> list[str]:
    """Return one question for each user, about cities that no earlier question named."""
    return [format_weather_question(list(islice(CITIES, city_count))) for _ in range(user_count)]


def count_failures(answers: list[str], city_count: int = 1) -> int:
    """Return the number of `answers` with an error, or with too few temperatures."""
    return sum(FAILURE_MARKER in answer or answer.count("°C") < city_count for answer in answers)


def print_comparison(
    user_count: int,
    city_count: int,
    round_count: int,
    contenders: dict[str, AskBatch],
    servers: LoopbackServers,
) -> None:
    """Time each round's questions on every contender, in a shuffled order to spread noise."""
    durations = {name: [] for name in contenders}
    totals = {name: Counter() for name in contenders}
    servers.pop_request_counts()
    for _ in range(round_count):
        questions = make_questions(user_count, city_count)
        for name in random.sample(list(contenders), len(contenders)):
            seconds, answers = contenders[name](questions)
            durations[name].append(seconds)
            failure_count = count_failures(answers, city_count)
            totals[name].update(servers.pop_request_counts(), failed=failure_count)
    print(f"\n{user_count} users, {city_count} cities each: median of {round_count}, and speedup")
    for name, samples in durations.items():
        speedup = median(durations[SDK]) / median(samples)
        counts = ", ".join(
            f"{count / round_count:.3g} {label}" for label, count in totals[name].items()
        )
        print(f"  {name:<34}{median(samples):7.3f} s {speedup:6.2f}x   {counts}", flush=True)


def measure_latency(other_bin: Path | None) -> None:
    """Print the time to one user's answer."""
    names = ["ours", "ours, direct", "ours, on Gemini", "tutorial ADK agent", "careful ADK agent"]
    names += [SDK, SDK_SERVER, "Agents SDK, first tool, no limit"]
    with start_contenders(names, DELAY_SECONDS, other_bin) as (contenders, servers):
        print_comparison(1, 1, 11, contenders, servers)
        print_comparison(1, 6, 3, contenders, servers)


def measure_load(user_count: int, round_count: int, other_bin: Path | None) -> None:
    """Print the time until all of `user_count` concurrent users have their answers."""
    names = ["ours", "ours, on Gemini", FLOOR, SDK, SDK_SERVER]
    with start_contenders(names, DELAY_SECONDS, other_bin) as (contenders, servers):
        print_comparison(user_count, 1, round_count, contenders, servers)
        print(f"  ours has {contenders['ours'].get_resident_megabytes():.0f} MB resident")


def measure_cpu_ms(client: ApiClient, batches: list[list[str]], user_id: str = "") -> float:
    """Return the server's CPU milliseconds for each question, and print any failures."""
    start_seconds = client.get_cpu_seconds()
    answers = [answer for batch in batches for answer in client(batch, user_id)[1]]
    if failure_count := count_failures(answers):
        print(f"  {failure_count} of {len(answers)} turns failed on {client.server.args[0]}")
    return 1000 * (client.get_cpu_seconds() - start_seconds) / len(answers)


def measure_cpu(other_bin: Path | None) -> None:
    """Print the server's CPU time for a new session and its first turn, with 32 users at once."""
    names = ["ours", "ours, on Gemini", "careful ADK agent", SDK_SERVER]
    names += [FLOOR, FLOOR_ON_DISK, "ADK's floor, ADK's store"]
    with start_contenders(names, 0, other_bin) as (contenders, _):
        samples: dict[str, list[float]] = {}
        for _ in range(5):
            cities = list(islice(CITIES, 32))
            charts = [format_calls("get_weather", {"city": x, "when": "7 days"}) for x in cities]
            questions = {"": make_questions(32), ", with a chart": charts}
            for name, client in contenders.items():
                has_chart = client.agent == "multi_tool_agent"
                for suffix in questions if has_chart else [""]:
                    cpu_ms = measure_cpu_ms(client, [questions[suffix]])
                    samples.setdefault(name + suffix, []).append(cpu_ms)
    print("\nCPU milliseconds a turn: median of 5 rounds of 32 users")
    for name, values in samples.items():
        print(f"  {name:<36}{median(values):6.1f}")


async def extend_chat(client: ApiClient, user_id: str, turn_count: int) -> None:
    """Append copies of the chat's first turn to its stored events, until it has `turn_count`."""
    store = LocalSessionService(f"{client.server.args[-1]}/{client.agent}/.adk/session.db")
    session = await store.get_session(app_name=client.agent, user_id=user_id, session_id="s")
    first_id = session.events[0].invocation_id
    first_turn = [event for event in session.events if event.invocation_id == first_id]
    call_id, copies = first_turn[1].get_function_calls()[0].id, []
    for _ in range(turn_count - sum(event.author == "user" for event in session.events)):
        copy_id = uuid4().hex
        for event in first_turn:
            data = event.model_dump_json(exclude={"id", "timestamp"}, exclude_none=True)
            data = data.replace(first_id, copy_id).replace(f'"{call_id}"', f'"{copy_id}"')
            copies.append(Event.model_validate_json(data))
    await store.append_events(session, copies)


def measure_long_chat(other_bin: Path | None) -> None:
    """Print the server's CPU time for a turn of one chat, as the median of 7 runs of 10 turns."""
    print("\nCPU milliseconds a turn in one chat, and the ratio to turn 25")
    with start_contenders(["ours"], 0, other_bin) as (contenders, _):
        for name, client in contenders.items():
            samples = {turn: [] for turn in (25, 400, 2000)}
            for turn in samples:
                client(make_questions(1), f"user-{turn}")
                asyncio.run(extend_chat(client, f"user-{turn}", turn - 5))
                client(make_questions(1), f"user-{turn}")  # the first load parses every event
            for turn in [*samples] * 7:
                batches = [make_questions(1) for _ in range(10)]
                samples[turn].append(measure_cpu_ms(client, batches, f"user-{turn}"))
            for turn, values in samples.items():
                ratio = median(values) / median(samples[25])
                print(f"  {name}, turn {turn:<6}{median(values):7.1f} {ratio:5.2f}x", flush=True)


SECTIONS = {
    "latency": measure_latency,
    "32-users": partial(measure_load, 32, 7),
    "320-users": partial(measure_load, 320, 3),
    "cpu": measure_cpu,
    "chat": measure_long_chat,
}


def main() -> None:
    """Print each scenario's timings. The command-line arguments go to every ADK server."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SECTIONS, help="run one section")
    parser.add_argument(
        "--other-bin", type=Path, help="also measure the weatherkit in this bin directory"
    )
    options = parser.parse_args()
    for name in [options.only] if options.only else SECTIONS:
        SECTIONS[name](options.other_bin and options.other_bin.absolute())


if __name__ == "__main__":
    main()
