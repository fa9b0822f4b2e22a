"""Builds an agent's `History` from its session, and applies it to each model request.

ADK's ContextFilterPlugin is no substitute: it counts each round of a loop as a user turn.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import zip_longest

from google.adk.agents.callback_context import CallbackContext
from google.adk.events import Event
from google.adk.models import LlmRequest, LlmResponse
from google.genai import types

from weatherkit import compat
from weatherkit.adk.error_callbacks import end_turn
from weatherkit.adk.run_state import get_or_create_run_state, is_user_event
from weatherkit.core.history import (
    DROPPED_TURNS_KEY,
    NO_RESULT_KEY,
    PARTIAL_REPLY_KEY,
    REFUSAL_CODES,
    History,
    PastTurn,
)
from weatherkit.core.results import is_success
from weatherkit.errors import ModelError
from weatherkit.models.messages import is_user_message
from weatherkit.models.model_errors import TRUNCATION_MARKER, check_message_length
from weatherkit.turn import get_content_text

# A request's messages carry no event id, and ADK relays other agents' without their metadata. So a
# reply is joined to its event by (author, text).
ReplyKey = tuple[str, str]


@dataclass(eq=False)
class StoredTurn:
    """The outcome of one turn, read from the metadata of the session's events."""

    user_event: Event
    is_answered: bool = False
    error_events: list[Event] = field(default_factory=list)
    # Each event that showed the user an error -> the model's partial reply, which replaces it
    error_replies: dict[ReplyKey, str] = field(default_factory=dict)

    @property
    def error_code(self) -> str:
        """The code that ended the turn, preferring a refusal. Empty if the turn succeeded."""
        codes = [event.error_code or "" for event in self.error_events]
        refusals = [code for code in codes if code in REFUSAL_CODES]
        return next(iter(refusals + codes), "" if self.is_answered else "UNANSWERED")

    def add_event(self, event: Event) -> None:
        """Record the next event of the turn."""
        if event.error_code:
            self.error_events.append(event)
        text = self.error_events and get_content_text(event.content)
        # Under `output_key` the message follows the error event. Only a model sets `finish_reason`.
        if text and not event.finish_reason and event.author == self.error_events[-1].author:
            self.error_replies[event.author, text] = _get_partial_reply(self.error_events[-1], text)
        elif event.content and not event.error_code:
            self.is_answered = True
            if text and not self.error_replies:
                self.error_events.clear()  # a Workflow or a custom agent has recovered


async def reject_long_message(
    callback_context: CallbackContext, llm_request: LlmRequest
) -> LlmResponse | None:
    """End the turn if the user's message is too long. Input to an agent tool has no limit."""
    agent_state = get_or_create_run_state(callback_context)
    events = reversed(callback_context.session.events)
    message = next((event.content for event in events if is_user_event(event)), None)
    try:
        if not agent_state.is_tool:
            check_message_length(
                get_content_text(message), agent_state.limits.max_message_characters
            )
    except ModelError as error:
        return await end_turn(callback_context, error)
    return None


def trim_history(callback_context: CallbackContext, llm_request: LlmRequest) -> None:
    """Remove our error messages, and the turns that `History` excludes, from `llm_request`."""
    agent_state, events = get_or_create_run_state(callback_context), callback_context.session.events
    stored_turns = _read_stored_turns(events)
    agent_name = callback_context.agent_name
    failed_turns = {key: turn for turn in stored_turns for key in turn.error_replies}
    dropped_ids = {
        turn_id
        for event in events
        if event.custom_metadata and event.author == agent_name
        for turn_id in event.custom_metadata.get(DROPPED_TURNS_KEY, ())
    }
    history = History(max_turns=agent_state.limits.turns_kept)
    for messages, stored in _split_into_turns(llm_request.contents, stored_turns)[:-1]:
        for message in messages[1:] if failed_turns else []:
            key = _get_reply_key(message, agent_name)
            stored = stored or failed_turns.get(key)  # if a plugin rewrote the user's message
            if stored and key in stored.error_replies:
                _replace_reply(message, key[1], stored.error_replies[key])
        turn = PastTurn(messages)
        if stored:
            turn.error_code = stored.error_code
            turn.is_dropped = stored.user_event.id in dropped_ids
            turn.id = "" if turn.is_dropped else stored.user_event.id
        history.turns.append(turn)

    contents = [message for message in llm_request.contents if message.parts]
    llm_request.contents, agent_state.history = history.filter_messages(contents), history


def record_step_input(callback_context: CallbackContext, llm_request: LlmRequest) -> None:
    """In a pipeline step, record whether another agent's work in this turn ended in a failure."""
    if not (agent_state := get_or_create_run_state(callback_context)).is_pipeline_step:
        return
    has_failed: dict[str, bool] = {}  # by agent: the outcome of its latest tool calls or reply
    for event in callback_context.session.events:
        if is_user_event(event) and is_user_message(event.content):
            has_failed.clear()
        elif responses := event.get_function_responses():
            has_failed[event.author] = not all(
                is_success(item.response or {}) for item in responses
            )
        elif NO_RESULT_KEY in (metadata := event.custom_metadata or {}):
            has_failed[event.author] = metadata[NO_RESULT_KEY]
    has_failed.pop(callback_context.agent_name, None)
    agent_state.follows_failed_step = any(has_failed.values())


def _get_reply_key(message: types.Content, agent_name: str) -> ReplyKey:
    """Return the author and text of `message`, which is relayed or else from `agent_name`."""
    if message.parts and compat.is_relayed_message(message):
        match = compat.RELAYED_PART.fullmatch(message.parts[-1].text or "")
        return (match["agent"], match["text"]) if match else ("", "")
    return agent_name, get_content_text(message)


def _replace_reply(message: types.Content, text: str, replacement: str) -> None:
    """Put `replacement` in place of the reply `text` in `message`. If it is "", empty `message`."""
    for part in message.parts or []:
        part.text = part.text and part.text.replace(text, replacement)
    if not replacement:
        message.parts = []


def _get_partial_reply(error_event: Event, message: str) -> str:
    """Return the model's own text in the error `message` of `error_event`."""
    if PARTIAL_REPLY_KEY in (metadata := error_event.custom_metadata or {}):
        return str(metadata[PARTIAL_REPLY_KEY])
    # Events stored by earlier versions have no metadata.
    is_truncated = error_event.error_code == "MAX_TOKENS"
    return message.rpartition(TRUNCATION_MARKER)[0] if is_truncated else ""


def _read_stored_turns(events: list[Event]) -> list[StoredTurn]:
    """Group `events` into turns, each of which starts at a user's message."""
    turns: list[StoredTurn] = []
    for event in events:
        if is_user_event(event) and is_user_message(event.content):
            turns.append(StoredTurn(event))
        elif turns:
            turns[-1].add_event(event)
    return turns


def _split_into_turns(
    contents: list[types.Content], stored_turns: list[StoredTurn]
) -> list[tuple[list[types.Content], StoredTurn | None]]:
    """Group `contents` into turns, each paired with its `StoredTurn` if one matches.

    A request's messages carry no event id, so they are matched to events by content, newest first.
    Instructions that ADK sends as messages belong to no turn.
    """
    stored_by_key = defaultdict(list)
    for turn in stored_turns:
        stored_by_key[_get_message_key(turn.user_event.content)].append(turn)
    user_messages = {id(message): message for message in filter(is_user_message, contents[::-1])}
    stored_by_id = {
        message_id: candidates.pop()
        for message_id, message in user_messages.items()
        if (candidates := stored_by_key[_get_message_key(message)])
    }

    turns: list[tuple[list[types.Content], StoredTurn | None]] = []
    for message, following in zip_longest(contents, contents[1:]):
        is_from_user = id(message) in user_messages
        # A message that a plugin rewrote matches no event, but it is answered or is the last one.
        is_rewritten = is_from_user and (not following or following.role == "model")
        if id(message) in stored_by_id or is_rewritten:
            turns.append(([message], stored_by_id.get(id(message))))
            if stored_turns and turns[-1][1] is stored_turns[-1]:
                break
        elif turns and not is_from_user:
            turns[-1][0].append(message)
    return turns


def _get_message_key(content: types.Content | None) -> tuple[str, int]:
    """Return the text and the part count, which match a request's message to its event."""
    return get_content_text(content), len((content and content.parts) or [])
