"""A session service for many concurrent users, on the files of ADK's `SqliteSessionService`.

ADK's opens a connection and a thread for every read and write, and those that find the file locked
sleep and retry. Under load that takes most of a turn, and some requests fail.
"""

import sqlite3
import time
import uuid
from contextlib import closing
from typing import Any

from google.adk.events import Event
from google.adk.sessions import BaseSessionService, Session
from google.adk.sessions.base_session_service import GetSessionConfig
from google.adk.sessions.sqlite_session_service import CREATE_SCHEMA_SQL, SqliteSessionService

from weatherkit.sessions import tables
from weatherkit.sessions.event_cache import EventCache
from weatherkit.sessions.tables import SessionKey
from weatherkit.sessions.transactions import BUSY_TIMEOUT_SECONDS, TransactionQueue


class LocalSessionService(SqliteSessionService):
    """Overrides only public methods. No call returns before its data is on disk.

    Args:
        path: The SQLite file.
    """

    def __init__(self, path: str) -> None:
        super().__init__(path)
        with closing(sqlite3.connect(path, timeout=BUSY_TIMEOUT_SECONDS)) as connection:
            connection.executescript(CREATE_SCHEMA_SQL)
        self._transactions = TransactionQueue(path)
        self._event_cache = EventCache()

    async def create_session(
        self,
        *,
        app_name: str,
        user_id: str,
        state: dict[str, Any] | None = None,
        session_id: str | None = None,
    ) -> Session:
        """Create a session, or raise `AlreadyExistsError`."""

        def insert_session(connection: sqlite3.Connection) -> Session:
            key = tables.resolve_key(connection, SessionKey(app_name, user_id, session_id or ""))
            key = key._replace(session_id=key.session_id or str(uuid.uuid4()))
            tables.insert_session(connection, key, state or {}, time.time())
            session = tables.select_session(connection, key)
            assert session
            return session

        return await self._transactions.run_operation(insert_session)

    async def get_session(
        self,
        *,
        app_name: str,
        user_id: str,
        session_id: str,
        config: GetSessionConfig | None = None,
    ) -> Session | None:
        """Return the session with the events that `config` selects, or None."""
        config = config or GetSessionConfig()
        max_count, min_timestamp = config.num_recent_events, config.after_timestamp

        def load_session(connection: sqlite3.Connection) -> Session | None:
            key = tables.resolve_key(connection, SessionKey(app_name, user_id, session_id))
            if (session := tables.select_session(connection, key)) and max_count != 0:
                events = self._event_cache.load_events(connection, key)
                if min_timestamp is not None:
                    events = [event for event in events if event.timestamp >= min_timestamp]
                session.events = events[-max_count:] if max_count else events
            return session

        return await self._transactions.run_operation(load_session)

    async def delete_session(self, *, app_name: str, user_id: str, session_id: str) -> None:
        """Delete the session and its events. User-scoped state remains."""
        requested_key = SessionKey(app_name, user_id, session_id)
        key = await self._transactions.run_operation(
            lambda connection: tables.delete_session(connection, requested_key)
        )
        self._event_cache.evict_session(key)

    async def append_event(self, session: Session, event: Event) -> Event:
        """Store one event. See `append_events`."""
        return (await self.append_events(session, [event]))[0]

    async def append_events(self, session: Session, events: list[Event]) -> list[Event]:
        """Store `events` atomically.

        Raises:
            SessionNotFoundError: If the session has been deleted.
            StaleSessionError: If `session` is outdated.
        """
        key = SessionKey(session.app_name, session.user_id, session.id)
        complete_events = [event for event in events if not event.partial]

        def insert_events(connection: sqlite3.Connection) -> None:
            # Updated before the commit, so that a second write in this batch is not stale.
            session.last_update_time = tables.insert_events(
                connection, key, complete_events, session.last_update_time
            )

        if complete_events:
            await self._transactions.run_operation(insert_events)
        return [await BaseSessionService.append_event(self, session, event) for event in events]
