"""In a Chinese report: rain by the day's total, wind by force, and air by HJ 633-2026."""

import math
from fractions import Fraction
from itertools import pairwise

import pytest

from tests.servers.weather import AIR
from tests.tools.weather.helpers import (
    RAIN,
    SNOW,
    STORM,
    get_report,
    override_all_hours,
    override_hours,
    set_weather,
)
from weatherkit.tools.weather.readings import AirReading
from weatherkit.tools.weather.report import air, measures
from weatherkit.tools.weather.units import Units

pytestmark = pytest.mark.usefixtures("chinese", "wednesday_morning")
INDEXES = (0, 50, 100, 150, 200, 300, 400, 500)
BREAKPOINTS = {
    "pm2_5": (0, 35, 60, 115, 150, 250, 350, 500),
    "pm10": (0, 50, 120, 250, 350, 420, 500, 600),
    "ozone": (0, 160, 200, 300, 400, 800, 1000, 1200),
    "nitrogen_dioxide": (0, 100, 200, 700, 1200, 2340, 3090, 3840),
    "sulphur_dioxide": (0, 150, 500, 650, 800),
    "carbon_monoxide": (0, 5000, 10000, 35000, 60000, 90000, 120000, 150000),
}


@pytest.mark.parametrize(
    ("weather", "mm", "grade"),
    [
        *[(RAIN, 9.9, "小雨"), (RAIN, 10, "中雨"), (RAIN, 25, "大雨"), (RAIN, 57.6, "暴雨")],
        *[(RAIN, 100, "大暴雨"), (RAIN, 250, "特大暴雨"), (STORM, 60, "雷雨，暴雨")],
        *[(SNOW, 2, "小雪"), (SNOW, 6, "大雪"), (SNOW, 12, "暴雪")],
    ],
)
def test_daily_precipitation_is_graded_by_its_total(service, weather, mm, grade):
    set_weather(service, override_hours(range(5, 15), weather | {"precipitation": mm / 10}))
    assert f"明天：{grade}，最高" in get_report("明天")
    assert f"星期五：{grade}，最高" in get_report("未来三天")


def test_short_heavy_rain_is_listed_as_severe_weather(service):
    set_weather(service, override_hours([9], RAIN | {"weather_code": 65, "precipitation": 8}))
    assert "明天：小雨" in get_report("明天")
    assert "恶劣天气：09:00–10:00 强降雨" in get_report("明天")


@pytest.mark.parametrize(
    ("metres_per_second", "direction", "expected"),
    [
        (0.2, 90, "风力 0 级"),
        (3.3, 22, "北风 2 级"),
        (3.4, 23, "东北风 3 级"),
        (17.2, 360, "北风 8 级"),
        (51.0, 225, "西南风 16 级"),
        (61.3, None, "风力 17 级以上"),
    ],
)
def test_wind_has_a_direction_and_a_force(metres_per_second, direction, expected):
    assert measures.format_wind(metres_per_second * 3.6, direction, Units()).startswith(
        f"{expected}（"
    )


@pytest.mark.parametrize("pollutant", BREAKPOINTS)
def test_index_matches_hj_633_exactly(pollutant):
    for (low, high), (min_index, max_index) in zip(
        pairwise(BREAKPOINTS[pollutant]), pairwise(INDEXES), strict=False
    ):
        for step in range(101):
            value = low + Fraction(step * (high - low), 100)
            exact = min_index + Fraction(step * (max_index - min_index), 100)
            assert air.get_index(AirReading(**{pollutant: float(value)})) == math.ceil(exact)


@pytest.mark.parametrize(
    ("readings", "expected"),
    [
        ({"pm2_5": 35}, "50（优）"),
        ({"pm2_5": 60}, "100（良，首要污染物 PM2.5）"),
        ({"pm2_5": 70}, "110（轻度污染，首要污染物 PM2.5）"),
        ({"pm2_5": 150, "pm10": 350}, "200（中度污染，首要污染物 PM2.5、PM10）"),
        ({"ozone": 800, "pm10": None}, "300（重度污染，首要污染物 臭氧）"),
        ({"sulphur_dioxide": 2000}, "200（中度污染，首要污染物 二氧化硫）"),
        ({"pm10": 3000}, "500（严重污染，首要污染物 PM10）"),
    ],
)
def test_air_quality_has_a_grade_and_a_primary_pollutant(service, readings, expected):
    set_weather(service.air, override_all_hours(readings), default=AIR)
    for when in ("现在", "明天"):
        assert f"AQI 估算值 {expected}" in get_report(when, about="air").splitlines()[0]


def test_air_advice_uses_the_displayed_index(service):
    set_weather(service.air, override_all_hours({"us_aqi": 160, "pm2_5": 58}), default=AIR)
    assert "（良" in get_report("现在")
    assert "口罩" not in get_report("现在")
