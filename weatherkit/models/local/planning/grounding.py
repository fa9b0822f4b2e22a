"""Trace an argument to its source: the user's words, a tool result or the schema."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import IntEnum

from weatherkit.language import HAN
from weatherkit.models.local.answers import unwrap_result
from weatherkit.models.local.transcript import Call, is_document
from weatherkit.numerals import convert_numerals_to_digits

NUMBER = re.compile(r"(?:(?<![\w.])-)?(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)", re.ASCII)
TERM = re.compile(rf"(?=({HAN.pattern}{{2}}))|([^\W\d_{HAN.pattern[1:-1]}]{{3,}}|\d\d?:\d\d)")
ADDRESS = re.compile(r"\w@\w|://|\bwww\.")  # the model builds one from any name
ID_PARAMETER = re.compile(r"(^|_)(id|key|number)$|[a-z]I[dD]$")

FUNCTION_WORDS = {"the", "and", "for", "with", "from", "that", "this", "all", "one", "you", "not"}


class Grounding(IntEnum):
    """How well the conversation supports a value."""

    INVENTED = 0  # never sent to a tool
    INFERRED = 1  # enough to read data; to change data, the user is asked first
    STATED = 2


@dataclass
class Evidence:
    """What the arguments of a call may be taken from."""

    request: str  # the user's words in this turn
    calls: list[Call] = field(default_factory=list)  # of this turn
    earlier_texts: list[str] = field(default_factory=list)
    earlier_calls: list[Call] = field(default_factory=list)
    common_terms: set[str] = field(default_factory=set)  # true of any record, such as "task"

    @property
    def message(self) -> str:
        """The request without the user's answers to questions about it."""
        return self.request.partition("\n")[0]

    def grade_value(self, value: object) -> Grounding:
        """Return the grounding of `value`; for a list or a dict, that of its weakest item."""
        return min(map(self._grade_scalar, iter_scalars(value)), default=Grounding.INVENTED)

    def is_invented_address(self, value: object) -> bool:
        """Return whether `value` is an email address or a URL that the conversation lacks."""
        if not isinstance(value, str) or not ADDRESS.search(value):
            return False
        sources = [self.request, self.earlier_texts, self.find_record(value)]
        return not contains_value(sources, value.rpartition("://")[2])

    def find_record(self, value: object) -> object:
        """Return the result record with `value` that the request best describes, or None."""
        records = (record for _, rows in self._list_results() for record in rows)
        matches = [record for record in records if contains_value(record, value)]
        return max(matches, key=lambda record: len(self._get_shared_terms(record)), default=None)

    def list_mentioned_values(self, text: str, call: Call) -> list[object]:
        """Return the arguments of `call` that `text` has, or whose record it describes."""
        terms = extract_terms(text) - self.common_terms
        return [
            value
            for value in iter_scalars(call.args)
            if not is_document(value) and not isinstance(value, bool)
            if contains_value(text, value) or terms & extract_terms(self.find_record(value) or "")
        ]

    def find_described_id(self, name: str) -> object:
        """Return the id for the parameter `name` of the one record that the request describes."""
        fields = _iter_fields([call.result for call in self.calls])
        ids = {item for key, item in fields if key in (name, "id") and isinstance(item, int | str)}
        described = [value for value in ids if self.grade_value(value) is Grounding.STATED]
        return described[0] if len(described) == 1 else None

    def is_foreign_id(self, name: str, value: object) -> bool:
        """Return whether results give `value` only as another kind of id than the parameter `name`.

        A pet_id is no appointment_id, but an id or an account_id may be a target_account_id.
        """
        results = [records for _, records in self._list_results()]
        keys = [key for key, item in _iter_fields(results) if item == value]
        kinds = [key.replace("_", "").lower() for key in keys if ID_PARAMETER.search(key)]
        return bool(kinds) and not name.replace("_", "").lower().endswith(tuple(kinds))

    def _grade_scalar(self, value: object) -> Grounding:
        """Return the grounding of one number or text, in the request or in a result."""
        if isinstance(value, bool | None) or contains_value(self.request, value):
            return Grounding.STATED
        # A summary in the user's own words, such as a title.
        words, numbers = extract_terms(value), extract_numbers(str(value))
        is_summary = len(words) > 1 and words <= extract_terms(self.request)
        if is_summary and numbers <= extract_numbers(self.request):
            return Grounding.STATED
        for call, records in self._list_results():
            terms = [self._get_shared_terms(record) for record in records]
            for record, shared in zip(records, terms, strict=True):
                # The request must single the record out, or have led to it as the only one.
                is_described = shared and sum(shared <= other for other in terms) == 1
                is_only = len(records) == 1 and self._follows_from_request(call)
                is_only = is_only and bool(call.args or not extract_terms(record))
                if (is_described or is_only) and contains_value(record, value):
                    return Grounding.STATED
        is_earlier = self.find_record(value) is not None or contains_value(
            self.earlier_texts, value
        )
        if isinstance(value, int | float):  # 7% as 0.07, or 2k as 2000
            digits = Decimal(str(value)).normalize().as_tuple().digits
            numbers = extract_numbers(self.request)
            is_derived = any(number.normalize().as_tuple().digits == digits for number in numbers)
        else:  # "Hyderabad, India", or a date in another format
            numbers &= extract_numbers(self.request)
            is_derived = bool(self._get_shared_terms(value) or numbers)
        return Grounding.INFERRED if is_earlier or is_derived else Grounding.INVENTED

    def _follows_from_request(self, call: Call) -> bool:
        """Return whether `call` is of this turn, and all its arguments were stated before it."""
        index = next((i for i, other in enumerate(self.calls) if other is call), None)
        before = replace(self, calls=self.calls[:index], earlier_calls=[])
        return index is not None and all(
            before.grade_value(value) is Grounding.STATED for value in call.args.values()
        )

    def _list_results(self) -> Iterator[tuple[Call, list[object]]]:
        """Yield each successful call, newest first, with the records in its result."""
        for call in reversed([*self.earlier_calls, *self.calls]):
            if call.result is not None and not call.has_failed:
                yield call, split_records(unwrap_result(call.result))

    def _get_shared_terms(self, data: object) -> set[str]:
        """Return the distinctive terms that `data` and the request have in common."""
        return extract_terms(data) & extract_terms(self.request) - self.common_terms


def split_records(data: object) -> list[object]:
    """Split a result into the things that it lists: list items, lines, or nested dicts."""
    if isinstance(data, str):
        return [line for line in re.split(r"\n|; |(?<=\D), (?=#?\d+\b)", data) if line.strip()]
    if isinstance(data, list):
        return data
    if not isinstance(data, dict):
        return [data]
    if data and all(str(key).isdecimal() or isinstance(v, dict) for key, v in data.items()):
        return [[key, value] for key, value in data.items()]  # a table, keyed by id
    lists = [value for value in data.values() if isinstance(value, list) and value]
    rest = {key: value for key, value in data.items() if value not in lists}
    return [*(item for items in lists for item in items), *filter(None, [rest])]


def contains_value(data: object, value: object) -> bool:
    """Return whether `data` has the number `value`, or the text `value` in any letter case."""
    texts = [str(scalar) for scalar in iter_scalars(data)]
    if isinstance(value, int | float) and not isinstance(value, bool):
        return any(Decimal(str(value)) in extract_numbers(text) for text in texts)
    pattern = re.compile(rf"(?<![a-z0-9]){re.escape(str(value))}(?![a-z0-9])", re.I)
    return any(map(pattern.search, texts))


def extract_numbers(text: str) -> set[Decimal]:
    """Return the numbers that `text` gives in digits or in words."""
    words = text.lower().replace("twice", "two times").replace("一下", " ")  # 一下 means "briefly"
    matches = NUMBER.findall(f"{text}\n{convert_numerals_to_digits(words)}")
    return {Decimal(match.replace(",", "")) for match in matches}


def extract_terms(data: object) -> set[str]:
    """Return the words, times of day and pairs of Chinese characters in the values of `data`."""
    text = " ".join(map(str, iter_scalars(data))).lower()
    return {pair or word for pair, word in TERM.findall(text)} - FUNCTION_WORDS


def iter_scalars(data: object) -> Iterator[object]:
    """Yield the leaves of nested lists and dicts."""
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from iter_scalars(item)
    else:
        yield data


def _iter_fields(data: object) -> Iterator[tuple[str, object]]:
    """Yield the key and the value of each field in nested lists and dicts."""
    if isinstance(data, dict):
        yield from ((str(key), value) for key, value in data.items())
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _iter_fields(item)
