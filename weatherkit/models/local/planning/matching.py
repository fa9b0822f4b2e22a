"""Match a message to the tools by their descriptions.

The model's continuation of the conversation decides whether a call follows. It favours the tool
that is defined first, so this second prompt decides between the tools that change data. It does not
review reads: of two requests in one message it favours the last, which would break a chain.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from weatherkit.models.local.agent_spec import AgentSpec, ToolSpec
from weatherkit.models.local.planning import commands, intent, prompt
from weatherkit.models.local.planning.classifier import remove_politeness
from weatherkit.models.local.transcript import TranscriptTurn

if TYPE_CHECKING:
    from weatherkit.models.local.runtime.engine import Engine

# These apply to the probability of a tool's name in the list of descriptions.
MIN_MATCH, WEAK_MATCH, STRONG_MATCH = 0.01, 0.2, 0.5
CERTAIN_SHARE = 0.9  # of the probability of all the writes, for one to run unconfirmed
MAX_DESCRIPTION_CHARACTERS = 200


@dataclass
class ToolMatcher:
    """Match the tools of `agent` to `message` by their descriptions."""

    engine: Engine
    agent: AgentSpec
    history: list[TranscriptTurn]
    message: str

    def review_choice(self, tool: ToolSpec, probability: float) -> tuple[ToolSpec, float]:
        """Return the write `tool` and its `probability`, or another write that matches better.

        In doubt the probability becomes 0, so that the user is asked.
        """
        writes, scores = self._list_writes(), self.scores
        if writes and writes[0] is not tool and scores[writes[0].name] >= STRONG_MATCH:
            return writes[0], 0.0
        minimum = max(WEAK_MATCH, CERTAIN_SHARE * sum(scores[write.name] for write in writes))
        return tool, probability if scores[tool.name] >= minimum else 0.0

    def find_write(self) -> ToolSpec | None:
        """Return the write that the message most likely asks for, or None."""
        return next((t for t in self._list_writes() if self.scores[t.name] >= WEAK_MATCH), None)

    @cached_property
    def scores(self) -> dict[str, float]:
        """The probability of each tool's name, or 0 under MIN_MATCH."""
        engine, message = self.engine, self.message
        # The first command has no negated verb, and leaves out a second kind of change.
        if commands.NEGATION_WORD.search(message) or (
            intent.count_changes(engine, message)["two"] > 0.5
        ):
            message = commands.list_commands(engine, message)[0]
        lines = (
            f"- {tool.name}({', '.join(tool.required)}): "
            f"{tool.summary[:MAX_DESCRIPTION_CHARACTERS]}\n"
            for tool in self.agent.tools.values()
        )
        engine.start_task(prefix := "".join([prompt.load_prompt("actions"), *lines, "\n"]))
        earlier = "".join(
            f"{_format_line(turn.message)} {turn.calls[-1].name}\n"
            for turn in self.history[-1:]
            if turn.calls
        )
        context = prefix + earlier + _format_line(message)
        return {
            name: engine.score(context, f" {name}", MIN_MATCH, "\n") for name in self.agent.tools
        }

    def _list_writes(self) -> list[ToolSpec]:
        """Return the tools that may change data and have a probability, likeliest first."""
        tools = (tool for tool in self.agent.tools.values() if self.scores[tool.name])
        writes = (tool for tool in tools if intent.may_change_data(self.engine, tool))
        return sorted(writes, key=lambda tool: -self.scores[tool.name])


def _format_line(message: str) -> str:
    """Return `message` as a line of prompts/actions.txt, up to the tool's name."""
    return f'"{remove_politeness(message)}" asks for:'
