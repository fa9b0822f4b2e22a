"""Check that an id in a call belongs to the record which the user means."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from weatherkit.models.local.agent_spec import AgentSpec, ToolSpec
from weatherkit.models.local.answers import unwrap_result
from weatherkit.models.local.planning import intent
from weatherkit.models.local.planning.arguments import CHOICE_THRESHOLD, Proposal
from weatherkit.models.local.planning.grounding import (
    ID_PARAMETER,
    Evidence,
    Grounding,
    contains_value,
    extract_terms,
    iter_scalars,
)
from weatherkit.models.local.transcript import Call

if TYPE_CHECKING:
    from weatherkit.models.local.runtime.engine import Engine

KEY_THRESHOLD = 0.7  # under it, the text for a key such as `code` may be a description


@dataclass
class IdReviewer:
    """Review ids against `evidence`, whose calls are those that this turn has completed."""

    engine: Engine
    agent: AgentSpec
    evidence: Evidence

    def is_id(self, tool: ToolSpec, name: str) -> bool:
        """Return whether `name` is named like an id, or is a write's text that others share."""
        if ID_PARAMETER.search(name):
            return True
        tools = [other for other in self.agent.tools.values() if other.required[:1] == [name]]
        is_shared = tool in tools and len(tools) > 1
        return is_shared and tool.accepts_text(name) and intent.may_change_data(self.engine, tool)

    def list_rejected_keys(self, call: Call) -> list[str]:
        """Return the id parameters to which the failed `call` gave a word, such as a name."""
        tool = self.agent.tools.get(call.name)
        words = (name for name, value in call.args.items() if _is_word(value))
        return [name for name in words if tool and self.is_id(tool, name)]

    def review_ids(self, proposal: Proposal) -> None:
        """Mark the doubtful ids in `proposal`, and correct or remove those that are guesses."""
        tool, args = self.agent.tools[proposal.call.name], proposal.call.args
        for name in [name for name in tool.required if name in args]:
            probability = proposal.probabilities.get(name, 1.0)
            is_doubtful_key = probability < KEY_THRESHOLD and self.is_id(tool, name)
            if not ID_PARAMETER.search(name) and not is_doubtful_key:
                continue
            # In "Move Bob to Green", the new value does not describe a record that is on Green.
            other_terms = extract_terms([value for key, value in args.items() if key != name])
            evidence = replace(self.evidence, common_terms=self.evidence.common_terms | other_terms)
            is_invented = evidence.grade_value(args[name]) is Grounding.INVENTED
            is_guess = is_invented and intent.may_change_data(self.engine, tool)
            is_guess = is_guess or self._is_quantity(tool, args[name])
            if not is_guess and self._is_doubtful(name, args[name]):
                proposal.doubtful_ids.append(name)
                # With no result to contradict it, a word may well be the id.
                is_word = isinstance(args[name], str) and not any(
                    unwrap_result(call.result or {}) for call in evidence.calls
                )
                proposal.is_stated &= is_word and evidence.find_record(args[name]) is None
            if not is_guess and evidence.grade_value(args[name]) is Grounding.INFERRED:
                # From a long list, the model may copy the id of a neighbouring record.
                proposal.is_stated = False
                described_id = evidence.find_described_id(name)
                args[name] = described_id or args[name]
                is_guess = probability < CHOICE_THRESHOLD and not described_id
            if is_guess:
                proposal.missing.append(name)
                del args[name]

    def _is_doubtful(self, name: str, value: object) -> bool:
        """Return whether `value` is a guess, another kind of id, or a word such as "printer"."""
        evidence = self.evidence
        if value == 1:  # the model's usual guess, which "that one" or 一条 would seem to state
            request = re.sub(r"一|\bone\b", " ", evidence.request, flags=re.I)
            if replace(evidence, request=request).grade_value(value) < Grounding.STATED:
                return True
        # In "Add a tea and delete the taxi", the model takes the id that the tea has just received.
        writes = intent.filter_writes(self.engine, self.agent, evidence.calls)
        if value in iter_scalars([call.result for call in writes]):
            return value not in iter_scalars([call.args for call in evidence.calls])
        results = [call.result for call in [*evidence.earlier_calls, *evidence.calls]]
        is_unknown = _is_word(value) and value not in iter_scalars(results)
        return is_unknown or evidence.is_foreign_id(name, value)

    def _is_quantity(self, tool: ToolSpec, value: object) -> bool:
        """Return whether a write's id is only a number in the message that means something else."""
        message = self.evidence.message
        return (
            isinstance(value, int)
            and Evidence("", self.evidence.calls).find_record(value) is None
            and contains_value(message, value)
            and message != str(value)
            and intent.may_change_data(self.engine, tool)
            and not intent.is_identifier(self.engine, message, value)
        )


def _is_word(value: object) -> bool:
    """Return whether `value` is text that does not look like an id."""
    return isinstance(value, str) and not re.search(r"[\d_-]", value)
