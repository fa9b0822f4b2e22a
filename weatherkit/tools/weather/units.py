"""The units of a report, and the UNITS and WIND_UNITS settings that select them."""

import unicodedata
from collections.abc import Mapping
from typing import Annotated, Literal, NamedTuple, TypeVar

from pydantic import BeforeValidator

from weatherkit import settings
from weatherkit.errors import SettingError
from weatherkit.language import Text

T = TypeVar("T", bound=str)
UnitSystem = Literal["metric", "imperial"]
WindUnit = Literal["km/h", "m/s", "mph", "knots"]

SYSTEM_ALIASES: dict[UnitSystem, tuple[str, ...]] = {
    "metric": ("celsius", "centigrade", "c", "摄氏", "摄氏度", "攝氏", "攝氏度", "公制"),
    "imperial": ("fahrenheit", "f", "华氏", "华氏度", "華氏", "華氏度", "英制"),
}
WIND_ALIASES: dict[WindUnit, tuple[str, ...]] = {
    "km/h": ("kmh", "kph", "kmph"),
    "m/s": ("ms", "mps"),
    "mph": ("mi/h",),
    "knots": ("knot", "kn", "kt", "kts"),
}
ALTERNATIVES = Text("{others} or {last}", "{others} 或 {last}")


class Units(NamedTuple):
    """The units that a report displays. Readings themselves are always metric."""

    system: UnitSystem = "metric"
    wind: WindUnit = "km/h"

    @property
    def is_imperial(self) -> bool:
        """Whether temperatures are in °F, amounts in inches and distances in miles."""
        return self.system == "imperial"


def get_units(system: UnitSystem | None = None) -> Units:
    """Return the user's units. `system` overrides UNITS, but not WIND_UNITS.

    Raises:
        SettingError: A setting, or its `user:` state key, has an unknown value.
    """
    system = system or _get_choice("UNITS", SYSTEM_ALIASES) or "metric"
    wind = _get_choice("WIND_UNITS", WIND_ALIASES)
    return Units(system, wind or ("mph" if system == "imperial" else "km/h"))


def check_settings() -> None:
    """Raise SettingError if UNITS or WIND_UNITS has an unknown value."""
    get_units()


def normalize_unit_system(value: object) -> object:
    """Return the system that `value` names, such as "Fahrenheit" or "°C", or else `value`."""
    return (isinstance(value, str) and _match_alias(value, SYSTEM_ALIASES)) or value


def _get_choice(setting: str, aliases: Mapping[T, tuple[str, ...]]) -> T | None:
    """Return the key of `aliases` that `setting` names, or None if unset. Raise if invalid."""
    name, value = settings.get_preference(setting)
    if (choice := _match_alias(value, aliases)) or not value:
        return choice
    *others, last = aliases
    accepted = ALTERNATIVES(others=", ".join(others), last=last)
    raise SettingError(settings.WRONG_VALUE, name=name, value=value, accepted=accepted)


def _match_alias(value: str, aliases: Mapping[T, tuple[str, ...]]) -> T | None:
    """Return the key of `aliases` that `value` names, ignoring case and "degrees", or None."""
    text = unicodedata.normalize("NFKC", value).lower().strip()
    text = text.removeprefix("degrees").lstrip("° ")
    return next((name for name in aliases if text in (name, *aliases[name])), None)


# The schema lists only the two systems, but an alias does not cost the model a second call.
UnitsArgument = Annotated[UnitSystem | None, BeforeValidator(normalize_unit_system)]
