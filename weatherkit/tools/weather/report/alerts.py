"""Format official alerts."""

from collections.abc import Sequence
from datetime import datetime

from weatherkit.errors import ToolError
from weatherkit.language import Text
from weatherkit.tools.weather.readings import Alert
from weatherkit.tools.weather.report.phrases import (
    append_parenthetical,
    format_list,
    join_clauses,
    join_phrases,
)
from weatherkit.tools.weather.report.times import format_datetime
from weatherkit.turn import this_turn

UNKNOWN = Text("official warnings are not known", "官方预警情况未知")
FOLLOW = Text("follow the official warning", "请以官方预警为准，做好防范")
STARTS = Text("from {value}", "{value} 起")
ENDS = Text("until {value}", "至 {value} 结束")
OPEN_ENDED = Text("until further notice", "持续生效，直至另行通知")
SENDER = Text("issued by {value}", "由 {value} 发布")
ALERT = Text("{name} {details}", "{name}，{details}")
ALERTS_AND_ERROR = Text("{alerts}. {error}", "{alerts}。{error}")
# An NWS event is a hazard and a level, such as "Winter Storm" and "Watch".
CHINESE_LEVELS = {
    "Warning": "警报",
    "Watch": "预警",
    "Advisory": "提示",
    "Statement": "通报",
    "Alert": "提示",
}
CHINESE_HAZARDS = {
    **{"Tornado": "龙卷风", "Severe Thunderstorm": "强雷暴", "Hurricane": "飓风"},
    **{"Tropical Storm": "热带风暴", "Storm Surge": "风暴潮", "Tsunami": "海啸"},
    **{"Flood": "洪水", "Flash Flood": "山洪", "Coastal Flood": "沿海洪水"},
    **{"Winter Storm": "冬季风暴", "Winter Weather": "冬季天气", "Blizzard": "暴风雪"},
    **{"Ice Storm": "冰暴", "Freeze": "冰冻", "Frost": "霜冻", "Dense Fog": "浓雾"},
    **{"Heat": "高温", "Extreme Heat": "极端高温", "Cold Weather": "低温", "Extreme Cold": "严寒"},
    **{"Wind": "大风", "High Wind": "强风", "Dust Storm": "沙尘暴", "Red Flag": "火险"},
    **{"Air Quality": "空气质量", "Special Weather": "特别天气"},
}


def format_alerts(alerts: Sequence[Alert], now: datetime) -> str:
    """Return one clause for each alert."""
    return join_clauses(*(format_alert(alert, now) for alert in alerts))


def format_alert(alert: Alert, now: datetime) -> str:
    """Return the alert's name, its start if that is after `now`, its end and its sender."""
    details = join_phrases(
        STARTS(value=format_datetime(alert.start, now)) if alert.start > now.timestamp() else "",
        ENDS(value=format_datetime(alert.end, now)) if alert.end else OPEN_ENDED(),
        SENDER(value=alert.sender),
    )
    return ALERT(name=_format_name(alert), details=details)


def format_names(alerts: Sequence[Alert]) -> str:
    """Return a list of the distinct names of `alerts`."""
    return format_list(dict.fromkeys(map(_format_name, alerts)))


def prepend_alerts(error: ToolError, alerts: Sequence[Alert] | None, now: datetime) -> ToolError:
    """Return `error` led by `alerts`, so that a failed forecast cannot hide a tornado warning."""
    if not alerts:
        return error
    return ToolError(ALERTS_AND_ERROR, alerts=format_alerts(alerts, now), error=error)


def _format_name(alert: Alert) -> str:
    """Return the alert's English name or, in a Chinese turn, its translation and that name."""
    hazard, _, level = alert.event.rpartition(" ")
    if this_turn().language == "zh" and hazard in CHINESE_HAZARDS and level in CHINESE_LEVELS:
        return append_parenthetical(CHINESE_HAZARDS[hazard] + CHINESE_LEVELS[level], alert.event)
    return alert.event
