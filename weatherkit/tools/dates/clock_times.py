"""Normalize clock times to the form 3:30pm, and evaluate them to hours of the day."""

import re
from datetime import datetime
from typing import NamedTuple

from weatherkit.tools.dates.patterns import (
    CLOCK,
    DAY_PART,
    MONTH,
    UNIT,
    WEEKDAY,
    RewriteRules,
    reject_match,
)

HOUR = r"(?<![\d:./#])(?:[01]?\d|2[0-4])"
MINUTES = r"[0-5]\d"
NUMBER_END = rf"\b(?![:./]| {UNIT})"  # the number is complete, and is not a count
# The number starts neither "next 2 Fridays" nor "5 to 7 days".
NOT_A_COUNT = rf"(?<!next )(?<![lp]ast )(?!\d+ (?:to|and) \d+ {UNIT}(?! after| before))"
NIGHT_END_HOUR = 4  # before this hour, "tonight" is the night that began yesterday


def _format_minutes_before(match: re.Match[str]) -> str:
    """Format the groups (minutes, hour, meridiem) of "10 minute to 5pm" as "4:50pm"."""
    minutes, hour, meridiem = int(match[1]), int(match[2]), match[3] or ""
    if hour == 12:  # A quarter to 12 pm is 11:45 am.
        meridiem = {"am": "pm", "pm": "am"}.get(meridiem, "")
    previous_hour = {0: 23, 1: 12}.get(hour, hour - 1)
    return f"{previous_hour}:{60 - minutes:02}{meridiem}"


# Only for text that is known to be a single moment: ten to five, 15.30, 0900 hours, Friday 9
MOMENT_RULES: RewriteRules = {
    r"\b(5|10|20|25) to (?=\d|noon|midnight)": r"\1 minute to ",
    r"^(\d\d?(?:[ .]?\d\d| oh \d)?)(?: hour)?$": r"at \1",
    rf"({WEEKDAY}|\d{{4}}) (\d\d?(?:\.\d\d)?)$": r"\1 at \2",
}
MERIDIEMS: RewriteRules = {
    # In "April 7 pm", unlike "5 April 7 pm", the number is the day.
    rf"^((?:on |{WEEKDAY} (?:, )?)?{MONTH} \d\d?) ([ap])m$": (
        lambda match: f"{match[1]}th {'morning' if match[2] == 'a' else 'afternoon'}"
    ),
    r"(?<=\d) ?(?:in )?(?:the )?([ap])(?:m\b|\b(?! (?:half|quarter)))": r"\1m",
    r"(day|tomorrow|this|the) am\b": r"\1 morning",
    r"(day|tomorrow|this|the) pm\b": r"\1 afternoon",
}
SECONDS_NOON_AND_MIDNIGHT: RewriteRules = {
    r"(:\d\d):\d\d(?:\.\d+)?": r"\1",  # Seconds are discarded.
    r"\bmidnight (?=\d+ 点)": "night ",
    r"\b(?:12(?::00)? )?midnight\b": "24:00",
    r"\b12(?::00)? noon\b": "12:00pm",
    r"\b(to|past|before|after) noon\b(?! \d)": r"\1 12:00pm",
}
# 3点一刻, 3点半, 8点差5分, 差5分8点, 3点15分
CHINESE_CLOCK_TIMES: RewriteRules = {
    r"([13]) 刻": lambda match: f"{15 * int(match[1])} 分",
    r"点 half": "点 30",
    r"(\d+) 点 差 (\d+)(?: 分| minute)?": r"\2 minute to \1",
    r"差 (\d+)(?: 分| minute)? (\d+) 点": r"\1 minute to \2",
    r"点 \d\b(?! 分| minute| 点)": reject_match,  # 八点三 is 8:15 in Cantonese.
    r"(\d+) 点(?: 过)? (\d\d?)\b(?! 点)(?: 分| minute)?": lambda match: (
        f"{match[1]}:{match[2]:0>2}"
    ),
    r"(\d+) (?:点|oclock)(?: (?=[ap]m))?": r"\1:00",
}
# 9 oh 5, 5 30pm, 530pm, at 5.30, 15h30, 5pm, at 5. In "March 3 10am", 3 is the day.
NUMERIC_CLOCK_TIMES: RewriteRules = {
    r"(?<=\d) oh (?=\d)": " 0",
    rf"({MONTH} \d\d?)(?= \d\d?[ap]m)": r"\1th",
    rf"({HOUR})[ .]?({MINUTES})(?=[ap]m)": r"\1:\2",
    r"(?:^|(?<=day )|(?<=tomorrow ))(0\d)([03]0)\b": r"\1:\2",  # 0700, which is not a year
    rf"(?:\bat ({HOUR})[ .]?|({HOUR}) hour )({MINUTES}){NUMBER_END}": r"\1\2:\3",
    rf"({HOUR})(?=[ap]m)|\bat ({HOUR}){NUMBER_END}(?! (?:past|after) )": r"\1\2:00",
}
# Half past 7, half 7, 20 after 3pm, a quarter to 5. "10 to 5" remains a range.
MINUTE_OFFSETS: RewriteRules = {
    r"\b(?:a )?quarter (?=past|after|to|before)": "15 minute ",
    rf"\bhalf(?: past |-past-| )(?={HOUR}\b)": "30 minute past ",
    rf"\b([1-5]?\d) (?:minute )?(?:past|after) ({HOUR})\b(?::00)?": lambda match: (
        f"{match[2]}:{match[1]:0>2}"
    ),
    rf"\b([1-5]?\d) minute (?:to|before) ({HOUR})\b(?::00)?([ap]m)?": _format_minutes_before,
    r"\b(12:\d\d) (?:in the |this )morning": r"\1am",  # unlike 上午12点
}
# For numbers that an adjacent token marks as a time
EXPLICIT_TIME_RULES = (
    MERIDIEMS,
    SECONDS_NOON_AND_MIDNIGHT,
    CHINESE_CLOCK_TIMES,
    NUMERIC_CLOCK_TIMES,
    MINUTE_OFFSETS,
)


def normalize_bare_hours(phrase: str) -> str:
    """Rewrite as clock times the numbers that remain next to a day or a time after date rules."""
    if not re.search(rf"{DAY_PART}|{CLOCK}|day\b(?<!\bday)|tomorrow|th\b", phrase):
        return phrase
    phrase = re.sub(rf"({HOUR})[ .]([0-5]\d){NUMBER_END}", r"\1:\2", phrase)
    if re.search(rf"{DAY_PART}|\d (?:to|and) \d|m (?:to|and) \d|today|tomorrow", phrase):
        phrase = re.sub(rf"{NOT_A_COUNT}\b({HOUR}){NUMBER_END}", r"\1:00", phrase)
    return phrase


class TimeOfDay(NamedTuple):
    """The day parts and the clock time in a phrase."""

    parts: list[str]  # keys of DAY_PARTS
    hours: list[int]  # since midnight; both the am and the pm value if the text is ambiguous
    minute: int = 0


def split_time_of_day(phrase: str) -> tuple[str, TimeOfDay]:
    """Split `phrase` into its date phrase and its time. Raise ValueError for an invalid time."""
    parts, clocks = re.findall(DAY_PART, phrase), re.findall(r"(\d+):(\d\d)([ap]m)?", phrase)
    date_phrase = " ".join(re.sub(f"{DAY_PART}|{CLOCK}", "", phrase).split())
    if not clocks:
        return date_phrase, TimeOfDay(parts, [])
    (hour, minute, meridiem), *others = clocks
    if others or int(minute) > 59 or int(hour) > 24:
        raise ValueError(f"{phrase!r} does not contain exactly one valid time")
    is_24_hour = hour.startswith("0") and not (meridiem or parts)  # 03:30
    hours = [int(hour)] if is_24_hour else _list_candidate_hours(int(hour), meridiem, parts)
    return date_phrase, TimeOfDay(parts, hours, int(minute))


def is_current_night(date_phrase: str, now: datetime) -> bool:
    """Return whether the night of `date_phrase` began yesterday, as "tonight" does at 00:30."""
    return date_phrase in ("", "today") and now.hour < NIGHT_END_HOUR


def _list_candidate_hours(hour: int, meridiem: str, parts: list[str]) -> list[int]:
    """Return the hours since midnight that fit `meridiem` and `parts`, or raise ValueError."""
    is_am = meridiem == "am" or {"predawn", "dawn", "morning"} & {*parts}
    is_pm = meridiem == "pm" or {"afternoon", "dusk"} & {*parts}
    is_night = {"evening", "night"} & {*parts}
    if is_am and (is_pm or hour > 12 or (is_night and 6 < hour < 12)):
        raise ValueError(f"hour {hour}{meridiem} contradicts the day parts {parts}")
    if hour > 12:
        return [hour]
    if is_night:
        is_after_midnight = hour % 12 < (5 if "night" in parts else 3) and not is_pm
        return [24 + hour % 12 if is_am or is_after_midnight else 12 + hour]
    if is_am:
        return [hour if parts == ["morning"] and not meridiem else hour % 12]  # 上午12点 is noon.
    if is_pm or (parts and hour < 6):
        return [12 + hour % 12]
    return [hour] if parts or not hour else [hour, hour + 12]
