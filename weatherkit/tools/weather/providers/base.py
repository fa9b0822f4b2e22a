"""The interface of a forecast provider, and validation that all providers share."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Annotated, Any, NamedTuple

from pydantic import ConfigDict, Field, TypeAdapter

from weatherkit.places import Place
from weatherkit.tools.weather.readings import AirData, WeatherData

_NUMBERS: TypeAdapter[list[Any]] = TypeAdapter(
    list[Annotated[float, Field(gt=-1e7, lt=1e7)] | None],
    config=ConfigDict(strict=True, defer_build=True),
)


class Provider(NamedTuple):
    """A forecast service. Its fetch functions return at once, with a cached or new request."""

    name: str  # also its key in `report.credits.CREDITS`
    days_back: int  # the past days that its forecast includes
    days_ahead: int
    step_hours: int
    fetch_forecast: Callable[[Place], Future[WeatherData]]
    fetch_air: Callable[[Place], Future[AirData]] | None = None


def validate_numbers(values: object) -> list[Any]:
    """Return `values` if it is a list of plausible numbers and nulls, or raise ValueError."""
    return _NUMBERS.validate_python(values)
