"""The `@tool` and `@reads` decorators."""

import inspect
import sys
from collections.abc import AsyncIterator, Callable, Collection, Coroutine, Mapping
from contextlib import asynccontextmanager
from functools import partial, wraps
from typing import Any, ParamSpec, Protocol, TypeVar, overload

from weatherkit import compat
from weatherkit.core.results import ToolResult, make_error_result, make_success_result
from weatherkit.core.tool_policy import Combine, ToolPolicy
from weatherkit.core.tool_policy import Parser as Parser
from weatherkit.core.tool_policy import get_argument_parsers as get_argument_parsers
from weatherkit.core.validation import Parameters
from weatherkit.errors import WeatherkitError
from weatherkit.language import create_turn
from weatherkit.turn import current_turn, use_turn

Arguments = ParamSpec("Arguments")
Function = TypeVar("Function", bound=Callable[..., Any])
PendingResult = Coroutine[Any, Any, Any]  # returns a ToolResult


class Decorator(Protocol):
    """The type of `tool(...)` with options."""

    def __call__(
        self, function: Callable[Arguments, Any], /
    ) -> Callable[Arguments, PendingResult]: ...


@overload
def tool(function: Callable[Arguments, Any], /) -> Callable[Arguments, PendingResult]: ...
@overload
def tool(
    *,
    read_only: bool = False,
    writes: bool = False,
    combine: Combine | None = None,
    sticky: Collection[str] = (),
) -> Decorator: ...
def tool(
    function: Callable[..., Any] | None = None,
    /,
    *,
    read_only: bool = False,
    writes: bool = False,
    combine: Combine | None = None,
    sticky: Collection[str] = (),
) -> Any:
    """Make a function an async tool that checks its arguments and adds "status" to its result.

    Args:
        function: Sync or async. It returns a dict, or the report itself, or raises ToolError.
        read_only: It has no side effects, so a duplicate call may reuse the first result.
        writes: It has side effects, so it is deferred until the read calls in its step have
            returned, and an identical consecutive call is not run.
        combine: Formats several of its results as one answer, where no model does.
        sticky: Optional parameters, such as units, whose values the embedded model keeps for
            the rest of the conversation.
    """
    if read_only and writes:
        raise ValueError("A tool is either read_only or writes, not both.")
    if function is None:
        return partial(tool, read_only=read_only, writes=writes, combine=combine, sticky=sticky)
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f"{function.__name__} yields, so give it to the agent without @tool.")

    parameters, unwrapped = Parameters(function), getattr(function, "func", function)
    name = getattr(unwrapped, "__name__", type(unwrapped).__name__)  # it may be a callable object

    policy = ToolPolicy(read_only, writes, combine, parameters, frozenset(sticky))
    if unknown := policy.sticky - parameters.named.keys():
        raise ValueError(f"sticky names {sorted(unknown)}, which {name} has no parameter for.")

    @wraps(function)
    async def run_tool(*args: Any, **kwargs: Any) -> ToolResult | None:
        arguments = parameters.merge_arguments(args, kwargs)
        async with _enter_turn(policy, arguments):
            try:
                parameters.check_names(name, arguments)
                bound = parameters.bind(arguments)
                value = await _call_function(partial(function, *bound.args, **bound.kwargs))
                # None is passed on, because ADK pauses a long-running tool that returns it.
                return None if value is None else make_success_result(value)
            except WeatherkitError as error:
                return make_error_result(error)

    run_tool.__name__, run_tool.__doc__ = name, unwrapped.__doc__
    vars(run_tool)["policy"] = policy
    return run_tool


def reads(**parsers: Parser) -> Callable[[Function], Function]:
    """Declare a parser for each named parameter, which tells the embedded model what text it takes.

    Hosted models do not use the parsers.
    """

    def attach_parsers(function: Function) -> Function:
        vars(function)["argument_parsers"] = parsers
        return function

    return attach_parsers


def _is_adk_loaded() -> bool:
    """Return whether an ADK runner may be active, without importing ADK."""
    return "google.adk.runners" in sys.modules


@asynccontextmanager
async def _enter_turn(policy: ToolPolicy, arguments: Mapping[str, Any]) -> AsyncIterator[None]:
    """Provide `this_turn()` to a tool, with guards, under plain ADK, or in plain code."""
    if _is_adk_loaded():
        from weatherkit.adk import tool_callbacks

        if context := tool_callbacks.find_tool_context(policy):
            async with tool_callbacks.use_adk_turn(context):
                yield
            return
    # Outside a run, only the arguments show the language.
    with use_turn(current_turn.get() or create_turn(str([*arguments.values()]))):
        yield


async def _call_function(function: Callable[[], Any]) -> Any:
    """Call a sync or async `function`, on ADK's tool thread pool if one is configured."""
    if _is_adk_loaded():
        function = compat.apply_tool_thread_pool(function)
    value = function()
    return await value if inspect.isawaitable(value) else value
