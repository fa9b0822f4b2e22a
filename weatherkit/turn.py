"""`Turn`: what tools and models know about the user's message without a parameter.

google-genai cannot declare a function that takes ADK's `tool_context`, so one ContextVar,
`current_turn`, carries it. Under ADK the guards set it from their `RunContext`; the manual loop
sets it itself.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

if TYPE_CHECKING:
    from google.genai import types

Item = TypeVar("Item")
Language = Literal["en", "zh"]
Position = tuple[int, ...]  # of a tool call in its turn; positions sort in the order requested


class Attachment(NamedTuple):
    """A file that a tool shows to the user."""

    name: str
    mime_type: str
    data: bytes


@dataclass
class Collection:
    """An attachment that is rendered from the items of several tool calls."""

    mime_type: str
    render: Callable[[list[Any]], bytes]
    items: list[tuple[Position, Any]] = field(default_factory=list)
    has_unsaved_items: bool = False

    def get_sorted_items(self) -> list[Any]:
        """Return the items in the order in which their calls were requested."""
        return [item for _, item in sorted(self.items, key=lambda entry: entry[0])]


@dataclass
class Turn:
    """The context of one user message, across all the agents that work on it.

    Each tool call gets a shallow copy with its own `attachments`, `position`, `tracker` and
    `call`. The other containers are shared by all the copies.
    """

    language: Language = "en"
    user: str = ""  # empty for the local user of `adk run` and the Dev UI
    state: Mapping[str, Any] = field(default_factory=dict)  # the session state
    message: str = ""  # the text of the user's latest message
    is_traditional: bool = False  # whether Chinese output uses Traditional characters
    # (tool name, result) from every agent. No callback has redacted these: never display them.
    results: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    collections: dict[str, Collection] = field(default_factory=dict)
    state_writes: dict[str, tuple[Position, Any]] = field(default_factory=dict)

    attachments: list[Attachment] = field(default_factory=list)
    position: Position = ()
    # The types of these two belong to higher layers, which this module may not import.
    tracker: Any = None  # the running agent's `CallTracker`
    call: Any = None  # inside a guarded tool call, its `CallFrame`

    def attach(self, name: str, mime_type: str, data: bytes) -> None:
        """Show the user a file with this call's result. The model never sees it."""
        self.attachments.append(Attachment(name, mime_type, data))

    def collect(
        self, name: str, mime_type: str, item: Item, render: Callable[[list[Item]], bytes]
    ) -> None:
        """Add `item` to the file `name`, which `render` builds when the step's calls have ended."""
        collection = self.collections.setdefault(name, Collection(mime_type, render))
        collection.items.append((self.position, item))
        collection.has_unsaved_items = True

    def remember(self, key: str, value: Any) -> None:
        """Store the JSON `value` under `key` in the session state when this call's step ends.

        If parallel calls write one key, the call that was requested last wins.
        """
        if key not in self.state_writes or self.state_writes[key][0] <= self.position:
            self.state_writes[key] = self.position, value

    @property
    def state_delta(self) -> dict[str, Any]:
        """The values passed to `remember` by this call, or outside a call by the whole turn."""
        return {
            key: value
            for key, (position, value) in self.state_writes.items()
            if position[: len(self.position)] == self.position
        }


current_turn: ContextVar[Turn | None] = ContextVar("current_turn", default=None)


def this_turn() -> Turn:
    """Return the current `Turn`, or a default one outside a run."""
    return current_turn.get() or Turn()


@contextmanager
def use_turn(turn: Turn) -> Iterator[None]:
    """Make `this_turn()` return `turn` inside the `with` block."""
    token = current_turn.set(turn)
    try:
        yield
    finally:
        current_turn.reset(token)


def get_content_text(content: types.Content | None) -> str:
    """Return the concatenated text parts of `content`."""
    return "".join(part.text or "" for part in (content and content.parts) or [])
