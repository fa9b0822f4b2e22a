"""Overview reports, from the loopback services and from recorded responses."""

import asyncio
import re
from dataclasses import replace
from datetime import datetime

import pytest

from tests.servers.base import Reply
from tests.servers.weather import AIR, get_hour_weather
from tests.shared import load_recorded_reply
from tests.tools.weather.helpers import (
    DELHI,
    HANGZHOU,
    MOSCOW,
    RAIN,
    SNOW,
    STORM,
    TORONTO,
    edit_replies,
    get_report,
    make_temperature,
    override_all_hours,
    override_hours,
    set_clock,
    set_weather,
    use_openweather,
)
from weatherkit.errors import ToolError
from weatherkit.places.timezones import load_zone
from weatherkit.tools.weather import build_weather_report, describe_provider
from weatherkit.tools.weather.units import Units

pytestmark = pytest.mark.usefixtures("wednesday_morning")


def test_current_overview_in_english(service):
    set_weather(service, override_hours((14, 15, 16, 21), RAIN))
    assert get_report().splitlines() == [
        "Hangzhou, Zhejiang, China: Wednesday 2027-03-17 10:20",
        "- Now: clear, 20.0°C, feels like 19.0°C, humidity 55%, wind 16 km/h from the northeast",
        "- Today: moderate rain, high 20.0°C, low 20.0°C, chance of rain 90%,"
        " precipitation 8.0 mm, wind up to 16 km/h from the northeast, gusts 30 km/h",
        "- Rain likely 14:00–17:00 and 21:00–22:00",
        "- Sun: sunrise 05:59, sunset 17:59, UV index up to 1 (low)",
        "- Air: now US AQI 65 (moderate), PM2.5 22.1 μg/m³",
        "- Advice: wear long sleeves; take an umbrella.",
        "",
        "[Weather data by Open-Meteo.com](https://open-meteo.com/), air quality by CAMS",
    ]


def test_current_overview_in_chinese(service, chinese):
    set_weather(service, override_hours((14, 15), RAIN))
    assert get_report("今天", replace(HANGZHOU, name="杭州", note="按省会查询。")).splitlines() == [
        "杭州：2027-03-17 星期三 10:20",
        "- 现在：晴，20.0°C，体感 19.0°C，湿度 55%，东北风 3 级（16 km/h）",
        "- 今天：小雨，最高 20.0°C，最低 20.0°C，降水概率 90%，降水量 4.0 mm，"
        "东北风 3 级（16 km/h），阵风 5 级（30 km/h）",
        "- 14:00–16:00 预计有雨",
        "- 日照：日出 05:59，日落 17:59，紫外线指数最高 1（弱）",
        "- 空气：现在 AQI 估算值 32（优），PM2.5 22.1 μg/m³",
        "- 按省会查询。",
        "- 建议：穿长袖衣物；记得带伞。",
        "",
        "[天气数据来自 Open-Meteo.com](https://open-meteo.com/)，空气质量数据来自 CAMS",
    ]


def test_imperial_report_has_no_metric_units(service):
    set_weather(service, lambda time: {12: RAIN, 13: SNOW}.get(time.hour, {}))
    report = get_report(units="imperial")
    assert "68.0°F, feels like 66.2°F, humidity 55%, wind 10 mph" in report
    assert "precipitation 0.11 in (0.08 in of it rain), snowfall 0.2 in" in report
    assert not re.search("°C|km| [mc]m", report + get_report(units="imperial", about="fog"))


def test_day_report_excludes_other_days(service):
    midnight = datetime(2027, 3, 19, tzinfo=load_zone("Asia/Shanghai")).timestamp()
    hours = [get_hour_weather(30.29, 120.16, midnight + 3600 * hour) for hour in range(24)]
    temperatures = [hour["temperature_2m"] for hour in hours]
    report = get_report("Friday")
    assert re.findall(r"\d{4}-\d\d-\d\d", report) == ["2027-03-19"]
    assert re.findall(r"([\d.]+)°C", report) == [str(max(temperatures)), str(min(temperatures))]


def test_day_part_report_excludes_other_hours(service):
    set_weather(service, override_hours((2, 3), RAIN))
    assert "Afternoon (12:00–18:00): clear" in get_report("tomorrow afternoon")
    assert "umbrella" not in get_report("tomorrow afternoon")
    assert "Night (18:00–06:00): moderate rain" in get_report("tonight")
    assert "Rain likely 02:00–04:00" in get_report("tonight")


@pytest.mark.parametrize(
    ("time", "when", "label"),
    [
        ("17 22:20", "tonight", "Night (22:00–06:00)"),
        ("17 22:20", "next 3 hours", "(22:00–02:00)"),
        ("17 22:20", "next 24 hours", "(Wednesday 22:00–Thursday 23:00)"),
        ("17 22:20", "past 3 hours", "(19:00–23:00)"),
        ("17 17:20", "past 5 hours", "(12:00–18:00)"),
        ("18 00:30", "last night", "Night (18:00–06:00)"),
        ("17 16:10", "2pm to 8pm", "(14:00–20:00)"),
        ("17 10:20", "明天下午6点", "(18:00–20:00)"),
    ],
)
@pytest.mark.parametrize("openweather", [False, True])
def test_only_a_named_part_of_today_drops_elapsed_hours(
    service, time_machine, time, when, label, openweather
):
    set_clock(time_machine, f"2027-03-{time}")
    if openweather:
        use_openweather()
        label = label[-7:]  # OpenWeatherMap omits elapsed hours
    assert f"{label}: " in get_report(when)


def test_day_part_applies_to_each_listed_day(service):
    set_weather(service, lambda time: make_temperature(time.day + time.hour / 10))
    assert get_report("Thursday and Saturday morning").splitlines()[:3] == [
        "Hangzhou, Zhejiang, China: Thursday 2027-03-18 and Saturday 2027-03-20",
        "- Thursday 2027-03-18, Morning (06:00–12:00): clear, high 19.1°C, low 18.6°C,"
        " chance of rain 0%",
        "- Saturday 2027-03-20, Morning (06:00–12:00): clear, high 21.1°C, low 20.6°C,"
        " chance of rain 0%",
    ]


def test_multi_day_report_has_daily_items_and_a_chart_series(service):
    report = asyncio.run(build_weather_report(HANGZHOU, "16 days", Units("imperial")))
    days = re.findall(r"^- \w+ (\S+): .*high .*°F, low .*chance", report.format(), re.MULTILINE)
    assert (len(days), days[0], days[-1]) == (16, "2027-03-17", "2027-04-01")
    assert [str(day) for day in report.series.days] == days
    assert (
        "Not known: air quality (on Tuesday 2027-03-23 to Thursday 2027-04-01)" in report.format()
    )
    assert asyncio.run(build_weather_report(HANGZHOU, "tomorrow", Units())).series is None


@pytest.mark.parametrize(
    ("default_code", "exception_code", "expected"),
    [
        (75, 80, "heavy snow"),
        (65, 80, "heavy rain"),
        (67, 71, "heavy freezing rain"),
        (82, 85, "violent showers"),
        (63, 80, "moderate rain"),
        (3, 95, "thunderstorm"),
        (0, 51, "clear"),
    ],
)
def test_day_is_named_after_its_most_severe_weather(
    service, default_code, exception_code, expected
):
    set_weather(
        service, lambda time: {"weather_code": exception_code if time.hour == 9 else default_code}
    )
    assert f"Tomorrow: {expected}," in get_report("tomorrow")
    assert f"2027-03-19: {expected}," in get_report("3 days")


def test_large_total_of_light_rain_is_heavy_rain(service):
    set_weather(service, override_all_hours(RAIN | {"weather_code": 61, "precipitation": 2.4}))
    assert "Tomorrow: heavy rain" in get_report("tomorrow")
    assert "Severe weather: heavy rain (57.6 mm) 00:00–24:00" in get_report("tomorrow")


@pytest.mark.parametrize(
    ("hour", "wet", "dry"),
    [
        (17, "tomorrow afternoon", "tomorrow evening"),
        (12, "tomorrow afternoon", "tomorrow morning"),
        (23, "tomorrow", "Friday"),
        (0, "tomorrow", "today"),
    ],
)
def test_open_meteo_rain_is_assigned_to_the_hour_before_its_timestamp(service, hour, wet, dry):
    set_weather(service, override_hours([hour], RAIN, days=[18]))
    assert "chance of rain 90%, precipitation 2.0 mm" in get_report(wet)
    assert f"Rain likely {hour:02}:00–{hour + 1:02}:00" in get_report(wet)
    assert re.search(": clear, high [^%]* 0%, wind", get_report(dry))


def test_openweather_rain_is_assigned_to_the_hours_before_its_timestamp(service):
    use_openweather()
    set_weather(service, override_hours((8, 9, 10), RAIN))  # its step at 11:00 in China
    assert "90%, precipitation 6.0 mm" in get_report("tomorrow morning")
    assert "Rain likely 08:00–11:00" in get_report("tomorrow morning")
    assert "chance of rain 0%" in get_report("tomorrow at noon")


@pytest.mark.parametrize("openweather", [False, True])
@pytest.mark.parametrize("is_forecast", [True, False])
def test_current_hour_is_included(service, time_machine, openweather, is_forecast):
    if openweather:
        use_openweather()
    set_clock(time_machine, "2027-03-17 16:10")
    set_weather(service, override_hours([16] * is_forecast, STORM))
    service.get_current_weather = lambda *place: service.get_hour_weather(*place, 0) | STORM
    report = get_report("this afternoon")
    assert re.search(r"Afternoon \(16:00–18:00\): thunderstorm, .* rain (90|100)%", report)
    assert "take an umbrella; stay indoors during storms" in report


@pytest.mark.parametrize(
    ("readings", "advice"),
    [
        ({"apparent_temperature": -15}, "a down coat, a hat and gloves"),
        ({"apparent_temperature": 36}, "light clothes; drink plenty and keep out of the heat"),
        ({"uv_index": 8}, "long sleeves; use sunscreen"),
        ({"wind_speed_10m": 55}, "long sleeves; take care in strong wind"),
        (SNOW, "a winter coat; take an umbrella; watch for slippery roads"),
        ({"weather_code": 96}, "long sleeves; take an umbrella; stay indoors during storms"),
        ({"us_aqi": 120}, "long sleeves; limit exercise outdoors if bad air affects you"),
        ({"us_aqi": 420}, "long sleeves; wear a mask and limit time outdoors"),
    ],
)
@pytest.mark.parametrize("when", ["now", "tomorrow afternoon", "3 days"])
def test_advice_matches_the_readings(service, when, readings, advice):
    set_weather(service, override_all_hours(readings))
    set_weather(service.air, override_all_hours(readings), default=AIR)
    assert f"- Advice: wear {advice}.\n" in get_report(when)


def test_clothing_advice_covers_high_and_low(service):
    set_weather(service, lambda time: make_temperature(40 if time.hour == 15 else 22))
    assert "light clothes when it is warmest, and long sleeves when" in get_report("tomorrow")
    assert "keep out of the heat" in get_report("tomorrow")


def test_multi_day_clothing_advice_does_not_use_the_mean(service):
    set_weather(service, lambda time: make_temperature(-5 if time.day < 20 else 30))
    assert "light clothes when it is warmest, and a winter coat when it is coldest" in get_report(
        "6 days"
    )


def test_unlikely_drizzle_gets_no_umbrella_advice(service):
    drizzle = {"weather_code": 51, "precipitation": 0.1, "precipitation_probability": 3}
    set_weather(service, override_hours([3], drizzle))
    assert "chance of rain 3%" in get_report("tomorrow")
    assert "umbrella" not in get_report("tomorrow") + get_report("3 days") + get_report("tonight")


def test_advice_ignores_elapsed_hours(service, time_machine):
    set_clock(time_machine, "2027-03-17 22:00")
    set_weather(service, override_hours((8, 19), RAIN | {"uv_index": 9}, days=[17]))
    assert "Now: clear" in get_report()
    assert "- Rain earlier 08:00–09:00 and 19:00–20:00, no more expected" in get_report()
    assert "Advice: wear long sleeves.\n" in get_report()
    assert "Advice: wear long sleeves.\n" in get_report("tonight")


def test_poor_air_is_shown_only_for_its_hours_and_days(service):
    set_weather(service.air, override_hours([22], {"us_aqi": 420}, days=[17]), default=AIR)
    assert "now US AQI 65 (moderate), PM2.5 22.1 μg/m³; at worst US AQI 420" in get_report()
    assert "Air: at worst US AQI 420 (hazardous)" in get_report("tonight")
    assert "polluted on Wednesday 2027-03-17\n" in get_report("3 days")
    assert "420" not in get_report("tomorrow")


@pytest.mark.parametrize(("place", "time"), [(MOSCOW, "00:52"), (DELHI, "00:10")])
def test_today_uses_the_time_zone_of_the_place(service, time_machine, place, time):
    set_clock(time_machine, f"2027-03-18 {time}", place)
    set_weather(service, lambda time: make_temperature(time.day), place)
    report = get_report("today", place)
    assert f"Thursday 2027-03-18 {time}" in report
    assert "high 18.0°C, low 18.0°C" in report


def test_hours_are_offset_in_a_half_hour_zone(service):
    set_weather(service, override_hours((14, 15), RAIN), DELHI)
    assert "likely 14:30–16:30" in get_report("tomorrow", DELHI)


def test_hours_are_local_after_a_dst_change(service, time_machine):
    set_clock(time_machine, "2027-03-12 09:00", TORONTO)
    set_weather(service, override_hours((14, 15), RAIN), TORONTO)
    for day in ("2027-03-14", "2027-03-15"):
        assert "- All day: " in get_report(day, TORONTO)
        assert "likely 14:00–16:00" in get_report(day, TORONTO)


@pytest.mark.parametrize(
    ("sunset", "expected"), [("18T00:00", "polar night"), ("19T00:00", "polar day")]
)
def test_polar_day_and_night_are_named(service, sunset, expected):
    def edit_body(body):
        body["daily"]["sunrise"][2] = "2027-03-18T00:00"
        body["daily"]["sunset"][2] = f"2027-03-{sunset}"

    edit_replies(service, edit_body)
    assert f"- Sun: {expected}" in get_report("tomorrow")


def test_null_values_are_missing_but_zeros_are_not(service):
    def edit_body(body):
        body["current"] |= {"temperature_2m": -0.04, "weather_code": None, "wind_speed_10m": None}
        for name in ("precipitation_probability", "uv_index"):
            body["hourly"][name] = [None] * len(body["hourly"][name])

    set_weather(service)
    set_weather(service.air, override_all_hours({"us_aqi": None}), default=AIR)
    edit_replies(service, edit_body)
    report = get_report()
    assert "- Now: 0.0°C, feels like 19.0°C, humidity 55%\n" in report
    assert "- Air: now PM2.5 22.1 μg/m³\n" in report
    assert "- Not known: chance of rain and UV index\n" in report
    assert "None" not in report


def test_days_and_hours_without_readings_are_named(service):
    nulls = {"temperature_2m": None, "weather_code": None}
    set_weather(service, lambda time: nulls if (time.day, time.hour) >= (19, 12) else {})
    assert "- Friday 2027-03-19 (00:00–12:00): clear" in get_report("4 days")
    assert "- Open-Meteo has no readings for Saturday 2027-03-20.\n" in get_report("4 days")
    with pytest.raises(ToolError, match="no readings"):
        get_report("Saturday")


@pytest.mark.parametrize("when", ["17 days", "2027-04-02", "2027-12-25"])
def test_date_beyond_the_forecast_is_rejected_without_a_request(service, when):
    with pytest.raises(ToolError, match="covers 2027-03-17 to 2027-04-01, which is 16 days"):
        get_report(when)
    assert not service.requests


def test_openweather_report_names_its_limits(service):
    use_openweather()
    set_weather(service, override_hours((14, 15, 16), RAIN))
    report = get_report()
    assert "Now: clear, 20.0°C, feels like 19.0°C, humidity 55%, wind 16 km/h" in report
    assert "Today (10:00–24:00): moderate rain, high 20.0°C, low 20.0°C, chance of" in report
    assert "- Not known: UV index and air quality\n" in report
    assert report.endswith("[Weather data by OpenWeather](https://openweathermap.org/)")
    assert "has no readings for Tuesday 2027-03-23." in get_report("the week")
    assert "Morning (10:00–12:00): clear" in get_report("this morning")
    with pytest.raises(ToolError, match="covers 2027-03-17 to 2027-03-22"):
        get_report("7 days")
    with pytest.raises(ToolError, match="no readings"):
        get_report("今天凌晨")


def test_openweather_temperatures_do_not_cross_midnight(service):
    use_openweather()
    set_weather(service, lambda time: make_temperature(time.day))
    assert "high 18.0°C, low 18.0°C" in get_report("tomorrow")


def test_describe_provider_follows_the_keys(monkeypatch):
    assert "Open-Meteo's free" in describe_provider()
    monkeypatch.setenv("OPEN_METEO_API_KEY", "k")
    assert "Open-Meteo's paid" in describe_provider()
    monkeypatch.setenv("OPENWEATHER_API_KEY", "k")
    assert describe_provider().startswith("OpenWeatherMap")


def test_recorded_sunrise_shifts_with_dst(service, time_machine):
    set_clock(time_machine, "2026-03-05 21:05", TORONTO)
    service.fault = Reply(load_recorded_reply("openmeteo_forecast_toronto_dst"))
    service.air.fault = Reply(load_recorded_reply("openmeteo_air_quality_current"))
    assert "sunrise 06:43, sunset 18:13" in get_report("March 7", TORONTO)
    assert "sunrise 07:41, sunset 19:14" in get_report("March 8", TORONTO)
    assert "US AQI 65 (moderate), PM2.5 22.1" in get_report("now", TORONTO)
    # Its rows from 02:00 to 10:00 have freezing drizzle, and are still on winter time.
    assert "freezing drizzle 02:00–11:00" in get_report("March 11", TORONTO)


def test_recorded_null_day_has_no_readings(service, time_machine):
    place = replace(HANGZHOU, timezone="UTC")
    set_clock(time_machine, "2026-10-03 12:00", place)
    service.fault = Reply(load_recorded_reply("openmeteo_forecast_day16_nulls"))
    with pytest.raises(ToolError, match="no readings"):
        get_report("2026-10-18", place)


def test_recorded_openweather_responses_are_parsed(service, time_machine):
    use_openweather()
    place = replace(TORONTO, timezone="America/New_York")
    set_clock(time_machine, "2025-03-20 15:00", place)
    forecast = load_recorded_reply("owm_forecast_utc_minus4_kelvin")
    for step in forecast["list"]:
        step["main"]["temp"] -= 273.15
        step["main"]["feels_like"] -= 273.15
    current = load_recorded_reply("owm_current_manila_metric")
    service.fault = lambda request: Reply(forecast if "forecast" in request.path else current)
    report = get_report("now", place)
    assert "Now: moderate rain, 29.5°C, feels like 36.4°C, humidity 81%, wind 7 km/h" in report
    # Its second step is dated 21 March in UTC, but is 20:00 on the 20th there.
    assert "Today (15:00–24:00): moderate rain, high 29.5°C" in report  # the current reading
    assert "| 20:00 | " in get_report("today", place, about="hourly")
    assert "chance of rain 100%" in report
