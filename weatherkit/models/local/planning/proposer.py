"""Let the model continue the conversation with calls: it picks each tool, then its arguments."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from weatherkit.models.local.agent_spec import AgentSpec, ToolSpec
from weatherkit.models.local.planning import intent, prompt, selection
from weatherkit.models.local.planning.arguments import ArgumentDecoder, Proposal
from weatherkit.models.local.planning.candidates import guess_arguments
from weatherkit.models.local.planning.grounding import (
    Evidence,
    Grounding,
    extract_numbers,
    extract_terms,
    iter_scalars,
)
from weatherkit.models.local.planning.ids import IdReviewer
from weatherkit.models.local.planning.matching import WEAK_MATCH, ToolMatcher
from weatherkit.models.local.transcript import (
    FOLLOW_UP_SEPARATOR,
    RESULTS,
    Call,
    TranscriptTurn,
    list_calls,
)

if TYPE_CHECKING:
    from weatherkit.models.local.runtime.engine import Engine

# The probability that a tool's name needs, against every name that the model might make up.
FIRST_CALL_THRESHOLD = 0.12
NEXT_CALL_THRESHOLD = 0.4
AFTER_RESULT_THRESHOLD = 0.55  # a result on the line before makes any further call likelier
DELEGATED_THRESHOLD = 0.01
COMPANION_THRESHOLD = 0.05  # for a tool that the last turn called beside those called so far
SUPPLIER_THRESHOLD, ID_SUPPLIER_THRESHOLD = 0.4, 0.02  # users know names, and rarely ids
LISTING_THRESHOLD = 0.001
INSTRUCTION_THRESHOLD = 0.3  # for a missing value, to be taken from the instruction
MAX_CALLS, MAX_REPETITIONS, MAX_SEARCHES = 32, 10, 2
MAX_INSTRUCTION_CHARACTERS = 600


class CallProposer:
    """Propose calls for the last of `turns`, after those that it has already made."""

    def __init__(
        self, engine: Engine, agent: AgentSpec, turns: list[TranscriptTurn], has_input: bool
    ) -> None:
        self.has_input = has_input  # whether a pipeline provides the text for RESULTS
        self.engine, self.agent, self.turns, self.turn = engine, agent, turns, turns[-1]
        self.history = prompt.select_history(turns)
        # Resuming a request repeats its read-only calls.
        repeated = [c for c in self.turn.active_calls if agent.is_read_only(c.name)]
        inherited = [call for call in self.turn.inherited_calls if call not in repeated]
        self.completed = [*inherited, *self.turn.active_calls]
        earlier_calls = list_calls(self.history)
        texts = [*(turn.message for turn in self.history), *prompt.list_text_values(self.history)]
        self.evidence = Evidence(
            self.turn.user_text, self.completed, texts, earlier_calls, extract_terms([*agent.tools])
        )
        self.ids = IdReviewer(engine, agent, self.evidence)
        self.matcher = ToolMatcher(engine, agent, self.history, self.turn.message)
        self.previous = {name: v for call in earlier_calls for name, v in call.args.items()}
        self.prefix, message = prompt.build_prefix(agent), self.turn.message
        request = self.prefix + prompt.format_conversation(agent, self.history, message)
        recent = prompt.join_recent_messages(self.history, message)
        self.context = request + prompt.format_calls(agent, self.completed, recent)

    def start_task(self) -> str:
        """Load the agent's prompt prefix, and return the prompt up to the next call."""
        self.engine.start_task(self.prefix)
        return self.context

    def propose_calls(self) -> list[Proposal]:
        """Return the next calls that need no result from one another."""
        batch: list[Proposal] = []
        while len(self.completed) + len(batch) < MAX_CALLS:
            pending = [proposal.call for proposal in batch]
            proposal = self._propose_next_call(pending)
            if not proposal:
                break
            if count := self._count_equal_calls(proposal.call, pending):
                if not batch and count < self._get_requested_count(proposal.call):
                    batch.append(replace(proposal, is_stated=False, is_repetition=True))
                break
            if batch and self._depends_on_batch(proposal, pending):
                break
            batch.append(proposal)
            if proposal.missing:
                break
        return batch

    def propose_best_call(self) -> Proposal | None:
        """Return a call of the likeliest tool, even if its name is under the usual threshold."""
        choice = self._choose_tool([*self.agent.tools.values()], [], minimum=DELEGATED_THRESHOLD)
        return choice and replace(self.decode_call(choice[0]), probability=choice[1])

    def propose_recovery(self, failed: Call) -> list[Proposal]:
        """Return a lookup for the key that `failed` got wrong, and after it the corrected call."""
        tool = self.agent.tools[failed.name]
        if self.completed[-1] is failed:
            doubtful = Proposal(failed, doubtful_ids=self.ids.list_rejected_keys(failed))
            return [*filter(None, [self._propose_supplier(tool, doubtful)])]
        retry = replace(self.decode_call(tool), probability=0.0)  # so that the user is asked
        return [retry] if retry.is_stated and not retry.missing else []

    def decode_call(self, tool: ToolSpec, pending: Iterable[Call] = (), hint: str = "") -> Proposal:
        """Return a call of `tool`, written after the `pending` calls and the comment `hint`."""
        pending = list(pending)
        context = self._build_context(pending) + (hint and f"# {hint}\n")
        self.engine.draft = self.engine.encode(f"{self._draft_calls[tool.name]}\n#")
        evidence = replace(self.evidence, calls=[*self.completed, *pending])
        evidence.earlier_texts = [*evidence.earlier_texts, hint]
        decoder = ArgumentDecoder(self.engine, tool, evidence, self.previous, self.prefix)
        proposal = decoder.decode_call(context)
        args = proposal.call.args
        self.ids.review_ids(proposal)
        for name in (name for name in args if self.agent.is_content_parameter(tool, name)):
            selector = selection.ResultSelector(self.engine, self.agent, self.turns, proposal.call)
            if self.has_input:
                args[name] = RESULTS
            elif not pending:
                args[name] = selector.review_content(name)
        for call in reversed(list_calls(self.turns[:-1])):
            sticky = tool.policy.sticky & call.args.keys() if call.name == tool.name else ()
            args |= {name: call.args[name] for name in sticky if name not in args}
        if tool.is_agent and "request" in tool.parameters:
            # An agent tool receives no history, so a follow-up needs the messages before it.
            earlier = (t.message for t in self.history if any(c.name == tool.name for c in t.calls))
            args["request"] = FOLLOW_UP_SEPARATOR.join([*earlier, self.turn.message])
            return Proposal(proposal.call)
        return proposal

    def decode_answer(self, tool: ToolSpec) -> dict[str, Any]:
        """Return the arguments for `tool` that the current message gives."""
        args, message = self.decode_call(tool).call.args, Evidence(self.turn.message)
        return {
            name: value
            for name, value in args.items()
            if value is not RESULTS and (name not in self.previous or message.grade_value(value))
        }

    def list_writes(self) -> list[Call]:
        """Return this turn's calls that may have changed data."""
        return intent.filter_writes(self.engine, self.agent, self.completed)

    def may_lead_to_write(self) -> bool:
        """Return whether the model has just read a result, and the message asks for a change."""
        message = self.turn.message
        return self._follows_lookup() and intent.asks_for_change(self.engine, self.agent, message)

    def complete_proposal(self, call: Call) -> Proposal:
        """Return a proposal for `call`, which an answer from the user has amended."""
        missing = [name for name in self.agent.tools[call.name].required if name not in call.args]
        return Proposal(call, missing=missing)

    def _propose_next_call(self, pending: list[Call]) -> Proposal | None:
        """Return the call that follows `pending`, or None.

        If the likeliest tool's required values are unavailable, the next likeliest is tried.
        """
        tools, first = list(self.agent.tools.values()), None
        while choice := self._choose_next_tool(tools, pending):
            tools.remove(tool := choice[0])
            if pending and pending[-1].name != tool.name:
                # A write may depend on a read, and a read on a write, without sharing a value.
                pair = (tool, self.agent.tools[pending[-1].name])
                if any(self._may_change_data(other) for other in pair):
                    return None
            proposal = replace(self.decode_call(tool, pending), probability=choice[1])
            if self._may_change_data(tool) and self._follows_lookup():
                proposal.matches_message = self.matcher.scores[tool.name] >= WEAK_MATCH
            is_complete = bool(pending) or self._is_complete(tool, proposal)
            if is_complete and (pending or not proposal.doubtful_ids):
                return proposal
            first = first or proposal
            if proposal.missing or proposal.doubtful_ids or not proposal.is_stated:
                if supplier := self._propose_supplier(tool, proposal):
                    return supplier
                if not any(map(tool.has_parser, tool.required)):
                    break
        if first and first.missing and self.agent.instruction:
            hint = prompt.collapse_whitespace(self.agent.instruction)[:MAX_INSTRUCTION_CHARACTERS]
            retry = self.decode_call(self.agent.tools[first.call.name], hint=f"Note: {hint}")
            # The model copies any word of an instruction, so the value must also be likely.
            weakest = min(retry.probabilities.get(name, 1.0) for name in first.missing)
            if not retry.missing and weakest >= INSTRUCTION_THRESHOLD:
                return replace(retry, probability=first.probability)
        return first

    def _choose_next_tool(
        self, tools: list[ToolSpec], pending: list[Call]
    ) -> tuple[ToolSpec, float] | None:
        """Return the one of `tools` that follows `pending`, and its probability, or None.

        The first write is checked against the descriptions.
        """
        choice = self._choose_tool(tools, pending)
        if pending or len(tools) < len(self.agent.tools) or self.list_writes():
            return choice
        if not choice:
            # After a lookup the model may stop short of the write, so the user is asked.
            tool = self.may_lead_to_write() and self.matcher.find_write()
            return (tool, 0.0) if tool else None
        others = (tool for tool in tools if tool is not choice[0])
        has_rival = self._may_change_data(choice[0]) and any(map(self._may_change_data, others))
        return self.matcher.review_choice(*choice) if has_rival else choice

    def _follows_lookup(self) -> bool:
        """Return whether the model has just read a result."""
        return bool(self.completed) and prompt.is_result_shown(self.agent, self.completed[-1])

    def _may_change_data(self, tool: ToolSpec) -> bool:
        """Return whether `tool` is marked or judged to change data."""
        return intent.may_change_data(self.engine, tool)

    def _choose_tool(
        self, tools: list[ToolSpec], pending: list[Call], context: str = "", minimum: float = 0.0
    ) -> tuple[ToolSpec, float] | None:
        """Return the likeliest of `tools` above its threshold, and its probability, or None.

        `context` replaces the prompt, and `minimum` the threshold.
        """
        self.start_task()
        context, best = context or self._build_context(pending), None
        drafts = (f"{self._draft_calls[tool.name]}\n" for tool in reversed(tools))
        self.engine.draft = [token for draft in drafts for token in self.engine.encode(draft)]
        for tool in tools:
            threshold = minimum or self._get_threshold(tool, pending)
            threshold = max(threshold, best[1] if best else 0.0)
            if probability := self.engine.score(context, tool.name, threshold, "("):
                best = tool, probability
                if probability > 0.5:  # no other name can be likelier
                    break
        return best

    def _get_threshold(self, tool: ToolSpec, pending: list[Call]) -> float:
        """Return the probability that the name of `tool` needs after the calls made so far."""
        if not (used := {call.name for call in [*self.completed, *pending]}):
            return FIRST_CALL_THRESHOLD
        used_before = {call.name for call in list_calls(self.history[-1:])}
        is_companion = tool.name not in used and {*used, tool.name} <= used_before
        if is_companion and tool.is_read_only:
            return COMPANION_THRESHOLD
        follows_result = not pending and self._follows_lookup()
        return AFTER_RESULT_THRESHOLD if follows_result else NEXT_CALL_THRESHOLD

    def _is_complete(self, tool: ToolSpec, proposal: Proposal) -> bool:
        """Return whether `proposal` has a usable value for each required parameter."""
        call = proposal.call
        texts = {n: call.args[n] for n in tool.required if isinstance(call.args.get(n), str)}
        if proposal.missing or any(
            tool.has_parser(name) and tool.parse_argument(name, text) is None
            for name, text in texts.items()
        ):
            return False
        if RESULTS in call.args.values() and not (self.has_input or self.completed):
            return not selection.mentions_unfetched_value(self.engine, self.agent, self.turns, call)
        return proposal.is_stated or not self._may_change_data(tool)

    def _propose_supplier(self, tool: ToolSpec, proposal: Proposal) -> Proposal | None:
        """Return a read-only call that could provide a value that `proposal` lacks."""
        args = proposal.call.args
        names = [
            n
            for n in tool.required
            if n in proposal.doubtful_ids
            or self.evidence.grade_value(args.get(n, [])) < Grounding.STATED
        ]
        # A search may run a second time, for another record or in other words.
        counts = Counter(call.name for call in self.completed)
        is_unknown = bool(proposal.missing or proposal.doubtful_ids)
        tools = [
            other
            for other in self.agent.tools.values()
            if other is not tool and not other.policy.writes
            if counts[other.name] < (MAX_SEARCHES if other.parameters and is_unknown else 1)
        ]
        hint = f"{tool.name} needs {', '.join(names)}"
        needs_id = any(self.ids.is_id(tool, name) for name in names)
        minimum = ID_SUPPLIER_THRESHOLD if needs_id else SUPPLIER_THRESHOLD
        while names and (
            choice := self._choose_tool(tools, [], f"{self.context}# {hint}\n", minimum)
        ):
            tools.remove(choice[0])
            if not self._may_change_data(choice[0]):
                supplier = self.decode_call(choice[0], hint=hint)
                if not (
                    supplier.missing or supplier.doubtful_ids or supplier.call in self.completed
                ):
                    return supplier
        if not (needs_id and is_unknown) or any(not call.args for call in self.completed):
            return None
        # A search may have missed the record by its wording, so the last resort is a full list.
        listings = (other for other in self.agent.tools.values() if not other.required)
        tools = [other for other in listings if intent.is_safe_query(self.engine, other)]
        choice = self._choose_tool(tools, [], f"{self.context}# {hint}\n", LISTING_THRESHOLD)
        return choice and Proposal(Call(choice[0].name, {}))

    def _depends_on_batch(self, proposal: Proposal, pending: list[Call]) -> bool:
        """Return whether `proposal` must wait for the results of `pending`."""
        call, last = proposal.call, pending[-1]
        if proposal.missing or prompt.takes_document(call) != prompt.takes_document(last):
            return True
        if call.name != last.name:
            # In "roll a 10-sided die and check if it is prime", 10 belongs to the first call.
            used = [*iter_scalars([other.args for other in pending])]
            if any(type(v) in (int, float) and v in used for v in iter_scalars(call.args)):
                return True
        return not proposal.is_stated and prompt.is_result_shown(self.agent, last)

    def _count_equal_calls(self, call: Call, pending: list[Call]) -> int:
        """Return how many times this turn has made or proposed `call`."""
        # After a save, the model would look up again what the message names to select results.
        if any(map(prompt.takes_document, self.completed)) and call in self.evidence.earlier_calls:
            return 1
        tool = self.agent.tools[call.name]
        # A write with the same required arguments is a repeat even if an optional one differs.
        is_plain_write = not prompt.takes_document(call) and self._may_change_data(tool)

        def get_key(other: Call) -> list[str]:
            defaults = {name: schema.get("default") for name, schema in tool.parameters.items()}
            return [
                prompt.format_value((defaults | other.args)[name], self.turn.message)
                for name in (tool.required if is_plain_write else tool.parameters)
            ]

        calls = [*self.completed, *pending]
        return [get_key(other) for other in calls if other.name == call.name].count(get_key(call))

    def _get_requested_count(self, call: Call) -> int:
        """The model readily repeats any call, so a repetition needs a count in the message."""
        numbers = extract_numbers(self.turn.message)
        for other in [*self.completed, call]:
            numbers -= extract_numbers(str(other.args))
        counts = [count for count in range(2, MAX_REPETITIONS + 1) if count in numbers]
        if not counts or self.agent.is_read_only(call.name) or prompt.takes_document(call):
            return 1
        code = prompt.format_call(call, {})
        return intent.count_repetitions(self.engine, self.turn.message, code, counts[0])

    @cached_property
    def _draft_calls(self) -> dict[str, str]:
        """A guess at each tool's call, which lets the model check several tokens in one pass."""
        return {
            name: prompt.format_call(
                Call(name, self.previous | guess_arguments(tool, self.turn.message)),
                self.agent.tools,
            )
            for name, tool in self.agent.tools.items()
        }

    def _build_context(self, pending: list[Call]) -> str:
        """Return the prompt up to the call that follows the `pending` ones."""
        return self.start_task() + prompt.format_calls(self.agent, pending, self.turn.message)
