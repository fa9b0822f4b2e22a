"""Accuracy and speed of the offline place lookup: `python -m benchmarks.places [FILE...]`.

A row is {"query", "lat", "lon", "kind"}, optionally with "radius_km". A null lat means that the
query must not resolve.
"""

import json
import statistics
import sys
import time
from collections import Counter, defaultdict
from math import cos, hypot, radians
from pathlib import Path
from typing import Any

from weatherkit.errors import ToolError
from weatherkit.places import Place, index, look_up

CASES = Path(__file__).parent.parent.parent / "shared/cases"
SHARED_FILES = [CASES / "places.jsonl", CASES / "hard-places.jsonl"]
RIGHT_WITHIN_KM = 50
SAMPLE_QUERIES = [
    "ORD",
    "10001",
    "杭州",
    "Paris, TX",
    "北京市海淀区",
    "New York, NY, USA",
    "Springfield",
    "30.25,120.16",
]


def resolve_place(query: str) -> Place | None:
    """Return the place for `query`, or None if it is unknown or ambiguous."""
    try:
        return look_up(query)
    except ToolError:
        return None


def grade_place(row: dict[str, Any], place: Place | None) -> str:
    """Return "right", "wrong" or "asked" for `place` as the answer to `row`."""
    if place is None:
        return "right" if row["lat"] is None else "asked"
    if row["lat"] is None:
        return "wrong"
    east = (place.longitude - row["lon"]) * cos(radians(row["lat"]))
    km = hypot(place.latitude - row["lat"], east) * index.KM_PER_DEGREE
    return "right" if km <= row.get("radius_km", RIGHT_WITHIN_KM) else "wrong"


def measure_lookup_ms(query: str) -> float:
    """Return the duration of one uncached lookup of `query`."""
    # Time the database, not the caches in front of it.
    index.get_matches.cache_clear()
    index.get_entry.cache_clear()
    start = time.perf_counter()
    resolve_place(query)
    return (time.perf_counter() - start) * 1000


def print_accuracy(rows: list[dict[str, Any]]) -> None:
    """Print each miss, then the share of each grade by kind of row."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        place = resolve_place(row["query"])
        result = grade_place(row, place)
        counts[row["kind"]][result] += 1
        if result != "right":
            print(f"{result}: {row['query']} ({row['kind']}) {place.name if place else ''}")
    print(f"{'kind':16} {'rows':>5} {'right':>7} {'asked':>7} {'wrong':>7}")
    for kind, count in [*sorted(counts.items()), ("all", sum(counts.values(), Counter()))]:
        shares = (f"{count[name] / count.total():7.1%}" for name in ("right", "asked", "wrong"))
        print(f"{kind:16} {count.total():5}", *shares)


def main() -> None:
    """Print the latency and accuracy for the files in the arguments, or for the shared cases."""
    print(f"first lookup: {measure_lookup_ms('Oslo'):.1f} ms")
    for query in SAMPLE_QUERIES:
        print(f"{statistics.median(measure_lookup_ms(query) for _ in range(50)):.2f} ms  {query}")
    for path in list(map(Path, sys.argv[1:])) or SHARED_FILES:
        if not path.exists():
            print(f"\nAccuracy skipped: {path} is absent.")
            continue
        rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        durations = sorted(measure_lookup_ms(row["query"]) for row in rows)
        median, p99 = statistics.median(durations), durations[len(durations) * 99 // 100]
        print(f"\n{path.name}, {len(rows)} rows: median {median:.2f} ms, p99 {p99:.2f} ms")
        print_accuracy(rows)


if __name__ == "__main__":
    main()
