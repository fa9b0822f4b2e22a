"""Keeps SQLite connections open, so that the schema and the statements are parsed only once."""

import sqlite3
import weakref
from contextlib import suppress
from pathlib import Path

# `secure_delete` overwrites the rows of a deleted session.
SETTINGS_SCRIPT = "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON"


class ConnectionPool:
    """The idle connections to the database at `path`. Any thread may use the pool."""

    def __init__(self, path: str) -> None:
        self._path, self._inode = Path(path), 0
        self._idle: list[sqlite3.Connection] = []
        weakref.finalize(self, _close_connections, self._idle)

    def acquire_connection(self) -> sqlite3.Connection:
        """Return an idle or a new connection. Pass it to `release_connection`, or close it."""
        if (inode := self._path.stat().st_ino) != self._inode:  # as after restoring a backup
            _close_connections(self._idle)
            self._inode = inode
        with suppress(IndexError):
            return self._idle.pop()
        connection = sqlite3.connect(self._path, timeout=0, check_same_thread=False)
        connection.executescript(SETTINGS_SCRIPT)
        return connection

    def release_connection(self, connection: sqlite3.Connection) -> None:
        """Keep `connection`, which has no open transaction, for reuse."""
        self._idle.append(connection)


def _close_connections(connections: list[sqlite3.Connection]) -> None:
    """Close and remove each of `connections`."""
    with suppress(IndexError):
        while True:
            connections.pop().close()
