"""Clients of the weather services, and the choice of the forecast provider."""

from weatherkit import settings
from weatherkit.places.open_meteo import API_KEY_SETTING, get_api_key
from weatherkit.tools.weather.providers import open_meteo, openweather
from weatherkit.tools.weather.providers.base import Provider


def get_provider() -> Provider:
    """Return the forecast provider that the settings select."""
    has_key = settings.get(openweather.API_KEY_SETTING)
    return openweather.PROVIDER if has_key else open_meteo.PROVIDER


def describe_provider() -> str:
    """Return the selected provider's name and the reason for its selection."""
    if get_provider() is openweather.PROVIDER:
        return f"OpenWeatherMap, because {openweather.API_KEY_SETTING} is set"
    if get_api_key():
        return f"Open-Meteo's paid service, because {API_KEY_SETTING} is set"
    return "Open-Meteo's free service, because no weather key is set"
