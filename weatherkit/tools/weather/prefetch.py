"""Start a place's requests while the model is still choosing its tool call."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date
from typing import TYPE_CHECKING

from weatherkit.errors import WeatherkitError
from weatherkit.places import Place, places_in
from weatherkit.tools.weather.fetching import start_forecast_requests
from weatherkit.turn import get_content_text

if TYPE_CHECKING:
    from google.adk.agents.callback_context import CallbackContext

MAX_PLACES = 8
MAX_SCANNED_CHARS = 1000

# Wording that needs the archive. "Yesterday" and "last night" do not: the forecast includes them.
ARCHIVE_PATTERN = re.compile(
    r"\b(ago|before yesterday|(last|past|previous) (?!night)\w+)\b"
    r"|(?<![目当當])前[天年]|去年|(?<![早晚])上[个個]?([周週月]|星期|礼拜|禮拜)|[天周週月年]前"
    r"|过去|過去|历史|歷史",
    re.IGNORECASE,
)
YEAR_PATTERN = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
WEATHER_PATTERN = re.compile(
    r"\b(weather|forecasts?|temp(erature)?s?|degrees|celsius|fahrenheit|(rain|snow)(s|y|ing|fall)?"
    r"|umbrella|(thunder)?storm[sy]?|windy?|humid(ity)?|sun(ny|rise|set)|cloudy|fog(gy)?|uv|aqi"
    r"|air quality|(hot|cold|warm|cool)(t?er|t?est)?|chilly|freezing|jacket|coat|wear)\b"
    r"|天[气氣]|[气氣][温溫象]|[温溫湿濕]度|[多少几幾]度|[预預][报報警]|[下有降][雨雪]|[伞傘霾]|紫外"
    r"|[刮大有台颱][风風]|[风風][大力速]|空[气氣]|[冷热熱][不吗嗎]|穿什",
    re.IGNORECASE,
)


async def prefetch_weather(callback_context: CallbackContext) -> None:
    """Warm the cache for the places in the user's message. Use it as `before_agent_callback`.

    The model still chooses the tool. This variant suits an agent that only reports the weather.
    """
    with suppress(WeatherkitError):  # the tool reports an invalid setting
        for place in select_places(get_content_text(callback_context.user_content)):
            start_forecast_requests(place)


async def prefetch_weather_if_mentioned(callback_context: CallbackContext) -> None:
    """Call `prefetch_weather` if the message mentions the weather: for agents with other tools."""
    if mentions_weather(get_content_text(callback_context.user_content)):
        await prefetch_weather(callback_context)


def mentions_weather(message: str) -> bool:
    """Return whether `message` contains a common word for weather."""
    return bool(WEATHER_PATTERN.search(message[:MAX_SCANNED_CHARS]))


def select_places(message: str) -> list[Place]:
    """Return up to MAX_PLACES unambiguous places, or none if `message` needs the archive."""
    message = message[:MAX_SCANNED_CHARS]
    years = map(int, YEAR_PATTERN.findall(message))
    if ARCHIVE_PATTERN.search(message) or any(year < date.today().year for year in years):
        return []
    return places_in(message)[:MAX_PLACES]
