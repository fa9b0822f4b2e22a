"""Decode a call's arguments one at a time, each under its grammar, and keep the grounded ones."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from weatherkit.core.results import to_json
from weatherkit.models.local.agent_spec import ToolSpec
from weatherkit.models.local.grammar import (
    build_argument_grammar,
    build_choice_rule,
    parse_argument_output,
)
from weatherkit.models.local.planning import candidates, prompt
from weatherkit.models.local.planning.classifier import ASKED_THRESHOLD, score_aside, split_clauses
from weatherkit.models.local.planning.grounding import (
    Evidence,
    Grounding,
    contains_value,
    extract_terms,
    iter_scalars,
)
from weatherkit.models.local.transcript import RESULTS, Call

if TYPE_CHECKING:
    from weatherkit.models.local.runtime.engine import Engine

# The probability that an optional argument needs, as a multiple of the probability of None.
VALUE_RATIO = 4.0
SMALL_ENUM_SIZE, SMALL_ENUM_RATIO = 3, 40.0  # the model readily guesses among a few options
DESCRIBED_ENUM_RATIO = 5.0  # and among many, just after the parameter's description
MENTIONED_RATIO = 0.2  # if the message has a member of the enum, or the parameter's name
TEXT_RATIO = 0.6  # the probability is spread over a text's boundaries, or over many options
STRUCTURE_RATIO = 0.1  # the probability of an object or a list falls with each item
PARSED_TEXT_RATIO = 0.04  # as for text, but the parser has ruled out stray words
INFERRED_RATIO = 20.0  # a further factor for text that the user gave in another form
MIN_VALUE_PROBABILITY = 1e-7  # ends the search for a value that does not terminate
# The probability at which a copy of the user's words replaces a value with this grounding.
COPY_THRESHOLDS = {Grounding.INFERRED: 0.15, Grounding.INVENTED: 0.02}
CERTAIN_THRESHOLD = 0.7  # for a value that the model supplies itself, such as AAPL for Apple
CHOICE_THRESHOLD = 0.5  # for the model's choice of a boolean, an enum member or a key to count
RESULTS_THRESHOLD = 0.1
MIN_OMISSION = 0.02  # the probability of None at which a parsed value may be an aside
REPLACED_THRESHOLD = 0.8  # for an aside to be replaced by a phrase that the request asks about
MAX_ALTERNATIVES = 3


@dataclass
class Proposal:
    """A call that the model wrote, with the evidence for it."""

    call: Call
    probability: float = 1.0  # of the tool's name
    is_stated: bool = True  # whether the request supports every argument beyond doubt
    missing: list[str] = field(default_factory=list)  # required parameters without a value
    doubtful_ids: list[str] = field(default_factory=list)  # parameters whose id needs a lookup
    probabilities: dict[str, float] = field(default_factory=dict)  # of each unparsed argument
    matches_message: bool = True  # False if only a result seems to have suggested the tool
    is_restated: bool = False  # whether it follows a restated command, not the user's own words
    is_repetition: bool = False  # whether the message asks for an earlier call once more


@dataclass
class ArgumentDecoder:
    """Decode the arguments of `tool`. `previous` has the latest value of each parameter name."""

    engine: Engine
    tool: ToolSpec
    evidence: Evidence
    previous: Mapping[str, Any]
    prefix: str  # the start of the prompt, which the engine has loaded

    def decode_call(self, context: str) -> Proposal:
        """Return the call that follows `context`.

        Every parameter is prompted for in turn: left to skip some, the model skips wrong ones.
        Its description comes just before it, where the model heeds a format or a default.
        """
        tool, request = self.tool, self.evidence.request
        proposal, context = Proposal(Call(tool.name, {})), f"{context}{tool.name}("
        is_multiline = any(map(tool.get_parameter_description, tool.parameters))
        context += "\n" * is_multiline
        for name in tool.parameters:
            if is_multiline:
                context, end = f"{context}    # {tool.get_parameter_description(name)}\n    ", ",\n"
            else:  # some tokenizers have one token for the parenthesis and the line break
                end = ")\n" if name == list(tool.parameters)[-1] else ","
            value, grounding = self._decode_value(context + name, name, end, proposal)
            args, is_required = proposal.call.args, name in tool.required
            is_repeat = isinstance(value, str) and value in args.values() and not is_required
            if value is not None and grounding and not is_repeat:
                args[name] = value
                proposal.is_stated &= grounding is Grounding.STATED
            elif is_required:
                proposal.missing.append(name)
            code = prompt.format_value(value if is_required else args.get(name), request)
            context += f"{name}={code}{end if is_multiline else ', '}"
        return proposal

    def _decode_value(
        self, context: str, name: str, end: str, proposal: Proposal
    ) -> tuple[Any, Grounding]:
        """Return the argument `name` of `proposal`, or None to omit it, and its grounding."""
        tool, evidence = self.tool, self.evidence
        omission = 0.0 if name in tool.required else self.engine.score(context, "=None")
        threshold = MIN_VALUE_PROBABILITY + omission * self._get_required_ratio(name)

        def decode(grammar: str, minimum: float) -> tuple[Any, float]:
            output, probability = self.engine.decode(context, grammar, minimum)
            return parse_argument_output(output), probability if output else 0.0

        def choose(texts: list[str], minimum: float) -> tuple[Any, float]:
            rule = build_choice_rule(f"={to_json(text)}{end}" for text in texts)
            return decode(f"start: {rule}", minimum)

        sources = [*evidence.request.split("\n"), *evidence.earlier_texts]
        copy_grammar = build_argument_grammar(tool, name, end, sources)
        if tool.has_parser(name) and tool.accepts_text(name):
            used = [str(value) for value in proposal.call.args.values()]
            ranker = candidates.CandidateRanker(tool, name, evidence, self.previous.get(name), used)
            value = ranker.choose_value(*decode(copy_grammar, threshold), threshold, choose)
            others = ranker.list_other_phrases([*used, str(value)])
            if self._is_aside(value, others, context, end, omission):
                value = choose(others, 0.0)[0] if others else None
            return value, max(evidence.grade_value(value), Grounding.INFERRED)

        value, probability = decode(build_argument_grammar(tool, name, end), threshold)
        proposal.probabilities[name] = probability
        if value is RESULTS and probability < RESULTS_THRESHOLD:  # no text was likely either
            return None, Grounding.INVENTED
        if isinstance(value, dict):
            value = {k: item for k, item in value.items() if not evidence.is_invented_address(item)}
        elif evidence.is_invented_address(value):
            value, probability = decode(copy_grammar, COPY_THRESHOLDS[Grounding.INVENTED])
        grounding = self._grade_argument(name, value)
        scalars = list(iter_scalars(value))
        is_certain = bool(scalars) and probability >= CERTAIN_THRESHOLD
        # A description may ask for "Linz, Austria" or "EUR" where the user wrote "Linz" or "euros".
        is_converted = bool(tool.get_parameter_description(name)) and (is_certain or grounding)
        if tool.get_enum_values(name) or isinstance(value, bool):
            grounding = Grounding.STATED if probability >= CHOICE_THRESHOLD else Grounding.INFERRED
        elif grounding in COPY_THRESHOLDS and all(isinstance(item, str) for item in scalars):
            minimum = max(threshold, COPY_THRESHOLDS[grounding], probability if is_converted else 0)
            if (copy := decode(copy_grammar, minimum)[0]) is not None:
                return copy, self._grade_argument(name, copy)
        if is_converted and is_certain and isinstance(value, str):
            grounding = max(grounding, evidence.grade_value(value.partition(", ")[0]))
        if name in tool.required:
            return value, max(grounding, Grounding.INFERRED) if is_certain else grounding
        is_likely = probability >= min(CHOICE_THRESHOLD, threshold * INFERRED_RATIO)
        is_guess = grounding is Grounding.INFERRED and tool.accepts_text(name) and not is_likely
        return value, Grounding.INVENTED if is_guess else grounding

    def _is_aside(
        self, value: object, others: list[str], context: str, end: str, omission: float
    ) -> bool:
        """Return whether `value` is only mentioned in passing, as in "Good morning, is it cold?".

        Neither prompt is reliable alone. So the classifier's odds weight those of `omission`,
        unless it also finds that the message asks about one of the `others` instead.
        """
        engine, message = self.engine, self.evidence.message
        *clauses, request = split_clauses(message) or [""]  # the request is usually the last
        if not isinstance(value, str) or not contains_value(clauses, value):
            return False
        # A phrase that two parameters accept, such as a target city, may belong to the other one.
        alternatives = [p for p in others if p in request and self.tool.count_parsers(p) == 1]
        if not alternatives and omission < MIN_OMISSION:
            return False
        probability = engine.decode(context, f"start: {to_json(f'={to_json(value)}{end}')}")[1]
        draft, aside = engine.draft, score_aside(engine, message, value)
        is_replaced = aside >= REPLACED_THRESHOLD and any(
            score_aside(engine, message, phrase) < ASKED_THRESHOLD
            for phrase in alternatives[:MAX_ALTERNATIVES]
        )
        engine.start_task(self.prefix)
        engine.draft = draft
        return is_replaced or (aside >= 0.5 and aside * omission > (1 - aside) * probability)

    def _grade_argument(self, name: str, value: object) -> Grounding:
        """Return the grounding of the argument `value`. An enum's members need no other source."""
        schema = to_json([self.tool.parameters[name], self.tool.definitions])
        scalars = [
            True if isinstance(scalar, str) and to_json(scalar) in schema else scalar
            for scalar in iter_scalars(value)
        ]
        grounding = Grounding.STATED if value is RESULTS else self.evidence.grade_value(scalars)
        non_booleans = (item for item in iter_scalars(value) if not isinstance(item, bool | None))
        if isinstance(value, dict) and any(map(self.evidence.grade_value, non_booleans)):
            # One field in another form, such as "es" for Spanish, must not discard the others.
            return max(grounding, Grounding.INFERRED)
        return grounding

    def _get_required_ratio(self, name: str) -> float:
        """Return how many times likelier than None a value of the optional `name` must be."""
        if self.tool.accepts_text(name):
            return PARSED_TEXT_RATIO if self.tool.has_parser(name) else TEXT_RATIO
        kind = self.tool.resolve_types(self.tool.parameters[name])[0].get("type")
        if kind in ("object", "array"):
            return STRUCTURE_RATIO
        options, request = self.tool.get_enum_values(name), self.evidence.request
        is_large = len(options) > SMALL_ENUM_SIZE
        if any(contains_value(request, option) for option in options if isinstance(option, str)):
            return MENTIONED_RATIO
        if is_large and not self.tool.get_parameter_description(name):
            return TEXT_RATIO
        if extract_terms(name) & extract_terms(request):  # "make it private"
            return MENTIONED_RATIO
        if options:
            return DESCRIBED_ENUM_RATIO if is_large else SMALL_ENUM_RATIO
        return VALUE_RATIO
