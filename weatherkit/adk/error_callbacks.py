"""Ends the turn for every agent after a model failure, and reports the failure once.

The error message goes to the user only: never to an `output_key` or to a calling agent.
"""

import asyncio
import logging
from typing import Any

from google.adk.agents import LlmAgent, LoopAgent, ParallelAgent, SequentialAgent
from google.adk.agents.callback_context import CallbackContext
from google.adk.models import LlmRequest, LlmResponse
from google.adk.tools import AgentTool, BaseTool, ToolContext
from google.genai import types

from weatherkit import compat
from weatherkit.adk.run_state import (
    get_agent,
    get_or_create_run_context,
    get_or_create_run_state,
    is_live,
    iter_lineage,
)
from weatherkit.core.history import PARTIAL_REPLY_KEY
from weatherkit.core.results import ToolResult, make_error_result
from weatherkit.core.serialization import replace_lone_surrogates
from weatherkit.errors import ModelError, ScriptError, WeatherkitError
from weatherkit.models.model_errors import to_model_error

logger = logging.getLogger(__name__)

BUILT_IN_AGENT_TYPES = (LlmAgent, SequentialAgent, ParallelAgent, LoopAgent)


async def handle_model_error(
    callback_context: CallbackContext, llm_request: LlmRequest, error: Exception
) -> LlmResponse | None:
    """Convert `error` to an error event, which ends the turn but not an interactive `adk run`."""
    if isinstance(error, asyncio.CancelledError | ScriptError):
        return None
    if not isinstance(error, WeatherkitError):
        logger.error("The model call failed", exc_info=error)
    if should_raise_error(callback_context):
        get_or_create_run_context(callback_context).model_exceptions.append(error)
        return None
    return await end_turn(callback_context, to_model_error(error))


def handle_tool_error(
    tool: BaseTool, args: dict[str, object], tool_context: ToolContext, error: Exception
) -> ToolResult | None:
    """Convert `error` to a result for the model. A model failure in an agent tool ends the turn."""
    if type(tool) is BaseTool:
        return None  # ADK's placeholder for an unknown tool; ADK then lists the valid names
    if isinstance(error, asyncio.CancelledError | ScriptError):
        return None
    if isinstance(tool, AgentTool):
        tool_context.actions.skip_summarization = None
        run = get_or_create_run_context(tool_context)
        if isinstance(error, ModelError) or error in run.model_exceptions:
            if should_raise_error(tool_context):
                return None
            error = to_model_error(error)
            _record_failure(tool_context, error)
    return make_error_result(error)


def should_raise_error(context: CallbackContext) -> bool:
    """Return whether code above this agent may retry, resume or fall back on an exception."""
    agents, invocation = list(iter_lineage(get_agent(context))), context.get_invocation_context()
    root, first_node = agents[-1], (invocation.node_path or "").partition("@")[0]
    # A runner starts an LlmAgent as a node, and any other agent outside of a node.
    is_started_by_runner = (
        bool(root.find_agent(first_node))
        if first_node
        else is_live(context) or not isinstance(root, LlmAgent)
    )
    return (
        not is_started_by_runner
        or get_or_create_run_state(context).is_tool
        or invocation.is_resumable
        or any(agent.retry_config for agent in agents)
        or not all(isinstance(agent, BUILT_IN_AGENT_TYPES) for agent in agents[1:])
    )


async def end_turn(context: CallbackContext, error: ModelError) -> LlmResponse:
    """Return a response that shows `error`, and stop all other agents.

    Raises:
        ModelError: `error` itself, if `should_raise_error`.
    """
    if should_raise_error(context):
        raise error
    _record_failure(context, error)
    return await skip_model_after_failure(context, LlmRequest()) or LlmResponse()


def _record_failure(context: CallbackContext, error: ModelError) -> None:
    """Store `error` and its message in the run context, unless the turn has already failed."""
    run = get_or_create_run_context(context)
    if not run.error:
        run.error, run.pending_error_message = error, format_error(error)


def format_error(error: ModelError) -> str:
    """Return the text that the user is shown: any tool results so far, and then the message."""
    return replace_lone_surrogates("\n\n".join(filter(None, [error.results_text, str(error)])))


def get_error_fields(error: ModelError) -> dict[str, Any]:
    """Return the fields, other than the content, of the event that reports `error`."""
    # Only the content holds the message: `adk run` prints nothing else, and the Dev UI shows both.
    return {
        "error_code": error.code,
        "error_message": error.code.replace("_", " ").capitalize(),
        "custom_metadata": {PARTIAL_REPLY_KEY: error.partial_reply},
    }


async def skip_model_after_failure(
    callback_context: CallbackContext, llm_request: LlmRequest
) -> LlmResponse | None:
    """If the turn has failed, return a response that replaces the model call."""
    run = get_or_create_run_context(callback_context)
    if not run.error:
        return None
    _exit_enclosing_loops(callback_context)
    if not run.pending_error_message or get_or_create_run_state(callback_context).is_tool:
        return LlmResponse()  # another agent reports the error; an empty response makes no event
    # ADK would store the content under `output_key`, so `finish_agent` emits it for such an agent.
    has_output_key = getattr(get_agent(callback_context), "output_key", None)
    is_deferred = has_output_key and not is_live(callback_context)
    content = None if is_deferred else pop_error_content(callback_context)
    return LlmResponse(content=content, **get_error_fields(run.error))


def pop_error_content(context: CallbackContext) -> types.Content | None:
    """Return the pending error message, at most once, unless this agent runs as a tool."""
    run = get_or_create_run_context(context)
    if not run.pending_error_message or get_or_create_run_state(context).is_tool:
        return None
    message, run.pending_error_message = run.pending_error_message, ""
    return types.ModelContent(message)


def skip_agent_after_failure(context: CallbackContext) -> bool:
    """If the turn has failed, prevent the starting agent from running and return True."""
    if has_failed := bool(get_or_create_run_context(context).error):
        # ADK's documented way to skip an agent is to return content, which would add a message.
        compat.get_invocation(context).end_invocation = True
        if _exit_enclosing_loops(context):
            context.state["temp:failed"] = True  # a loop exits on an event; a state delta makes one
    return has_failed


def _exit_enclosing_loops(context: CallbackContext) -> bool:
    """Escalate if the agent is inside a `LoopAgent`, and return whether it is."""
    lineage = iter_lineage(get_agent(context))
    if is_in_loop := any(isinstance(agent, LoopAgent) for agent in lineage):
        context.actions.escalate = True
    return is_in_loop
