"""The values of `get_weather`'s `about` argument. To add a topic, add a TopicSpec to `_SPECS`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BeforeValidator

from weatherkit.errors import ToolError
from weatherkit.language import Text
from weatherkit.tools.dates.days import mentions_sun_event
from weatherkit.tools.weather.readings import Alert, Quantity, get_max, get_mean
from weatherkit.tools.weather.report import (
    advice,
    alerts,
    answers,
    coverage,
    hourly,
    outdoors,
    ranking,
    summaries,
)
from weatherkit.tools.weather.report.phrases import format_optional, format_sentence, join_phrases
from weatherkit.tools.weather.report.ranking import Ranking
from weatherkit.tools.weather.window import WeatherWindow

Formatter = Callable[[WeatherWindow], str]

MAX_TOPIC_CHARS = 100
OVERVIEW_PATTERN = (
    r"\b(general|weather|forecast|all|overview|summary|conditions?|current|none|null|天[气氣])\b"
    r"|\b(driv(e|ing)|commut\w+|travel\w*)\b|[开開][车車]"
)
IN_FORCE = Text("{value} in force", "{value}生效中")
UNCOVERED_TOPIC = Text("{sentence} The topics are: {topics}.", "{sentence}可用的主题：{topics}。")


@dataclass(frozen=True)
class TopicSpec:
    """Everything that differs between topics.

    Attributes:
        name: The value of `about`.
        alias_pattern: Matches the other lowercase words that models send for it.
        required: The formatters get only the hours that have at least one of these.
        format_answer: Returns the answer that follows the place and time in the first sentence.
        format_summary: Returns the text for one of several days or places. By default, the answer.
        ranking: Orders days or places. Without it, results are not compared.
        optional: Further quantities that the answer uses. The report names any that are missing.
        alert_pattern: Matches the lowercase names of the official alerts on this topic.
        tips: The advice to show when it applies.
        uncovered: Subjects that users would assume it includes. The report says that it does not.
        build_table: Returns a table to show after the list.
        default_when: Replaces `when="now"`.
        mentions_event: Returns whether `when` names an event, such as sunset, whose time the
            answer gives. Such a `when` selects this topic if `about` is empty.
        names_days: The answer names the days that matter, so the ranking's ends are not appended.
        is_intermittent: Of several days, list only those with a nonzero rank.
        is_advice: The answer is a recommendation, which past days do not get.
        lists_alerts: The answer itself lists the alerts and severe weather.
        has_chart: Several days get a chart.
    """

    name: str
    alias_pattern: str
    required: Sequence[Quantity]
    format_answer: Formatter
    format_summary: Formatter | None = None
    ranking: Ranking | None = None
    optional: Sequence[Quantity] = ()
    alert_pattern: str | None = None
    tips: Sequence[Text] = ()
    uncovered: Sequence[coverage.Subject] = ()
    build_table: Callable[[WeatherWindow], hourly.Table] | None = None
    default_when: str | None = None
    mentions_event: Callable[[str], bool] = lambda when: False
    names_days: bool = False
    is_intermittent: bool = False
    is_advice: bool = False
    lists_alerts: bool = False
    has_chart: bool = False

    def filter_alerts(self, candidates: Sequence[Alert]) -> list[Alert]:
        """Return the local alerts and the marine warnings that concern this topic."""
        if not (pattern := self.alert_pattern):
            return []
        return [
            alert
            for alert in candidates
            if alert.is_local or re.search(_MARINE_WARNINGS, alert.event.lower())
            if re.search(pattern, alert.event.lower())
        ]

    def summarize(self, window: WeatherWindow) -> str:
        """Return the summary of `window`, led by the names of any alerts on this topic."""
        names = "" if self.is_advice else alerts.format_names(window.topic_alerts)
        summary = (self.format_summary or self.format_answer)(window)
        return join_phrases(format_optional(IN_FORCE, names), summary)


_PRECIPITATION: tuple[Quantity, ...] = ("rain_chance", "sky", "precipitation")
_MARINE_WARNINGS = "gale|special marine"
# A Special Weather Statement is issued for storms, snow or fog below the criteria of an advisory.
_STORM_ALERTS = "storm|tornado|hurricane|typhoon|tropical|special weather"
_SKY_ALERTS = rf"fog|smoke|dust|blizzard|{_STORM_ALERTS}"
_WARMTH = Ranking(
    ranking.rank_temperature,
    Text("warmest", "最暖"),
    Text("coldest", "最冷"),
    is_higher_better=None,
    get_current=ranking.get_current_temperature,
)

_SPECS = (
    TopicSpec(
        name="rain",
        alias_pattern=r"rain|precip|umbrella|shower|drizzle|wet|(?<![雷风風])雨|伞|傘|降水",
        required=_PRECIPITATION,
        format_answer=answers.format_rain,
        ranking=Ranking(ranking.rank_rain, Text("wettest", "雨最多"), Text("driest", "雨最少")),
        alert_pattern=rf"(?<!coastal )(?<!shore )flood|rain|winter|(?<!dust )(?:{_STORM_ALERTS})",
        tips=[advice.UMBRELLA],
        names_days=True,
        is_intermittent=True,
        has_chart=True,
    ),
    TopicSpec(
        name="snow",
        alias_pattern=r"snow|sleet|blizzard|\bic[ey]\b|雪",
        required=_PRECIPITATION,
        format_answer=answers.format_snow,
        ranking=Ranking(
            ranking.rank_snow, Text("most snow", "雪最多"), Text("least snow", "雪最少")
        ),
        alert_pattern="snow|winter|blizzard|ice storm|avalanche|special weather",
        tips=[advice.SLIPPERY],
        names_days=True,
        is_intermittent=True,
        has_chart=True,
    ),
    TopicSpec(
        name="storms",
        alias_pattern=r"storm|thunder|lightning|hail|tornado|hurricane|typhoon|cyclone"
        r"|雷|暴[风風]|[风風]暴|[台颱飓颶][风風]|冰雹",
        required=["sky"],
        format_answer=answers.format_storms,
        ranking=Ranking(
            ranking.rank_storms, Text("stormiest", "风暴最多"), Text("least stormy", "风暴最少")
        ),
        alert_pattern=r"blizzard|squall|severe|flood|wind(?! chill)"
        rf"|{_STORM_ALERTS}|{_MARINE_WARNINGS}",
        tips=[advice.SHELTER],
        uncovered=[coverage.CYCLONES],
        names_days=True,
        is_intermittent=True,
    ),
    TopicSpec(
        name="temperature",
        alias_pattern=r"temp|heat|hot|cold|warm|cool|chill|freez|frost|feels|high|low"
        r"|温|溫|冷|热|熱",
        required=["temperature"],
        format_answer=answers.format_temperature,
        format_summary=answers.summarize_temperature,
        ranking=_WARMTH,
        alert_pattern="heat|cold|chill|freez|frost|winter|blizzard|ice storm",
        tips=[advice.HEAT],
        names_days=True,
        has_chart=True,
    ),
    TopicSpec(
        name="wind",
        alias_pattern=r"wind(?!.?chill)|gust|breez|(?<![暴台颱飓颶])[风風](?!暴)",
        required=["wind"],
        format_answer=answers.format_wind,
        format_summary=summaries.format_peak_wind,
        ranking=Ranking(ranking.rank_wind, Text("windiest", "风最大"), Text("calmest", "风最小")),
        alert_pattern=r"wind(?! chill)|blizzard|squall|dust|red flag"
        rf"|{_STORM_ALERTS}|{_MARINE_WARNINGS}",
        tips=[advice.GALE],
    ),
    TopicSpec(
        name="humidity",
        alias_pattern=r"humid|muggy|damp|湿|濕",
        required=["humidity"],
        format_answer=answers.format_humidity,
        format_summary=answers.summarize_humidity,
        ranking=Ranking(
            lambda window: [round(get_mean(window.hours, "humidity"))],
            Text("most humid", "最潮湿"),
            Text("least humid", "最干燥"),
        ),
        alert_pattern="red flag|fire weather|heat",
    ),
    TopicSpec(
        name="sun",
        alias_pattern=r"sun(?!screen|burn)|daylight|dawn|dusk|晴|日[出落照]|太[阳陽]",
        required=["sky"],
        format_answer=answers.format_sun,
        format_summary=answers.summarize_sun,
        ranking=Ranking(
            lambda window: [summaries.get_sunny_fraction(window)],
            Text("sunniest", "最晴"),
            Text("dullest", "最阴"),
            is_higher_better=True,
        ),
        alert_pattern=_SKY_ALERTS,
        tips=[advice.SUNSCREEN],
        mentions_event=mentions_sun_event,
    ),
    TopicSpec(
        name="cloud",
        alias_pattern=r"cloud|overcast|sky|云|雲|阴|陰",
        required=["sky"],
        format_answer=answers.format_cloud,
        format_summary=answers.summarize_cloud,
        ranking=Ranking(
            lambda window: [round(summaries.count_cloudy_hours(window) / len(window.hours), 2)],
            Text("cloudiest", "云最多"),
            Text("clearest", "云最少"),
        ),
        alert_pattern=_SKY_ALERTS,
    ),
    TopicSpec(
        name="uv",
        alias_pattern=r"\buvi?\b|ultraviolet|sunscreen|sunburn|紫外|防[晒曬]",
        required=["uv"],
        format_answer=answers.format_uv,
        format_summary=summaries.format_peak_uv,
        ranking=Ranking(
            lambda window: [round(get_max(window.hours, "uv") or 0)],
            Text("strongest UV", "紫外线最强"),
            Text("weakest UV", "紫外线最弱"),
        ),
        tips=[advice.SUNSCREEN],
    ),
    TopicSpec(
        name="fog",
        alias_pattern=r"fog|mist|visib|[雾霧](?!霾)|能[见見]度",
        required=["sky"],
        format_answer=answers.format_fog,
        ranking=Ranking(
            ranking.rank_fog, Text("foggiest", "雾最多"), Text("least foggy", "雾最少")
        ),
        alert_pattern="fog|smoke|dust|blizzard|squall|special weather",
        tips=[advice.DENSE_FOG],
        names_days=True,
        is_intermittent=True,
    ),
    TopicSpec(
        name="air",
        alias_pattern=r"\bair\b(?! temp)|aqi|pollut|smog|haze|pm ?(2|10)|空[气氣]|霾",
        required=["air"],
        format_answer=summaries.format_air_quality,
        ranking=Ranking(
            ranking.rank_air, Text("worst air", "空气最差"), Text("cleanest air", "空气最好")
        ),
        alert_pattern=r"\bair\b|smoke|dust|ashfall",
        tips=[advice.SENSITIVE_AIR, advice.BAD_AIR],
        uncovered=[coverage.POLLEN],
    ),
    TopicSpec(
        name="clothes",
        alias_pattern=r"cloth|wear|dress|outfit|attire|jacket|coat|穿|衣",
        required=["temperature"],
        format_answer=answers.format_clothes,
        format_summary=answers.summarize_temperature,
        ranking=_WARMTH,
        names_days=True,
        is_advice=True,
        has_chart=True,
    ),
    TopicSpec(
        name="outdoors",
        alias_pattern=r"outdoor|outside|activit|plan|picnic|hik|cycl(?!one)|run|walk"
        r"|[户戶]外|出[行门門游遊]|[运運][动動]",
        required=["sky"],
        format_answer=outdoors.format_answer,
        format_summary=outdoors.format_verdict,
        ranking=Ranking(
            outdoors.rank_suitability,
            Text("best", "最适合"),
            Text("least good", "相对最差"),
            is_higher_better=True,
        ),
        optional=["temperature", "wind", "air"],
        alert_pattern=".",
        tips=[advice.DENSE_FOG, advice.SUNSCREEN],
        is_advice=True,
        has_chart=True,
    ),
    TopicSpec(
        name="warnings",
        alias_pattern=r"warning|alert|advisor|severe|hazard|[预預]警|警[报報]|特報",
        required=[],
        format_answer=answers.format_warnings,
        ranking=Ranking(
            ranking.rank_danger, Text("most severe", "最恶劣"), Text("least severe", "相对较轻")
        ),
        optional=["sky", "temperature", "wind"],
        tips=[advice.DENSE_FOG],
        names_days=True,
        lists_alerts=True,
    ),
    TopicSpec(
        name="hourly",
        alias_pattern=r"hour|[逐每][个個]?小?[时時]|分[时時]",
        required=[],
        format_answer=answers.format_main_readings,
        build_table=hourly.build_table,
        default_when="next 24 hours",
    ),
)
TOPICS = {spec.name: spec for spec in _SPECS}


def select_topic(about: str | None, when: str) -> TopicSpec | None:
    """Return the topic named `about`, or else one that `when` implies; None for the overview."""
    if about:
        return TOPICS[about]
    return next((spec for spec in TOPICS.values() if spec.mentions_event(when)), None)


def normalize_topic(value: object) -> object:
    """Return the topic that `value` is an alias of, None for the overview, or else `value`.

    Several topics at once give the overview, unless one of them is a table.

    Raises:
        ToolError: `value` names a subject that is not covered.
    """
    if not isinstance(value, str) or value in TOPICS:
        return value
    text = value[:MAX_TOPIC_CHARS].lower().replace("_", " ").strip()
    matches = [spec for spec in TOPICS.values() if re.search(spec.alias_pattern, text)]
    subjects = coverage.find_subjects(text)
    if uncovered := coverage.filter_subjects(subjects, has_alerts=True):
        sentence = format_sentence(coverage.format_subjects(uncovered))
        raise ToolError(UNCOVERED_TOPIC, sentence=sentence, topics=", ".join(TOPICS))
    if matches := [spec for spec in matches if spec.build_table] or matches:
        return matches[0].name if len(matches) == 1 else None
    if subjects:  # such as floods, which only official alerts cover
        return "warnings"
    return None if re.search(OVERVIEW_PATTERN, text) else value


if TYPE_CHECKING:
    TopicName = str
else:
    TopicName = Literal[*TOPICS]

# The schema lists only the topics' names, but an alias does not cost the model a second call.
TopicArgument = Annotated[TopicName | None, BeforeValidator(normalize_topic)]
