"""Combine several results of `get_weather` into one answer that opens with their ranking."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import NotRequired, TypedDict

from weatherkit.core.results import ToolResult, get_result_text
from weatherkit.language import Text
from weatherkit.places import Place
from weatherkit.tools.weather.report.credits import format_credits
from weatherkit.tools.weather.report.phrases import (
    NOW,
    append_parenthetical,
    format_list,
    format_sentence,
    join_clauses,
    join_phrases,
    prepend_label,
)
from weatherkit.tools.weather.report.ranking import Rank, Ranking
from weatherkit.tools.weather.report.times import format_window
from weatherkit.tools.weather.topics import TOPICS, TopicSpec
from weatherkit.tools.weather.window import WeatherWindow

TIED = Text("about the same", "差不多")
NEXT = Text("then", "其次")
SIMILAR_READINGS = Text("similar readings", "预报数值相近")
LEAST_BAD = Text("least bad", "相对较好")


class ComparisonEntry(TypedDict):
    """The `compare` field of a result. Sessions store it, so its keys must stay stable."""

    about: str  # the topic's name
    name: str  # the place's short name
    when: str
    rank: Rank
    brief: str  # the topic's summary
    now: NotRequired[tuple[float, str]]  # from `Ranking.get_current`
    has_alert: NotRequired[bool]  # whether an official alert on the topic is in force


def make_comparison_entry(
    place: Place, window: WeatherWindow, topic: TopicSpec
) -> ComparisonEntry | None:
    """Return the data that ranks `window` against others, or None if `topic` has no ranking."""
    if not topic.ranking:
        return None
    entry = ComparisonEntry(
        about=topic.name,
        name=place.short_name or place.name,
        when=format_window(window),
        rank=topic.ranking.get_rank(window),
        brief=topic.summarize(window),
    )
    if current := topic.ranking.get_current(window):
        entry["now"] = current
    if window.topic_alerts:
        entry["has_alert"] = True
    return entry


def combine_results(results: list[ToolResult]) -> str:
    """Return the rankings, then each report with its place in bold, then the credits once.

    The text comes from each result's `report`, so that a callback's edits are preserved. A result
    without `sources`, as earlier releases stored, keeps its own credits.
    """
    reports: list[str] = []
    sources: list[str] = []
    groups: dict[tuple[str, int], list[ToolResult]] = {}
    for result in results:
        text = get_result_text(result)
        if name := result.get("place", {}).get("name"):
            text = text.replace(name, f"**{name}**", 1)
        body = text.removesuffix("\n\n" + format_credits(result.get("sources", ())))
        sources += result.get("sources", ()) if body != text else ()
        reports.append(body)
        if entry := result.get("compare"):
            # Ranks of different lengths measure different things, such as a mean and a high.
            groups.setdefault((entry["about"], len(entry["rank"])), []).append(result)
    rankings = [
        _format_comparison(group, ranking)
        for (topic, _), group in groups.items()
        if (ranking := TOPICS[topic].ranking)
    ]
    return "\n\n".join(filter(None, [*rankings, *dict.fromkeys(reports), format_credits(sources)]))


def _format_comparison(results: list[ToolResult], ranking: Ranking) -> str:
    """Return a sentence that orders `results` by `ranking`, or "" unless two labels differ."""
    labels = _get_labels(results)
    if len(set(labels)) < 2:  # one result, or the same question in different units
        return ""
    entries = list(zip(labels, map(itemgetter("compare"), results), strict=True))
    rows = [(entry["rank"], label, entry["brief"]) for label, entry in entries]
    alerted = [label for label, entry in entries if entry.get("has_alert")]
    text = _format_order(rows, ranking, alerted)
    if all("now" in entry for _, entry in entries):
        # Across time zones, the place with the higher daily high is often not the warmer one now.
        current = [([entry["now"][0]], label, entry["now"][1]) for label, entry in entries]
        text = join_clauses(text, NOW(value=_format_order(current, ranking)))
    return format_sentence(text)


def _get_labels(results: list[ToolResult]) -> list[str]:
    """Return the shortest labels that distinguish `results`: places, times, or both."""
    short_names = [result["compare"]["name"] for result in results]
    full_names = [result.get("place", {}).get("name", "") for result in results]
    places = short_names if len(set(short_names)) >= len(set(full_names)) else full_names
    times = [result["compare"]["when"] for result in results]
    if len(set(places)) == len(places) or len(set(times)) == 1:
        return places
    return times if len(set(places)) == 1 else list(map(join_phrases, places, times))


def _format_order(
    rows: Sequence[tuple[Rank, str, str]], ranking: Ranking, alerted: Sequence[str] = ()
) -> str:
    """Return (rank, label, summary) `rows` from the highest rank to the lowest.

    A row whose label is in `alerted` keeps its position, but is never called calmest or best.
    """
    tiers = [
        format_list(dict.fromkeys(append_parenthetical(label, text) for _, label, text in tied))
        for _, tied in groupby(sorted(rows, key=itemgetter(0), reverse=True), key=itemgetter(0))
    ]
    if len(tiers) == 1:
        return prepend_label(SIMILAR_READINGS if alerted else TIED, tiers[0])
    ranks = [rank for rank, _, _ in rows]
    alerted_ranks = [rank for rank, label, _ in rows if label in alerted]
    if ranking.is_higher_better and max(ranks) in alerted_ranks:
        ranking = ranking._replace(highest_label=LEAST_BAD)
    if ranking.is_higher_better is False and min(ranks) in alerted_ranks:
        tiers.append("")  # The lowest tier is listed with the middle ones.
    highest, *middle, lowest = tiers
    return join_clauses(
        prepend_label(ranking.highest_label, highest),
        prepend_label(NEXT, join_phrases(*middle)),
        prepend_label(ranking.lowest_label, lowest),
    )
