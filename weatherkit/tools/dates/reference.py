"""Load reference.json, which scripts/build_date_reference.py derives from CLDR and tzdata."""

import json
from functools import cache
from importlib.resources import files
from typing import TypedDict


class ReferenceData(TypedDict):
    """The tables of reference.json. A name maps to several IANA keys if it is ambiguous."""

    zone_names: dict[str, list[str]]  # Windows identifiers, and CLDR's English and Chinese names
    zone_abbreviations: dict[str, list[str]]
    date_orders: dict[str, str]  # ISO 3166 code to "MDY", "DMY" or "YMD"; absent if usage is mixed


@cache
def load_reference_data() -> ReferenceData:
    """Return the reference tables, reading them on the first call."""
    path = files("weatherkit.tools.dates") / "reference.json"
    data: ReferenceData = json.loads(path.read_text(encoding="utf-8"))
    return data
