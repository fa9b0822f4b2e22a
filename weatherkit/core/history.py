"""Which earlier turns a model is sent. ADK agents and the manual loop share these rules."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from google.genai import types

DEFAULT_MAX_TURNS = 20
# Keys of an event's `custom_metadata`.
DROPPED_TURNS_KEY = "left_out_turns"  # the ids of the turns that a request had to omit
PARTIAL_REPLY_KEY = "partial_reply"  # of an error event: `ModelError.partial_reply`
NO_RESULT_KEY = "has_no_result"  # the reply is a fixed message or an error, not a step's output
# Gemini's finish reasons for a filtered response. ADK's own model classes use them as error codes.
BLOCKED_FINISH_REASONS = {
    *("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"),
    *("IMAGE_SAFETY", "IMAGE_RECITATION", "IMAGE_PROHIBITED_CONTENT"),
}
# A turn that ended with one of these would fail every later request, so it is never sent again.
REFUSAL_CODES = {
    *("BLOCKED", "MESSAGE_TOO_LONG", "CONTEXT_TOO_LONG", "FILE_REFUSED", "MODEL_FAILED"),
    *BLOCKED_FINISH_REASONS,
}
# These describe the account or the settings, so the text of an earlier turn cannot be the cause.
ACCOUNT_ERROR_CODES = {
    *("BAD_SETTING", "BAD_KEY", "UNSUPPORTED_REGION"),
    *("MODEL_NOT_FOUND", "QUOTA_EXHAUSTED", "RATE_LIMITED", "MODEL_LOAD_FAILED"),
}


@dataclass(eq=False)
class PastTurn:
    """One user message and every message that followed it."""

    messages: list[types.Content]
    error_code: str = ""  # empty if the turn succeeded
    id: str = ""  # of the user's event; empty if the session need not record a drop
    is_dropped: bool = False  # a failing request succeeded once this turn was removed


@dataclass
class History:
    """The turns before the current one, oldest first. Messages are compared by identity."""

    turns: list[PastTurn] = field(default_factory=list)
    max_turns: int = DEFAULT_MAX_TURNS  # in one request, including the current turn

    def add_turn(self, messages: list[types.Content], error_code: str = "") -> None:
        """Record a finished turn, and the `error_code` that ended it if it failed."""
        self.turns.append(PastTurn(messages, error_code))

    def get_messages(self) -> list[types.Content]:
        """Return the messages to send before the next user message."""
        return self.filter_messages([message for turn in self.turns for message in turn.messages])

    def filter_messages(self, contents: list[types.Content]) -> list[types.Content]:
        """Return `contents` without refused turns, dropped turns and turns beyond `max_turns`."""
        accepted = [turn for turn in self.turns if turn.error_code not in REFUSAL_CODES]
        recent = set(accepted[max(len(accepted) + 1 - self.max_turns, 0) :])
        return exclude_turns(
            contents, (turn for turn in self.turns if turn.is_dropped or turn not in recent)
        )

    def get_event_metadata(self) -> dict[str, list[str]]:
        """Return the `custom_metadata` that records dropped turns in the session, if any."""
        turn_ids = [turn.id for turn in self.turns if turn.is_dropped and turn.id]
        return {DROPPED_TURNS_KEY: turn_ids} if turn_ids else {}

    def select_turns_to_drop(
        self, error_code: str, contents: list[types.Content]
    ) -> list[PastTurn]:
        """Return the turns in `contents` that may have caused `error_code`, to retry without."""
        message_ids = set(map(id, contents))
        sent = [turn for turn in self.turns if message_ids.intersection(map(id, turn.messages))]
        with_files = [turn for turn in sent if get_files(turn.messages)]
        if error_code == "CONTEXT_TOO_LONG":
            return sent[: (len(sent) + 1) // 2]
        if error_code == "MODEL_FAILED" and with_files:
            return with_files
        # Any other error is attributed to the current turn, unless the previous turn failed too.
        if not (self.turns and self.turns[-1].error_code):
            return []
        candidates = with_files if error_code in ACCOUNT_ERROR_CODES else sent
        failed = [turn for turn in candidates if turn.error_code]
        return failed or (sent if error_code in REFUSAL_CODES else [])


def exclude_turns(contents: list[types.Content], turns: Iterable[PastTurn]) -> list[types.Content]:
    """Return `contents` without the messages of `turns`."""
    excluded_ids = {id(message) for turn in turns for message in turn.messages}
    return [message for message in contents if id(message) not in excluded_ids]


def get_files(contents: Iterable[types.Content]) -> list[types.Blob | types.FileData]:
    """Return the inline and referenced files in `contents`."""
    parts = (part for message in contents for part in message.parts or [])
    return [file for part in parts if (file := part.inline_data or part.file_data)]
