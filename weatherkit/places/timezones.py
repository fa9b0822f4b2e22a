"""Load time zones from the `tzdata` package.

`ZoneInfo(key)` prefers the system's zone files, which can be years old and differ between
machines. `zoneinfo.reset_tzpath` would avoid them too, but for every library in the process.
"""

from functools import cache
from importlib.resources import files
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError


class _PackagedZone(ZoneInfo):
    """A zone that can be copied and pickled, unlike a plain result of `ZoneInfo.from_file`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return load_zone, (self.key,)


@cache
def list_zone_keys() -> frozenset[str]:
    """Return every IANA key that `load_zone` accepts."""
    return frozenset(files("tzdata").joinpath("zones").read_text(encoding="utf-8").split())


@cache
def load_zone(key: str) -> ZoneInfo:
    """Return the zone with the IANA `key`. Raise ZoneInfoNotFoundError if there is none."""
    if key not in list_zone_keys():
        raise ZoneInfoNotFoundError(f"The tzdata package has no time zone with key {key!r}")
    with files("tzdata").joinpath(f"zoneinfo/{key}").open("rb") as file:
        return _PackagedZone.from_file(file, key=key)
