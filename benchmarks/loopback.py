"""Loopback model and weather servers for benchmarks, in a separate process.

A question lists the calls that the scripted model must make: see `format_calls`.
"""

import json
import multiprocessing
import random
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from multiprocessing.connection import Connection

from tests.servers.anthropic import AnthropicServer
from tests.servers.base import Reply, Request
from tests.servers.geocoder import Geocoder
from tests.servers.models import KEY, GeminiServer, OpenAIServer
from tests.servers.weather import Host, WeatherServer
from tests.shared import ROOT
from weatherkit.core.results import get_result_text, is_success
from weatherkit.errors import ToolError
from weatherkit.places import look_up

QUESTION_PREFIX = "What is the weather in "
TRADITIONAL_PREFIX = "請問這週的天氣："  # followed by cities, separated by 、
SAVE_SUFFIX = " Then save it."  # makes the model pass its results to write_file
FAILURE_MARKER = "(failed)"  # the scripted model's answer to an error result


def use_cached_responses(host: Host) -> None:
    """Serve the same readings for every place, which leaves the CPU to the code under test."""
    bodies: dict[tuple[str, str], bytes] = {}

    def serve_cached(request: Request) -> Reply:
        query = request.query
        cache_key = query.get("hourly", ""), query.get("start_date", "")
        if cache_key not in bodies:
            bodies[cache_key] = json.dumps(host.build_open_meteo_body(query, 0, 0, "GMT")).encode()
        body, place_count = bodies[cache_key], query["latitude"].count(",") + 1
        return Reply(body if place_count == 1 else b"[%s]" % b",".join([body] * place_count))

    host.serve = serve_cached


@dataclass
class LoopbackServers:
    """The settings that point an agent at each model server, and a pipe to their process."""

    openai_settings: dict[str, str]
    gemini_settings: dict[str, str]
    anthropic_settings: dict[str, str]
    dashscope_settings: dict[str, str]  # LiteLLM calls this provider through OpenAI's client
    pipe: Connection

    def pop_request_counts(self) -> dict[str, int]:
        """Return the model calls, weather requests and refusals since the previous call."""
        self.pipe.send(None)
        return self.pipe.recv()


@contextmanager
def start_loopback_servers(delay_seconds: float) -> Iterator[LoopbackServers]:
    """Run the servers in a child process. Each delays its responses by `delay_seconds`."""
    parent_pipe, child_pipe = multiprocessing.Pipe()
    process = multiprocessing.Process(
        target=_run_servers, args=(delay_seconds, child_pipe), daemon=True
    )
    process.start()
    try:
        yield LoopbackServers(*parent_pipe.recv(), parent_pipe)
    finally:
        process.kill()


def format_calls(tool: str, *calls: dict[str, str]) -> str:
    """Return a question that makes the scripted model call `tool` with each set of arguments."""
    return "; ".join(f"{tool} {json.dumps(arguments, ensure_ascii=False)}" for arguments in calls)


def format_weather_question(cities: list[str]) -> str:
    """Return a natural question, since our agent prefetches the places that a message names."""
    return f"{QUESTION_PREFIX}{' and '.join(cities)}?"


def parse_cities(question: str) -> list[str]:
    """Return the cities of a question from `format_weather_question`."""
    return question.removeprefix(QUESTION_PREFIX).removesuffix("?").split(" and ")


def generate_cities(country: str = "%") -> Iterator[str]:
    """Yield unambiguous town names, each once, in a seeded order. `country` is a LIKE pattern."""
    query = """SELECT english FROM places WHERE kind = 'town' AND country LIKE ?
        EXCEPT SELECT english FROM places WHERE kind != 'town'"""
    with closing(sqlite3.connect(ROOT / "weatherkit/places/index.sqlite")) as index:
        rows = index.execute(query, [country]).fetchall()
    random.Random(1).shuffle(rows)
    for (name,) in rows:
        try:
            if name and " and " not in name and look_up(name):
                yield name
        except ToolError:
            continue


def _choose_step(question: str, results: list[dict[str, str]]) -> object:
    """Return the calls that `question` lists or, once they have `results`, the answer."""
    if results:
        text = "\n\n".join(map(_format_result, results))
        must_save = question.endswith(SAVE_SUFFIX) and "place" in results[0]
        return [("write_file", {"content": text})] if must_save else text
    question = question.removesuffix(SAVE_SUFFIX)
    if question.startswith(TRADITIONAL_PREFIX):
        cities = question.removeprefix(TRADITIONAL_PREFIX).split("、")
        return [("get_weather", {"city": city, "when": "7 days"}) for city in cities]
    if question.startswith(QUESTION_PREFIX):
        return [("get_weather", {"city": city}) for city in parse_cities(question)]
    calls = (text.split(" ", 1) for text in question.split("; "))
    return [(tool, json.loads(arguments)) for tool, arguments in calls]


def _format_result(result: dict[str, str]) -> str:
    """Return the text of `result`, or FAILURE_MARKER for an error that offers no choices."""
    # The earlier places of a chat can make a name ambiguous, and then a question is correct.
    is_valid = result and (is_success(result) or "choices" in result)
    return get_result_text(result) if is_valid else FAILURE_MARKER


def _run_servers(delay_seconds: float, pipe: Connection) -> None:
    """Send the servers' settings to `pipe`, then answer each message with the request counts."""
    with (
        WeatherServer(delay_seconds) as weather,
        Geocoder() as geocoder,
        OpenAIServer(choose=_choose_step, delay=delay_seconds) as openai,
        GeminiServer(choose=_choose_step, delay=delay_seconds) as gemini,
        AnthropicServer(choose=_choose_step, delay=delay_seconds) as anthropic,
    ):
        openai.has_reasoning = False
        for host in (weather, weather.air, weather.archive):
            use_cached_responses(host)
        models = (openai, gemini, anthropic)
        dashscope_env = {"DASHSCOPE_API_KEY": KEY, "DASHSCOPE_API_BASE": openai.url}
        model_envs = (*(model.env for model in models), dashscope_env)
        pipe.send([env | weather.env | geocoder.env for env in model_envs])
        while True:
            pipe.recv()
            pipe.send(
                {
                    "model calls": sum(len(model.requests) for model in models),
                    "forecasts": len(weather.requests),
                    "air": len(weather.air.requests),
                    "refused": weather.total_refused_count,
                }
            )
            for host in (weather, *weather.others):
                host.refused_count = 0
            for server in (*models, weather, *weather.others):
                server.requests.clear()
