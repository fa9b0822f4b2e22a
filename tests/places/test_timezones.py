"""Zones come from the tzdata package, whatever zone files the system has."""

import copy
import os
import pickle
import re
import subprocess
import sys
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from zoneinfo import ZoneInfoNotFoundError

import pytest

from weatherkit.places.timezones import load_zone

REPOSITORY = Path(__file__).parents[2]
CONVERSION_SCRIPT = """
import asyncio, datetime, zoneinfo
from weatherkit.tools import convert_time
print(datetime.datetime(2027, 1, 15, tzinfo=zoneinfo.ZoneInfo("America/Vancouver")).isoformat())
print(asyncio.run(convert_time("2027-01-15 12:00", "UTC", "Vancouver")))
"""


def test_conversion_ignores_stale_system_zone_files(tmp_path):
    # Until 2026, Vancouver had the rules of Los Angeles.
    stale_file = tmp_path / "zoneinfo/America/Vancouver"
    stale_file.parent.mkdir(parents=True)
    stale_file.write_bytes(files("tzdata").joinpath("zoneinfo/America/Los_Angeles").read_bytes())
    output = subprocess.check_output(
        [sys.executable, "-c", CONVERSION_SCRIPT],
        env={**os.environ, "PYTHONTZPATH": str(tmp_path / "zoneinfo")},
        cwd=REPOSITORY,
        text=True,
    )
    system_result, tool_result = output.split("\n", 1)
    assert system_result == "2027-01-15T00:00:00-08:00"  # The process's TZPATH is unchanged.
    assert "05:00 on Friday, 2027-01-15 (America/Vancouver, UTC-07:00)" in tool_result


def test_no_module_loads_system_zone_files():
    system_lookup = re.compile(r"(?<!`)\b(?:ZoneInfo|available_timezones|gettz)\(")
    paths = [
        path
        for directory in ("weatherkit", "scripts", "benchmarks", "tests")
        for path in (REPOSITORY / directory).rglob("*.py")
        if path != Path(__file__)
    ]
    assert paths
    assert [path for path in paths if system_lookup.search(path.read_text(encoding="utf-8"))] == []


def test_zoned_datetime_survives_copy_and_pickle():
    moment = datetime(2027, 1, 15, tzinfo=load_zone("Europe/Oslo"))
    assert copy.deepcopy(moment).tzinfo is moment.tzinfo
    assert pickle.loads(pickle.dumps(moment)).tzinfo is moment.tzinfo


@pytest.mark.parametrize("key", ["", "America", "Mars/Olympus", "../zones", "zone.tab"])
def test_load_zone_rejects_unknown_key(key):
    with pytest.raises(ZoneInfoNotFoundError):
        load_zone(key)
