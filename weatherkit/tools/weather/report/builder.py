"""Assemble a structured report from a window. `WeatherReport.format` turns it into Markdown."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from weatherkit.errors import ToolError
from weatherkit.language import Text
from weatherkit.places import Place
from weatherkit.tools.weather.providers import nws
from weatherkit.tools.weather.providers.base import Provider
from weatherkit.tools.weather.report import (
    advice,
    alerts,
    coverage,
    hazards,
    missing_data,
    overview,
    summaries,
)
from weatherkit.tools.weather.report.comparison import ComparisonEntry, make_comparison_entry
from weatherkit.tools.weather.report.credits import AIR_SOURCE, format_credits
from weatherkit.tools.weather.report.hourly import Table
from weatherkit.tools.weather.report.phrases import (
    capitalize_first,
    format_sentence,
    join_clauses,
    join_phrases,
    prepend_label,
)
from weatherkit.tools.weather.report.ranking import format_extreme_days
from weatherkit.tools.weather.report.series import ChartSeries, make_series
from weatherkit.tools.weather.report.times import format_date, format_window
from weatherkit.tools.weather.topics import TopicSpec
from weatherkit.tools.weather.window import WeatherWindow

ADVICE = Text("Advice", "建议")
OFFICIAL_ALERT = Text("Official warning", "官方预警")
PLACE_UNDER_ALERT = Text("{alerts} for {place}", "{place}有{alerts}")
NO_READINGS = Text(
    "{service} has no readings for {place} at that time. Ask for another time or day.",
    "{service} 没有{place}该时段的数据。请改问其他时段或日期。",
)
NO_PAST_ADVICE = Text(
    "that time is past, so there is no advice for it; ask about a day to come",
    "该时间已经过去，不再提供建议；请改问之后的日期",
)
MODELLED = Text("Past weather is modelled, not measured.", "过去的天气是模型推算值，并非实测。")
COARSE_STEPS = Text(
    "{service} forecasts in steps of {count} hours, so adjacent rows repeat.",
    "{service} 每 {count} 小时给出一次预报，因此相邻各行会重复。",
)


@dataclass
class WeatherReport:
    """A report's parts. Only `headline`, `items`, `table` and `sources` are displayed as text."""

    headline: str
    items: list[str]  # empty ones are omitted
    table: Table | None = None
    sources: list[str] = field(default_factory=list)  # keys of `credits.CREDITS`
    comparison: ComparisonEntry | None = None
    series: ChartSeries | None = None

    def format(self) -> str:
        """Return the report as Markdown."""
        # Use list items and blank lines, because Markdown joins consecutive plain lines.
        lines = [self.headline, *(f"- {capitalize_first(item)}" for item in self.items if item), ""]
        if self.table:
            rows = [self.table.header, ["---"] * len(self.table.header), *self.table.rows]
            lines += [*(f"| {' | '.join(cell or '–' for cell in row)} |" for row in rows), ""]
        return "\n".join([*lines, format_credits(self.sources)])


def build_report(
    place: Place,
    window: WeatherWindow,
    topic: TopicSpec | None,
    providers: Sequence[Provider],
    question: str = "",
    shows_sun_times: bool = False,
) -> WeatherReport:
    """Return the report on `topic`, or the overview if it is None.

    Args:
        question: The user's message, in which to look for subjects that are not covered.
        shows_sun_times: Whether to list each day's sunrise and sunset.

    Raises:
        ToolError: `window` has no readings.
    """
    service = providers[-1].name
    if not window.periods:
        error = ToolError(NO_READINGS, service=service, place=place.name)
        raise alerts.prepend_alerts(error, window.alerts, window.now)
    lists_alerts = bool(topic and topic.lists_alerts)
    uncovered = coverage.find_subjects(question, window.has_alert_service)
    if lists_alerts and coverage.ANY_ALERT in uncovered:  # The answer itself says so.
        uncovered.remove(coverage.ANY_ALERT)

    if topic and topic.is_advice and window.daily_windows[-1].is_past:
        report = _build_overview(place, window, service, uncovered)
        report.headline = _format_headline(place, window, NO_PAST_ADVICE())
    elif topic:
        window = _drop_past_days(window) if topic.is_advice else window
        report = _build_topic_report(place, window, topic, providers[-1], uncovered)
    else:
        report = _build_overview(place, window, service, uncovered)

    report.items = [
        *(() if lists_alerts else _format_danger_items(window)),
        *report.items,
        *map(_format_sun_item, window.daily_windows if shows_sun_times else ()),
        place.note,
        MODELLED() if window.daily_windows[0].is_past else "",
        _format_advice(window, topic),
    ]
    report.sources = [provider.name for provider in providers]
    if any(hour.air for hour in window.hours):
        report.sources.append(AIR_SOURCE)
    if window.alerts or (lists_alerts and window.has_alert_service):
        report.sources.append(nws.NAME)
    if len(window.periods) > 1 and (not topic or topic.has_chart):
        report.series = make_series(place, window, service)
    return report


def _build_overview(
    place: Place, window: WeatherWindow, service: str, uncovered: list[coverage.Subject]
) -> WeatherReport:
    """Return the report for a question with no topic."""
    items = [
        format_sentence(coverage.format_subjects(uncovered)),
        *overview.format_items(window),
        missing_data.format_missing_days(window, service),
    ]
    return WeatherReport(overview.format_headline(place.name, window), items)


def _build_topic_report(
    place: Place,
    window: WeatherWindow,
    topic: TopicSpec,
    provider: Provider,
    uncovered: list[coverage.Subject],
) -> WeatherReport:
    """Return the answer on `topic`, with daily items and notes on missing or uncovered data."""
    full_window, window = window, window.filter_available(topic.required)
    error = window.air_error if "air" in topic.required else None
    if not window.periods:
        answer = missing_data.format_unavailable(topic.required[0], provider.name, bool(error))
    else:
        answer = topic.format_answer(window) or alerts.FOLLOW()
        if window.is_multi_day and topic.ranking and not topic.names_days:
            answer = join_clauses(answer, format_extreme_days(window, topic.ranking))
    answer = join_clauses(coverage.format_subjects(uncovered), answer)
    report = WeatherReport(_format_headline(place, window, answer, not topic.lists_alerts), [])

    related = coverage.filter_subjects(topic.uncovered, window.has_alert_service)
    unmentioned = (
        [] if window.is_past else [subject for subject in related if subject not in uncovered]
    )
    report.items = [
        *(_format_day_items(window, topic) if window.is_multi_day else ()),
        missing_data.format_missing_quantities(window, topic.optional),
        missing_data.format_missing_days(window if window.periods else full_window, provider.name),
        str(error or ""),
        format_sentence(coverage.format_subjects(unmentioned)),
    ]
    if window.periods:
        report.comparison = make_comparison_entry(place, window, topic)
        if topic.build_table:
            report.table = topic.build_table(window)
            report.items.append(report.table.note)
            if provider.step_hours > 1:
                report.items.append(COARSE_STEPS(service=provider.name, count=provider.step_hours))
    return report


def _format_headline(
    place: Place, window: WeatherWindow, answer: str, names_alerts: bool = True
) -> str:
    """Return the first sentence: any local alerts, the place, the time and `answer`."""
    subject, local_alerts = place.name, [alert for alert in window.alerts or () if alert.is_local]
    if local_alerts and names_alerts:
        subject = PLACE_UNDER_ALERT(alerts=alerts.format_names(local_alerts), place=place.name)
    return format_sentence(prepend_label(join_phrases(subject, format_window(window)), answer))


def _format_day_items(window: WeatherWindow, topic: TopicSpec) -> list[str]:
    """Return a list item for each day, with its summary on `topic`."""
    if topic.lists_alerts:
        return []
    days = window.daily_windows
    if topic.is_intermittent and topic.ranking:
        days = [day for day in days if day.topic_alerts or any(topic.ranking.get_rank(day))]
    return [prepend_label(format_window(day), topic.summarize(day)) for day in days]


def _format_danger_items(window: WeatherWindow) -> list[str]:
    """Return the list items for official alerts, severe weather and a failed alert request."""
    texts = (alerts.format_alert(alert, window.now) for alert in window.alerts or ())
    return [
        *(prepend_label(OFFICIAL_ALERT, text) for text in texts),
        hazards.format_hazards(window),
        format_sentence(alerts.UNKNOWN()) if window.alerts is None else "",
    ]


def _format_sun_item(day: WeatherWindow) -> str:
    """Return the list item with the sunrise and sunset of `day`."""
    return prepend_label(format_date(day.days[0]), summaries.format_sun_times(day))


def _format_advice(window: WeatherWindow, topic: TopicSpec | None) -> str:
    """Return a sentence of the tips for `topic`, or of all tips and clothing. "" in the past."""
    if window.is_past:
        return ""
    tips = [tip for tip in advice.select_tips(window) if not topic or tip in topic.tips]
    is_under_alert = any(alert.is_local for alert in window.alerts or ())
    text = join_clauses(
        alerts.FOLLOW() if is_under_alert else "",
        "" if topic else advice.format_clothing(window),
        *map(str, tips),
    )
    return format_sentence(prepend_label(ADVICE, text))


def _drop_past_days(window: WeatherWindow) -> WeatherWindow:
    """Return `window` without the days that have ended."""
    past_days = {day.days[0] for day in window.daily_windows if day.is_past}
    periods = [period for period in window.periods if period.day not in past_days]
    days = [day for day in window.days if day not in past_days]
    return replace(window, days=days, periods=periods)
