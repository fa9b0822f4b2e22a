"""Label a line with one of the few-shot prompts in prompts/."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from weatherkit.models.local.planning import prompt

if TYPE_CHECKING:
    from weatherkit.models.local.runtime.engine import Engine

LABELS = {
    "effects": ("reads", "writes", "remembers"),
    "intents": ("command", "refusal", "question", "maybe", "statement"),
    "changes": ("none", "one", "two"),
    "numbers": ("id", "quantity"),
    "relevance": ("aside",),
    "confirmations": ("yes", "no", "other"),
}
ASKED_THRESHOLD = 0.25  # under this probability of an aside, the message asks about a phrase
# 、 separates list items in Chinese, and after hiragana it separates clauses.
CLAUSE_END = re.compile(r"[,;.!?](?:\s|$)|[，；。！？\n]|(?<=[ぁ-ゖ])、")
# The model confuses "Can you pay?" with "Can I pay?", and "Please pay" with "Please don't pay", so
# it reads both as "pay".
POLITE_REQUEST = re.compile(
    r"(?:^|(?<=[,.!] ))(?:(?:can|could|will) (?:you|u) |would you (?:please|mind) |please,? )+"
    r"([^?]*)\??",
    re.I,
)


@lru_cache(maxsize=1024)
def score_labels(engine: Engine, task: str, line: str) -> dict[str, float]:
    """Return the probability of each label of `task` as the continuation of `line`."""
    engine.start_task(prefix := prompt.load_prompt(task))
    return {label: engine.score(prefix + line, f" {label}") for label in LABELS[task]}


def classify_message(engine: Engine, message: str, task: str = "intents") -> dict[str, float]:
    """Return the probability of each label of `task` for the user's `message`."""
    return score_labels(engine, task, f'"{remove_politeness(message)}" is:')


def score_aside(engine: Engine, message: str, phrase: str) -> float:
    """Return the probability that `phrase` is not what `message` asks about: "Good morning"."""
    line = f'In "{prompt.collapse_whitespace(message)}", "{phrase}" is:'
    return score_labels(engine, "relevance", line)["aside"]


def split_clauses(text: str) -> list[str]:
    """Split `text` at the punctuation that ends a clause."""
    return [clause for clause in map(str.strip, CLAUSE_END.split(text)) if clause]


def remove_politeness(message: str) -> str:
    """Return `message` on one line, with each polite request as a bare command."""
    return POLITE_REQUEST.sub(r"\1", prompt.collapse_whitespace(message))
