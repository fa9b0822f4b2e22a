"""Names in other languages, and time zones, against the sources that they come from."""

import sqlite3
from contextlib import closing
from datetime import datetime
from functools import cache

import pytest
import tzfpy

from tests.places.helpers import resolve_query
from weatherkit.places import index, look_up, places_in, read_place
from weatherkit.places.timezones import load_zone

# Model-labelled: an English name, then other names of the same place.
TRANSLATIONS = {
    "Netherlands": "Nederland|Pays-Bas|Niederlande|Países Bajos|オランダ",
    "Germany": "Deutschland|Allemagne|Германия|ドイツ|독일",
    "Norway": "Norge|Norwegen",
    "Brazil": "Brasil|Brésil",
    "United States": "Estados Unidos|États-Unis|アメリカ|미국",
    "Rome": "Roma, Italia|Rom, Italien|ローマ",
    "Vienna": "Wien, Österreich|Wien|Viena|ウィーン",
    "Florence": "Firenze, Toscana|Florencia, Italia|フィレンツェ",
    "Munich": "München, Bayern, Deutschland",
    "Warsaw": "Warszawa, Polska",
    "London": "倫敦|Londres, Reino Unido|ロンドン",
    "New York": "ニューヨーク|Nueva York|紐約|뉴욕",
    "San Francisco": "サンフランシスコ|Сан-Франциско",
    "Washington DC": "ワシントン",
    "Hawaii": "ハワイ|ハワイ州|하와이",
    "Paris": "パリ|ﾊﾟﾘ",
    "Bali": "バリ|バリ島",
    "Shinagawa, Tokyo": "Shinagawa|品川区|品川",
    "Port Said": "بورسعيد",
    "Hualien Airport": "花蓮機場",
    "Songshan, Taipei": "臺北市松山區|台灣台北松山|Songshan District, Taipei",
}
TOKYO_WARDS = (
    "千代田 中央 港 新宿 文京 台東 墨田 江東 品川 目黒 大田 世田谷 渋谷 中野 杉並 豊島 北 荒川 "
    "板橋 練馬 足立 葛飾 江戸川"
)


@pytest.mark.parametrize(("english", "names"), TRANSLATIONS.items())
def test_translated_name_resolves_to_same_place(english, names):
    expected = look_up(english)
    assert expected
    assert {name: look_up(name) for name in names.split("|")} == dict.fromkeys(
        names.split("|"), expected
    )


@pytest.mark.parametrize(
    ("query", "country"), [("Granada", "ES"), ("Salvador", "BR"), ("Nederland, TX", "US")]
)
def test_foreign_country_name_does_not_displace_town(query, country):
    assert look_up(query).country == country


@pytest.mark.parametrize("ward", TOKYO_WARDS.split())
def test_tokyo_ward_is_located_in_tokyo(ward):
    place = look_up(f"東京都{ward}区")
    assert (place.latitude, place.longitude) == pytest.approx((35.68, 139.74), abs=0.17)


@pytest.mark.parametrize("word", ["indie", "suede", "island", "花坛", "水上", "北门", "暖暖"])
def test_read_place_rejects_word_that_is_translation_or_township(word):
    assert read_place(word) is None


def test_katakana_name_is_found_before_particle():
    assert places_in("ニューヨークは今何時？") == [look_up("New York")]


@pytest.mark.parametrize(
    ("query", "zone"),
    [
        ("Vincennes, IN", "America/Indiana/Vincennes"),
        ("47591", "America/Indiana/Vincennes"),
        ("West Wendover, NV", "America/Denver"),
        ("ADK", "America/Adak"),
        ("LDH", "Australia/Lord_Howe"),
        ("Valle Hermoso, Tamaulipas", "America/Matamoros"),
        ("Palestine", "Asia/Hebron"),
    ],
)
def test_place_near_zone_border_has_local_zone(query, zone):
    assert get_utc_offsets(resolve_query(query, one_zone=True).timezone) == get_utc_offsets(zone)


@cache
def get_utc_offsets(zone):
    return [load_zone(zone).utcoffset(datetime(2027, month, 15)) for month in (1, 7)]


def test_index_zones_agree_with_zone_boundaries():
    with closing(sqlite3.connect(f"{index.PATH.as_uri()}?immutable=1", uri=True)) as database:
        rows = database.execute(
            """SELECT english, longitude / 1e4, latitude / 1e4, zones.name
               FROM places JOIN zones ON zones.id = zone
               WHERE kind IN ('town', 'poi') AND country != 'CN'"""
        ).fetchall()
    mismatches = set()
    for name, longitude, latitude, zone in rows:
        land_zones = [z for z in tzfpy.get_tzs(longitude, latitude) if not z.startswith("Etc/")]
        if land_zones and get_utc_offsets(zone) not in map(get_utc_offsets, land_zones):
            mismatches.add(name)
    assert len(rows) > 100_000
    # The exceptions in scripts/places/zones.py.
    assert mismatches <= {
        *("Lake Peipus", "Liuli", "Manda", "Mbamba Bay", "Lake Edward"),
        *("Antelope Canyon", "Fort Pierre", "Petrified Forest Natl Pk"),
    }
