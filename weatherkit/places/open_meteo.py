"""Open-Meteo's settings, shared by the geocoder and the weather tools."""

from weatherkit import settings

API_KEY_SETTING = "OPEN_METEO_API_KEY"


def get_api_key() -> str:
    """Return the value of OPEN_METEO_API_KEY, or an empty string for the free service."""
    return settings.get(API_KEY_SETTING)


def get_base_url(setting: str, subdomain: str) -> str:
    """Return the URL in the variable `setting`, or by default that of Open-Meteo's `subdomain`.

    With an API key the default is the paid host, whose name starts with "customer-".

    Raises:
        SettingError: The variable is not an HTTP or HTTPS URL.
    """
    prefix = "customer-" if get_api_key() else ""
    return settings.get_url(setting, f"https://{prefix}{subdomain}.open-meteo.com")
