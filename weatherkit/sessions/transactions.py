"""Group commit for SQLite: operations that arrive together share one transaction."""

import asyncio
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from weatherkit.sessions.connections import ConnectionPool

Result = TypeVar("Result")
Operation = Callable[[sqlite3.Connection], Any]
Batch = list[tuple[Operation, asyncio.Future[Any]]]

BUSY_TIMEOUT_SECONDS = 30.0  # as in ADK's store
BUSY_RETRY_SECONDS = 0.02

# Not the default executor, which slow tools can fill.
_commit_executor = ThreadPoolExecutor(thread_name_prefix="session-store")


class TransactionQueue:
    """Runs operations on the database at `path`, each atomically and durably.

    Statements take microseconds and run on the event loop, because a thread would wait for the GIL
    after each one. Only the commit, which waits for the disk, runs on a thread.
    """

    def __init__(self, path: str) -> None:
        self._pool = ConnectionPool(path)
        self._batches: dict[asyncio.AbstractEventLoop, Batch] = {}
        self._workers: set[asyncio.Task[None]] = set()

    async def run_operation(self, operation: Callable[[sqlite3.Connection], Result]) -> Result:
        """Return `operation(connection)` once it is committed. It is retried if the file is locked.

        Raises:
            sqlite3.OperationalError: If the file stays locked for `BUSY_TIMEOUT_SECONDS`.
        """
        deadline = time.monotonic() + BUSY_TIMEOUT_SECONDS
        while True:
            try:
                return await self._submit_operation(operation)
            except sqlite3.OperationalError as error:
                if "database is locked" not in str(error) or time.monotonic() > deadline:
                    raise
            await asyncio.sleep(BUSY_RETRY_SECONDS)

    def _submit_operation(
        self, operation: Callable[[sqlite3.Connection], Result]
    ) -> asyncio.Future[Result]:
        """Add `operation` to this event loop's next batch, and return the future of its result."""
        loop = asyncio.get_running_loop()
        if loop not in self._batches:
            self._batches[loop] = []
            self._workers.add(worker := loop.create_task(self._run_batches(loop)))
            worker.add_done_callback(self._workers.discard)
        self._batches[loop].append((operation, future := loop.create_future()))
        return future

    async def _run_batches(self, loop: asyncio.AbstractEventLoop) -> None:
        """Run each batch of `loop` as one transaction, until none is left."""
        try:
            while batch := [entry for entry in self._batches[loop] if not entry[1].cancelled()]:
                self._batches[loop] = []
                try:
                    outcomes = await self._run_transaction([operation for operation, _ in batch])
                except Exception as error:
                    outcomes = [error] * len(batch)
                for (_, future), outcome in zip(batch, outcomes, strict=True):
                    if future.cancelled():
                        continue
                    if isinstance(outcome, Exception):
                        future.set_exception(outcome)
                    else:
                        future.set_result(outcome)
        finally:
            del self._batches[loop]

    async def _run_transaction(self, operations: list[Operation]) -> list[Any]:
        """Return each operation's result or exception. Raise if the whole transaction fails."""
        connection = self._pool.acquire_connection()
        change_count = connection.total_changes
        try:
            connection.executescript("PRAGMA busy_timeout = 0; BEGIN")  # never block the loop
            outcomes = [_run_in_savepoint(connection, operation) for operation in operations]
        except BaseException:
            connection.close()
            raise
        if connection.total_changes > change_count:
            await asyncio.get_running_loop().run_in_executor(
                _commit_executor, self._commit_transaction, connection
            )
        else:
            connection.rollback()
            self._pool.release_connection(connection)
        return outcomes

    def _commit_transaction(self, connection: sqlite3.Connection) -> None:
        """Commit, waiting up to BUSY_TIMEOUT_SECONDS for other connections' reads to end."""
        try:
            connection.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_SECONDS * 1000:.0f}")
            connection.commit()
        except BaseException:
            connection.close()
            raise
        self._pool.release_connection(connection)


def _run_in_savepoint(connection: sqlite3.Connection, operation: Operation) -> Any:
    """Return the result of `operation`, or roll back only its changes and return its exception."""
    connection.execute("SAVEPOINT operation")
    try:
        return operation(connection)
    except Exception as error:
        if not connection.in_transaction:  # SQLite rolls everything back if the disk is full
            raise
        connection.execute("ROLLBACK TO operation")
        return error
