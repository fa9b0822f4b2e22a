"""Measure how many prefetches go unused, and how many weather calls they cover.

A prefetch is used if a labelled weather call resolves to the same coordinates.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from time import process_time

from tests.shared import ROOT
from weatherkit.errors import ToolError
from weatherkit.places import Place, look_up
from weatherkit.tools.weather.prefetch import mentions_weather, select_places

CASES_DIRECTORY = ROOT.parent / "shared" / "cases"

Question = tuple[str, list[str]]  # a message, and the places of its weather calls


def load_questions(path: Path, include_all_intents: bool) -> Iterator[Question]:
    """Yield the weather questions in `path`, and the others too if `include_all_intents`."""
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        if row.get("intent") == "weather":
            yield row["text"], row["places"]
        elif "turns" in row and row["ask"] != "thanks":  # only a dialogue's last turn is labelled
            yield row["turns"][-1], [row["city"]] if row["city"] else []
        elif include_all_intents:
            yield row.get("text") or row["turns"][-1], []


def get_coordinates(places: Iterable[Place]) -> set[tuple[float, float]]:
    """Return the distinct coordinates of `places`."""
    return {(place.latitude, place.longitude) for place in places}


def resolve_places(names: list[str]) -> Iterator[Place]:
    """Yield the place of each name that the offline index resolves."""
    for name in names:
        with suppress(ToolError):
            if place := look_up(name):
                yield place


def print_results(path: Path, is_multi_tool: bool) -> None:
    """Print the figures for `prefetch_weather_if_mentioned` or, if false, `prefetch_weather`."""
    questions = list(load_questions(path, include_all_intents=is_multi_tool))
    start_time = process_time()
    prefetches = [
        set()
        if is_multi_tool and not mentions_weather(text)
        else get_coordinates(select_places(text))
        for text, _ in questions
    ]
    milliseconds = (process_time() - start_time) * 1000 / len(questions)
    used_count = 0
    for (text, names), prefetched in zip(questions, prefetches, strict=True):
        required = get_coordinates(resolve_places(names))
        used_count += len(prefetched & required)
        if prefetched - required:
            print(f"  unused: {text}")
    fetch_count, call_count = sum(map(len, prefetches)), sum(len(names) for _, names in questions)
    print(
        f"{'multi_tool_agent' if is_multi_tool else 'weather_agent'}, {path.name}:"
        f" {len(questions)} questions, {fetch_count - used_count} of {fetch_count} fetches unused,"
        f" {used_count} of {call_count} calls covered, {milliseconds:.2f} ms of CPU per message"
    )


if __name__ == "__main__":
    if not CASES_DIRECTORY.exists():
        raise SystemExit("../shared/cases is third-party data and is not in this repository.")
    for is_multi_tool in (False, True):
        for filename in ("questions.jsonl", "dialogues.jsonl"):
            print_results(CASES_DIRECTORY / filename, is_multi_tool)
