"""Queries on the tables of ADK's `SqliteSessionService`, whose file format this store shares."""

import json
import math
from collections.abc import Mapping
from sqlite3 import Connection
from typing import Any, NamedTuple

from google.adk.errors import StaleSessionError
from google.adk.errors.already_exists_error import AlreadyExistsError
from google.adk.errors.session_not_found_error import SessionNotFoundError
from google.adk.events import Event, EventActions
from google.adk.sessions import Session, State

WHERE_SESSION = "WHERE app_name = ? AND user_id = ? AND id = ?"


class SessionKey(NamedTuple):
    """The primary key of a session."""

    app_name: str
    user_id: str
    session_id: str


class EventRow(NamedTuple):
    """A stored event, with its data as JSON."""

    rowid: int
    data: str


def resolve_key(connection: Connection, key: SessionKey) -> SessionKey:
    """Strip whitespace from the session id, unless a migrated database stores it verbatim."""
    stripped = key._replace(session_id=key.session_id.strip())
    return key if key == stripped or _select_update_time(connection, key) is not None else stripped


def insert_session(
    connection: Connection, key: SessionKey, state: Mapping[str, Any], now: float
) -> None:
    """Create a session with `state`, or raise `AlreadyExistsError`."""
    if _select_update_time(connection, key) is not None:
        raise AlreadyExistsError(f"Session with id {key.session_id} already exists.")
    connection.execute(
        "INSERT INTO sessions (app_name, user_id, id, state, create_time, update_time)"
        " VALUES (?, ?, ?, '{}', ?, ?)",
        (*key, now, now),
    )
    _update_state(connection, key, state, now)


def select_session(connection: Connection, key: SessionKey) -> Session | None:
    """Return the session with its merged state and no events, or None if it does not exist."""
    if (update_time := _select_update_time(connection, key)) is None:
        return None
    state = {
        prefix + name: value
        for prefix in ("", State.APP_PREFIX, State.USER_PREFIX)
        for name, value in _select_state(connection, key, prefix).items()
    }
    return Session(
        app_name=key.app_name,
        user_id=key.user_id,
        id=key.session_id,
        state=state,
        last_update_time=update_time,
    )


def select_events(connection: Connection, key: SessionKey, min_rowid: int = 0) -> list[EventRow]:
    """Return the session's events from `min_rowid` on, in the order of insertion."""
    rows = connection.execute(
        "SELECT rowid, event_data FROM events"
        " WHERE app_name = ? AND user_id = ? AND session_id = ? AND rowid >= ? ORDER BY rowid",
        (*key, min_rowid),
    )
    return [EventRow(*row) for row in rows]


def insert_events(
    connection: Connection, key: SessionKey, events: list[Event], known_update_time: float
) -> float:
    """Store `events` and their state deltas, and return the session's new update time.

    Raises:
        SessionNotFoundError: If the session does not exist.
        StaleSessionError: If it was updated after `known_update_time`.
    """
    if (update_time := _select_update_time(connection, key)) is None:
        raise SessionNotFoundError(f"Session {key.session_id} not found.")
    if update_time > known_update_time:
        raise StaleSessionError(f"Session {key.session_id} was updated after it was loaded.")
    for event in events:
        # The update time always advances, so that every write makes other copies stale.
        update_time = max(math.nextafter(update_time, math.inf), event.timestamp)
        delta = _drop_temp_keys(event.actions.state_delta)
        actions = event.actions.model_copy(update={"state_delta": delta})
        data = event.model_copy(update={"actions": actions}).model_dump_json(exclude_none=True)
        connection.execute(
            "INSERT INTO events (app_name, user_id, session_id, id, invocation_id, timestamp,"
            " event_data) VALUES (?, ?, ?, ?, ?, ?, ?)",
            (*key, event.id, event.invocation_id, event.timestamp, data),
        )
        _update_state(connection, key, delta, update_time)
    connection.execute(f"UPDATE sessions SET update_time = ? {WHERE_SESSION}", (update_time, *key))
    return update_time


def delete_session(connection: Connection, key: SessionKey) -> SessionKey:
    """Delete the session and its events, and return its resolved key."""
    key = resolve_key(connection, key)
    connection.execute(f"DELETE FROM sessions {WHERE_SESSION}", key)
    return key


def _select_update_time(connection: Connection, key: SessionKey) -> float | None:
    """Return the session's update time, or None if it does not exist."""
    row = connection.execute(f"SELECT update_time FROM sessions {WHERE_SESSION}", key).fetchone()
    return float(row[0]) if row else None


# State prefix -> (read query, write query).
STATE_QUERIES = {
    "": (
        "SELECT state FROM sessions WHERE app_name = :app_name AND user_id = :user_id"
        " AND id = :session_id",
        "UPDATE sessions SET state = :state WHERE app_name = :app_name AND user_id = :user_id"
        " AND id = :session_id",
    ),
    State.APP_PREFIX: (
        "SELECT state FROM app_states WHERE app_name = :app_name",
        "REPLACE INTO app_states (app_name, state, update_time) VALUES (:app_name, :state, :now)",
    ),
    State.USER_PREFIX: (
        "SELECT state FROM user_states WHERE app_name = :app_name AND user_id = :user_id",
        "REPLACE INTO user_states (app_name, user_id, state, update_time)"
        " VALUES (:app_name, :user_id, :state, :now)",
    ),
}


def _select_state(connection: Connection, key: SessionKey, prefix: str) -> dict[str, Any]:
    """Return the app's, the user's or the session's state, as the key `prefix` selects."""
    row = connection.execute(STATE_QUERIES[prefix][0], key._asdict()).fetchone()
    return dict(json.loads(row[0])) if row else {}


def _update_state(
    connection: Connection, key: SessionKey, delta: Mapping[str, Any], now: float
) -> None:
    """Merge each entry of `delta` into the app's, the user's or the session's state."""
    if not (delta := _drop_temp_keys(delta)):
        return
    deltas: dict[str, dict[str, Any]] = {}
    # `EventActions` serializes a value that has no JSON form in the same way as ADK's stores.
    for name, value in (
        EventActions(state_delta=delta).model_dump(mode="json")["state_delta"].items()
    ):
        prefix = max(filter(name.startswith, STATE_QUERIES), key=len)
        deltas.setdefault(prefix, {})[name.removeprefix(prefix)] = value
    for prefix, values in deltas.items():
        state = json.dumps(_select_state(connection, key, prefix) | values)
        connection.execute(STATE_QUERIES[prefix][1], {**key._asdict(), "state": state, "now": now})


def _drop_temp_keys(delta: Mapping[str, Any]) -> dict[str, Any]:
    """Return `delta` without its `temp:` keys, which are never stored."""
    return {name: value for name, value in delta.items() if not name.startswith(State.TEMP_PREFIX)}
