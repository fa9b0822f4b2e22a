"""`weatherkit doctor`: prints the effective settings and checks each service."""

import inspect
import time
from importlib.util import find_spec
from pathlib import Path

from google.adk.models import LlmRequest
from google.genai import types

from weatherkit import settings
from weatherkit.core.call_tracker import CallTracker, Limits
from weatherkit.errors import WeatherkitError
from weatherkit.models import build_model
from weatherkit.models.config import resolve_model_config
from weatherkit.redaction import redact
from weatherkit.turn import Turn, current_turn


async def run_checks(directory: Path) -> bool:
    """Run every check with the `.env` nearest to `directory`, and return whether all passed."""
    # A tracker that is already at its limit disables retries.
    current_turn.set(Turn(tracker=CallTracker(Limits(max_model_calls=1), model_call_count=1)))
    # A project may have replaced the domain code with its own.
    domain_checks = [_check_weather] if find_spec("weatherkit.tools") else []
    source = settings.find_env(directory) or "no .env file; the environment alone"
    _print_redacted(f"Settings: {source}")
    is_healthy = True
    for check in (_check_settings, _check_model, *domain_checks):
        start_time = time.perf_counter()
        try:
            await check()
        except WeatherkitError as error:
            is_healthy = False
            _print_redacted(f"  FAILED: {error}")
        else:
            _print_redacted(f"  ok ({time.perf_counter() - start_time:.1f} s)")
    return is_healthy


async def _check_settings() -> None:
    """Print each malformed `.env` line, and raise SettingError for an invalid setting."""
    for line in settings.list_malformed_lines():
        _print_redacted(f"  {line} is not NAME=value, with the name in capitals")
    settings.get_answer_mode()
    settings.get_model_timeout()
    if find_spec("weatherkit.tools"):
        from weatherkit.tools.weather.units import check_settings

        check_settings()


async def _check_model() -> None:
    """Print the selected model and send it one request. Raise if that fails."""
    print("Model: ", end="")
    config = resolve_model_config()
    _print_redacted(str(config))
    request = LlmRequest(model=config.model, contents=[types.UserContent("Say hello.")])
    async for _ in build_model(config).generate_content_async(request):
        pass


async def _check_weather() -> None:
    """Print the weather provider and HOME_CITY, and fetch one forecast. Raise if that fails."""
    from weatherkit.places import find_place
    from weatherkit.tools import get_weather, weather

    _print_redacted(f"Weather: {weather.describe_provider()}")
    if settings.get("HOME_CITY"):
        _print_redacted(f"  HOME_CITY is {(await find_place('')).name}")
    await inspect.unwrap(get_weather)("London", units="metric")  # so that a failure is raised


def _print_redacted(line: str) -> None:
    """Print `line` with API keys redacted."""
    print(redact(line), flush=True)
