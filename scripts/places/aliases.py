"""Apply the extra names in aliases.txt."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from scripts.places.names import is_chinese, make_key
from scripts.places.record import ALTERNATE_FACTOR, PINNED_WEIGHT, Record
from scripts.places.sources import read_table_lines
from weatherkit.places import index

KINDS: dict[str, index.Kind] = {"": "country", "@": "region", "*": "poi"}


class Alias(NamedTuple):
    """A line of aliases.txt: the place that it identifies, and the names to add."""

    country: str
    kind: index.Kind
    name: str
    region: str
    names: list[str]


def read_aliases() -> Iterator[Alias]:
    """Yield the lines of aliases.txt, whose header gives the format."""
    for line in read_table_lines("aliases.txt"):
        target, _, names = line.partition(": ")
        name, _, region = target[3:].partition(", ")
        kind: index.Kind = KINDS.get(name[:1], "town")
        yield Alias(target[:2], kind, name or target, region, names.split(", "))


def add_aliases(records: list[Record]) -> None:
    """Add each alias to its record. Exit if a line identifies no record."""
    by_name = defaultdict(list)
    for record in records:
        for key in record.keys:
            by_name[record.country, record.kind, key].append(record)
    for alias in read_aliases():
        key = make_key(alias.name)
        candidates = by_name[alias.country, alias.kind, key]
        if alias.region:
            candidates = [
                record
                for record in candidates
                if any(make_key(alias.region) in area.keys for area in record.iter_ancestors())
            ]
        if not candidates:
            sys.exit(f"aliases.txt: no such place: {alias.country} {alias.name}")
        record = max(
            candidates, key=lambda record: record.weight * max(record.keys[key], ALTERNATE_FACTOR)
        )
        for marked_name in reversed(alias.names):
            mark, name = marked_name[0], marked_name.lstrip("=!?")
            record.add_names(name, factor={"!": PINNED_WEIGHT / record.weight, "?": 0}.get(mark, 1))
            is_display_name = alias.kind == "poi" or (
                alias.kind == "town" and alias.country != "CN"
            )
            if is_chinese(name) and (mark == "=" or is_display_name):
                record.chinese = name
            elif mark == "=":
                record.english = name
