"""Tests for parsing the `when` argument."""

import subprocess
import sys
from contextlib import suppress
from datetime import date, datetime, time, timedelta

import holidays
import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.days import score_row
from tests.shared import load_cases
from weatherkit.errors import ToolError
from weatherkit.places.timezones import load_zone
from weatherkit.tools.dates.date_range import DAY_PARTS
from weatherkit.tools.dates.days import mentions_sun_event, parse_when, parse_when_argument
from weatherkit.tools.dates.festivals import FESTIVALS

SHANGHAI = load_zone("Asia/Shanghai")
WEDNESDAY = datetime(2027, 3, 17, 10, tzinfo=SHANGHAI)
SUNDAY = WEDNESDAY.replace(day=21)

# The expected range on Wednesday 17 March, and the phrases that denote it.
PHRASES = {
    "03-17": """|now|Right now|currently|current|current weather|at the moment|today|today's
        |later|later today|for today|rest of the day|all day|Wednesday|this wednesday|现在
        |目前|当前|現在|此刻|今天|今日|今天的天气|现在这时候|待会儿|一会儿|等一下|今天全天|周三
        |1 day|一天|real-time|而家|at the minute|end of the day|earlier today|St. Patrick's Day""",
    "03-17 6-12": "this morning|in the morning|今早|今晨|今天早上|上午|mid-morning",
    "03-18 4-9": "tomorrow at daybreak|明天天亮|聽日天光",
    "03-17 11-14": "noon|at noon today|中午|11:30-1:30",
    "03-17 12-18": "this afternoon|今天下午|later this afternoon|after lunch",
    "03-17 18-24": "this evening|in the evening|after 6pm|今天下午6点以后",
    "03-17 18-30": "tonight|overnight|later tonight|今晚|今夜|今天晚上|今天夜里|晚间|this night",
    "03-17 6-24": "morning and evening|今天早晚",
    "03-17 8-10": "早上8点|at 8am|08:30|2 hours ago|兩個鐘之前",
    "03-17 10-12": """in half an hour|半小时后|in 15 minutes|in a quarter of an hour|十分钟后
        |within 2 hours|两小时内|ten thirty am|at 1030""",
    "03-17 11-13": "一个半小时后|in an hour and a half|an hour from now|quarter to 12 pm",
    "03-17 10-13": "next 3 hours|next few hours|未来几个小时|now until 1pm|until 1pm",
    "03-17 7-10": "last 3 hours|过去三小时|之前3小时",
    "03-17 10-34": "next 24 hours|未来24小时",
    "03-17 14-17": "2pm to 5pm|2-5pm|下午两点到五点|between 2 and 5 today|下午2-5点",
    "03-17 15-17": """at 3|3 p.m.|15:00|下午三点|下午3点半|half three|twenty after 3pm|330 pm|15h30
        |@ 3pm|3ish pm|晏晝三點十五|in 5 hours""",
    "03-17 19-21": "at 7|today at 7:30 PM|今晚7点|7 tonight|at 730 in the evening",
    "03-17 22-26": "10pm to 2am|10pm to 2am tomorrow|今晚十点到凌晨两点|tonight 10 to 2",
    "03-17 23-25": "at midnight|midnight tonight|今晚12点",
    "03-17 18-36": "tonight and tomorrow morning|今晚到明早",
    "03-18": """tomorrow|Tomorrow.|tmrw|for tomorrow|tomorrow's forecast|明天|明日|明儿
        |明天呢？|18号|the 18th|in a day|tomorrow (2027-03-18)|tomorrow, March 18
        |2027-03-18T00:00:00Z|明天一天|this time tomorrow|明天这个时候|明天周四|明天一整天
        |聽日|end of tomorrow|the next day|the day before Friday|Friday, the day before
        |周五, 早一天|周五, 提前一天|周五, 前面那天|Friday, the day prior|Friday, the one before
        |周五, 前一天|eod tomorrow|tomorrow March 18|明天18号""",
    "03-18 0-6": "明天凌晨|今晚凌晨|tomorrow in the early hours of the morning",
    "03-18 1-3": "1am tonight|今晚一点|tomorrow at 1am",
    "03-18 5-7": "明天早上5点|5 in the morning tomorrow",
    "03-18 6-12": """明早|明天早上|明天一早|tomorrow morning|early tomorrow morning|tomorrow am
        |tomorrow_morning|聽朝|this morning, the next day""",
    "03-18 7-21": "tomorrow at 7|明天7点",
    "03-18 9-19": "tomorrow at 9am and 5pm|9am and 5pm tomorrow",
    "03-18 12-18": "明天下午|tomorrow in the afternoon|3月18日下午|明天, 下午",
    "03-18 15-17": """明天下午3点|明天 15:00|3pm tomorrow|tomorrow at 3:30|明天3点|明天下午三點
        |2027-03-18T15:00|2027-03-18 15:00:00|2027-03-18T07:00:00Z|2027-03-18 03:00 pm
        |2027-03-18T09:00:00+02:00|周四下午三点半|3pm, Thursday|tomorrow, 3pm to 5pm""",
    "03-18 18-20": "明天下午6点|tomorrow at 6pm|tomorrow evening, at 6|明天晚上, 6点",
    "03-18 18-30": "明晚|明天晚上|tomorrow night|thursday night|Friday, the night before",
    "03-18 6-18": "明天白天|tomorrow during the day|明天上午和下午",
    "03-19": """后天|後天|the day after tomorrow|in two days|2 days from now|两天后|Friday
        |on friday|fri|this Friday|this coming friday|周五|星期五|禮拜五|这周五|本周五
        |这个星期五|Friday this week|in a couple of days""",
    "03-19 15-17": "周五15点|周五 15:00|星期五十五点|Fri, Mar 19, 2027 03:00 PM",
    "03-20 15-17": "Friday, the next day at 3pm|周五, 第二天下午3点|3 days later at 3pm",
    "04-02 17-19": "Friday, two weeks later at 5pm",
    "03-19 18-24": "friday evening|Friday, evening|Friday, that evening",
    "03-20": """大后天|三天后|三日后|3天以后|in 3 days|2027-03-20|2027/3/20|2027年3月20日|3月20日
        |三月二十号|March 20|mar 20th|20 March|the 20th of March|March 20, 2027
        |March 20th, 2027|20日|周六|Saturday, March 20|Sat 20 Mar 2027|Saturday 2027-03-20
        |3月20日 星期六|3月20日（周六）|２０２７－０３－２０|Saturday the 20th|Mar. 20
        |Friday, the next day|周五, 第二天|Friday, the day after that|周五, 后一天|3/20|20.3.2027
        |周五, 晚一天|周五，往后推一天|周五, 后面那一天|周五, 接下来那天|Friday, the one after
        |two days after tomorrow|March twentieth|本月二十日|the third Saturday of March""",
    "03-21": """Sunday|周日|星期天|礼拜天|这周日|周五, 第二天, 再往后一天|Friday, two days later
        |周五, 再过两天|this weekend, Sunday|周末, 周日|March twenty-first|Palm Sunday|春分
        |周五, 推迟两天|周五, 再晚两天""",
    "03-22": """周一全天|Monday|next monday|this monday|下周一|下個禮拜一|下星期一
        |monday next week|next week monday""",
    "03-22 6-12": "周一早上|下周一早上|下周一一早|next monday morning",
    "03-24": "in a week|a week from today|一周后|next wednesday",
    "03-26": "next Friday|下周五|a week on Friday|next week, Friday|Good Friday",
    "03-29": "下下周一",
    "03-16": "yesterday|昨天|last tuesday|这周二|1 day ago",
    "03-16 18-30": "last night|昨晚",
    "03-15": "前天|the day before yesterday|两天前",
    "03-12": "last Friday|上周五",
    "04-02": "April 2|4月2号|2号|下个月2号|the 2nd of next month",
    "03-17..03-18": """今明两天|今明天|今天和明天|今天明天|today and tomorrow
        |tonight and tomorrow|两天|这两天|until tomorrow|today/tomorrow
        |today and tomorrow morning|from 4pm today to 5pm tomorrow""",
    "03-17..03-19": """3 days|next 3 days|the next three days|for the next 3 days
        |3-day forecast|3d|未来三天|今后三天|未來3天|接下来三天|三天内|近三天|未来三日
        |三日天气|3日天气预报|今明后三天
        |through Friday|到周五""",
    "03-17..03-21": """this week|rest of the week|later this week|这周|本周|這個星期|这礼拜
        |这几天|最近|最近几天|未来几天|next few days|the coming days|5 days|in the next 5 days""",
    "03-17..03-23": """7 days|the week|week|a week|one week|the week ahead|the coming week
        |weekly|over the next week|seven-day|a 7-day forecast|一周|未来一周|今后一周|一个星期|七天
        |未来7天的天气""",
    "03-17..03-30": "two weeks|next 2 weeks|fortnight|两周|十四天",
    "03-17..03-31": "this month|这个月|本月|半个月|15天",
    "03-17..04-01": "16 days|sixteen days|未来十六天",
    "03-17..04-15": "a month|未来一个月",
    "03-18..03-19": """明后天|明后两天|明天和后天|tomorrow and the day after
        |tomorrow or the day after tomorrow|Friday or Thursday|18-19号|18号19号""",
    "03-19..03-22": "Friday to Monday|from friday through monday|fri-mon|周五到下周一",
    "03-20..03-21": """weekend|this weekend|the weekend|over the weekend|周末|本周末|这周末
        |這個週末|周六周日|周六和周日|周六日|Saturday and Sunday|the weekend before Easter""",
    "03-20..03-22": """2027-03-20 to 2027-03-22|2027-03-20/2027-03-22|2027-03-20..2027-03-22
        |2027-03-20 - 2027-03-22|2027-03-20至2027-03-22|2027-03-20~2027-03-22|March 20-22
        |between March 20 and March 22|3月20日到22日|3月20-22日|从3月20号到3月22号|20-22 March
        |Saturday 2027-03-20 to Monday 2027-03-22""",
    "03-22..03-24": "周一到周三|周一至周三|下周一到周三|下周一到三|Monday to Wednesday",
    "03-22..03-28": "next week|下周|下个星期|下週",
    "03-27..03-28": "next weekend|下周末|下个周末|the weekend of March 27|Easter weekend",
    "03-30..04-02": "March 30 to April 2|3月30日到2日",
    "03-19..03-20": "后天大后天|2 days starting Friday|从周五起两天",
    "03-19..03-20 18-30": "Friday and Saturday night|周五和周六晚上",
    "03-20..03-21 6-12": "weekend mornings|周末上午",
    "03-22..03-26 9-17": "Monday to Friday 9am to 5pm|next week weekdays, 9am-5pm",
    "03-25..03-26": "Thursday and Friday next week|next Thursday and Friday|下周四和周五",
    "03-22..03-26 only 22 24 26": "下周一三五|Monday, Wednesday and Friday next week",
    "03-20..03-22 only 20 22": "3月20号和22号|20 and 22 March|Saturday or Monday",
    "03-21..03-31": "late March|end of the month|月底|三月下旬",
    "04-01..04-07": "first week of April|四月第一周",
    # The past
    "03-14..03-16": "past 3 days|过去三天|前三天|the last three days",
    "03-15..03-17": "since Monday",
    "03-08..03-14": "last week|上周|上個禮拜|the week of March 10",
    "03-08..03-10": "8-10号|from 8 to 10 this month",
    "03-03": "上上個週三|a fortnight ago|两周前",
    "02-01..02-28": "last month|上个月|February|2月份",
    "2026-03-17": "去年今天|this day last year|a year ago today|去年的这个时候|一年前的今天",
    "2026-07-01..2026-07-31": "last July|去年7月",
    "1998-07-12": """1998-07-12|12 July 1998|July 12th, 1998|98年7月12日|一九九八年七月十二日
        |19980712|12-Jul-1998|the second Sunday of July 1998""",
    "1998-07-01..1998-07-31": "July 1998|1998年7月|1998-07|7/1998|July 1-31, 1998",
    "2026-12-30..01-02": "Dec 30 to Jan 2, 2027|2026年12月30日到1月2日",
    "2026-01-01..2026-12-31": "last year|去年|2026年",
    # Holidays: the most recent one within 90 days, or else the next
    "03-28": "Easter|Easter Sunday|复活节",
    "04-05": "清明|清明節|Qingming Festival",
    "02-06": "春节|Chinese New Year|农历新年|大年初一|年初一|今年过年|正月初一",
    "02-05": "除夕|大年三十|春节前一天",
    "02-20": "元宵节|正月十五|Lantern Festival",
    "09-15": "中秋|八月十五|农历八月十五|Mid-Autumn Festival",
    "01-15": "腊八|今年腊八|腊月初八",
    "05-01": "五一|劳动节|May Day",
    "10-01": "国庆节|十一|National Day",
    "11-25": "Thanksgiving|感恩节|next thanksgiving",
    "11-26": "Black Friday|the Friday after Thanksgiving|the day after Thanksgiving",
    "2026-12-24": "Christmas Eve|平安夜|last Christmas Eve",
    "2026-12-25 18-20": "xmas at 6 pm|圣诞节下午六点",
    "09-04..09-06": "Labor Day weekend",
    "2020-10-01": "2020年中秋|Mid-Autumn Festival 2020",
    "2025-10-01..2025-10-08": "2025年国庆假期|2025年国庆期间",
}
# Approximate quantities, halves and open ranges
APPROXIMATE_PHRASES = {
    "03-19..03-22": "in a few days|a few days from now|过几天|几天后",
    "03-18..03-19": "in a day or two|in one or two days|一两天后|后两天",
    "03-19..03-20": "in 2-3 days|in 2 days or 3|two or three days later|两三天后|过两三天",
    "03-12..03-15": "a few days ago|the other day|几天前",
    "03-15..03-16": "a day or two ago|1-2 days ago|一两天前",
    "03-17..03-30": "10-14 days|the next 10 to 14 days|一两周",
    "03-17..03-18": "the next day or two|这一两天|before Friday|周五之前",
    "03-17..03-19": "before the weekend|周末前|未来两三天",
    "03-17..03-28": "this week and next",
    "03-19..03-23": "Friday onwards|from Friday onward",
    "03-16..03-31": "下半月|后半个月|这个月下半月|the second half of March|2nd half of the month",
    "04-01..04-15": "下个月上半月|四月上半月|first half of April",
    "03-22..03-24": "下周初|下周上半周|early next week|the first half of next week",
    "03-22..03-26": "weekdays next week",
    "03-29": "Monday after next",
    "03-17 18-24": "上半夜|今天前半夜|from 6pm onwards",
    "03-17 18-30": "through the night",
    "03-17 14-16": "between 2 and 4",
    "03-17 0-20": "before 8|8点前",
    "03-18 7-9": "0700 tomorrow",
    "03-09": "二月二|农历二月初二",
}
# A count, or an abbreviated year, is never an hour or a day of the month.
NUMBER_PHRASES = {
    "03-17..03-19 18-30": """3 nights|the next three nights|for 3 nights|a 3-night forecast
        |2-3 nights|三晚|三个晚上|未来三晚|两三晚""",
    "03-17..03-18 18-30": "a couple of nights|两晚|这两晚|今明两晚",
    "03-17..03-18 6-12": "2 mornings|两个早上",
    "03-17..03-18 16-20": "2 sunsets",
    "03-17..03-19": "三天两夜|两晚三天|3 days and 2 nights|3 days/2 nights",
    "03-18..03-20": "明天起三天两夜|tomorrow for 3 days",
    "03-19..03-20 18-30": """2 nights from Friday|Friday for 2 nights|March 19, 2 nights|周五起两晚
        |后天两晚""",
    "03-15..03-16 18-30": "the last 2 nights|前两晚",
    "03-15 18-30": "2 nights ago",
    "03-17 18-30": "one night|一整晚",
    "03-18 12-18": "明天一下午",
    "03-20 18-30": "March 20 night|3月20晚|20号晚",
    "03-17 20-22": "8 at night|8 evening",
    "2024-03-01..2024-03-31": "March '24|Mar’24",
    "2024-03-05": "March 5 '24|5 March '24|March 5, '24",
    "2024-12-25": "Christmas '24",
    "03-24": "March 24|'March 24'",
}
JAPANESE_AND_CANTONESE_PHRASES = {
    "03-17": "今|いま|きょう|今日は|而家|依家|陣間",
    "03-17 13-15": "3時間後",
    "03-17 18-30": "今晩|こんや",
    "03-18": "あした|明日の天気|聽日|聽日嘅天氣",
    "03-18 16-20": "明日の夕方|聽日挨晚",
    "03-19": "明後日|あさって|金曜日|後日",
    "03-19 6-12": "明後日の朝",
    "03-19 6-18": "週五日間|星期五日間",
    "03-20": "明々後日|3日後",
    "03-16": "きのう|琴日|尋日|噚日",
    "03-15": "一昨日|おととい",
    "03-22": "来週の月曜日",
    "03-08..03-14": "先週",
    "03-29..04-04": "再来週",
    "03-18..03-20": "明日から3日間",
    "03-17..03-19": "金曜日まで",
    "03-22..03-24": "月曜日から水曜日まで",
    "03-18..03-19": "明後天|明后日|聽日同埋後日",
}
INVALID_PHRASES = """someday|2027-02-30|March 32|not today|Friday, March 20|3月20日 星期五
    |after tomorrow|25:00|13am|8am tonight|0 days|5|tomorrow week|明天周五
    |周八|周五之后|before tomorrow morning
    |三十号以后|下周前三天|early next week or so|in 999999999 days|9999-12-31T23:00:00-12:00|next
    |before yesterday|tomorrow and|2027-03-22 to 2027-03-20|清明前后|二八天|农历2026年腊月三十
    |the fifth Friday of March 2027|Chuseok|tomorrow March 19|2 hours before 5pm
    |tomorrow for 2|tomorrow 1930|the second night|2 weekend nights|next 2 Friday nights
    |5 days 2 nights|tomorrow 5 to 7 days|3 nights, Friday"""


def describe_when(text, now=WEDNESDAY, country=""):
    """Parse `text`, and format the result like the keys of PHRASES."""
    dates = parse_when(text, now, country)
    days = "..".join(dict.fromkeys(str(day).removeprefix("2027-") for day in dates[:2]))
    hours = f" {dates.hours.start}-{dates.hours.end}" if dates.hours else ""
    return (
        days
        + hours
        + (" only" if dates.selected_dates else "")
        + "".join(f" {d.day}" for d in dates.selected_dates)
    )


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        *PHRASES.items(),
        *APPROXIMATE_PHRASES.items(),
        *NUMBER_PHRASES.items(),
        *JAPANESE_AND_CANTONESE_PHRASES.items(),
    ],
)
def test_phrase_parses_to_expected_range(expected, texts):
    actual = {}
    for text in texts.split("|"):
        try:
            actual[text] = describe_when(text)
        except ToolError:
            actual[text] = "not understood"
    assert {text: value for text, value in actual.items() if value != expected} == {}


@pytest.mark.parametrize("text", INVALID_PHRASES.split("|"))
def test_invalid_phrase_error_lists_valid_forms(text):
    with pytest.raises(ToolError, match="YYYY-MM-DD"):
        parse_when(text, WEDNESDAY)


@pytest.mark.parametrize(
    ("text", "now", "expected"),
    [
        ("tonight", WEDNESDAY.replace(hour=1), "03-17 0-6"),
        ("今晚", WEDNESDAY.replace(hour=1), "03-17 0-6"),
        ("2am tonight", WEDNESDAY.replace(hour=1), "03-17 2-4"),
        ("tonight at 9pm", WEDNESDAY.replace(hour=1), "03-17 21-23"),
        ("Wednesday night", WEDNESDAY.replace(hour=0, minute=30), "03-17 18-30"),
        ("周三晚上", WEDNESDAY.replace(hour=0, minute=30), "03-17 18-30"),
        ("tonight", WEDNESDAY.replace(hour=5), "03-17 18-30"),
        ("tomorrow", WEDNESDAY.replace(hour=1), "03-18"),
        ("at 7", WEDNESDAY.replace(hour=14), "03-17 19-21"),
        ("at 7", WEDNESDAY.replace(hour=5), "03-17 7-9"),
        ("at 9", WEDNESDAY.replace(hour=23), "03-18 9-11"),
        ("at 10:30", WEDNESDAY.replace(hour=14), "03-17 22-24"),
        ("2027-03-17 10:30", WEDNESDAY.replace(hour=14), "03-17 10-12"),
        ("in the morning", WEDNESDAY.replace(hour=22), "03-18 6-12"),
        ("at 6am", WEDNESDAY.replace(hour=22), "03-18 6-8"),
        ("this morning", WEDNESDAY.replace(hour=22), "03-17 6-12"),
        ("in 3 hours", WEDNESDAY.replace(hour=22), "03-18 1-3"),
        ("next 3 hours", WEDNESDAY.replace(hour=22), "03-17 22-25"),
        ("next 3 hours", WEDNESDAY.replace(hour=22, minute=10), "03-17 22-26"),
        ("in 3 hours", datetime(2027, 3, 14, 0, tzinfo=load_zone("America/New_York")), "03-14 4-6"),
        ("今天凌晨", WEDNESDAY.replace(hour=22), "03-17 0-6"),
        ("next 3 mornings", WEDNESDAY.replace(hour=22), "03-18..03-20 6-12"),
        ("25号", WEDNESDAY.replace(day=4), "03-25"),
        ("Saturday and Sunday", SUNDAY, "03-27..03-28"),
        ("weekend", SUNDAY, "03-21"),
        ("下周末", SUNDAY, "03-27..03-28"),
        ("this week", SUNDAY, "03-21..03-27"),
        ("next week", SUNDAY, "03-22..03-28"),
        ("Dec 30 to Jan 2", WEDNESDAY.replace(month=12, day=29), "12-30..2028-01-02"),
    ],
)
def test_result_depends_on_request_time(text, now, expected):
    assert describe_when(text, now) == expected


@pytest.mark.parametrize(
    ("text", "country", "expected"),
    [
        ("Thanksgiving", "US", "11-25"),
        ("Thanksgiving", "CA", "10-11"),
        ("感恩节", "CN", "11-25"),
        ("Labor Day", "US", "09-06"),
        ("Labor Day", "DE", "05-01"),
        ("Mother's Day", "GB", "03-07"),
        ("母亲节", "CN", "05-09"),
        ("Mother's Day", "PL", "05-26"),
        ("七夕", "JP", "07-07"),
        ("青年節", "TW", "03-29"),
        ("Independence Day", "US", "07-04"),
        ("Republic Day", "IN", "01-26"),
        ("Father's Day", "AU", "09-05"),
        ("Easter", "GR", "05-02"),
        ("Christmas", "RU", "01-07"),
        ("Independence Day", "IN", "08-15"),
        ("National Day", "SG", "08-09"),
        ("国庆", "FR", "10-01"),
        ("May Day", "GB", "05-03"),
        ("五一", "GB", "05-01"),
        ("除夕", "TW", "02-05"),
        ("儿童节", "JP", "05-05"),
        ("Marine Day morning", "JP", "07-19 6-12"),
        ("Anzac Day", "US", "04-25"),
        ("Chuseok", "KR", "09-15"),
        ("Chuseok 2020", "KR", "2020-10-01"),
        ("last Chuseok", "KR", "2026-09-25"),
        ("Republic Day", "TR", "10-29"),
        ("Eid al-Fitr", "TR", "03-09"),
        ("Eid al-Adha", "SA", "05-16"),
        ("Eid al-Fitr holiday", "TR", "03-09..03-11"),
        ("Labor Day", "TR", "05-01"),
        ("Lunar New Year 2027", "KR", "02-07"),
        ("除夕", "KR", "02-06"),
        ("Chinese New Year", "KR", "02-06"),
        ("Christmas", "RS", "01-07"),
        ("Christmas Eve", "RS", "01-06"),
        ("Christmas", "BY", "01-07"),
        ("Christmas 2027", "LB", "12-25"),
        ("Christmas 2027", "FK", "12-25"),
        ("Christmas Eve", "ME", "01-06"),
        ("Easter", "ME", "05-02"),
        ("Spring Festival", "EG", "05-03"),
        ("Independence Day", "PL", "11-11"),
        ("Independence Day", "KR", "08-15"),
        ("Hanukkah 2028", "IL", "2028-12-13"),
        ("the Sunday after Easter", "SE", "04-04"),
        ("Christmas Eve", "ZZ", "2026-12-24"),
    ],
)
def test_holiday_date_depends_on_country(text, country, expected):
    assert describe_when(text, country=country) == expected


@pytest.mark.parametrize("country", ["", "US", "CN", "GB"])
def test_every_festival_resolves_in_requested_year(country):
    for name in (name for name, (rule, _) in FESTIVALS.items() if rule or not country):
        assert parse_when(f"{name} 2026", WEDNESDAY, country).start_date.year == 2026, name


@pytest.mark.parametrize("country", ["TR", "KR", "RS", "EG", "MX", "TH", "GB"])
def test_public_holidays_match_country_calendar(country):
    calendar = holidays.country_holidays(country, years=2026, observed=False, language="en_US")
    for name in {name for day in calendar for name in calendar.get_list(day)}:
        expected = min(calendar.get_named(name, lookup="exact"))
        text = f"{name.removesuffix(' (estimated)')} 2026"
        assert parse_when(text, WEDNESDAY, country).start_date == expected, name


@pytest.mark.parametrize(
    ("text", "country"),
    [("Labour Day", "AU"), ("Labor Day", "IN"), ("Independence Day", "TR"), ("Republic Day", "KR")],
)
def test_holiday_without_one_date_in_the_country_is_rejected(text, country):
    with pytest.raises(ToolError):
        parse_when(text, WEDNESDAY, country)


@pytest.mark.parametrize(
    ("text", "expected_choices"),
    [
        ("3/4 evening", ["03-04 18-24", "04-03 18-24"]),
        ("7/12/1998", ["1998-07-12", "1998-12-07"]),
        ("Friday after next evening", ["03-26 18-24", "04-02 18-24"]),
    ],
)
def test_ambiguous_date_offers_valid_choices(text, expected_choices):
    with pytest.raises(ToolError, match="Do you mean") as error:
        parse_when(text, WEDNESDAY)
    assert [describe_when(choice) for choice in error.value.choices] == expected_choices


@pytest.mark.parametrize(
    ("text", "country", "expected"),
    [
        ("12/1/2026", "US", "2026-12-01"),
        ("12-1-26", "US", "2026-12-01"),
        ("12/1/2026", "GB", "2026-01-12"),
        ("12.1.2026", "DE", "2026-01-12"),
        ("13/1/2026", "US", "2026-01-13"),
        ("5/6", "CN", "05-06"),
        ("27/3/20", "CN", "03-20"),
        ("7/1/2020 to 7/20/2020", "GB", "2020-07-01..2020-07-20"),
        ("Friday 4/2", "GB", "04-02"),
    ],
)
def test_numeric_date_uses_order_of_country(text, country, expected):
    assert describe_when(text, country=country) == expected


@pytest.mark.parametrize(
    ("text", "country"),
    [
        ("12/1/2026", ""),
        ("12/1/2026", "CA"),
        ("12.1.2026", "US"),
        ("1/10", "GB"),
        ("12/1 2026", ""),
    ],
)
def test_numeric_date_with_unknown_or_contradicted_order_asks(text, country):
    now = WEDNESDAY.replace(month=1, day=8)
    with pytest.raises(ToolError, match="Do you mean") as error:
        parse_when(text, now, country)
    assert len({describe_when(choice, now, country) for choice in error.value.choices}) == 2


@given(
    st.dates(date(1990, 1, 1), date(2030, 1, 1)),
    st.sampled_from(
        [("US", "%m/%d/%Y"), ("US", "%m-%d-%y"), ("GB", "%d/%m/%y"), ("DE", "%d.%m.%Y")]
    ),
    st.booleans(),
)
@time_machine.travel(WEDNESDAY)
def test_numeric_date_round_trip_gives_date_or_offers_it(day, locale, is_country_known):
    country, date_format = locale
    try:
        dates = parse_when(
            day.strftime(date_format), WEDNESDAY, country if is_country_known else ""
        )
    except ToolError as error:
        assert str(day) in error.choices
    else:
        assert dates[:3] == (day, day, None)


@given(st.integers(2, 16), st.sampled_from(["{} nights", "next {} nights", "{}晚", "未来{}个晚上"]))
def test_night_count_round_trip(count, template):
    dates = parse_when(template.format(count), WEDNESDAY)
    assert (dates.start_date, len(dates.list_dates())) == (WEDNESDAY.date(), count)
    assert dates.hours == DAY_PARTS["night"]


def test_japanese_day_after_tomorrow_is_two_days_in_chinese(chinese):
    assert describe_when("明後日", country="TW") == "03-18..03-19"
    assert describe_when("明後日", country="JP") == "03-19"


@pytest.mark.parametrize(
    ("text", "expected"), [("saturdy evening", "03-20 18-24"), ("next Mondey", "03-22")]
)
def test_misspelled_word_offers_correction(text, expected):
    with pytest.raises(ToolError, match="Did you mean") as error:
        parse_when(text, WEDNESDAY)
    assert [describe_when(choice) for choice in error.value.choices] == [expected]
    assert parse_when_argument(text) is None


def test_frequent_misspelling_is_accepted():
    assert describe_when("saterday") == "03-20"


def test_long_text_is_rejected_and_truncated():
    with pytest.raises(ToolError, match="YYYY-MM-DD") as error:
        parse_when("tomorrow " * 10_000, WEDNESDAY)
    assert len(str(error.value)) < 300


def test_numeric_date_prefers_only_nearby_candidate():
    assert describe_when("4/1") == describe_when("1/4") == "04-01"


@pytest.mark.parametrize(
    "text",
    [
        *("the weather", "in the", "may", "the sun", "the second", "the second one", "20000"),
        *("Mars", "thus", "it will", "tomorrow in", "a day trip", "Sunday Harbor"),
        *("下", "一点", "十分", "下雨", "上海", "明天会", "一下", "天气", "大雪", "宜家"),
        *("三明", "的天", "周的", "星期", "这个", "the two", "plural", "の", "と", "2 sunsets in"),
    ],
)
def test_argument_parser_rejects_false_positives(text):
    assert parse_when_argument(text) is None


@time_machine.travel(WEDNESDAY.replace(hour=20))
def test_argument_parser_accepts_specific_phrases():
    texts = {text.strip() for group in PHRASES.values() for text in group.split("|")}
    rejected = {text for text in texts if not parse_when_argument(text)}
    assert rejected <= {*PHRASES["03-17"].split("|"), "19980712"}
    assert not rejected & {"now", "today", "现在", "今天", "at the moment"}


@pytest.mark.parametrize("text", ["sunrise sunday", "Sunday at Sunset", "周日日出", "周日日落"])
def test_sun_event_is_detected_and_keeps_its_date(text):
    assert mentions_sun_event(text)
    assert parse_when(text, WEDNESDAY).start_date == SUNDAY.date()


@pytest.mark.parametrize("text", ["Sunday", "sun evening", "周日早上", ""])
def test_other_phrases_are_not_sun_events(text):
    assert not mentions_sun_event(text)


def test_common_phrases_do_not_import_calendar_libraries():
    code = """import sys
from weatherkit.tools.dates.days import parse_when_argument
assert all(map(parse_when_argument, ["tomorrow at 5pm", "未来三天", "下周一", "3月20日"]))
assert not any(map(parse_when_argument, ["weather in Oslo", "查一下"]))
print({"holidays", "borax"} & sys.modules.keys())"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_accuracy_on_shared_cases():
    results = [score_row(row) for row in load_cases("when")]
    assert results.count("right") >= 0.85 * len(results)
    assert results.count("wrong") <= 0.01 * len(results)


def test_error_uses_turn_language(chinese):
    with pytest.raises(ToolError, match=r"猴年马月.*未来三天"):
        parse_when("猴年马月", WEDNESDAY)


WORDS = sorted({word for texts in PHRASES.values() for word in texts.replace("|", " ").split()})
WORD_LISTS = st.lists(st.sampled_from([*WORDS, *" -:,到0139十²٣"]), max_size=5)


@given(
    st.text() | WORD_LISTS.map(" ".join) | WORD_LISTS.map("".join),
    st.datetimes(WEDNESDAY.replace(tzinfo=None)),
)
def test_arbitrary_text_returns_valid_range_or_tool_error(text, now):
    with suppress(ToolError):
        dates = parse_when(text, now.replace(tzinfo=SHANGHAI))
        assert dates.start_date <= dates.end_date
        assert not dates.hours or 0 <= dates.hours.start < min(dates.hours.end, 24)
        assert (
            not dates.selected_dates
            or (dates.selected_dates[0], dates.selected_dates[-1]) == dates[:2]
        )


@given(
    st.dates(date(1600, 1, 1), date(2199, 1, 1)),
    st.sampled_from(["%F", "%A, %B %d, %Y", "%d %b %Y"]),
)
def test_full_date_round_trip(day, date_format):
    assert parse_when(day.strftime(date_format), WEDNESDAY)[:3] == (day, day, None)


def contains_moment(dates, moment):
    midnight = datetime.combine(dates.start_date, time())
    return dates.hours.start <= (moment - midnight) / timedelta(hours=1) < dates.hours.end


def list_time_phrases(moment):
    hour = moment.hour % 12 or 12
    chinese_part = ["凌晨", "早上", "上午", "中午", "下午", "傍晚", "晚上"][
        sum(moment.hour >= boundary for boundary in (5, 9, 12, 13, 17, 19))
    ]
    english_part = "morning" if moment.hour < 12 else "afternoon" if moment.hour < 18 else "evening"
    return [
        f"tomorrow at {hour}:{moment:%M %p}",
        f"{hour}:{moment:%M} in the {english_part} tomorrow",
        f"明天{chinese_part}{hour}点{moment.minute}分",
        f"{moment:%F %H:%M}",
        f"{moment:%FT%H:%M:00}+08:00" if moment.time() != time() else "tomorrow 00:00",
    ]


MINUTES = st.times().map(lambda value: value.replace(second=0, microsecond=0, fold=0))


@given(MINUTES, MINUTES)
def test_clock_time_is_inside_short_hour_range(request_time, target_time):
    now = datetime.combine(WEDNESDAY, request_time, SHANGHAI)
    moment = datetime.combine(WEDNESDAY + timedelta(1), target_time)
    for text in list_time_phrases(moment):
        dates = parse_when(text, now)
        assert contains_moment(dates, moment), text
        assert dates.hours.end - dates.hours.start <= 3, text


@given(MINUTES, st.integers(1, 12))
def test_hour_without_meridiem_resolves_to_future(request_time, hour):
    now = datetime.combine(WEDNESDAY, request_time)
    dates = parse_when(f"at {hour}", now)
    coming = (now.replace(minute=0) + timedelta(hours=n) for n in range(25))
    assert any(contains_moment(dates, moment) for moment in coming if moment.hour % 12 == hour % 12)


@given(MINUTES, st.integers(1, 24))
def test_relative_hours_contain_target_time(request_time, count):
    now = datetime.combine(WEDNESDAY, request_time)
    target = now + timedelta(hours=count)
    assert contains_moment(parse_when(f"in {count} hours", now), target)
    span = parse_when(f"未来{count}小时", now)
    assert contains_moment(span, now)
    assert contains_moment(span, target - timedelta(minutes=1))
