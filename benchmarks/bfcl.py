"""Score MODEL on rows of the Berkeley Function Calling Leaderboard: `python -m benchmarks.bfcl`.

Each function is an unmarked ADK tool that returns no data. All the calls of the turn count.
"""

import asyncio
import logging
import re
import time
from collections import defaultdict
from itertools import permutations
from statistics import median
from typing import Any

import click
from google.adk import Agent
from google.adk.runners import InMemoryRunner
from google.adk.tools import BaseTool
from google.genai import types

from benchmarks.rows import SHARED_CASES, Row, load_rows
from weatherkit import pick_model
from weatherkit.errors import ModelError


class DeclaredTool(BaseTool):
    """A tool that has a JSON schema and does nothing."""

    def __init__(self, name: str, description: str, parameters: dict[str, Any]) -> None:
        super().__init__(name=name, description=description)
        self.parameters = parameters

    def _get_declaration(self) -> types.FunctionDeclaration:
        """Return the declaration that ADK sends to the model."""
        return types.FunctionDeclaration(
            name=self.name, description=self.description, parameters_json_schema=self.parameters
        )

    async def run_async(self, **_: Any) -> dict[str, str]:
        """Report success."""
        return {"status": "success"}


@click.command()
@click.option("--step", default=1, help="Score every nth row.")
@click.option("--offset", default=0, help="The index of the first row.")
def main(step: int, offset: int) -> None:
    """Print every miss, then the score of each category and the median time of a turn."""
    logging.basicConfig(level=logging.CRITICAL)
    marks, seconds = defaultdict(list), []
    for row in load_rows(SHARED_CASES / "bfcl.jsonl")[offset::step]:
        start = time.perf_counter()
        calls, answer = asyncio.run(run_row(row))
        seconds.append(time.perf_counter() - start)
        is_right = match_calls(row["expected"], calls)
        for group in (row["category"], "total"):
            marks[group].append(is_right)
        if not is_right:
            actual_calls = [(call.name, call.args) for call in calls]
            print(f"miss {row['id']}: {actual_calls} {answer[-100:]!r}", flush=True)
    for group, passed in sorted(marks.items()):
        print(f"{group:20}{sum(passed):4}/{len(passed)}")
    if seconds:
        print(f"Median turn with new tools: {median(seconds):.1f} s")


async def run_row(row: Row) -> tuple[list[types.FunctionCall], str]:
    """Return the calls that the row's question leads to, and the answer."""
    tools = [DeclaredTool(**declaration) for declaration in row["tools"]]
    runner = InMemoryRunner(Agent(name="assistant", model=pick_model(), tools=tools))
    try:
        events = await runner.run_debug(row["question"], quiet=True)
    except ModelError as error:  # such as a message past the embedded model's limit
        return [], str(error)
    calls = [call for event in events for call in event.get_function_calls()]
    return calls, events[-1].content.parts[0].text or ""


def match_calls(expected: list[Row], calls: list[types.FunctionCall]) -> bool:
    """Return whether `calls` are exactly the expected ones, in any order."""
    return len(expected) == len(calls) and any(
        all(
            call.name == label["name"] and match_arguments(label["arguments"], call.args or {})
            for label, call in zip(expected, order, strict=True)
        )
        for order in permutations(calls)
    )


def match_arguments(accepted: dict[str, list[Any]], args: dict[str, Any]) -> bool:
    """Return whether each argument is among its accepted values; "" means it may be omitted."""
    return args.keys() <= accepted.keys() and all(
        any(match_value(option, args.get(name, "")) for option in options)
        for name, options in accepted.items()
    )


def match_value(expected: Any, value: Any) -> bool:
    """Compare as the leaderboard does: text without case, spaces and some punctuation."""
    if isinstance(expected, dict) and isinstance(value, dict):
        options = {
            key: item if isinstance(item, list) else [item] for key, item in expected.items()
        }
        return match_arguments(options, value)
    if isinstance(expected, list) and isinstance(value, list):
        return len(expected) == len(value) and all(map(match_value, expected, value))
    if isinstance(expected, str) and isinstance(value, str):
        expected, value = (re.sub(r"[ ,./\-_*^]", "", text.lower()) for text in (expected, value))
    return expected == value


if __name__ == "__main__":
    main()
