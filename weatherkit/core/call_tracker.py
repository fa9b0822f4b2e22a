"""Tracks one agent's calls in a turn: enforces `Limits` and deduplicates tool calls.

The guards and the manual loop share this module. docs/your-own-agent.md tabulates its rules.
"""

import asyncio
import copy
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from weatherkit.core.history import DEFAULT_MAX_TURNS, History
from weatherkit.core.results import ToolResult, is_success, make_error_result
from weatherkit.core.tool_policy import ToolPolicy, get_tool_policy, should_defer_writes
from weatherkit.errors import ToolError
from weatherkit.language import Text
from weatherkit.turn import this_turn

WRITE_DEFERRED = Text(
    "Not run: this was written before the other calls in this step had answered. "
    "Call {tool} again, by itself, with content taken from their results.",
    "未执行：写下这个调用时，同一步的其他调用还没有结果。请根据这些结果单独重新调用 {tool}。",
)
TOO_MANY_CALLS_IN_STEP = Text(
    "Not run: a step may make {limit} calls. Answer from those, and say what was left out.",
    "未执行：每一步最多 {limit} 个调用。请根据已有结果作答，并说明哪些没有处理。",
)


@dataclass(frozen=True)
class Limits:
    """One agent's limits in a turn. A step is the set of tool calls in one model response."""

    max_model_calls: int = 50  # retries included
    max_rounds: int = 12  # model calls in a row in which no unmarked tool ran
    max_repeated_steps: int = 3  # steps identical to the previous step
    max_calls_per_step: int = 50
    max_message_characters: int = 20_000
    turns_kept: int = DEFAULT_MAX_TURNS  # turns of history sent to the model

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, int) or value < 1:
                raise ValueError(f"{name} must be a whole number from 1 up, not {value!r}.")


@dataclass(eq=False)
class ToolCall:
    """A tool call that the model requested, and its progress."""

    name: str
    arguments: Mapping[str, Any]
    tool: object  # None if no tool has this name
    task: asyncio.Task[Any] | None = None  # set only if the tool runs
    has_ended: bool = False
    result: ToolResult | None = None  # set only if a duplicate call may reuse it

    @property
    def policy(self) -> ToolPolicy:
        """The policy of the called tool."""
        return get_tool_policy(self.tool)

    @property
    def key(self) -> str:
        """The deduplication key. Omitting an argument equals passing its default."""
        named = self.policy.parameters.named if self.policy.parameters else {}
        defaults = {name: parameter.default for name, parameter in named.items()}
        return json.dumps([self.name, {**defaults, **self.arguments}], sort_keys=True, default=str)


@dataclass
class CallTracker:
    """One agent's counters and reusable results, until it answers."""

    limits: Limits = field(default_factory=Limits)
    is_pipeline_step: bool = False  # if so, its task is in its instruction
    follows_failed_step: bool = False  # whether an earlier pipeline step left it no usable input
    model_call_count: int = 0
    round_count: int = 0
    repeated_step_count: int = 0
    step: Sequence[ToolCall] = ()  # the calls of the latest model response
    read_calls: dict[str, ToolCall] = field(default_factory=dict)  # by key; cleared by other calls
    last_call: ToolCall | None = None
    history: History = field(default_factory=History)  # the earlier turns in the model's request

    def reserve_model_call(self) -> bool:
        """Count a model call and return True, or return False if a limit is reached."""
        if (
            self.model_call_count >= self.limits.max_model_calls
            or self.round_count >= self.limits.max_rounds
            or self.repeated_step_count >= self.limits.max_repeated_steps
        ):
            return False
        self.model_call_count += 1
        self.round_count += 1
        return True

    def begin_step(self, calls: Sequence[ToolCall]) -> None:
        """Register the `calls` of one model response before any of them runs."""
        # An unmarked tool may be polled, or be part of a long sequence of dependent calls.
        if any(call.tool and call.policy.is_unmarked for call in calls):
            self.round_count = self.repeated_step_count = 0
        elif [call.key for call in calls] == [call.key for call in self.step]:
            self.repeated_step_count += 1
        self.step = calls

    async def intercept_call(self, call: ToolCall) -> ToolResult | None:
        """Return an error or a cached result for an invalid or duplicate `call`, else None."""
        try:
            self._validate_call(call)
        except ToolError as error:
            return make_error_result(error)
        duplicate = self._find_duplicate_call(call)
        if duplicate and duplicate.task and not duplicate.has_ended:
            await asyncio.wait([duplicate.task])  # it is running in the same step
        if duplicate and duplicate.result:
            return copy.deepcopy(duplicate.result)
        call.task, self.last_call = asyncio.current_task(), call
        if call.policy.read_only:
            self.read_calls[call.key] = call
        else:
            self.read_calls.clear()
        return None

    def record_result(self, call: ToolCall, result: ToolResult | None) -> None:
        """Mark `call` as ended, and cache `result` if duplicates may reuse it."""
        call.has_ended = True
        if not call.task:  # it was not run
            return
        if not call.policy.read_only:
            self.read_calls.clear()  # again, for read calls that started in the meantime
        if not call.policy.is_unmarked and is_success(result := result or {"result": None}):
            with suppress(TypeError):  # a result that cannot be copied is not reused
                call.result = copy.deepcopy(result)  # later callbacks may mutate the original

    def _find_duplicate_call(self, call: ToolCall) -> ToolCall | None:
        """Return an equal earlier call: the previous call for a write, or else a cached read."""
        if call.policy.writes and self.last_call and self.last_call.key == call.key:
            return self.last_call
        return self.read_calls.get(call.key)

    def _validate_call(self, call: ToolCall) -> None:
        """Raise ToolError for a surplus call, an unknown argument or a write that must wait."""
        if call in self.step[self.limits.max_calls_per_step :]:
            raise ToolError(TOO_MANY_CALLS_IN_STEP, limit=self.limits.max_calls_per_step)
        if call.policy.parameters:
            call.policy.parameters.check_names(call.name, call.arguments)
        if call.policy.writes and any(should_defer_writes(other.tool) for other in self.step):
            raise ToolError(WRITE_DEFERRED, tool=call.name)


def get_call_tracker() -> CallTracker:
    """Return the running agent's tracker, or a new one outside a run."""
    return this_turn().tracker or CallTracker()
