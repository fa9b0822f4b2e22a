"""Select the tool results that RESULTS stands for.

The model sees the conversation as code in which each result is a variable (prompts/selection.txt).
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from weatherkit.core.results import to_json
from weatherkit.models.local.agent_spec import TRANSFER_TOOL, AgentSpec
from weatherkit.models.local.grammar import (
    build_argument_grammar,
    build_choice_rule,
    parse_argument_output,
)
from weatherkit.models.local.planning import intent, prompt
from weatherkit.models.local.planning.classifier import score_aside
from weatherkit.models.local.planning.coverage import list_unused_phrases
from weatherkit.models.local.planning.grounding import contains_value
from weatherkit.models.local.transcript import RESULTS, Call, TranscriptTurn, is_document

if TYPE_CHECKING:
    from weatherkit.models.local.runtime.engine import Engine

SELECTION_THRESHOLD = 0.7
# The model tends to select everything, so the default selection need not be its favourite.
DEFAULT_SELECTION_THRESHOLD = 0.33
NOTE_THRESHOLD, NEW_NOTE_THRESHOLD = 0.35, 0.8  # to keep a note, and to replace RESULTS with one
ASIDE_THRESHOLD = 0.9  # from it, a word such as "nice" does not hold up a save
MAX_RESULTS = 20
MAX_MESSAGE_CHARACTERS, MAX_VARIABLE_CHARACTERS = 80, 40


def list_results(agent: AgentSpec, turns: list[TranscriptTurn]) -> list[Call]:
    """Return the latest distinct query calls, whose results can be passed on.

    A failed call is included only if no later turn made a query.
    """
    results: list[Call] = []
    for turn in turns:
        if new := [call for call in turn.calls if _is_query(agent, call)]:
            kept = [call for call in results if not call.has_failed and call not in new]
            results = kept + [call for i, call in enumerate(new) if call not in new[i + 1 :]]
    return results[-MAX_RESULTS:]


def format_label(call: Call) -> str:
    """Return a short name for the result of `call`."""
    return ", ".join(map(str, call.args.values())) or call.name


def mentions_unfetched_value(
    engine: Engine, agent: AgentSpec, turns: list[TranscriptTurn], call: Call
) -> bool:
    """Return whether a request for `call` names something with no result yet: "Save Rome's".

    What follows the first command is another request, as in "Save that, then check Rome".
    """
    message = intent.cut_after_first_command(engine, turns[-1].message)
    known = [str(value) for other in list_results(agent, turns) for value in other.args.values()]
    known += [value for value in call.args.values() if isinstance(value, str) and "." in value]
    queries = (tool for tool in agent.tools.values() if tool.is_read_only)
    phrases = list_unused_phrases(queries, message, known)
    return any(score_aside(engine, message, phrase) < ASIDE_THRESHOLD for phrase in phrases)


@dataclass
class ResultSelector:
    """Select results for `call`. `has_other_writes` is whether the request has more such calls."""

    engine: Engine
    agent: AgentSpec
    turns: list[TranscriptTurn]
    call: Call
    has_other_writes: bool = False

    def select_results(self) -> list[Call]:
        """Return the selected calls. In doubt return none, so that the user is asked."""
        results = list_results(self.agent, self.turns)
        default = self._get_default_selection(results)
        if len(results) < 2 or (self.has_other_writes and len(default) == 1):
            return default
        context = f"{self._build_context(results)}=["
        variables = _name_variables(results)

        def score(calls: list[Call], threshold: float) -> float:
            names = ", ".join(name for name, call in variables.items() if call in calls)
            return self.engine.score(context, names, threshold, suffix="]")

        default_probability = score(default, DEFAULT_SELECTION_THRESHOLD)
        if default_probability > 0.5:
            return default
        name = build_choice_rule(variables)
        grammar = rf'start: ({name}) (", " ({name})){{0,{len(results)}}} ("])\n" | "],")'
        names = re.findall(r"\w+", self.engine.decode(context, grammar)[0] or "")
        selected = [call for name, call in variables.items() if name in names]
        if default_probability and all(call in selected for call in default):
            return default
        return selected if selected and score(selected, SELECTION_THRESHOLD) else []

    def review_content(self, name: str) -> object:
        """Return the argument `name` as either the user's own text or RESULTS.

        This prompt tells a note from a reference to results better than the planner's does.
        """
        value, results = self.call.args[name], list_results(self.agent, self.turns)
        if not results or (value is RESULTS and self.turns[-1].calls):
            return value
        context = self._build_context(results)
        threshold = NEW_NOTE_THRESHOLD if value is RESULTS else NOTE_THRESHOLD
        if not self.engine.score(context, '="', threshold):
            return RESULTS
        if value is RESULTS:
            tool, sources = self.agent.tools[self.call.name], [self.turns[-1].message]
            output, _ = self.engine.decode(
                context, build_argument_grammar(tool, name, ")\n", sources)
            )
            note = parse_argument_output(output)
            return RESULTS if note in (None, *self.call.args.values()) else note
        return value

    def _get_default_selection(self, results: list[Call]) -> list[Call]:
        """The results since this turn's last write; or those that it names; or the latest."""
        turn = self.turns[-1]
        fresh: list[Call] = []
        for call in turn.calls:
            fresh = [*fresh, call] if _is_query(self.agent, call) else []
        counts = [sum(contains_value(turn.message, v) for v in c.args.values()) for c in results]
        named = [call for call, n in zip(results, counts, strict=True) if 0 < n == max(counts)]
        by_turn = (list_results(self.agent, [turn]) for turn in reversed(self.turns))
        fresh = [call for call in results if call in fresh]
        return fresh or named or next(filter(None, by_turn), [])

    def _build_context(self, results: list[Call]) -> str:
        """Start the task, and return its prompt up to the value of the content."""
        self.engine.start_task(prefix := prompt.load_prompt("selection"))
        variables, texts = _name_variables(results), []
        for turn in self.turns:
            code = "".join(
                f"{name} = {call.name}({to_json([*call.args.values()])[1:-1]})\n"
                for name, call in variables.items()
                if any(call is other for other in turn.calls)
            )
            message = prompt.collapse_whitespace(turn.message)
            if turn is self.turns[-1]:
                texts.append(f"{message}\n{code}")
            elif code:
                texts.append(f"{message[:MAX_MESSAGE_CHARACTERS]}\n{code}")
        # A file name tells several writes apart. For a single write it only misleads.
        values = self.call.args.values() if self.has_other_writes else []
        others = [to_json(value) for value in values if not is_document(value)]
        return (
            f"{prefix}{prompt.join_turns(texts)}{self.call.name}({', '.join([*others, 'content'])}"
        )


def _is_query(agent: AgentSpec, call: Call) -> bool:
    """Return whether `call` fetches data: it is no write, takes no document and is no transfer."""
    is_write = call.name in agent.tools and agent.tools[call.name].policy.writes
    return not (is_write or prompt.takes_document(call) or call.name == TRANSFER_TOOL)


def _name_variables(results: list[Call]) -> dict[str, Call]:
    """Return `results` by variable name, such as r2_oslo.

    By number alone the model miscounts; by name alone it selects them all.
    """
    subjects = [str(next(iter(call.args.values()), call.name)) for call in results]
    variables = {}
    for number, (call, subject) in enumerate(zip(results, subjects, strict=True), 1):
        words = re.findall(r"\w+", subject if subjects.count(subject) == 1 else format_label(call))
        variables["_".join([f"r{number}", *words]).lower()[:MAX_VARIABLE_CHARACTERS]] = call
    return variables
