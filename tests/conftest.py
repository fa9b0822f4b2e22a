"""Fixtures for all tests: isolated settings, and loopback weather and model servers."""

import os
import re
from contextlib import ExitStack

import pytest
from hypothesis import settings

import tests.offline.sitecustomize  # noqa: F401
from tests.servers.models import GeminiServer, OpenAIServer
from tests.servers.weather import WeatherServer
from weatherkit.turn import Turn, current_turn

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=200)
settings.load_profile("quick")

SETTING = re.compile(
    r"MODEL(_TIMEOUT)?|HOME_CITY|(WIND_)?UNITS|ANSWERS|REPORTS_DIR|.*_PROXY"
    r"|(GOOGLE|GEMINI|DASHSCOPE|DEEPSEEK|OPENAI|OLLAMA|OPENWEATHER|OPEN_METEO|OPENROUTER|ANTHROPIC|NWS)_.*",
    re.IGNORECASE,
)


@pytest.fixture(autouse=True)
def clean_settings(tmp_path, monkeypatch):
    """Hide the developer's settings from each test, and run it outside the checkout."""
    original_environment = dict(os.environ)
    for name in filter(SETTING.fullmatch, original_environment):
        del os.environ[name]
    os.environ["ADK_DISABLE_LOAD_DOTENV"] = "1"
    monkeypatch.chdir(tmp_path)
    yield
    os.environ.clear()
    os.environ.update(original_environment)


@pytest.fixture
def chinese():
    """Run the test in a turn whose language is Chinese."""
    token = current_turn.set(Turn("zh"))
    yield
    current_turn.reset(token)


@pytest.fixture
def serve():
    """Return a function that starts a loopback server and points the settings at it."""
    with ExitStack() as stack:

        def start_server(server):
            os.environ.update(stack.enter_context(server).env)
            return server

        yield start_server


@pytest.fixture
def service(serve):
    """Start the loopback weather services, and return their `WeatherServer`."""
    return serve(WeatherServer())


@pytest.fixture(params=[GeminiServer, OpenAIServer])
def provider(request, serve):
    """Return a function that starts a scripted provider. Parametrized over the protocols."""
    servers = []

    def start_server(*steps, **options):
        servers.append(serve(request.param(*steps, **options)))
        return servers[-1]

    yield start_server
    assert [problem for server in servers for problem in server.rejections] == []
