"""One step of the tool loop: choose calls, or end the turn. The next step reads their results.

`plan_step` first checks whether the message answers a question. `Planner` then proposes calls,
passes each through the intent check, and falls back on other agents and small talk.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from weatherkit.models.local import messages
from weatherkit.models.local.agent_spec import TRANSFER_TOOL, AgentSpec
from weatherkit.models.local.answers import (
    format_answer,
    format_capabilities,
)
from weatherkit.models.local.grammar import build_choice_rule
from weatherkit.models.local.planning import (
    commands,
    coverage,
    delegation,
    intent,
    prompt,
    questions,
    selection,
)
from weatherkit.models.local.planning.arguments import Proposal
from weatherkit.models.local.planning.classifier import classify_message
from weatherkit.models.local.planning.grounding import contains_value, extract_terms
from weatherkit.models.local.planning.intent import Verdict
from weatherkit.models.local.planning.proposer import CallProposer
from weatherkit.models.local.transcript import (
    RESULTS,
    Call,
    Question,
    Step,
    TranscriptTurn,
    is_document,
    list_calls,
    merge_turns,
)

if TYPE_CHECKING:
    from weatherkit.models.local.runtime.engine import Engine

RECALL_FUNCTION, CANCEL_FUNCTION = "show_earlier_results", "do_nothing"  # as in prompts/chains.txt
FIXED_REPLY_THRESHOLD, NEAREST_REPLY_THRESHOLD = 0.2, 0.005
SMALL_TALK_THRESHOLD = 0.75  # for the start of the names in messages.SMALL_TALK
YES_THRESHOLD = 0.8
MAX_RECALLED_CALLS = 10


@dataclass
class StepInput:
    """For a pipeline step: the user's own message, and the results that RESULTS stands for."""

    user_message: str
    results: list[Call]


def plan_step(
    engine: Engine,
    agent: AgentSpec,
    turns: list[TranscriptTurn],
    step_input: StepInput | None = None,
) -> Step:
    """Return the next calls for the last of `turns`, or the text that ends it."""
    planner = Planner(engine, agent, turns, step_input)
    if turns[-1].active_calls:
        return planner.continue_turn()
    if agent.tools and turns[-1].message:
        if step := planner.resume_request() or planner.transfer_early():
            return step
        if (step := planner.plan_calls()).calls or step.text:
            return step
    return planner.plan_fallback()


class Planner:
    """Plan one step of the last turn in `turns`."""

    def __init__(
        self,
        engine: Engine,
        agent: AgentSpec,
        turns: list[TranscriptTurn],
        step_input: StepInput | None,
    ) -> None:
        self.engine, self.agent, self.turns, self.step_input = engine, agent, turns, step_input
        has_input = bool(step_input and step_input.results)
        self.turn, self.proposer = turns[-1], CallProposer(engine, agent, turns, has_input)

    def resume_request(self) -> Step | None:
        """Return the step that continues an earlier request, if the message answers a question."""
        if len(self.turns) < 2 or self.turn.calls:
            return None
        question, count = self.turns[-2].question, 1
        if question and not question.parameter:
            message = self.step_input.user_message if self.step_input else self.turn.message
            reply = classify_message(self.engine, message, "confirmations")
            if reply["yes"] >= YES_THRESHOLD:
                return Step(question.calls, resumed_turn_count=1)
            return Step(text=messages.NOTHING_CHANGED()) if reply["no"] > 0.5 else None
        if question:
            calls = self._answer_own_question(question)
        else:
            decode = self.proposer.decode_answer
            calls, count = questions.answer_tool_questions(
                self.engine, self.agent, self.turns, decode
            )
        if not calls:
            return None
        resumed = Planner(self.engine, self.agent, merge_turns(self.turns, count), self.step_input)
        step = resumed._review_proposals([self.proposer.complete_proposal(call) for call in calls])
        return replace(step, resumed_turn_count=count)

    def continue_turn(self) -> Step:
        """Return the step that follows this turn's results."""
        if question := questions.relay_confirmation(self.agent, self.turn.active_calls[-1]):
            return Step(question=question)
        step = self.plan_calls() if self.turn.message else Step()
        if step.calls or step.text or self.step_input:
            return step
        return Step(note=coverage.describe_unused_phrases(self.engine, self.agent, self.turn))

    def transfer_early(self) -> Step | None:
        """Return a transfer if another agent clearly fits the message better, or else None.

        A sub-agent receives follow-ups too, and would answer any of them with its own tool.
        """
        if not self.agent.parent or self.turn.calls:
            return None
        threshold = delegation.EARLY_TRANSFER_THRESHOLD
        return self._transfer_to(
            delegation.choose_agent(self.engine, self.agent, self.turns, threshold)
        )

    def plan_calls(self) -> Step:
        """Return the calls that can run now, a question about them, or an empty step."""
        failed = [call for call in self.turn.active_calls if call.has_failed]
        if len(failed) == 1 and self.proposer.ids.list_rejected_keys(failed[0]):
            return self._review_proposals(self.proposer.propose_recovery(failed[0]))
        proposals = self.proposer.propose_calls()
        if failed:
            writes = [p.call.name for p in proposals if prompt.takes_document(p.call)]
            return Step(text=messages.RESULT_FAILED(tool=writes[0]) if writes else "")
        if (
            proposals
            and not self.turn.active_calls
            and self._choose_reply(proposals[0].probability)
        ):
            return Step()
        step = self._review_proposals(proposals)
        if step.calls or step.question or not self._may_have_missed_write(proposals):
            return step
        retry = self._review_proposals(self._propose_from_commands())
        return retry if retry.calls or retry.question else step

    def plan_fallback(self) -> Step:
        """Without a fitting tool: delegate, reply with a fixed message, or list the tools."""
        agent = self.agent
        reply = self._choose_reply(0.0) if agent.tools and self.turn.message else ""
        threshold = delegation.DELEGATE_THRESHOLD
        name = delegation.choose_agent(self.engine, agent, self.turns, threshold)
        # An agent that was chosen for this message, or given input, needs only a weak tool match.
        is_chosen = name == agent.name and bool(self.turn.calls)
        if (is_chosen or self.proposer.has_input) and (call := self.proposer.propose_best_call()):
            return self._review_proposals([call])
        if name == agent.name and agent.tools:
            name = ""
        if step := self._transfer_to(name or ("" if reply else agent.parent)):
            return step
        if reply in messages.SMALL_TALK:
            return Step(text=messages.SMALL_TALK[reply](), is_small_talk=True)
        if name in agent.tools:
            return self._review_proposals([self.proposer.decode_call(agent.tools[name])])
        if reply == CANCEL_FUNCTION:
            return Step(text=messages.NOTHING_CHANGED())
        calls = [call for call in list_calls(self.turns) if call.name != TRANSFER_TOOL]
        if reply == RECALL_FUNCTION and (text := format_answer(agent, calls[-MAX_RECALLED_CALLS:])):
            return Step(text=f"{messages.EARLIER_RESULTS}\n\n{text}")
        return Step(text=format_capabilities(agent), is_unsupported=True) if agent.tools else Step()

    def _review_proposals(self, proposals: list[Proposal]) -> Step:
        """Check the intent of each proposal, and fill in RESULTS. Calls that pass go first."""
        approved: list[Call] = []
        doubtful: list[Call] = []
        stop = Step()
        for proposal in proposals:
            call, verdict = proposal.call, self._check_intent(proposal)
            if verdict is Verdict.IGNORE:
                continue
            if verdict is Verdict.EXCLUDE:
                if not self.proposer.list_writes():  # otherwise the results show what was done
                    stop = Step(text=messages.UNCLEAR_EXCEPTION(tool=call.name))
            elif verdict is Verdict.DECLINE:
                stop = Step(text=messages.NOT_REQUESTED(tool=call.name))
            elif proposal.missing:
                name = proposal.missing[0]
                text = messages.MISSING_ARGUMENT(parameter=name.replace("_", " "), tool=call.name)
                stop = Step(text=text, question=Question([_drop_results(call)], name))
            elif blocked := self._fill_results(call, self._has_other_call(call, proposals)):
                stop = blocked
            elif proposal.is_repetition or call not in [*self.turn.active_calls, *approved]:
                (approved if verdict is Verdict.RUN else doubtful).append(call)
        if approved or not doubtful:
            return Step(approved) if approved else stop
        return questions.ask_confirmation(doubtful, self.proposer.evidence)

    def _check_intent(self, proposal: Proposal) -> Verdict:
        """Return whether `proposal` runs, is confirmed first, or is dropped."""
        tool, evidence = self.agent.tools[proposal.call.name], self.proposer.evidence
        if not self.step_input:
            earlier_writes = [] if proposal.is_restated else self.proposer.list_writes()
            follows_write = any(call.name != tool.name for call in earlier_writes)
            return intent.check_intent(self.engine, tool, proposal, evidence, follows_write)
        # A step acts on its author's instruction, unless the call is about the user's words.
        message = replace(self.turn, message=self.step_input.user_message).user_text
        values = [value for value in proposal.call.args.values() if not is_document(value)]
        records = [evidence.find_record(value) or "" for value in values]
        if any(contains_value(message, value) for value in values) or (
            extract_terms(message) & extract_terms(records)
        ):
            return intent.check_intent(
                self.engine, tool, proposal, replace(evidence, request=message), follows_write=False
            )
        is_refused = intent.may_change_data(self.engine, tool) and (
            intent.is_refusal(self.engine, message)
        )
        return Verdict.DECLINE if is_refused else Verdict.RUN

    def _may_have_missed_write(self, proposals: list[Proposal]) -> bool:
        """Return whether the message may ask for a change that the model's calls did not make."""
        if self.step_input:
            return False
        return Verdict.EXCLUDE in map(self._check_intent, proposals) or (
            bool(self.turn.active_calls) and self.proposer.may_lead_to_write()
        )

    def _propose_from_commands(self) -> list[Proposal]:
        """Restate the message as simple commands, and return the new calls for each of them."""
        writes, completed = self.proposer.list_writes(), self.proposer.completed
        message, proposals = self.proposer.evidence.message, []
        texts = commands.list_commands(self.engine, message)
        if len(texts) > 1:  # a reason, such as "They moved away", may be among them
            texts = [text for text in texts if not intent.is_statement(self.engine, text)]
        for text in texts if len(texts) > len(writes) else ():
            # Each command is shown no write, and no lookup of another command's item.
            lookups = [
                call
                for call in completed
                if call not in writes
                and not any(
                    contains_value(message, value) and not contains_value(text, value)
                    for value in call.args.values()
                )
            ]
            turns = [*self.turns[:-1], TranscriptTurn(text, lookups, active_calls=lookups)]
            proposals += CallProposer(self.engine, self.agent, turns, False).propose_calls()
        return [replace(p, is_restated=True) for p in proposals if p.call not in completed]

    def _fill_results(self, call: Call, has_other_writes: bool) -> Step | None:
        """Replace RESULTS in `call` with text. If that is not possible, return why."""
        names = [name for name, value in call.args.items() if value is RESULTS]
        if not names:
            return None
        results = selection.list_results(self.agent, self.turns)
        if self.step_input and self.step_input.results:
            selected = (
                selection.list_results(self.agent, self.turns[-1:]) or self.step_input.results
            )
        elif not results:
            return Step(text=messages.NO_RESULTS(tool=call.name))
        elif not self.turn.calls and selection.mentions_unfetched_value(
            self.engine, self.agent, self.turns, call
        ):
            selected = []
        else:
            selector = selection.ResultSelector(
                self.engine, self.agent, self.turns, call, has_other_writes
            )
            selected = selector.select_results()
        if any(result.has_failed for result in selected):
            return Step(text=messages.RESULT_FAILED(tool=call.name))
        if not selected:
            labels = (f"{n}. {selection.format_label(c)}" for n, c in enumerate(results, 1))
            text = "\n".join([messages.WHICH_RESULTS(), *labels])
            return Step(text=text, question=Question([_drop_results(call)], names[0], True))
        call.args |= dict.fromkeys(names, format_answer(self.agent, selected))
        return None

    def _answer_own_question(self, question: Question) -> list[Call]:
        """Return the pending call with the value, or the results, that the message gives."""
        (call,), name = question.calls, question.parameter
        if call.name not in self.agent.tools:
            return []
        results = selection.list_results(self.agent, self.turns) * question.lists_results
        labels = [selection.format_label(result) for result in results]
        text = self.turns[-2].replies[-1].text.rpartition("\n")[2]
        picks = questions.classify_reply(self.engine, self.turns, text, labels)
        given: dict[str, Any] = {}
        if picks and not any(results[index].has_failed for index in picks):
            given = {name: format_answer(self.agent, [results[index] for index in picks])}
        elif picks is not None and not results:
            given = self.proposer.decode_answer(self.agent.tools[call.name])
        return [Call(call.name, given | call.args)] if name in given else []

    def _choose_reply(self, tool_probability: float) -> str:
        """Return the name of a fixed reply that is likelier than the best tool, or ""."""
        if tool_probability > 0.5:
            return ""
        names = [*messages.SMALL_TALK, RECALL_FUNCTION, CANCEL_FUNCTION]
        rule = build_choice_rule(name for name in names if name not in self.agent.tools)
        context = self.proposer.start_task()
        # For 早安 the model makes up say_good_morning, and the nearest fixed reply will do.
        is_small_talk = self.engine.score(context, "say", SMALL_TALK_THRESHOLD)
        minimum = NEAREST_REPLY_THRESHOLD if is_small_talk else FIXED_REPLY_THRESHOLD
        name, _ = self.engine.decode(context, f"start: {rule}", max(tool_probability, minimum))
        # The model takes "good evening" for a farewell, but no chat opens with one.
        is_first = not any(turn.message for turn in self.turns[:-1])
        return "say_hello" if name == messages.GOODBYE_FUNCTION and is_first else name or ""

    def _transfer_to(self, name: str) -> Step | None:
        """Return a step that transfers to `name`, or None unless that is an untried target."""
        is_target = name in delegation.list_untried_targets(self.agent, self.turn)
        return Step([Call(TRANSFER_TOOL, {"agent_name": name})]) if is_target else None

    def _has_other_call(self, call: Call, proposals: list[Proposal]) -> bool:
        """Return whether this turn or `proposals` has another call of the same tool as `call`."""
        calls = [*self.turn.calls, *(proposal.call for proposal in proposals)]
        return any(other.name == call.name and other is not call for other in calls)


def _drop_results(call: Call) -> Call:
    """Return `call` without its RESULTS arguments, which have no JSON form, to be stored."""
    return Call(call.name, {name: v for name, v in call.args.items() if v is not RESULTS})
