"""Combine concurrent requests, from any event loop, into one HTTP request."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from functools import partial
from threading import Event, Lock, Semaphore
from typing import Generic, TypeVar

from weatherkit.http import client

Item = TypeVar("Item")
Result = TypeVar("Result")

# The delay between concurrent requests. Without it, single items would exhaust the semaphore.
REQUEST_INTERVAL_SECONDS = 0.08
MAX_COLLECT_SECONDS = 0.25
MAX_BATCH_SIZE = 100  # with coordinates as items, the URL stays under the usual limit of 8 kB


class InvalidItemError(Exception):
    """One item made the service reject a batch. `args[0]` is the error to raise for that item."""


class Batcher(Generic[Item, Result]):
    """Queue items and fetch them in batches.

    Args:
        fetch_batch: Returns one response for each item, in order. It may raise InvalidItemError.
        parse_response: Converts one item's response to its result.
        semaphore: Limits the concurrent calls of `fetch_batch`.
    """

    def __init__(
        self,
        fetch_batch: Callable[[Sequence[Item]], Sequence[object]],
        parse_response: Callable[[object], Result],
        semaphore: Semaphore,
    ) -> None:
        self._fetch_batch, self._parse_response = fetch_batch, parse_response
        self._semaphore = semaphore
        self._lock = Lock()
        self._queue: list[tuple[Item, Future[Result]]] = []
        self._collected = Event()
        self._is_dispatching = False

    def submit_item(self, item: Item) -> Future[Result]:
        """Queue `item` and return the future of its result. Requires a running event loop."""
        future: Future[Result] = client.create_future()
        with self._lock:
            if not self._queue:
                # Let the loop's ready tasks, such as parallel tool calls, join this batch.
                self._collected = Event()
                asyncio.get_running_loop().call_soon(self._collected.set)
            self._queue.append((item, future))
            if not self._is_dispatching:
                self._is_dispatching = True
                client.run_in_background(self._dispatch_batches)
        return future

    def _dispatch_batches(self) -> None:
        """Send the queued items in batches, within the semaphore, until the queue is empty."""
        has_items = True
        while has_items:
            self._collected.wait(MAX_COLLECT_SECONDS)  # the loop may close before it sets the event
            self._semaphore.acquire()  # the batch keeps growing while this blocks
            with self._lock:
                batch, self._queue = self._queue[:MAX_BATCH_SIZE], self._queue[MAX_BATCH_SIZE:]
            request = client.run_in_background(partial(self._send_batch, batch))
            request.add_done_callback(lambda _: self._semaphore.release())
            if len(batch) < MAX_BATCH_SIZE:
                wait([request], REQUEST_INTERVAL_SECONDS)
            with self._lock:
                has_items = self._is_dispatching = bool(self._queue)

    def _send_batch(self, batch: list[tuple[Item, Future[Result]]]) -> None:
        """Fetch `batch` and resolve its futures. An invalid item fails only its own future."""
        try:
            responses = self._fetch_batch([item for item, _ in batch])
        except InvalidItemError as error:
            if len(batch) == 1:
                batch[0][1].set_exception(error.args[0])
            else:  # bisect the batch to isolate the invalid item
                self._send_batch(batch[: len(batch) // 2])
                self._send_batch(batch[len(batch) // 2 :])
        except Exception as error:
            for _, future in batch:
                future.set_exception(error)
        else:
            for (_, future), response in zip(batch, responses, strict=True):
                client.resolve_future(future, partial(self._parse_response, response))
