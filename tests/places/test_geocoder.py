"""Names that the index lacks, against a loopback geocoder."""

import asyncio
import os

import pytest

from tests.places.helpers import get_choices, get_error_message, resolve_query
from tests.servers.base import Reply
from tests.servers.geocoder import Geocoder, make_error_reply, make_hit
from tests.shared import load_recorded_reply
from weatherkit.http import client
from weatherkit.places import find_place

AUSTRIA = {"timezone": "Europe/Vienna", "country_code": "AT", "admin1": "Upper Austria"}
CHINA = {"timezone": "Asia/Urumqi", "country_code": "CN", "admin1": "新疆"}
ENGLAND = {"timezone": "Europe/London", "country_code": "GB", "admin1": "England"}
ITALY = {"timezone": "Europe/Rome", "country_code": "IT"}
US = {"timezone": "America/Chicago", "country_code": "US"}
RECORDS = [
    make_hit("Hallstatt", 47.56, 13.65, **AUSTRIA, population=779, zh="哈尔施塔特"),
    make_hit("Hallstatt Bahnhof", 47.57, 13.66, **AUSTRIA),
    make_hit("Hemu", 48.57, 87.43, **CHINA, zh="禾木村"),
    make_hit("Baihaba", 48.69, 86.78, **CHINA, zh="白哈巴"),
    make_hit("Oxford", 51.75, -1.26, **ENGLAND, admin2="Oxfordshire", population=171_000),
    make_hit("Frog Jump", 35.8, -89.3, **US, admin1="Tennessee"),
    make_hit("Frog Jump", 33.1, -97.0, **US, admin1="Texas"),
    make_hit("Rainbow Park", 34.06, -91.02, **US, admin1="Arkansas"),
    make_hit("Tomorrow", 44.4, -89.3, **US, admin1="Wisconsin"),
    make_hit("Here", 43.9, 17.6, "Europe/Sarajevo", country_code="BA"),
    make_hit("Narniadale", 44.0, -90.0, **US, admin1="Wisconsin"),
    make_hit("Qwertyville", 44.0, -90.0, **US, admin1="Wisconsin"),
    make_hit("Beijing", 39.9, 116.4, "Asia/Shanghai", country_code="CN"),
    make_hit("Monte Baldo", 45.7, 10.8, **ITALY, en="Mount Baldus"),
    make_hit("Stelvio National Park", 46.5, 10.6, **ITALY, feature_code="PRK"),
    make_hit("Alicudi", 38.8, 15.2, **ITALY, feature_code="ISL"),
    make_hit("Alicudi", 35.0, -90.0, **US, admin1="Arkansas", population=900),
    make_hit("Arlanda By", 45.0, 9.0, "Europe/Rome"),
    make_hit("Tagville", 45.0, 9.0, **ITALY, en="<img src=x>Tagville", admin1="![a](b)"),
    make_hit("Vorokhta", 48.28, 24.56, "Europe/Kyiv", country_code="UA", uk="Буковінка"),
    make_hit("Twin Fork", 36.0, -84.0, **US, admin1="Tennessee"),
    make_hit("Twin Fork", 35.2, -89.0, **US, admin1="Tennessee"),
    make_hit("Twin Fork", 45.0, 9.0, **ITALY, admin1="Nuova Regione"),
    make_hit("Londn", -4.1, 19.2, "Africa/Kinshasa", country_code="CD"),
]


@pytest.fixture(autouse=True)
def geocoder(serve):
    return serve(Geocoder(RECORDS))


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("hallstatt", "Hallstatt, Upper Austria, Austria"),
        ("Hallstatt Austria", "Hallstatt, Upper Austria, Austria"),
        ("Hallstatt，Upper Austria，AT", "Hallstatt, Upper Austria, Austria"),
        ("Frog Jump TN USA", "Frog Jump, Tennessee, United States"),
        ("Oxford, Oxfordshire, UK", "Oxford, England, United Kingdom"),
        ("Monte Baldo", "Mount Baldus, Italy"),
        ("Stelvio", "Stelvio National Park, Italy"),
        ("Буковінка", "Буковінка, Ukraine"),
        ("Rainbow Park", "Rainbow Park, Arkansas, United States"),
    ],
)
def test_village_resolves_through_geocoder(query, name):
    assert resolve_query(query).name == name


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("奥地利哈尔施塔特", "奥地利上奥地利哈尔施塔特"),
        ("新疆禾木村", "中国新疆维吾尔自治区禾木村"),
        ("白哈巴村", "中国新疆维吾尔自治区白哈巴"),
    ],
)
def test_village_resolves_by_chinese_name(chinese, query, name):
    assert resolve_query(query).name == name


def test_xinjiang_village_uses_beijing_time():
    place = resolve_query("Hemu")
    assert (place.latitude, place.timezone, place.country) == (48.57, "Asia/Shanghai", "CN")


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(
    ("query", "latitudes"),
    [("Frog Jump", {35.8, 33.1}), ("Twin Fork", {36, 35.2, 45}), ("Alicudi", {38.8, 35})],
)
def test_geocoder_namesakes_offer_resolvable_choices(request, language, query, latitudes):
    if language == "zh":
        request.getfixturevalue("chinese")
    assert {resolve_query(choice).latitude for choice in get_choices(query)} == latitudes


def test_missing_country_is_derived_from_zone(geocoder):
    assert resolve_query("Arlanda By").country == "IT"


@pytest.mark.parametrize(
    ("point", "country", "reported_zone", "expected_zone"),
    [
        ((38.68, -87.5), "US", "America/Chicago", "America/Indiana/Vincennes"),
        ((-11.08, 34.63), "TZ", "Africa/Dar_es_Salaam", "Africa/Dar_es_Salaam"),  # on Lake Malawi
        ((30.0, -45.0), "PT", "Atlantic/Azores", "Atlantic/Azores"),  # at sea
    ],
)
def test_hit_zone_is_corrected_only_within_its_country(
    geocoder, point, country, reported_zone, expected_zone
):
    geocoder.records = [make_hit("Qwertyville", *point, reported_zone, country_code=country)]
    assert resolve_query("Qwertyville").timezone == expected_zone


def test_markup_in_hit_name_is_escaped():
    name = resolve_query("Tagville").name
    assert "Tagville" in name and "<img" not in name and "](" not in name


@pytest.mark.parametrize("query", ["Qwerty", "Narnia", "Beijing, France", "Hallstatt, Texas"])
def test_prefix_match_or_wrong_area_is_rejected(query):
    assert query in get_error_message(query)


@pytest.mark.parametrize("query", ["tomorrow", "Here", "next week", "明天", "x"])
def test_stopwords_are_not_sent_to_geocoder(geocoder, query):
    get_error_message(query)
    assert geocoder.requests == []


def test_hamlet_similar_to_major_city_offers_both():
    message = get_error_message("Londn")
    assert "London, England" in message and "Londn, DR Congo" in message
    assert resolve_query("Londn, DR Congo").country == "CD"


def test_recorded_replies_with_missing_fields(geocoder):
    geocoder.fault = Reply(load_recorded_reply("openmeteo_geocoding_missing_fields"))
    assert resolve_query("Ile MacMurdo").timezone == "Indian/Kerguelen"
    assert resolve_query("Atlantic Point, ME").name == "Atlantic Point, Maine, United States"
    geocoder.fault = Reply(load_recorded_reply("openmeteo_geocoding_empty"))
    assert "No place called" in get_error_message("Hallstatt")


@pytest.mark.parametrize(
    "fields",
    [{"timezone": "Mars/Olympus"}, {"timezone": None}, {"latitude": "north"}, {"latitude": 999}],
)
def test_invalid_hit_is_skipped(geocoder, fields):
    geocoder.fault = Reply({"results": [RECORDS[0] | fields]})
    assert "No place called" in get_error_message("Hallstatt")


@pytest.mark.parametrize(
    ("fault", "phrase"),
    [
        (make_error_reply(429, "Minutely API request limit exceeded."), "HTTP 429"),
        (make_error_reply(503, "The service is overloaded"), "HTTP 503"),
        (Reply(b"<html>Sign in</html>"), "cannot be read"),
        (Reply(b'{"results": [{"na'), "cannot be read"),
        (Reply([1]), "cannot be read"),
        (Reply({"results": ["Hallstatt"]}), "cannot be read"),
        (lambda request: None, "cannot be reached"),
    ],
)
def test_geocoder_failure_offers_suggestions_and_is_not_cached(geocoder, fault, phrase):
    geocoder.fault = fault
    message = get_error_message("Shangahi")
    assert phrase in message and "Did you mean Shanghai" in message
    get_error_message("Hallstatt")
    geocoder.fault = None
    assert resolve_query("Hallstatt")


def test_requests_share_one_deadline_and_do_not_block_other_lookups(geocoder, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 0.3)
    geocoder.fault = lambda request: geocoder.closing.wait(0.2) or Reply({})

    async def look_up_concurrently():
        slow_lookup = asyncio.create_task(find_place("奥地利某某村"))
        await asyncio.sleep(0.01)
        assert await find_place("Oslo") and not slow_lookup.done()
        return (await asyncio.gather(slow_lookup, return_exceptions=True))[0]

    assert "did not answer in time" in str(asyncio.run(look_up_concurrently()))


def test_api_key_is_sent_and_absent_from_errors(geocoder):
    geocoder.key = "right-secret"
    assert "OPEN_METEO_API_KEY" in get_error_message("Hallstatt")
    os.environ["OPEN_METEO_API_KEY"] = "wrong-secret"
    message = get_error_message("Hallstatt")
    assert "OPEN_METEO_API_KEY" in message and "secret" not in message
    os.environ["OPEN_METEO_API_KEY"] = "right-secret"
    assert resolve_query("Hallstatt")


@pytest.mark.parametrize(("key", "host"), [("", "geocoding-api"), ("k", "customer-geocoding-api")])
def test_api_key_selects_paid_host(monkeypatch, key, host):
    requests = []

    async def get_json(service, url, params, timeout):
        requests.append((url, params.get("apikey", "")))
        return 200, {}

    monkeypatch.setattr(client, "get_json", get_json)
    os.environ.update(OPEN_METEO_GEOCODING_URL="", OPEN_METEO_API_KEY=key)
    get_error_message("Hallstatt")
    assert requests == [(f"https://{host}.open-meteo.com/v1/search", key)]


def test_name_is_url_encoded(geocoder):
    get_error_message("Qq&count=1#x")
    assert geocoder.requests[0].query == {"name": "Qq&count=1#x", "count": "100", "language": "en"}
