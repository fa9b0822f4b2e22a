"""The callbacks around each tool call: its `Turn`, its policy, and checks of its outcome."""

import asyncio
import inspect
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from google.adk.agents import BaseAgent, LlmAgent
from google.adk.agents.callback_context import CallbackContext
from google.adk.events import EventActions
from google.adk.sessions import State
from google.adk.tools import BaseTool, ToolContext
from google.genai import types
from pydantic_core import from_json, to_jsonable_python

from weatherkit import compat
from weatherkit.adk import artifacts
from weatherkit.adk.run_state import (
    AgentRunState,
    CallFrame,
    get_agent,
    get_call_frame,
    get_or_create_run_context,
    get_or_create_run_state,
    is_live,
    is_task_agent,
)
from weatherkit.core.call_tracker import ToolCall
from weatherkit.core.results import ToolResult
from weatherkit.core.serialization import make_serializable
from weatherkit.core.tool_policy import ToolPolicy
from weatherkit.errors import ToolError
from weatherkit.language import Text
from weatherkit.turn import current_turn, this_turn, use_turn

logger = logging.getLogger(__name__)

UNKNOWN_AGENT = Text(
    "Cannot transfer to {name!r}. The agents that you can transfer to are: {names}.",
    "无法转交给 {name!r}。可以转交的智能体：{names}。",
)


def start_call(tool: BaseTool, args: dict[str, Any], tool_context: ToolContext) -> None:
    """Set `this_turn()` for the call. ADK runs each call in its own task, so no other sees it."""
    run = get_or_create_run_context(tool_context)
    agent_state = get_or_create_run_state(tool_context)
    frame = CallFrame(run, agent_state, _claim_call(tool, tool_context, agent_state), tool_context)
    position = (*agent_state.position, next(run.sequence))
    current_turn.set(
        replace(run.turn, attachments=[], position=position, tracker=agent_state, call=frame)
    )
    # Wrapped, because no callback sees a SystemExit, and a user's after-tool callback that
    # returns a result would skip a later check.
    if getattr(tool.run_async, "func", None) is not _run_checked:
        vars(tool)["run_async"] = partial(_run_checked, tool.run_async)


def _claim_call(tool: BaseTool, context: ToolContext, agent_state: AgentRunState) -> ToolCall:
    """Return this call's entry in its step. A call resumed after a pause belongs to no step."""
    call_events = (
        event
        for event in reversed(context.session.events)
        if (event.author, event.branch) == (context.agent_name, context.branch)
        and event.get_function_calls()
    )
    event, tools = next(call_events, None), agent_state.tools
    if event and tools and event.id != agent_state.step_event_id:
        agent_state.step_event_id = event.id
        agent_state.pending_calls = [
            (call.id, ToolCall(call.name or "", call.args or {}, tools.get(call.name or "")))
            for call in event.get_function_calls()
        ]
        agent_state.begin_step([call for _, call in agent_state.pending_calls])
    for index, (call_id, call) in enumerate(agent_state.pending_calls):
        if (call_id, call.name) == (context.function_call_id, tool.name):  # ids may repeat
            del agent_state.pending_calls[index]
            return call
    return ToolCall(tool.name, {}, tool)


async def intercept_call(
    tool: BaseTool, args: dict[str, Any], tool_context: ToolContext
) -> ToolResult | None:
    """Return an error or a cached result in place of an invalid or duplicate call."""
    if not (frame := get_call_frame()):
        return None
    frame.call.arguments = args  # a user's callback may have changed them
    return await frame.agent_state.intercept_call(frame.call)


async def _run_checked(
    run_tool: Callable[..., Awaitable[Any]], /, *, args: dict[str, Any], tool_context: ToolContext
) -> Any:
    """Run a tool, and turn each outcome that would crash ADK into a value or an `Exception`."""
    frame = get_call_frame()
    if not frame or frame.context is not tool_context:  # an agent without guards shares the tool
        return await run_tool(args=args, tool_context=tool_context)
    actions = tool_context.actions
    try:
        value = await run_tool(args=args, tool_context=tool_context)
    except (Exception, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:  # such as SystemExit, which no callback would see
        if (task := asyncio.current_task()) and task.cancelling():
            raise  # the call itself is being cancelled
        raise RuntimeError(f"The tool raised {type(error).__name__}") from error
    finally:
        # The transfer is restored below, once the call is known to have succeeded.
        target, actions.transfer_to_agent = actions.transfer_to_agent, None
        _repair_state_delta(actions)
    if target is not None:
        if target not in (names := _list_transfer_targets(get_agent(tool_context))):
            actions.transfer_reason = None
            raise ToolError(UNKNOWN_AGENT, name=target, names=", ".join(names) or "-")
        actions.transfer_to_agent = target
    is_stream = is_live(tool_context) and inspect.isasyncgen(value)
    return value if is_stream else make_serializable(value)


def _repair_state_delta(actions: EventActions) -> None:
    """Convert the values that the tool wrote to the state, if ADK could not store and load them."""
    delta = actions.state_delta
    for key in [key for key in delta if not str(key).startswith(State.TEMP_PREFIX)]:
        if not _is_storable(entry := {key: delta[key]}):
            del delta[key]  # first, because the conversion may raise
            delta.update(make_serializable(entry))


def _is_storable(state: dict[str, Any]) -> bool:
    """Return whether a session store can serialize `state` and parse it again."""
    if any(isinstance(value, Iterator) for value in state.values()):
        return False  # serializing it would exhaust it, or never end
    try:
        from_json(EventActions(state_delta=state).model_dump_json())
    except Exception:
        return False
    return True


def _list_transfer_targets(agent: BaseAgent) -> list[str]:
    """Return the names of the agents to which ADK lets `agent` transfer."""
    parent, targets, parent_names = agent.parent_agent, list(agent.sub_agents), []
    if isinstance(agent, LlmAgent) and isinstance(parent, LlmAgent):
        if not agent.disallow_transfer_to_peers:
            targets += [peer for peer in parent.sub_agents if peer.name != agent.name]
        if not agent.disallow_transfer_to_parent:
            parent_names = [parent.name]
    return [target.name for target in targets if not is_task_agent(target)] + parent_names


async def finish_call(
    tool: BaseTool, args: dict[str, Any], tool_context: ToolContext, tool_response: Any
) -> None:
    """Record the call's result, and save its files and state writes."""
    agent_state = get_or_create_run_state(tool_context)
    result = tool_response if isinstance(tool_response, dict) else {"result": tool_response}
    if (frame := get_call_frame()) and frame.agent_state is agent_state:
        agent_state.record_result(frame.call, result)
        await _save_call_outputs(tool_context)
    get_or_create_run_context(tool_context).turn.results.append((tool.name, result))
    # A resumed or live call belongs to no step.
    if agent_state.has_completed_step or not agent_state.step:
        await artifacts.save_completed_collections(tool_context)


def encode_result(*, tool_response: Any, **_: object) -> Any:
    """Return the result with objects such as sets and dates as JSON values; None if it has none.

    The model clients reject those or send their `repr`. The user's callbacks have seen the objects.
    """
    encoded = _encode_objects(tool_response)
    return None if repr(encoded) == repr(tool_response) else encoded  # `==` may return an array


def _encode_objects(value: Any) -> Any:
    """Convert `value` to JSON types recursively, except for the objects that ADK handles."""
    if isinstance(value, dict):
        return {key: _encode_objects(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encode_objects(item) for item in value]
    if isinstance(value, types.Part | types.FunctionResponse) or inspect.isasyncgen(value):
        return value  # ADK handles these itself
    return to_jsonable_python(value, bytes_mode="base64", serialize_unknown=True)


async def _save_call_outputs(context: CallbackContext) -> None:
    """Put the current call's `Turn.remember` values and attachments on its event."""
    # Not `context.state`, which the parallel calls of this step would see in a random order.
    try:
        context.actions.state_delta.update(make_serializable(this_turn().state_delta))
    except Exception:
        logger.exception("Could not store a value passed to Turn.remember")
    await artifacts.save_attachments(context)


def find_tool_context(policy: ToolPolicy) -> CallbackContext | None:
    """Return ADK's context for a call to the `@tool` that has `policy`, or None in plain code.

    Raises:
        UnsupportedAdkError: If the call is unguarded and ADK does not reveal its context.
    """
    frame = get_call_frame()
    if frame and frame.call.policy is policy:
        return frame.context
    return compat.get_active_tool_context()


@asynccontextmanager
async def use_adk_turn(context: CallbackContext) -> AsyncIterator[None]:
    """Provide `this_turn()` to a `@tool` and save its outputs, with or without guards."""
    run, frame = get_or_create_run_context(context), get_call_frame()
    turn = this_turn()
    if not frame or frame.run is not run:
        turn = replace(run.turn, attachments=[], position=(next(run.sequence),))
    with use_turn(turn):
        yield
        await _save_call_outputs(context)
