"""Time each feature through each interface, with a small and a large input.

The servers respond with no delay, so the time is spent in weatherkit, ADK and the model client.
"""

import argparse
import re
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import median
from typing import NamedTuple
from uuid import uuid4

import requests

from benchmarks.contenders import (
    ApiClient,
    AskQuestion,
    enter_workspace,
    start_api_server,
    start_terminal_chat,
)
from benchmarks.loopback import (
    FAILURE_MARKER,
    SAVE_SUFFIX,
    TRADITIONAL_PREFIX,
    LoopbackServers,
    format_calls,
    format_weather_question,
    generate_cities,
    start_loopback_servers,
)
from tests.commands import BIN, get_parts
from tests.recipes import RECIPES

ROUND_COUNT = 5
INTERFACES = ("run", "http", "loop")  # `adk run`, `adk api_server` and the manual loop
MANUAL_LOOP_COMMAND = (BIN / "python", "-m", "pure_function_calling", "--chat")
CONFIRMATION_CALL = "adk_request_confirmation"
SUCCESS_PATTERN = re.compile(r"Open-Meteo|Weather Service|Saved to|\d:\d\d|元|yuan")
CITIES = generate_cities()
US_TOWNS = generate_cities("US")
CHINESE_TOWNS = generate_cities("CN")

QuestionFactory = Callable[[], str]


def make_weather_factory(city_count: int, when: str, **arguments: str) -> QuestionFactory:
    """Return a factory of questions about the weather in `city_count` new cities."""
    return lambda: format_calls(
        "get_weather",
        *({"city": next(CITIES), "when": when} | arguments for _ in range(city_count)),
    )


def make_warnings_factory(town_count: int) -> QuestionFactory:
    """Return a factory of questions about official warnings in `town_count` new US towns."""
    return lambda: format_calls(
        "get_weather", *({"city": next(US_TOWNS), "about": "warnings"} for _ in range(town_count))
    )


def make_agent_tool_factory(city_count: int) -> QuestionFactory:
    """Return a factory of weather questions that go through an agent tool."""
    return lambda: format_calls(
        "forecaster", {"request": format_weather_question([*islice(CITIES, city_count)])}
    )


def make_conversion_question() -> str:
    """Return a question that converts a time between two new cities."""
    places = {"from_city": next(CITIES), "to_city": next(CITIES)}
    return format_calls("convert_time", {"time": "tomorrow 3pm"} | places)


def make_traditional_factory(city_count: int) -> QuestionFactory:
    """Return a factory of questions in Traditional Chinese about a week in `city_count` towns."""
    return lambda: TRADITIONAL_PREFIX + "、".join(islice(CHINESE_TOWNS, city_count))


def make_dependent_factory(city_count: int) -> QuestionFactory:
    """Return a factory of requests to save the weather in `city_count` new cities."""
    return lambda: make_weather_factory(city_count, "tomorrow")() + SAVE_SUFFIX


def make_save_factory(character_count: int, reply: str = "") -> QuestionFactory:
    """Return a factory of requests to save a text. `reply` is sent as a second message."""
    return lambda: f"{format_calls('write_file', {'content': 'x' * character_count})}\n{reply}"


class Feature(NamedTuple):
    """The questions that exercise a feature, and what runs them."""

    make_small: QuestionFactory
    make_large: QuestionFactory | None = None
    agent: str | None = "multi_tool_agent"  # None if no agent has the feature
    in_manual_loop: bool = True
    provider: str = "gemini"
    loop_options: tuple[str, ...] = ()
    earlier_turn_count: int = 0


ONE_DAY = make_weather_factory(1, "tomorrow"), make_weather_factory(30, "tomorrow")
FEATURES = {
    "one day": Feature(*ONE_DAY),
    "16 days": Feature(make_weather_factory(1, "16 days"), make_weather_factory(30, "16 days")),
    "topic": Feature(
        make_weather_factory(1, "tomorrow", about="rain"),
        make_weather_factory(30, "16 days", about="outdoors"),
    ),
    "hourly": Feature(
        make_weather_factory(1, "now", about="hourly"),
        make_weather_factory(30, "16 days", about="hourly"),
    ),
    "past": Feature(make_weather_factory(1, "1998-07-12"), make_weather_factory(30, "July 1998")),
    "warnings": Feature(make_warnings_factory(1), make_warnings_factory(30)),
    "traditional": Feature(make_traditional_factory(1), make_traditional_factory(30)),
    "anthropic": Feature(*ONE_DAY, provider="anthropic"),
    "dashscope": Feature(*ONE_DAY, provider="dashscope"),
    "show-requests": Feature(*ONE_DAY, agent=None, loop_options=("--show-requests",)),
    "dependent calls": Feature(
        make_dependent_factory(1), make_dependent_factory(30), "weather_writer_agent", False
    ),
    "save": Feature(
        make_save_factory(100), make_save_factory(19_000), "weather_writer_agent", False
    ),
    "confirmation": Feature(
        make_save_factory(100, "yes"), make_save_factory(19_000, "yes"), "careful_agent", False
    ),
    "agent tool": Feature(
        make_agent_tool_factory(1), make_agent_tool_factory(30), "two_models_agent", False
    ),
    "MCP": Feature(*ONE_DAY, "mcp_agent", False),
    "time": Feature(
        lambda: format_calls("get_current_time", {"city": next(CITIES)}),
        make_conversion_question,
        in_manual_loop=False,
    ),
    "tax": Feature(
        lambda: format_calls("calculate_tax", {"income": "20万", "region": "杭州"}), agent=None
    ),
    "turn 30": Feature(ONE_DAY[0], earlier_turn_count=25),
    "turn 30, anthropic": Feature(ONE_DAY[0], provider="anthropic", earlier_turn_count=25),
    "turn 30, dashscope": Feature(ONE_DAY[0], provider="dashscope", earlier_turn_count=25),
}


def open_http_chat(client: ApiClient, agent: str) -> AskQuestion:
    """Create a session, and return a function that asks in it. "yes" approves a pending call."""
    turn, pending_ids = {"appName": agent, "userId": uuid4().hex, "sessionId": "s"}, []
    url = client.server.url
    requests.post(f"{url}/apps/{agent}/users/{turn['userId']}/sessions", json={"sessionId": "s"})

    def ask_question(question: str) -> tuple[float, str]:
        part = {"text": question}
        if question == "yes":
            approval = {"name": CONFIRMATION_CALL, "response": {"confirmed": True}}
            part = {"functionResponse": approval | {"id": pending_ids.pop()}}
        message = {"role": "user", "parts": [part]}
        start_time = time.perf_counter()
        response = requests.post(f"{url}/run", json=turn | {"newMessage": message})
        seconds = time.perf_counter() - start_time
        response.raise_for_status()
        calls = get_parts(response.json(), "functionCall")
        pending_ids.extend(call["id"] for call in calls if call["name"] == CONFIRMATION_CALL)
        is_error = any(event.get("errorCode") for event in response.json())
        return seconds, FAILURE_MARKER if is_error else "".join(get_parts(response.json(), "text"))

    return ask_question


def measure_median_ms(
    ask_question: AskQuestion, make_question: QuestionFactory, round_count: int = ROUND_COUNT
) -> float:
    """Return the median milliseconds of `round_count` questions. Raise if any of them fails.

    Each line of a question is one message, and their times are added.
    """
    durations = []
    for _ in range(round_count):
        turns = [ask_question(message) for message in make_question().splitlines()]
        if FAILURE_MARKER in (answer := turns[-1][1]) or not SUCCESS_PATTERN.search(answer):
            raise RuntimeError(f"A turn failed: {answer[:500]!r}")
        durations.append(sum(seconds for seconds, _ in turns))
    return 1000 * median(durations)


def measure_interface(interface: str, names: list[str], servers: LoopbackServers) -> None:
    """Print the median milliseconds of each named feature that `interface` has."""
    with ExitStack() as stack:

        @cache
        def get_api_client(provider: str) -> ApiClient:
            return stack.enter_context(start_api_server("ours/", get_settings(provider)))

        def get_settings(provider: str) -> dict[str, str]:
            return getattr(servers, f"{provider}_settings")

        def start_chat(feature: Feature) -> AbstractContextManager[AskQuestion]:
            if interface == "http":
                return nullcontext(open_http_chat(get_api_client(feature.provider), feature.agent))
            command = (BIN / "adk", "run", f"ours/{feature.agent}")
            if interface == "loop":
                command = (*MANUAL_LOOP_COMMAND, *feature.loop_options)
            return start_terminal_chat(get_settings(feature.provider), *command)

        print(f"\n{interface}: milliseconds a turn, median of {ROUND_COUNT}; small, then large")
        for name in names:
            feature = FEATURES[name]
            if feature.in_manual_loop if interface == "loop" else feature.agent:
                with start_chat(feature) as ask_question:
                    # At least one turn is not timed, because it loads modules.
                    warm_up_count = feature.earlier_turn_count or 1
                    measure_median_ms(ask_question, feature.make_small, warm_up_count)
                    factories = filter(None, (feature.make_small, feature.make_large))
                    cells = [f"{measure_median_ms(ask_question, item):6.0f}" for item in factories]
                print(f"  {name:<20}", *cells, flush=True)


def main() -> None:
    """Print the median milliseconds of a turn for each feature and interface."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--interface", choices=INTERFACES, action="append")
    parser.add_argument("--feature", choices=FEATURES, action="append")
    options = parser.parse_args()
    with enter_workspace(), start_loopback_servers(0) as servers:
        for recipe in ("two_models_agent", "mcp_agent", "careful_agent"):
            Path("ours", recipe).mkdir()
            Path("ours", recipe, "agent.py").write_text(RECIPES[recipe][0].replace('"local"', ""))
        for interface in options.interface or INTERFACES:
            measure_interface(interface, options.feature or list(FEATURES), servers)


if __name__ == "__main__":
    main()
