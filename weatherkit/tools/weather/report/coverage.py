"""Subjects that users ask a weather tool about, but for which it has no data.

A model that must choose from the topics picks the nearest one, such as `air` for pollen. The
report then says what it does not cover, so that it is not mistaken for the answer.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from weatherkit.language import Text
from weatherkit.tools.weather.report.phrases import format_list, format_optional

MAX_SCANNED_CHARS = 1000

NOT_COVERED = Text("{value} not covered here", "不提供{value}")


class Subject(NamedTuple):
    """An uncovered subject, and the regular expression that finds it in lowercase text."""

    name: Text
    pattern: str
    is_covered_by_alerts: bool = False  # where official alerts are available


POLLEN = Subject(
    Text("pollen", "花粉数据"), r"pollen|hay ?fever|allerg|ragweed|花粉|[柳杨楊]絮|[过過]敏"
)
CYCLONES = Subject(
    Text("typhoon or hurricane warnings", "该地的台风或飓风预警"),
    r"typhoon|hurricane|cyclone|tropical storm"
    r"|[台颱飓颶][风風]|[热熱][带帶](气旋|氣旋|[风風]暴)|[风風]球|打[风風]|[号號]波",
    is_covered_by_alerts=True,
)
ANY_ALERT = Subject(
    Text("official warnings", "该地的官方预警"),
    r"\b(warning|alert|advisor(y|ie))s?\b|(weather|storm) watch"
    r"|[预預]警|警[报報告]|特[报報]|注意報|[黑红紅黄黃]雨",
    is_covered_by_alerts=True,
)
SUBJECTS = (
    POLLEN,
    CYCLONES,
    Subject(Text("tornado warnings", "该地的龙卷风预警"), r"tornado|[龙龍][卷捲]", True),
    Subject(
        Text("flood warnings", "该地的洪水预警"),
        r"\bflood|洪水|山洪|淹水|水浸",
        True,
    ),
    Subject(Text("tsunami warnings", "该地的海啸预警"), r"tsunami|海[啸嘯]", True),
    Subject(Text("dust storms", "该地的沙尘天气"), r"(sand|dust) ?storm|沙[尘塵]|[扬揚]沙", True),
    Subject(Text("landslide risk", "山体滑坡风险"), r"(land|mud)slide|[泥土]石流|滑坡|山泥"),
    Subject(Text("earthquakes", "地震信息"), r"earthquake|地震"),
    Subject(Text("wildfires", "山火信息"), r"(wild|bush|forest ?)fire|山火|野火"),
    Subject(Text("avalanche risk", "雪崩风险"), r"avalanche|雪崩"),
    Subject(
        Text("snow depth or ski conditions", "积雪深度或雪场状况"),
        r"snow ?(depth|pack)|ski conditions|[积積]雪深",
    ),
    Subject(
        Text("tides, waves or water temperature", "潮汐、海浪或水温"),
        r"\b(tides?|surf|swell|(?<!heat )(?<!cold )waves?|(sea|water|ocean) temp\w*)\b"
        r"|潮汐|[涨漲退]潮|海浪|浪高|[水海][温溫]",
    ),
    Subject(
        Text("the moon or auroras", "月相或极光"),
        r"\bmoon(rise|set)?\b|\bauroras\b|aurora (bor|aus|fore)|northern lights|月[相出]|[极極]光",
    ),
    Subject(
        Text("air pressure or dew point", "气压或露点"),
        r"pressure|barometr|dew ?point|[气氣][压壓]|露[点點]",
    ),
    Subject(Text("road conditions", "路况"), r"road condition|black ice|traffic|路[况況]"),
)


def find_subjects(text: str, has_alerts: bool = False) -> list[Subject]:
    """Return the uncovered subjects that `text` mentions."""
    text = text[:MAX_SCANNED_CHARS].lower()
    subjects = [subject for subject in SUBJECTS if re.search(subject.pattern, text)]
    if not subjects and re.search(ANY_ALERT.pattern, text):
        subjects = [ANY_ALERT]
    return filter_subjects(subjects, has_alerts)


def filter_subjects(subjects: Sequence[Subject], has_alerts: bool) -> list[Subject]:
    """Drop the subjects that official alerts cover, if those are available."""
    return [subject for subject in subjects if not (has_alerts and subject.is_covered_by_alerts)]


def format_subjects(subjects: Sequence[Subject]) -> str:
    """Return a clause saying that `subjects` are not covered, or "" if there are none."""
    return format_optional(NOT_COVERED, format_list(subject.name for subject in subjects))
