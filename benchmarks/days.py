"""Accuracy and speed of the date parser: `python -m benchmarks.days [rows.jsonl] [--rows odd]`.

A row is {"text", "now", "first", "last", "lang"}. It is right if its first and last dates are.
"""

import argparse
import json
import time
from collections import Counter, defaultdict
from datetime import date, datetime
from pathlib import Path
from typing import Any

from weatherkit.errors import ToolError
from weatherkit.tools.dates.days import parse_when, parse_when_argument
from weatherkit.tools.dates.moments import parse_time_argument

DEFAULT_ROWS_PATH = Path(__file__).parent.parent.parent / "shared/cases/when.jsonl"
ROW_SLICES = {"all": slice(None), "odd": slice(0, None, 2), "even": slice(1, None, 2)}
COUNTRIES = {"en": "US", "zh": "CN"}  # the rows name no place
SAMPLE_TEXTS = [
    "the weather in Oslo",
    "杭州会下雨吗",
    "tomorrow at 5pm",
    "下周一到周三",
    "Christmas Eve",
]
REPEAT_COUNT = 1000


def score_row(row: dict[str, Any]) -> str:
    """Parse the text of `row`, and return "right", "wrong" or "refused"."""
    now = datetime.fromisoformat(row["now"])
    first, last = (date.fromisoformat(row[end]) for end in ("first", "last"))
    try:
        when = parse_when(row["text"], now, COUNTRIES[row["lang"]])
    except ToolError:
        return "refused"
    # A week or a month in progress may start today.
    starts = (first, now.date()) if when.allows_partial and first < now.date() else (first,)
    return "right" if when.start_date in starts and when.end_date == last else "wrong"


def print_speed() -> None:
    """Print the CPU time of each argument parser on each of `SAMPLE_TEXTS`."""
    print("CPU microseconds a call: parse_when_argument, parse_time_argument")
    for text in SAMPLE_TEXTS:
        for parse in (parse_when_argument, parse_time_argument):
            parse(text)
            start = time.process_time()
            for _ in range(REPEAT_COUNT):
                parse(text)
            print(f"{(time.process_time() - start) / REPEAT_COUNT * 1e6:6.0f}", end="")
        print(f"  {text}")


def print_accuracy(rows: list[dict[str, Any]]) -> None:
    """Print each row that is not right, then the share of each result by language."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        result = score_row(row)
        counts[row["lang"]][result] += 1
        if result != "right":
            print(f"{result}: {row['text']} at {row['now']} is {row['first']} to {row['last']}")
    print(f"{'':4} {'rows':>5} {'right':>7} {'refused':>7} {'wrong':>7}")
    for language, count in [*sorted(counts.items()), ("all", sum(counts.values(), Counter()))]:
        shares = (f"{count[name] / count.total():7.1%}" for name in ("right", "refused", "wrong"))
        print(f"{language:4} {count.total():5}", *shares)


def main() -> None:
    """Run the benchmark with the command-line options."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", nargs="?", type=Path, default=DEFAULT_ROWS_PATH)
    parser.add_argument("--rows", choices=ROW_SLICES, default="all", help="by line number")
    options = parser.parse_args()
    print_speed()
    if not options.path.exists():
        print(f"Accuracy skipped: {options.path} is absent.")
        return
    lines = options.path.read_text(encoding="utf-8").splitlines()
    print_accuracy([json.loads(line) for line in lines[ROW_SLICES[options.rows]]])


if __name__ == "__main__":
    main()
