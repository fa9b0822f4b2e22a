"""`weatherkit trace`: print a turn's messages as they happen, from ADK or the manual loop."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from google.genai import types

from weatherkit.core.results import to_json
from weatherkit.errors import ModelError

if TYPE_CHECKING:
    from google.adk.events import Event


def format_content(content: types.Content | None) -> list[str]:
    """Return one line for each tool call, tool result or text in `content`. Omit thoughts."""
    lines = []
    for part in (content and content.parts) or []:
        if call := part.function_call:
            arguments = (f"{name}={to_json(value)}" for name, value in (call.args or {}).items())
            lines.append(f"call {call.name}({', '.join(arguments)})")
        elif result := part.function_response:
            lines.append(f"result {result.name} {to_json(result.response)}")
        elif part.text and not part.thought:
            lines.append(part.text)
    return lines


@dataclass
class TracePrinter:
    """Print messages with their elapsed time, and count model calls and tokens."""

    start_time: float = field(default_factory=time.perf_counter)
    model_call_count: int = 0
    input_token_count: int = 0
    output_token_count: int = 0
    has_failed: bool = False

    def print_message(self, author: str, content: types.Content | None, is_final: bool) -> None:
        """Print each part of `content`, labelled as a step or as the final answer."""
        for line in format_content(content):
            self._print_line(author, "final" if is_final else "step", line)

    def print_event(self, event: Event) -> None:
        """Print an ADK event and its artifacts, and count it if it is a model's response."""
        if event.error_code:
            self.has_failed = True
            lines = format_content(event.content) or [event.error_message or ""]
            self._print_line(event.author, "error", f"{event.error_code}: {' '.join(lines)}")
        else:
            self.print_message(event.author, event.content, event.is_final_response())
            if event.output is not None and not event.content:  # from a Workflow's function node
                self._print_line(event.author, "final", to_json(event.output))
            if _is_model_response(event):
                self.count_model_call(event.usage_metadata)
        for name in event.actions.artifact_delta:
            self._print_line(event.author, "saved", f"artifact {name}")

    def count_model_call(self, usage: types.GenerateContentResponseUsageMetadata | None) -> None:
        """Count one model call, and its tokens if the provider reported `usage`."""
        self.model_call_count += 1
        if usage:
            input_token_count = usage.prompt_token_count or 0
            self.input_token_count += input_token_count
            self.output_token_count += max((usage.total_token_count or 0) - input_token_count, 0)

    def print_summary(self) -> None:
        """Print the totals of model calls, tokens and time."""
        tokens = f"{self.input_token_count} tokens in, {self.output_token_count} out"
        if self.model_call_count and not self.input_token_count:
            tokens = "tokens not reported"
        print(f"{self.model_call_count} model calls, {tokens}, {self._get_elapsed_ms()} ms")

    def _print_line(self, author: str, kind: str, line: str) -> None:
        """Print `line` after the elapsed time, its `author` and its `kind`."""
        print(f"{self._get_elapsed_ms():>6} ms  {author}  {kind:<5}  {line}", flush=True)

    def _get_elapsed_ms(self) -> int:
        """Return the milliseconds since `start_time`."""
        return round(1000 * (time.perf_counter() - self.start_time))


async def trace_agent(agent_directory: Path, questions: Sequence[str]) -> bool:
    """Ask the agent in `agent_directory` each question, and print its events.

    Returns:
        Whether every turn succeeded.
    """
    # Imported here because the manual loop uses this module and does not load ADK.
    from google.adk.cli.utils.agent_loader import AgentLoader
    from google.adk.events import Event

    from weatherkit.runner import converse

    agent = AgentLoader(str(agent_directory.parent)).load_agent(agent_directory.name)
    printer = TracePrinter()
    try:
        async for event in converse(agent, *questions):
            printer.print_event(event)
    except ModelError as error:  # raised in a Workflow or a custom agent, and not caught there
        if not printer.has_failed:
            event = Event(author=agent.name, error_code=error.code, error_message=str(error))
            printer.print_event(event)
    printer.print_summary()
    return not printer.has_failed


def _is_model_response(event: Event) -> bool:
    """Return whether a model produced `event`. Some providers report no token usage."""
    return not event.partial and bool(event.usage_metadata or event.model_version)
