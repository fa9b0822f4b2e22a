"""Keep the model from restating the figures in a tool result, since it misquotes them.

For text it is shown results without their figures, and any that it then makes up are dropped. For
JSON it sees them, and can only copy them.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from weatherkit.core.results import get_result_text
from weatherkit.turn import this_turn

FIGURE = re.compile(r"(?:(?<!\w)-)?\d+(?:\.\d+)?", re.ASCII)
LIST_NUMBER = re.compile(r"^[\s#*]*\d{1,2}[.)、](?!\d)")
SENTENCE_END = re.compile(r"(?<=[。！？\n])|(?<=\D[.!?] )")
CLAUSE_END = re.compile(r"(?<=[，；。：])|(?<=[,;:.] )")


def find_reports(text: str) -> list[str]:
    """Return the results of this turn, as recorded by the guards, that have a line in `text`."""
    reports = (get_result_text(result) for _, result in this_turn().results)
    return [
        report
        for report in reports
        if report == text or any(" " in line and line in text for line in report.splitlines())
    ]


def remove_figures(text: str) -> str:
    """Remove each clause with a figure: "chance of rain" alone would read as a warning."""
    first, *rest = (
        "".join(clause for clause in CLAUSE_END.split(line) if not FIGURE.search(clause))
        for line in text.split("\n")
    )
    # A label with nothing left after it would be filled in by the model.
    return "\n".join([first, *(line for line in rest if not line.rstrip().endswith((":", "：")))])


@dataclass
class FigureFilter:
    """Allow only the figures that `request` gives, and quotations from `reports`."""

    reports: list[str]
    request: str  # the user's and the instruction's own words, whose figures may be repeated

    def filter_text(self, chunks: Iterable[str]) -> Iterator[str]:
        """Yield the allowed sentences of `chunks`, or the reports if there are none."""
        is_empty = True
        for sentence in _split_sentences(chunks):
            if self._is_allowed(sentence):
                is_empty = is_empty and not sentence.strip()
                yield sentence
            elif sentence.endswith("\n"):
                yield "\n"
        if is_empty:
            yield "\n\n".join(self.reports)

    def filter_json(self, value: Any) -> Any:
        """Return `value` with each string filtered."""
        if isinstance(value, dict):
            return {key: self.filter_json(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.filter_json(item) for item in value]
        return (
            "".join(self.filter_text([value])).strip()
            if value and isinstance(value, str)
            else value
        )

    def restrict_numbers(self, schema: Any) -> Any:
        """Return `schema` with numbers limited to those given. A bounded number is a rating."""
        if isinstance(schema, list):
            return [self.restrict_numbers(item) for item in schema]
        if not isinstance(schema, dict):
            return schema
        restricted = {key: self.restrict_numbers(item) for key, item in schema.items()}
        kind, limits = schema.get("type"), {"enum", "const", "maximum", "exclusiveMaximum"}
        if kind in ("number", "integer") and not schema.keys() & limits:
            given = map(float, FIGURE.findall("\n".join([*self.reports, self.request])))
            whole = (round(n) if kind == "integer" or n.is_integer() else n for n in given)
            restricted["enum"] = list(dict.fromkeys(whole))
        return restricted

    def _is_allowed(self, sentence: str) -> bool:
        """Return whether `sentence` has only the request's figures, or quotes a report."""
        figures = FIGURE.findall(LIST_NUMBER.sub("", sentence))
        quote = re.compile(rf"(?<![\d.-]){re.escape(sentence.strip().strip('.。'))}(?!\.?\d)")
        return {*figures} <= {*FIGURE.findall(self.request)} or any(map(quote.search, self.reports))


def _split_sentences(chunks: Iterable[str]) -> Iterator[str]:
    """Regroup streamed `chunks` into sentences."""
    unfinished = ""
    for chunk in chunks:
        *finished, unfinished = SENTENCE_END.split(unfinished + chunk)
        yield from finished
    yield unfinished
