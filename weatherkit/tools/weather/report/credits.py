"""The attribution that ends each report."""

from collections.abc import Iterable

from weatherkit.language import Text
from weatherkit.tools.weather.providers import nws, open_meteo, openweather
from weatherkit.tools.weather.report.phrases import join_phrases

AIR_SOURCE = "CAMS"
# By source name. Tool results store the names, so they must stay stable.
CREDITS = {
    open_meteo.NAME: Text(
        "[Weather data by Open-Meteo.com](https://open-meteo.com/)",
        "[天气数据来自 Open-Meteo.com](https://open-meteo.com/)",
    ),
    openweather.NAME: Text(
        "[Weather data by OpenWeather](https://openweathermap.org/)",
        "[天气数据来自 OpenWeather](https://openweathermap.org/)",
    ),
    AIR_SOURCE: Text("air quality by CAMS", "空气质量数据来自 CAMS"),
    nws.NAME: Text("warnings by the US National Weather Service", "预警来自美国国家气象局"),
}


def format_credits(sources: Iterable[str]) -> str:
    """Return one credit for each distinct name in `sources`."""
    return join_phrases(*(CREDITS[source]() for source in dict.fromkeys(sources)))
