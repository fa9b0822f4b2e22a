"""The metadata that `@tool` and `@reads` put on a function, and queries about any tool."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from weatherkit.compat import is_control_flow_tool
from weatherkit.core.results import ToolResult
from weatherkit.core.validation import Parameters

Parser = Callable[[str], object]  # for invalid text: returns None, or raises ValueError, ToolError
Combine = Callable[[list[ToolResult]], str]  # formats several results of one tool as one answer


@dataclass(frozen=True)
class ToolPolicy:
    """The options of `@tool`. Any other tool has the defaults."""

    read_only: bool = False
    writes: bool = False
    combine: Combine | None = None
    parameters: Parameters | None = None
    sticky: frozenset[str] = frozenset()

    @property
    def is_unmarked(self) -> bool:
        """Whether the tool is neither `read_only` nor `writes`, so its side effects are unknown."""
        return not (self.read_only or self.writes)


def get_tool_policy(tool: object) -> ToolPolicy:
    """Return the policy of a function, a partial or any ADK tool."""
    if isinstance(policy := getattr(tool, "policy", None), ToolPolicy):
        return policy
    return get_tool_policy(tool.func) if hasattr(tool, "func") else ToolPolicy()


def is_declared_read_only(tool: object) -> bool:
    """Return whether `tool` is a `@tool(read_only=True)` or an MCP tool with `readOnlyHint`.

    The hint does not promise that a repeated call gives the same result, so it is not part of
    `ToolPolicy`, which decides deduplication.
    """
    annotations = getattr(getattr(tool, "raw_mcp_tool", None), "annotations", None)
    has_hint = bool(annotations and annotations.model_dump(by_alias=True).get("readOnlyHint"))
    return has_hint or get_tool_policy(tool).read_only


def get_argument_parsers(function: object) -> Mapping[str, Parser]:
    """Return the parsers that `@reads` declared for `function`, by parameter name."""
    return getattr(function, "argument_parsers", {})


def should_defer_writes(tool: object) -> bool:
    """Return whether a write in the same step as `tool` must wait for its result.

    False for a tool that may end the agent's run, because the deferred write would be lost.
    """
    if not (policy := get_tool_policy(tool)).is_unmarked:
        return policy.read_only
    function = getattr(tool, "func", tool)
    takes_context = inspect.isroutine(function) and Parameters(function).context_name
    ends_run = any(getattr(tool, flag, False) for flag in ("skip_summarization", "is_long_running"))
    return not (takes_context or ends_run or is_control_flow_tool(tool))
