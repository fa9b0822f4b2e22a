"""Batching, sharing and caching, by the requests that the service receives."""

import asyncio
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from cachetools import LRUCache

from tests.commands import build_environment
from tests.servers.weather import hang
from tests.shared import ROOT
from tests.tools.weather.helpers import HANGZHOU, PORTLAND, get_report, set_clock, use_openweather
from weatherkit.errors import ToolError
from weatherkit.http import cache, client
from weatherkit.places import Place
from weatherkit.tools.weather import build_weather_report
from weatherkit.tools.weather.units import Units
from weatherkit.turn import Turn, current_turn

LONG_ZONE = "America/Argentina/Buenos_Aires"


def make_places(count):
    return [Place(f"Town {i}", -10.1234 - i / 7, -100.1234, LONG_ZONE) for i in range(count)]


def get_reports_concurrently(places, interval_seconds=0.0):
    async def get_delayed_report(index, place):
        await asyncio.sleep(index * interval_seconds)
        return (await build_weather_report(place, "now", Units())).format()

    async def get_all_reports():
        return await asyncio.gather(
            *map(get_delayed_report, range(9999), places), return_exceptions=True
        )

    return asyncio.run(get_all_reports())


def get_batch_sizes(server):
    return [request.query["latitude"].count(",") + 1 for request in server.requests]


def assert_reports_match_places(server, places, reports):
    for place, report in zip(places, reports, strict=True):
        now = server.get_current_temperature(round(place.latitude, 4), place.longitude)
        assert report.startswith(f"{place.name}:")
        assert f" {now:z.1f}°C, feels like" in report


def test_forecast_air_and_alert_requests_are_concurrent(service):
    barrier = threading.Barrier(3, timeout=5)

    def wait_for_all_requests(request):
        barrier.wait()
        return request.handler.server.serve(request)

    service.fault = service.air.fault = service.nws.fault = wait_for_all_requests
    assert "not known" not in get_report("now", PORTLAND).lower()


def test_concurrent_places_are_batched_and_duplicates_shared(service):
    places = make_places(6) * 3
    assert_reports_match_places(service, places, get_reports_concurrently(places))
    for host in (service, service.air):
        assert get_batch_sizes(host) == [6]


def test_parallel_calls_form_one_batch_despite_small_delays(service):
    async def request_after_delay(place):
        time.sleep(0.005)  # as when a tool call has other work to do first
        await build_weather_report(place, "tomorrow", Units())

    async def request_in_groups(places):
        for first in range(0, len(places), 3):
            await asyncio.gather(*map(request_after_delay, places[first : first + 3]))

    asyncio.run(request_in_groups(make_places(24)))
    assert get_batch_sizes(service) == [3] * 8


@pytest.mark.parametrize(("count", "interval_seconds"), [(250, 0), (60, 0.01)])
def test_concurrent_users_stay_within_the_free_limits(service, count, interval_seconds):
    service.delay = service.air.delay = 0.1
    service.is_serial = True
    places = make_places(count)
    assert_reports_match_places(service, places, get_reports_concurrently(places, interval_seconds))
    assert service.total_refused_count == 0
    assert len(service.requests) < count / 3

    query = service.requests[0].query
    variables = sum(query[section].count(",") + 1 for section in ("current", "hourly", "daily"))
    days = int(query["past_days"]) + int(query["forecast_days"])
    assert count * variables / 10 * days / 14 <= 600  # the quota for a minute


def test_alert_requests_are_not_queued_for_32_users(service):
    barrier = threading.Barrier(32, timeout=5)
    service.nws.fault = lambda request: (barrier.wait(), service.nws.serve(request))[1]
    get_reports_concurrently([replace(place, country="US") for place in make_places(32)])
    assert (len(service.nws.requests), barrier.broken) == (32, False)


def test_one_host_for_forecast_and_air_has_one_concurrency_limit(service, monkeypatch):
    monkeypatch.setenv("OPEN_METEO_AIR_URL", service.url)
    limit, is_released = client.MAX_CONCURRENT_REQUESTS, threading.Event()
    service.fault = lambda request: (is_released.wait(30), service.serve(request))[1]

    async def request_while_the_host_blocks():
        tasks = []
        for count, place in enumerate(make_places(limit), 1):
            tasks.append(asyncio.create_task(build_weather_report(place, "now", Units())))
            async with asyncio.timeout(30):
                while service.open_count < min(2 * count, limit):  # a forecast and the air
                    await asyncio.sleep(0.01)
        await asyncio.sleep(0.5)  # for a request past the limit to arrive
        is_released.set()
        await asyncio.gather(*tasks)

    asyncio.run(request_while_the_host_blocks())
    assert service.max_open_count == limit


def test_forecast_is_cached_for_ten_minutes(service, time_machine):
    set_clock(time_machine, "2027-03-17 23:55")
    get_report()
    set_clock(time_machine, "2027-03-18 00:04")
    for when in ("yesterday", "tonight", "next week"):
        get_report(when, units="imperial")
    token = current_turn.set(Turn("zh"))
    report = get_report("今天", replace(HANGZHOU, name="杭州"))
    current_turn.reset(token)
    assert "杭州：2027-03-18" in report
    assert (len(service.requests), len(service.air.requests)) == (1, 1)

    set_clock(time_machine, "2027-03-18 00:06")
    get_report()
    assert len(service.requests) == 2


def test_openweather_requests_are_shared_and_cached(service):
    use_openweather()
    places = make_places(3) * 2
    assert_reports_match_places(service, places, get_reports_concurrently(places))
    get_report("tomorrow", places[0])
    assert len(service.requests) == 3 * 2


def test_cache_size_is_bounded(service, monkeypatch):
    assert cache._entries.maxsize == cache.MAX_ENTRIES
    monkeypatch.setattr(cache, "_entries", LRUCache(4))
    places = make_places(3)
    for place in (*places, places[2], places[0]):
        get_report(place=place)
    assert len(service.requests) == 4


def test_connection_is_reused(service):
    for place in make_places(3):
        get_report(place=place)
    assert len({request.handler for request in service.requests}) == 1


def test_invalid_location_does_not_fail_its_batch(service):
    places = make_places(6)
    reports = get_reports_concurrently([*places[:2], replace(HANGZHOU, latitude=999), *places[2:]])
    assert isinstance(reports.pop(2), ToolError)
    assert_reports_match_places(service, places, reports)


def test_cancelling_one_caller_does_not_cancel_a_shared_request(service):
    service.delay = 0.1

    async def cancel_first_of_two():
        first, second = (
            asyncio.create_task(build_weather_report(HANGZHOU, "", Units())) for _ in range(2)
        )
        await asyncio.sleep(0.02)
        first.cancel()
        return await second

    assert "°C" in asyncio.run(cancel_first_of_two()).format()
    assert len(service.requests) == 1


def test_closed_event_loop_does_not_block_later_requests(service):
    async def start_and_cancel():
        task = asyncio.create_task(build_weather_report(HANGZHOU, "now", Units()))
        await asyncio.sleep(0)
        task.cancel()

    asyncio.run(start_and_cancel())
    assert "°C" in get_report()


def test_event_loops_in_several_threads_share_requests(service):
    service.delay = 0.1
    places = make_places(8) * 2
    with ThreadPoolExecutor(16) as executor:
        reports = list(executor.map(lambda place: get_report(place=place), places))
    assert_reports_match_places(service, places, reports)
    assert sum(get_batch_sizes(service)) == 8


def test_process_exits_without_heavy_imports_or_waiting_for_requests(service):
    service.air.fault = hang
    script = """
import asyncio, sys, weatherkit.places, weatherkit.tools.weather as weather
place = weatherkit.places.Place("A", 1, 1, "UTC")
asyncio.run(weather.build_weather_report(place, "now", weather.units.Units()))
assert not {"google.adk", "leather"} & set(sys.modules)
"""
    subprocess.run(
        [sys.executable, "-c", script],
        cwd=ROOT,
        env=build_environment(),
        check=True,
        timeout=client.TIMEOUT_SECONDS,
    )
