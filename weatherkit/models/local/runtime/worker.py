"""The one thread that the model runs on, so that it blocks neither the event loop nor exit."""

import atexit
import contextvars
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

_jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = SimpleQueue()
_in_native_code = threading.Lock()
_running = threading.Event()


def submit(job: Callable[[], T]) -> Future[T]:
    """Queue `job` and return its future. A job that is cancelled while queued never starts."""
    future: Future[T] = Future()
    _jobs.put((partial(contextvars.copy_context().run, job), future))
    return future


@contextmanager
def guard_native_call() -> Iterator[None]:
    """Make interpreter exit wait for this block: Python aborts if a thread is in native code."""
    _running.wait()
    with _in_native_code:
        yield


def _run_jobs() -> None:
    """Run queued jobs and resolve their futures, until the process exits."""
    while True:
        job, future = _jobs.get()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)


@atexit.register
def _block_native_calls() -> None:
    """At exit, wait for any native call to end, and prevent new ones."""
    _running.clear()
    _in_native_code.acquire()


# A daemon, not a ThreadPoolExecutor: Ctrl-C must not wait for a download to finish.
_running.set()
threading.Thread(target=_run_jobs, name="embedded-model", daemon=True).start()
