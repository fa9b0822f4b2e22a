"""Async access to the engine, which lives on the worker thread."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from weatherkit.models.local.runtime import TokenUsage, store, worker

if TYPE_CHECKING:
    from weatherkit.models.local.runtime.engine import Engine

T = TypeVar("T")
P = ParamSpec("P")


@dataclass
class Client:
    """Run the engine tasks of one model call, and count their tokens."""

    source: str
    usage: TokenUsage = field(default_factory=TokenUsage)

    def load_if_cached(self) -> None:
        """Load the model now if it needs no download."""
        if store.get_model_directory(self.source).exists():
            worker.submit(self._load_engine).result()

    def run(
        self, task: Callable[Concatenate["Engine", P], T], *args: P.args, **kwargs: P.kwargs
    ) -> asyncio.Future[T]:
        """Run `task(engine, ...)` on the worker thread."""
        return asyncio.wrap_future(
            worker.submit(lambda: task(self._load_engine(), *args, **kwargs))
        )

    async def stream(
        self,
        task: Callable[Concatenate["Engine", P], Iterator[str]],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> AsyncGenerator[str, None]:
        """Run the generator `task` as one job, which stops if the consumer does."""
        loop, is_abandoned = asyncio.get_running_loop(), threading.Event()
        chunks: asyncio.Queue[str | None] = asyncio.Queue()

        def forward_chunks(engine: "Engine") -> None:
            for chunk in task(engine, *args, **kwargs):
                if is_abandoned.is_set():
                    return
                loop.call_soon_threadsafe(chunks.put_nowait, chunk)

        job = self.run(forward_chunks)
        job.add_done_callback(lambda _: chunks.put_nowait(None))
        try:
            while (chunk := await chunks.get()) is not None:
                yield chunk
            await job
        finally:
            is_abandoned.set()
            job.cancel()

    def _load_engine(self) -> "Engine":
        """Return the shared engine, set to count its tokens in this client's usage."""
        engine = store.load_engine(self.source)
        engine.usage = self.usage
        return engine
