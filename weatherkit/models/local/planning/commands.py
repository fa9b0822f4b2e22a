"""Find the commands in a compound message, and the items that it excludes or retracts.

The two prompts fail on different messages, so each is used to check the other.
"""

from __future__ import annotations

import json
import re
from functools import lru_cache
from typing import TYPE_CHECKING

from weatherkit.models.local.grammar import TEXT_RULE, build_span_rule
from weatherkit.models.local.planning import prompt
from weatherkit.models.local.planning.classifier import remove_politeness, split_clauses
from weatherkit.models.local.planning.grounding import Evidence, extract_terms, iter_scalars
from weatherkit.models.local.transcript import Call

if TYPE_CHECKING:
    from weatherkit.models.local.runtime.engine import Engine

# The model often overlooks these words. A match selects no tool: it only subjects a write to the
# checks in this module. An exclusion applies to what follows it, a correction to what precedes it.
EXCLUSION_WORD = re.compile(
    r"\b(not?|never|nor|without|except|but|instead|rather|apart|besides|other than|scratch|forget"
    r"|(keep|leave) (?!an? |it |that |this |them ))\b|n['’]t\b|\bdont\b"
    r"|不|(?<![分特类類区區级級性])[别別]|勿|除了|[除以之]外|保留|留[着著在]",
    re.I,
)
NEGATION_WORD = re.compile(
    rf"{EXCLUSION_WORD.pattern}|算了|等等|[错錯]了"
    r"|\b(sorry|oops|I meant?|wait|actually|(hang|hold) on|kidding|make (it|that))\b",
    re.I,
)
EXEMPTION_THRESHOLD = 0.5
RESTATEMENT_THRESHOLD = 0.1
COMMANDS_GRAMMAR = r'start: " [" TEXT (", " TEXT){0,9} "]\n"' + TEXT_RULE


@lru_cache(maxsize=64)
def list_commands(engine: Engine, message: str) -> list[str]:
    """Restate `message` as one simple command for each item, with its corrections applied.

    The model restates a question or a refusal as a command too, so this is no evidence of intent.
    """
    message = remove_politeness(message)
    engine.start_task(prefix := prompt.load_prompt("commands"))
    engine.draft = engine.encode(f' -> ["{message}"]\n')
    output, _ = engine.decode(f'{prefix}"{message}" ->', COMMANDS_GRAMMAR, RESTATEMENT_THRESHOLD)
    commands = json.loads(output, strict=False) if output else [message]
    # An excluded item may become a command of its own: "Keep Dune".
    return [text for text in commands if not EXCLUSION_WORD.search(text)] or commands


def may_be_excluded(engine: Engine, call: Call, evidence: Evidence) -> bool:
    """Return whether a negation, an exception or a correction may apply to the call's values.

    Either signal is enough: a value is in a clause with one, or in the words that it exempts.
    """
    message = evidence.message
    if not NEGATION_WORD.search(message):
        return False
    if not evidence.list_mentioned_values(message, call):
        # A call that names nothing, such as delete_all(), cannot honour an exception.
        return not prompt.takes_document(call)
    clauses = filter(NEGATION_WORD.search, split_clauses(message))
    is_negated = any(evidence.list_mentioned_values(clause, call) for clause in clauses)
    return is_negated or is_exempt(engine, call, evidence)


def is_excluded(engine: Engine, call: Call, evidence: Evidence, is_restated: bool) -> bool:
    """Return whether `call` must not be offered, because of a negation in the message.

    Unless `is_restated`, the restated commands may still lead to the same call.
    """
    message = evidence.message
    if not NEGATION_WORD.search(message):
        return False
    if prompt.takes_document(call):  # a restatement may omit a file name
        return is_exempt(engine, call, evidence, EXEMPTION_THRESHOLD)
    if _is_record_excepted(call, evidence):
        return True
    commands = list_commands(engine, message)
    restated = evidence.list_mentioned_values("\n".join(commands), call)
    if any(value not in restated for value in evidence.list_mentioned_values(message, call)):
        return True
    if any(map(EXCLUSION_WORD.search, commands)):  # "all except the rent", or a negation in a note
        return is_exempt(engine, call, evidence, EXEMPTION_THRESHOLD)
    # Of several commands, one may be what the message retracts.
    return (len(commands) > 1 or not is_restated) and may_be_excluded(engine, call, evidence)


def is_exempt(engine: Engine, call: Call, evidence: Evidence, threshold: float = 0.0) -> bool:
    """Return whether `call` acts on the words that the message most likely excludes.

    Words whose probability is under `threshold` count only if an exclusion precedes them.
    """
    span, probability = _find_exemption(engine, evidence.message)
    preceding_text = evidence.message.lower().partition(span.lower())[0]
    return bool(evidence.list_mentioned_values(span, call)) and (
        probability >= threshold or bool(EXCLUSION_WORD.search(preceding_text))
    )


def _is_record_excepted(call: Call, evidence: Evidence) -> bool:
    """Return whether all that follows an exclusion describes a record of `call`: "not the cake"."""
    values = (value for value in iter_scalars(call.args) if not isinstance(value, bool))
    records = [evidence.find_record(value) or "" for value in values]
    parts = (EXCLUSION_WORD.split(clause) for clause in split_clauses(evidence.message))
    exceptions = (extract_terms(texts[-1]) for texts in parts if len(texts) > 1)
    return any(terms and terms <= extract_terms(records) for terms in exceptions)


@lru_cache(maxsize=64)
def _find_exemption(engine: Engine, message: str) -> tuple[str, float]:
    """Return the words that `message` most likely excludes, and their probability."""
    engine.start_task(prefix := prompt.load_prompt("exclusions"))
    grammar = r'start: " \"" SPAN "\"\n"' + build_span_rule([message])
    output, probability = engine.decode(f'{prefix}"{message}" spares:', grammar)
    return (output or "").strip()[1:-1] or message, probability
