"""Caches parsed events, so that loading a session parses only those that are new."""

from contextlib import suppress
from operator import attrgetter
from sqlite3 import Connection
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache
from google.adk.events import Event

from weatherkit.sessions import tables
from weatherkit.sessions.tables import EventRow, SessionKey

# Each load copies the most recent events, because a run may modify those that it uses.
# A deep copy takes a third of the time of parsing.
COPIED_EVENT_COUNT = 128
MAX_CACHED_EVENTS = 32_000  # over all sessions


class CacheEntry(NamedTuple):
    """A session's events up to `last_row`, in chronological order."""

    last_row: EventRow
    events: list[Event]


class EventCache:
    """Stored events never change, so a cached prefix is valid while its last row exists."""

    def __init__(self) -> None:
        self._entries: LRUCache[SessionKey, CacheEntry] = LRUCache(
            MAX_CACHED_EVENTS, getsizeof=lambda entry: len(entry.events)
        )
        self._lock = Lock()  # `Runner.run` uses the store from several threads

    def load_events(self, connection: Connection, key: SessionKey) -> list[Event]:
        """Return all of a session's events in chronological order."""
        with self._lock:
            entry = self._entries.get(key)
        rows = tables.select_events(connection, key, entry.last_row.rowid if entry else 0)
        if entry and not (rows and rows.pop(0) == entry.last_row):
            # Another process has recreated the session or renumbered the rows.
            self.evict_session(key)
            return self.load_events(connection, key)
        events = entry.events if entry else []
        if rows:
            events = _merge_rows(events, rows)
            with self._lock, suppress(ValueError):  # raised if the entry exceeds the whole cache
                self._entries[key] = CacheEntry(rows[-1], events)
        copies = [event.model_copy(deep=True) for event in events[-COPIED_EVENT_COUNT:]]
        return events[:-COPIED_EVENT_COUNT] + copies

    def evict_session(self, key: SessionKey) -> None:
        """Drop a session's cached events."""
        with self._lock:
            self._entries.pop(key, None)


def _merge_rows(events: list[Event], rows: list[EventRow]) -> list[Event]:
    """Return the sorted `events` and those in `rows` as one list, sorted by timestamp."""
    get_timestamp = attrgetter("timestamp")
    added = sorted((Event.model_validate_json(row.data) for row in rows), key=get_timestamp)
    is_sorted = not (events and added) or events[-1].timestamp <= added[0].timestamp
    return events + added if is_sorted else sorted(events + added, key=get_timestamp)
