"""Decide whether a call may change data, and whether the user asked for that.

The message is classified alone. Shown the call too, the model agrees with whatever it is shown.
"""

from __future__ import annotations

from enum import Enum, auto
from typing import TYPE_CHECKING

from weatherkit.compat import is_control_flow_tool
from weatherkit.models.local.agent_spec import AgentSpec, ToolSpec
from weatherkit.models.local.planning import commands, prompt
from weatherkit.models.local.planning.arguments import Proposal
from weatherkit.models.local.planning.classifier import (
    classify_message,
    remove_politeness,
    score_labels,
    split_clauses,
)
from weatherkit.models.local.planning.grounding import Evidence
from weatherkit.models.local.transcript import RESULTS, Call

if TYPE_CHECKING:
    from weatherkit.models.local.runtime.engine import Engine

READS_THRESHOLD = 0.65  # below it, an unmarked tool is treated as one that changes data
SAFE_READS_THRESHOLD = 0.88  # below it, a refusal still stops the tool
NO_CHANGE_THRESHOLD = 0.93  # for a command such as "Find the gym", which asks for no change
TOOL_THRESHOLD = 0.3  # the probability that a tool's name needs to run unconfirmed
# The probability of "command" at which a call runs. A request to pass results on often holds a
# query too, which lowers the probability.
RUN_THRESHOLD, DOCUMENT_RUN_THRESHOLD = 0.4, 0.3
# The probability at which the user is asked, and that for a likely refusal, question or
# hypothetical.
CONFIRM_THRESHOLD, DENIED_CONFIRM_THRESHOLD = 0.08, 0.15
MAX_DESCRIPTION_CHARACTERS = 200


class Verdict(Enum):
    """What happens to a proposed call."""

    RUN = auto()
    CONFIRM = auto()
    EXCLUDE = auto()  # the message seems to exempt what the call acts on
    DECLINE = auto()
    IGNORE = auto()  # the model added it after other calls, and nobody mentioned it


def may_change_data(engine: Engine, tool: ToolSpec) -> bool:
    """Return whether `tool` is marked `writes`, or is unmarked and described like such a tool."""
    return _classify_effect(engine, tool)["reads"] < READS_THRESHOLD


def is_safe_query(engine: Engine, tool: ToolSpec) -> bool:
    """Return whether `tool` so clearly only fetches data that it may run on a weak hint."""
    is_read = _classify_effect(engine, tool)["reads"] >= SAFE_READS_THRESHOLD
    return is_read and not is_control_flow_tool(tool.adk_tool)


def filter_writes(engine: Engine, agent: AgentSpec, calls: list[Call]) -> list[Call]:
    """Return the `calls` of the agent's own tools that may have changed data."""
    own_calls = (call for call in calls if call.name in agent.tools)
    return [call for call in own_calls if may_change_data(engine, agent.tools[call.name])]


def check_intent(
    engine: Engine, tool: ToolSpec, proposal: Proposal, evidence: Evidence, follows_write: bool
) -> Verdict:
    """Return whether `evidence.request` asks for the call in `proposal`.

    `follows_write` is whether another tool has changed data in this turn. After any call, the
    model tends to go on to the next tool in the list.
    """
    effect = _classify_effect(engine, tool)
    if effect["reads"] >= SAFE_READS_THRESHOLD:
        return Verdict.RUN
    if effect["reads"] >= READS_THRESHOLD:
        return Verdict.CONFIRM if is_refusal(engine, evidence.request) else Verdict.RUN
    message, *answers = evidence.request.split("\n")
    call, intent = proposal.call, classify_message(engine, message)
    if not _is_plausible(intent, proposal) and not _has_command_clause(engine, call, evidence):
        is_stray = evidence.calls and (prompt.takes_document(call) or intent["question"] > 0.5)
        return Verdict.IGNORE if is_stray else Verdict.DECLINE
    if any(is_refusal(engine, text) for text in answers):
        return Verdict.DECLINE
    # "I live in Oslo" is how one asks a tool that remembers.
    is_remembered = intent["statement"] * effect["remembers"] >= RUN_THRESHOLD
    changes = count_changes(engine, message)
    is_change = is_remembered or changes["none"] < NO_CHANGE_THRESHOLD
    is_unrelated = not is_change and not proposal.matches_message
    if is_unrelated or (follows_write and changes["two"] < 0.5):
        return Verdict.IGNORE
    may_be_excluded = commands.may_be_excluded(engine, call, evidence)
    if may_be_excluded and intent["refusal"] > 0.5 and commands.is_exempt(engine, call, evidence):
        return Verdict.DECLINE
    if commands.is_excluded(engine, call, evidence, proposal.is_restated):
        return Verdict.EXCLUDE
    threshold = DOCUMENT_RUN_THRESHOLD if RESULTS in call.args.values() else RUN_THRESHOLD
    is_requested = is_remembered or (is_change and intent["command"] >= threshold)
    is_certain = proposal.is_stated and proposal.probability >= TOOL_THRESHOLD
    is_doubtful = follows_write or may_be_excluded or proposal.is_restated
    return Verdict.RUN if is_requested and is_certain and not is_doubtful else Verdict.CONFIRM


def asks_for_change(engine: Engine, agent: AgentSpec, message: str) -> bool:
    """Return whether `message` likely asks for a change, and `agent` has a tool to make one."""
    tools = [tool for tool in agent.tools.values() if not tool.is_read_only]
    return (
        bool(tools)
        and count_changes(engine, message)["none"] < 0.5
        and any(may_change_data(engine, tool) for tool in tools)
    )


def count_changes(engine: Engine, message: str) -> dict[str, float]:
    """Return the probabilities that `message` asks for none, one or two kinds of change."""
    return score_labels(engine, "changes", f'"{remove_politeness(message)}" changes:')


def count_repetitions(engine: Engine, message: str, code: str, count: int) -> int:
    """Return `count` if `message` asks for the call `code` that many times, and otherwise 1."""
    engine.start_task(prefix := prompt.load_prompt("repetitions"))
    line = f'"{prompt.collapse_whitespace(message)}" runs {code} this many times: '
    return count if engine.score(prefix + line, str(count)) > 0.5 else 1


def cut_after_first_command(engine: Engine, message: str) -> str:
    """Return `message` up to the end of its first clause that is a command, or else all of it."""
    clauses = split_clauses(message)
    for count, clause in enumerate(clauses[:-1], 1):
        if classify_message(engine, clause)["command"] >= RUN_THRESHOLD:
            return ", ".join(clauses[:count])
    return message


def is_refusal(engine: Engine, message: str) -> bool:
    """Return whether `message` says not to act."""
    return bool(message.strip()) and classify_message(engine, message)["refusal"] > 0.5


def is_statement(engine: Engine, message: str) -> bool:
    """Return whether `message` only tells a fact."""
    return classify_message(engine, message)["statement"] > 0.5


def is_identifier(engine: Engine, message: str, number: int) -> bool:
    """Return whether `number` picks out an item in `message`, unlike 40 in "the $40 gym"."""
    line = f'In "{prompt.collapse_whitespace(message)}", {number} is:'
    return score_labels(engine, "numbers", line)["id"] > 0.5


def _is_plausible(intent: dict[str, float], proposal: Proposal) -> bool:
    """Return whether the call is worth a question, as it is after "I paid 12 for lunch"."""
    is_denied = intent["refusal"] + intent["question"] + intent["maybe"] > 0.5
    if is_denied or prompt.takes_document(proposal.call):
        return intent["command"] >= DENIED_CONFIRM_THRESHOLD
    statement = 0.0 if proposal.missing else intent["statement"]
    return intent["command"] + statement >= CONFIRM_THRESHOLD


def _has_command_clause(engine: Engine, call: Call, evidence: Evidence) -> bool:
    """Return whether a clause commands `call`, as in "Don't touch the rent, delete the gym"."""
    clauses = split_clauses(evidence.request)
    return len(clauses) > 1 and any(
        evidence.list_mentioned_values(clause, call)
        and classify_message(engine, clause)["command"] >= RUN_THRESHOLD
        for clause in clauses
    )


def _classify_effect(engine: Engine, tool: ToolSpec) -> dict[str, float]:
    """Return the probability of each effect of `tool`, by its policy or else its description."""
    # An agent tool is passed the user's own words, and decides for itself.
    if tool.is_read_only or tool.is_agent or is_control_flow_tool(tool.adk_tool):
        return {"reads": 1.0, "remembers": 0.0}
    if tool.policy.writes:
        return {"reads": 0.0, "remembers": 0.0}
    description = prompt.collapse_whitespace(tool.description.partition("\n\n")[0])
    stub = f'\ndef {tool.name}():\n    """{description[:MAX_DESCRIPTION_CHARACTERS]}"""\n'
    return score_labels(engine, "effects", f"{stub}    # Effect:")
