"""Choose another agent by its description.

The planner scores names, and an agent's name, such as `forecaster`, says too little.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from weatherkit.models.local.agent_spec import AgentSpec
from weatherkit.models.local.grammar import build_choice_rule
from weatherkit.models.local.planning import prompt
from weatherkit.models.local.transcript import TranscriptTurn

if TYPE_CHECKING:
    from weatherkit.models.local.runtime.engine import Engine

DELEGATE_THRESHOLD = 0.15  # the remaining probability is for "nobody"
EARLY_TRANSFER_THRESHOLD = 0.6  # before a sub-agent has tried its own tools
MAX_LINE_CHARACTERS = 400


def choose_agent(
    engine: Engine, agent: AgentSpec, turns: list[TranscriptTurn], threshold: float
) -> str:
    """Return the name of a transfer target, an agent tool or `agent` itself, or else ""."""
    targets = list_untried_targets(agent, turns[-1])
    options = {name: agent.transfer_targets[name] for name in targets if name != agent.parent}
    options |= {name: tool.summary for name, tool in agent.tools.items() if tool.is_agent}
    if not options and (agent.tools or not targets):
        return ""
    # A coordinator with no tools describes the work of its sub-agents, and cannot do it itself.
    if agent.parent or (agent.description and agent.tools):
        options[agent.name] = agent.description or agent.instruction

    engine.start_task(prefix := prompt.load_prompt("delegation") + "\n")
    lines = [
        "Helpers:",
        *(f"- {name}: {description or name}" for name, description in options.items()),
        *(f"Earlier message: {turn.message}" for turn in prompt.select_history(turns)[-1:]),
        f"Message: {turns[-1].message}",
        "Best helper:",
    ]
    text = "\n".join(prompt.collapse_whitespace(line)[:MAX_LINE_CHARACTERS] for line in lines)
    grammar = "start: " + build_choice_rule(f" {name}\n\n" for name in options)
    return (engine.decode(prefix + text, grammar, threshold)[0] or "").strip()


def list_untried_targets(agent: AgentSpec, turn: TranscriptTurn) -> list[str]:
    """Return the transfer targets that have not yet passed this turn's message on."""
    tried = {call.agent for call in turn.calls}
    return [name for name in agent.transfer_targets if name not in tried]
