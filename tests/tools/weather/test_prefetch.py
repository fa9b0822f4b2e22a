"""Prefetching the weather while the model chooses its tool call."""

import asyncio
import re
import threading
from types import SimpleNamespace

import pytest
from google.adk import Agent
from google.genai import types

from tests.conversation import run_conversation
from tests.servers.base import Reply
from tests.servers.models import call, retell
from tests.servers.weather import hang
from weatherkit import guards, pick_model
from weatherkit.http import cache
from weatherkit.tools import get_weather, prefetch_weather, prefetch_weather_if_mentioned
from weatherkit.tools.weather import prefetch

pytestmark = pytest.mark.usefixtures("wednesday_morning")


def make_context(message):
    return SimpleNamespace(user_content=types.UserContent(message) if message else None)


def call_after_prefetch(message, *cities):
    async def run_turn():
        assert await prefetch_weather(make_context(message)) is None
        return [await get_weather(city) for city in cities]

    return asyncio.run(run_turn())


def test_requests_start_before_the_model_responds(service, provider):
    has_request, was_prefetched = threading.Event(), []
    service.fault = lambda request: has_request.set() or service.serve(request)

    def choose_step(_question, results):
        was_prefetched.append(has_request.wait(5))
        return (
            retell if results else [call("get_weather", city=city) for city in ("Oslo", "Boston")]
        )

    provider(choose=choose_step)
    options = guards(before_agent_callback=prefetch_weather)
    agent = Agent(name="a", model=pick_model(), tools=[get_weather], **options)
    (turn,) = run_conversation("Rain in Oslo or Boston?", agent=agent)
    assert was_prefetched == [True, True]
    assert [len(server.requests) for server in (service, *service.others)] == [1, 1, 0, 1]
    assert "°C" in turn.answer


def test_prefetch_does_not_change_results(service):
    prefetched = call_after_prefetch("Weather in Oslo and Boston?", "Oslo", "Boston")
    cache.clear_cache()
    assert prefetched == call_after_prefetch("", "Oslo", "Boston")


def test_requests_contain_no_message_text(service):
    call_after_prefetch("My password is swordfish. Is it raining in Boston?", "Boston")
    for server in (service, service.air, service.nws):
        (request,) = server.requests
        assert not re.search("swordfish|Boston", f"{request.handler.path} {request.headers}")


def test_place_count_is_limited():
    cities = "Oslo, Lima, Tokyo, Cairo, Nairobi, Berlin, Madrid, Seoul, Warsaw, Vienna, Lisbon"
    assert len(prefetch.select_places(f"Weather in {cities}")) == prefetch.MAX_PLACES


@pytest.mark.parametrize(
    ("message", "count"),
    [
        *[("", 0), ("Will it rain?", 0), ("Weather in Springfield", 0)],
        *[("Weather in Oslo last Tuesday", 0), ("Oslo on 1998-07-12", 0), ("去年今天北京天气", 0)],
        *[("上周北京下雨了吗", 0), ("How cold was Oslo 3 days ago?", 0)],
        *[("Weather in Oslo on 2027-03-20", 1), ("Weather in Oslo yesterday", 1)],
        *[("Did it rain in Oslo last night?", 1), ("晚上周末北京天气", 1), ("目前天津的天气", 1)],
    ],
)
def test_only_unambiguous_places_in_forecast_questions_are_selected(message, count):
    assert len(prefetch.select_places(message)) == count


def test_prefetch_does_not_block(service):
    service.fault = service.air.fault = hang
    asyncio.run(asyncio.wait_for(prefetch_weather(make_context("Weather in Oslo")), timeout=2))


def test_invalid_setting_is_reported_by_the_tool(service, monkeypatch):
    monkeypatch.setenv("OPEN_METEO_URL", "nonsense")
    (result,) = call_after_prefetch("Weather in Oslo", "Oslo")
    assert "OPEN_METEO_URL is set to 'nonsense'" in result["error_message"]


def test_failed_prefetch_is_not_cached(service):
    service.fault = Reply(b"", 503)
    call_after_prefetch("Weather in Oslo", "Oslo")
    service.fault = None
    assert call_after_prefetch("", "Oslo")[0]["status"] == "success"


@pytest.mark.parametrize(
    ("message", "request_count"),
    [
        *[("What time is it in Tokyo?", 0), ("东京现在几点", 0), ("Is it raining in Tokyo?", 1)],
        *[("Book a train to Oslo", 0), ("Time and weather in Oslo", 1), ("北京天气", 1)],
    ],
)
def test_conditional_prefetch_requires_a_weather_word(monkeypatch, message, request_count):
    places = []
    monkeypatch.setattr(prefetch, "start_forecast_requests", places.append)
    asyncio.run(prefetch_weather_if_mentioned(make_context(message)))
    assert len(places) == request_count
