"""Hides a long session's old events while ADK builds a model request.

ADK converts every event for every request, although only `turns_kept` turns are sent. The events
are restored before any of the user's callbacks or tools runs.
"""

from google.adk.agents.callback_context import CallbackContext
from google.adk.events import Event

from weatherkit import compat
from weatherkit.adk.run_state import (
    get_agent,
    get_or_create_run_state,
    is_live,
    is_user_event,
)

EXTRA_TURNS = 5  # replacements for turns that history excludes because a provider rejected them


def hide_old_events(callback_context: CallbackContext) -> None:
    """Remove the events before the recent turns from the run's copy of the session."""
    events, agent_state = callback_context.session.events, get_or_create_run_state(callback_context)
    start = _find_window_start(events, agent_state.limits.turns_kept + EXTRA_TURNS)
    if start and _is_self_contained(events[start:]) and not _has_other_readers(callback_context):
        storage = compat.get_invocation_storage(callback_context)
        storage.setdefault(__name__, []).extend(events[:start])
        del events[:start]


def hide_old_events_after_step(*, tool_context: CallbackContext, **_: object) -> None:
    """Call `hide_old_events` after the last tool call of a step."""
    if get_or_create_run_state(tool_context).has_completed_step:
        hide_old_events(tool_context)


def restore_old_events(callback_context: CallbackContext, **_: object) -> None:
    """Undo `hide_old_events`."""
    hidden_events = compat.get_invocation_storage(callback_context).pop(__name__, [])
    callback_context.session.events[:0] = hidden_events


def _find_window_start(events: list[Event], turn_count: int) -> int:
    """Return the index of the message that starts the last `turn_count` successful turns, or 0."""
    has_failed = False
    for index in reversed(range(len(events))):
        event = events[index]
        has_failed = has_failed or bool(event.error_code)
        if is_user_event(event) and event.content and not event.get_function_responses():
            turn_count, has_failed = turn_count - (not has_failed), False
            if not turn_count:
                return index
    return 0


def _is_self_contained(events: list[Event]) -> bool:
    """Return whether ADK can interpret `events` without the earlier ones."""
    call_ids = {call.id for event in events for call in event.get_function_calls()}
    return not any(
        event.actions.rewind_before_invocation_id
        or event.isolation_scope
        or any(response.id not in call_ids for response in event.get_function_responses())
        for event in events
    )


def _has_other_readers(context: CallbackContext) -> bool:
    """Return whether other code may read the events while they are hidden."""
    invocation = compat.get_invocation(context)
    plugins = invocation.plugin_manager.plugins
    return bool(
        invocation.events_compaction_config
        or context.branch  # a parallel agent
        or is_live(context)
        or callable(vars(get_agent(context))["instruction"])
        or any(not plugin.name.startswith("weatherkit.") for plugin in plugins)
    )
