"""Reports an exception that no agent or node caught, for the runner in commands.py."""

import logging
from contextlib import suppress

from google.adk.agents.callback_context import CallbackContext
from google.adk.agents.invocation_context import InvocationContext
from google.adk.errors import StaleSessionError
from google.adk.events import Event
from google.genai import types

from weatherkit.adk.error_callbacks import format_error, get_error_fields
from weatherkit.adk.run_state import find_run_context
from weatherkit.errors import ModelError, ScriptError, WeatherkitError, unwrap_exception_group
from weatherkit.language import Text, create_turn
from weatherkit.models.model_errors import to_model_error
from weatherkit.turn import get_content_text, use_turn

logger = logging.getLogger(__name__)

AGENT_FAILED = Text(
    "The agent failed with {type}. The details are in the log.",
    "智能体运行出错：{type}。详情见日志。",
)
SESSION_CHANGED = Text(
    "Another request changed this chat while this message was being answered; ask again.",
    "回答这条消息期间，另一个请求修改了这个对话，请重试。",
)


async def report_uncaught_error(
    invocation: InvocationContext, exception: Exception, author: str
) -> Event | None:
    """Store and return an error event for the `exception` that ended `invocation`.

    Returns None if the exception must propagate: from a test's script, or from a stock agent.
    """
    exception = unwrap_exception_group(exception)
    run = find_run_context(CallbackContext(invocation))
    if isinstance(exception, ScriptError) or not (run or isinstance(exception, WeatherkitError)):
        return None
    with use_turn(run.turn if run else create_turn(get_content_text(invocation.user_content))):
        if isinstance(exception, WeatherkitError) or (run and exception in run.model_exceptions):
            error = to_model_error(exception)
        elif isinstance(exception, StaleSessionError):
            error = ModelError("SESSION_CHANGED", SESSION_CHANGED)
        else:
            logger.error("The turn failed", exc_info=exception)
            error = ModelError("AGENT_FAILED", AGENT_FAILED, type=type(exception).__name__)
        event = Event(
            invocation_id=invocation.invocation_id,
            author=author,
            content=types.ModelContent(format_error(error)),
            **get_error_fields(error),
        )
    plugins = invocation.plugin_manager
    event = await plugins.run_on_event_callback(invocation_context=invocation, event=event) or event
    # On resuming the invocation, ADK would take stored content for the agent's answer.
    stored = event.model_copy(update={"content": None}) if invocation.is_resumable else event
    with suppress(Exception):  # the store's own failure may be the cause, which is logged above
        await invocation.session_service.append_event(invocation.session, stored)
    return event


def redact_exception_event(invocation: InvocationContext, event: Event) -> None:
    """Remove an unexpected exception's text from the event that ADK emits for a failed node.

    ADK has logged that text. A generator tool and a Workflow used as a tool are nodes too. The
    event's only mark is its code, which is the name of the exception's type.
    """
    if event.error_code and not event.content and find_run_context(CallbackContext(invocation)):
        unexpected_names = _list_type_names(Exception) - _list_type_names(WeatherkitError)
        if event.error_code in unexpected_names:
            event.error_message = event.error_code


def _list_type_names(base: type) -> set[str]:
    """Return the names of `base` and of all its subclasses."""
    return {base.__name__}.union(*map(_list_type_names, type.__subclasses__(base)))
