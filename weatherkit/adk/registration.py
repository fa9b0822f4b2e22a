"""Orders the guards around an agent's own callbacks, and installs them on every agent below it."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from typing import Any

from google.adk.agents import BaseAgent, LlmAgent
from google.adk.agents.callback_context import CallbackContext
from google.adk.plugins import BasePlugin
from google.adk.tools import AgentTool
from google.genai import types

from weatherkit import compat
from weatherkit.adk import (
    artifacts,
    error_callbacks,
    event_window,
    history,
    model_callbacks,
    tool_callbacks,
)
from weatherkit.adk.run_state import (
    discard_run_state,
    get_agent,
    get_agent_limits,
    get_call_frame,
    get_or_create_run_context,
    get_or_create_run_state,
    iter_lineage,
)
from weatherkit.core.call_tracker import Limits

Callbacks = dict[str, list[Callable[..., Any]]]


def start_agent(callback_context: CallbackContext) -> None:
    """Install any guards that the starting agent has or inherits, and create its state."""
    event_window.restore_old_events(callback_context)  # after a transfer
    # Repeated for a guarded agent, so that callbacks appended since then precede the trailing ones.
    _install_guards(callback_context)
    agent = get_agent(callback_context)
    if not error_callbacks.skip_agent_after_failure(callback_context) and get_agent_limits(agent):
        get_or_create_run_state(callback_context)  # fixes its position among parallel agents


async def finish_agent(callback_context: CallbackContext) -> types.Content | None:
    """Emit a pending error message or save deferred artifacts, and drop the agent's state."""
    event_window.restore_old_events(callback_context)
    if not (error_content := error_callbacks.pop_error_content(callback_context)):
        await artifacts.save_completed_collections(callback_context)
    discard_run_state(callback_context)
    return error_content


# ADK stops at the first callback that returns a value. So the user's callbacks come after the
# guards that must always run, and before those that replace a model's or a tool's response.
LEADING_CALLBACKS: Callbacks = {
    "before_agent_callback": [],  # `build_callbacks` adds `start_agent`
    "before_model_callback": [
        error_callbacks.skip_model_after_failure,
        model_callbacks.record_request,
        history.reject_long_message,
        history.trim_history,
        history.record_step_input,
        event_window.restore_old_events,
    ],
    "after_model_callback": [model_callbacks.normalize_response],
    "on_model_error_callback": [],
    "before_tool_callback": [tool_callbacks.start_call],
    "after_tool_callback": [tool_callbacks.finish_call],
    "on_tool_error_callback": [],
    "after_agent_callback": [finish_agent],
}
TRAILING_CALLBACKS: Callbacks = {
    "before_agent_callback": [event_window.hide_old_events],
    "before_model_callback": [model_callbacks.answer_directly, model_callbacks.enforce_call_limits],
    "after_model_callback": [model_callbacks.validate_output],
    "on_model_error_callback": [error_callbacks.handle_model_error],
    "before_tool_callback": [tool_callbacks.intercept_call],
    "after_tool_callback": [event_window.hide_old_events_after_step, tool_callbacks.encode_result],
    "on_tool_error_callback": [error_callbacks.handle_tool_error],
}
# ADK inspects a callback on every call, and `inspect.signature` returns a stored signature at once.
for _guard in chain(*LEADING_CALLBACKS.values(), *TRAILING_CALLBACKS.values()):
    vars(_guard)["__signature__"] = inspect.signature(_guard)


def build_callbacks(options: Mapping[str, Any], limits: Limits) -> Callbacks:
    """Return every callback list of a guarded agent, with the user's callbacks from `options`."""

    def start_guarded_agent(callback_context: CallbackContext) -> None:
        start_agent(callback_context)

    # An `Agent` accepts no extra field, so this callback holds the limits for `get_agent_limits`.
    vars(start_guarded_agent)["limits"] = limits
    leading = LEADING_CALLBACKS | {"before_agent_callback": [start_guarded_agent]}
    return {
        name: [*guards, *_get_user_callbacks(options.get(name)), *TRAILING_CALLBACKS.get(name, [])]
        for name, guards in leading.items()
    }


def register_sub_agents(sub_agents: Iterable[Any]) -> None:
    """Make each unguarded descendant install its guards when it starts.

    After a restart, ADK resumes a session at the sub-agent that spoke last. No callback of the
    root runs then, so this must be done when the root is constructed.
    """
    for agent in sub_agents:
        if isinstance(agent, BaseAgent) and not get_agent_limits(agent):
            user_callbacks = _get_user_callbacks(agent.before_agent_callback)
            agent.before_agent_callback = [start_agent, *user_callbacks]
            register_sub_agents(agent.sub_agents)


class GuardsPlugin(BasePlugin):
    """Reaches the agents that `guards()` cannot see: siblings, agent tools and late additions."""

    async def before_agent_callback(
        self, *, agent: BaseAgent, callback_context: CallbackContext
    ) -> None:
        """Let an agent without guards inherit them, or skip it if the turn has failed."""
        if not get_agent_limits(agent):
            start_agent(callback_context)

    async def after_agent_callback(
        self, *, agent: BaseAgent, callback_context: CallbackContext
    ) -> types.Content | None:
        """Finish an agent that has no guards of its own, such as a `SequentialAgent`."""
        if not agent.parent_agent and not isinstance(agent, LlmAgent) and not get_call_frame():
            # Save collections that were deferred for an agent that never ran.
            await artifacts.save_collections(callback_context)
        has_failed = get_or_create_run_context(callback_context).error
        if has_failed and agent.after_agent_callback and not get_agent_limits(agent):
            return types.Content(role="model")  # skips that callback, as an exception would
        return None


def _install_guards(context: CallbackContext) -> None:
    """Guard the starting agent with the limits of its nearest guarded ancestor or caller."""
    agent, frame = get_agent(context), get_call_frame()
    candidates = [*map(get_agent_limits, iter_lineage(agent)), frame and frame.agent_state.limits]
    if not (limits := next(filter(None, candidates), None)):
        return
    if isinstance(agent, LlmAgent):
        for name, callbacks in build_callbacks(vars(agent), limits).items():
            setattr(agent, name, callbacks)
    plugin_manager = compat.get_invocation(context).plugin_manager
    has_agent_tool = any(isinstance(tool, AgentTool) for tool in getattr(agent, "tools", []))
    is_multi_agent = agent.parent_agent or agent.sub_agents or has_agent_tool
    if is_multi_agent and not plugin_manager.get_plugin(__name__):
        plugin_manager.register_plugin(GuardsPlugin(__name__))


def _get_user_callbacks(option: Any) -> list[Callable[..., Any]]:
    """Return the callbacks in `option`, which is None, a function or a list, without the guards."""
    callbacks = option if isinstance(option, list | tuple) else [option] if option else []
    return [callback for callback in callbacks if not _is_guard(callback)]


def _is_guard(callback: object) -> bool:
    """Return whether `callback` is defined in this package."""
    return str(getattr(callback, "__module__", "")).startswith(f"{__package__}.")
