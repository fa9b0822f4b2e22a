"""How often MODEL gets it right, through the real agents: `python -m benchmarks.accuracy`.

The weather comes from a loopback server. Tune a prompt on `--rows tuned`, and score
`--rows held-out` once at the end.
"""

import asyncio
import importlib
import logging
import os
import random
import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path

import click
import time_machine
from google.adk.runners import InMemoryRunner
from google.genai import types
from tqdm import tqdm

from benchmarks.rows import Row, load_all_rows
from benchmarks.scoring import MONDAY, Outcome, grade_outcome
from pure_function_calling import loop
from pure_function_calling.generate import create_generate_function
from tests.servers.base import Reply, Request, Server
from tests.servers.weather import WeatherServer
from weatherkit import settings
from weatherkit.errors import WeatherkitError
from weatherkit.language import detect_language
from weatherkit.models.config import resolve_model_config

GradedRows = list[tuple[Row, dict[str, bool]]]


class EmptyGeocoder(Server):
    """A geocoder that finds nothing."""

    def answer(self, request: Request) -> Reply:
        """Return an empty JSON object for any request."""
        return Reply({})


@click.command()
@click.option("--rows", "split", type=click.Choice(["all", "tuned", "held-out"]), default="all")
@click.option("--kind", "kinds", multiple=True, help='A set or a kind, such as "conversations".')
@click.option("--sample", type=int, help="Only this many rows, drawn with a fixed seed.")
def main(split: str, kinds: tuple[str, ...], sample: int | None) -> None:
    """Print every miss, then the share of right answers of each kind."""
    logging.basicConfig(level=logging.CRITICAL)
    settings.load_env()
    rows = [
        row
        for row in load_all_rows()
        if split in ("all", _get_split(row))
        and (not kinds or {row["set"], row.get("kind")} & {*kinds})
    ]
    if sample:
        rows = random.Random(0).sample(rows, min(sample, len(rows)))
    print(f"{len(rows)} rows on {resolve_model_config().model}")
    # The labels count days from a Monday, so the clock does too.
    with time_machine.travel(MONDAY), WeatherServer() as weather, EmptyGeocoder() as geocoder:
        os.environ |= weather.env | {"OPEN_METEO_GEOCODING_URL": geocoder.url, "UNITS": "metric"}
        print_table(asyncio.run(score_rows(rows)))


async def score_rows(rows: list[Row]) -> GradedRows:
    """Run and grade `rows`, printing each miss."""
    graded = []
    for row in tqdm(rows, leave=False, disable=None):
        with tempfile.TemporaryDirectory() as reports:
            os.environ |= {"REPORTS_DIR": reports, "HOME_CITY": row.get("home", "")}
            try:
                outcome = await _run_row(row)
            except WeatherkitError as error:
                outcome = Outcome([[types.ModelContent(str(error))]], {}, failed=True)
            outcome.files = {f.name: f.read_text("utf-8") for f in Path(reports).glob("*.*")}
        graded.append((row, grade_outcome(row, outcome)))
        if missed := [name for name, passed in graded[-1][1].items() if not passed]:
            calls = [
                [str(v)[:40] for k, v in c.items() if k != "result"] for c in outcome.list_calls()
            ]
            turns = " | ".join(row["turns"])
            tqdm.write(f"miss ({', '.join(missed)}): {turns} -> {calls} {outcome.reply[:100]!r}")
    return graded


def print_table(graded: GradedRows) -> None:
    """Print the share of right answers by set, language and kind."""
    cells: dict[tuple[str, str], dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for row, passed in graded:
        groups = {"": passed["right"], detect_language(*row["turns"][:1]): passed["right"]}
        groups |= {f"kind: {row['kind']}": passed["right"]} if "kind" in row else {}
        groups |= {name: mark for name, mark in passed.items() if name != "right"}
        for group, mark in groups.items():
            cells[row["set"], group][_get_split(row)].append(mark)
    print(f"\n{'':24}{'tuned on':>18}{'held out':>18}")
    for (name, group), splits in sorted(cells.items()):
        shares = (_format_share(splits[split]) for split in ("tuned", "held-out"))
        print(f"{'  ' + group if group else name:24}" + "".join(f"{cell:>18}" for cell in shares))


def _format_share(passed: list[bool]) -> str:
    """Return the count and percentage of true values in `passed`, or "" if it is empty."""
    return f"{sum(passed)}/{len(passed)} {sum(passed) / len(passed):6.1%}" if passed else ""


def _get_split(row: Row) -> str:
    """Return "held-out" or "tuned"."""
    return "held-out" if row.get("held_out") else "tuned"


async def _run_row(row: Row) -> Outcome:
    """Send the turns of `row` to its agent, and return what the agent did."""
    outcome = Outcome([], {})
    if row["agent"] == "pure_function_calling":
        for question in row["turns"]:
            history = [content for turn in outcome.turns for content in turn]
            outcome.turns.append(
                await loop.answer_question(question, history, _get_generate(), lambda *_: None)
            )
        return outcome
    if row["agent"].endswith("_agent"):
        agent = importlib.import_module(f"{row['agent']}.agent").root_agent
    else:
        agent = getattr(importlib.import_module("benchmarks.new_tools"), row["agent"])
    runner = InMemoryRunner(agent)
    for question in row["turns"]:
        events = await runner.run_debug(question, user_id="user", quiet=True)
        outcome.turns.append([event.content for event in events if event.content])
        outcome.author = events[-1].author
        outcome.failed |= any(event.error_code for event in events)
    return outcome


@cache
def _get_generate() -> loop.Generate:
    """Return the manual loop's model call for the configured model."""
    return create_generate_function(resolve_model_config())


if __name__ == "__main__":
    main()
