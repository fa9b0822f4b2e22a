"""Choose the text for a parameter that has a parser (`@reads`).

The model's probabilities are weighted by what the parser makes of each candidate: "olly" is
unlikely to be a city, and "Naples" is likely to continue with ", Florida".
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from weatherkit.language import detect_traditional
from weatherkit.models.local.agent_spec import ToolSpec
from weatherkit.models.local.grammar import SEGMENT, list_phrases
from weatherkit.models.local.planning.grounding import Evidence

# Relative to a complete phrase of the message. No weight is zero, since the tool may resolve
# text that its offline parser does not know.
UNPARSED_WEIGHT = 0.01
TRUNCATED_WEIGHT = 0.002
CARRIED_WEIGHT = 0.05  # an earlier value, where the message has an unused one of its own
JOINED_WEIGHT = 250.0  # the earlier value, changed by a phrase of the message
OMITTED_WEIGHT = 0.002  # no value, where the message has an unused one
SPLICED_WEIGHT = 10.0  # the earlier value, with a word of the message in place of its first

Chooser = Callable[[list[str], float], tuple[Any, float]]  # texts, threshold -> best, probability


@dataclass
class CandidateRanker:
    """Rank the texts for the parameter `name`, whose latest value was `previous`."""

    tool: ToolSpec
    name: str
    evidence: Evidence
    previous: object
    used: list[str]  # the text of the call's other arguments

    def choose_value(
        self, value: Any, probability: float, threshold: float, choose: Chooser
    ) -> Any:
        """Return the model's `value` or a candidate that outweighs it, or None to omit it."""
        if not isinstance(value, str):
            return value or self._choose_unused_phrase(threshold, choose)
        score = probability * self._get_weight(value)
        # "Paris, Idaho" must not become Paris only because the parser does not know it.
        phrases = [text for text in self._complete_phrases if not value.startswith(f"{text},")]
        groups = [
            (phrases, 1.0),
            (self._joined_candidates, JOINED_WEIGHT),
            (self._spliced_candidates, SPLICED_WEIGHT),
        ]
        if self._parse_text(value) is None:
            earlier = filter_parsable(self.tool, self.name, self.evidence.earlier_texts)
            groups.append((earlier, UNPARSED_WEIGHT if score else 1.0))
        for texts, weight in groups:
            if texts and value not in texts:
                other, other_probability = choose(texts, max(score, threshold) / weight)
                if other:
                    value, score = other, other_probability * weight
        if score >= threshold or self._parse_text(value) is not None:
            return value
        return self._choose_unused_phrase(threshold, choose)

    def list_other_phrases(self, used: list[str]) -> list[str]:
        """Return the complete phrases that overlap none of the texts in `used`."""
        texts = [text.lower() for text in used]
        return [
            phrase
            for phrase in self._complete_phrases
            if not any(phrase.lower() in text or text in phrase.lower() for text in texts)
        ]

    def _choose_unused_phrase(self, threshold: float, choose: Chooser) -> Any:
        """Return a parsable phrase of the message that no other argument uses, or None.

        A place or a day that the message names is omitted only if the model is very sure.
        """
        unused = self.list_other_phrases(self.used)
        # The model hardly knows the day words of Cantonese, such as 聽日, so the parser decides.
        if traditional := [phrase for phrase in unused if detect_traditional(phrase)]:
            return choose(traditional, 0.0)[0]
        return choose(unused, threshold * OMITTED_WEIGHT)[0] if unused else None

    def _get_weight(self, value: str) -> float:
        """Return the factor on the model's probability of `value`, by how the parser reads it."""
        if self._parse_text(value) is None:
            # Text that another parameter can parse is in the wrong one: city="明天中午".
            is_misplaced = self.tool.count_parsers(value) > 0
            is_fragment = any(value in phrase for phrase in self._complete_phrases)
            return 0.0 if is_misplaced or is_fragment else UNPARSED_WEIGHT
        if value in self._joined_candidates:
            return JOINED_WEIGHT
        if value.lower() in self.evidence.request.lower():
            return 1.0 if self._is_complete(value) else TRUNCATED_WEIGHT
        if value != self.previous and any(
            value.endswith(f", {text}") for text in self._parsable_phrases
        ):
            return TRUNCATED_WEIGHT  # a join that changes nothing, makes a list, or cuts a phrase
        used = [self._parse_text(str(call.args.get(self.name, ""))) for call in self.evidence.calls]
        return (
            CARRIED_WEIGHT
            if any(self._parse_text(p) not in used for p in self._complete_phrases)
            else 1.0
        )

    @cached_property
    def _parsable_phrases(self) -> list[str]:
        """The phrases of the message that the parameter's parser accepts."""
        return filter_parsable(self.tool, self.name, self.evidence.request.split("\n"))

    @cached_property
    def _complete_phrases(self) -> list[str]:
        """The parsable phrases that are not a truncation of a longer one."""
        return list(filter(self._is_complete, self._parsable_phrases))

    @cached_property
    def _joined_candidates(self) -> list[str]:
        """Each phrase after as much of the previous value as it changes: "Friday, evening"."""
        if not isinstance(previous := self.previous, str):
            return []
        parts = filter_parsable(self.tool, self.name, [previous])
        heads = [previous, *(text for text in reversed(parts) if previous.startswith(text))]
        joins = []
        for phrase in (text for text in self._complete_phrases if previous not in text):
            if head := next((text for text in heads if self._changes_value(text, phrase)), ""):
                # The model prefers "tomorrow evening" to "tomorrow, evening".
                forms = [f"{head}{gap}{phrase}" for gap in (", ", " ", "")]
                joins += [
                    form for form in forms if self._parse_text(form) == self._parse_text(forms[0])
                ]
        return joins

    @cached_property
    def _spliced_candidates(self) -> list[str]:
        """The previous value with its first word replaced by each word of the message.

        They serve a message with no value of its own: "and this one?" after "last weekend".
        """
        if self._complete_phrases or not isinstance(self.previous, str):
            return []
        segments = SEGMENT.findall(self.previous)
        tail, words = "".join(segments[1:]), SEGMENT.findall(self.evidence.request)
        texts = dict.fromkeys(word + tail for word in words if word.isalpha() and tail)
        return [
            t for t in texts if self._parse_text(t) not in (None, self._parse_text(self.previous))
        ]

    def _is_complete(self, phrase: str) -> bool:
        """Return whether `phrase` has the same value as the longest parsable phrase around it."""
        around = (text for text in self._parsable_phrases if phrase.lower() in text.lower())
        return self._parse_text(max(around, key=len, default=phrase)) == self._parse_text(phrase)

    def _changes_value(self, head: str, phrase: str) -> bool:
        """Return whether the two together mean a third value, as "Paris, Texas" does."""
        joined = self._parse_text(f"{head}, {phrase}")
        lists = (f"{head} and {phrase}", f"{head}, {phrase} and {head}")
        is_list = all(self._parse_text(text) == joined for text in lists)
        return (
            joined not in (None, self._parse_text(head), self._parse_text(phrase)) and not is_list
        )

    def _parse_text(self, text: str) -> object:
        """Return the parameter's parsed value for `text`, or None."""
        return self.tool.parse_argument(self.name, text)


def filter_parsable(tool: ToolSpec, name: str, sources: list[str]) -> list[str]:
    """Return the phrases of `sources` that the parser of the parameter `name` accepts."""
    phrases = list_phrases(sources) if tool.has_parser(name) else []
    return [phrase for phrase in phrases if tool.parse_argument(name, phrase) is not None]


def guess_arguments(tool: ToolSpec, message: str) -> dict[str, str]:
    """Return the longest value that each parser finds in `message`, in its shortest form."""
    guesses = {}
    for name in tool.parameters:
        if phrases := filter_parsable(tool, name, [message]):
            longest = tool.parse_argument(name, max(phrases, key=len))
            equal = (text for text in phrases if tool.parse_argument(name, text) == longest)
            guesses[name] = min(equal, key=len)
    return guesses
