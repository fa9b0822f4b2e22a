"""The timeout and retry policy for a hosted model call."""

import asyncio
import random
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import TypeVar

from google.genai import types

from weatherkit import settings
from weatherkit.core.call_tracker import get_call_tracker
from weatherkit.core.history import PastTurn, exclude_turns, get_files
from weatherkit.errors import ModelError
from weatherkit.models.config import ModelConfig
from weatherkit.models.error_classification import get_retry_after
from weatherkit.models.messages import get_file_name, normalize_messages
from weatherkit.models.model_errors import make_model_error, to_model_error

Response = TypeVar("Response")

RETRY_BUDGET_SECONDS = 30
# The delay before each retry, by error code. Other errors are deterministic and are not retried.
BACKOFF_SECONDS: dict[str, tuple[float, ...]] = {
    "RATE_LIMITED": (1, 2, 4, 8),
    "HOST_ERROR": (0.5, 1, 2, 4),
    "UNREACHABLE": (0.5,),
    "MALFORMED_FUNCTION_CALL": (0, 0),
    "INTERRUPTED": (0.5,),
    "EMPTY_REPLY": (0,),
}


async def call_with_retries(
    send_request: Callable[[list[types.Content]], AsyncGenerator[Response, None]],
    contents: list[types.Content],
    config: ModelConfig,
    timeout: float | None = None,
) -> AsyncGenerator[Response, None]:
    """Yield the responses of `send_request(contents)`, retrying after a failure.

    A transient error is retried with backoff. After that, the request is retried without the
    earlier turns that the agent's `History` selects as the possible cause.

    Args:
        timeout: The maximum seconds between two responses. The default is MODEL_TIMEOUT.

    Raises:
        ModelError: The last attempt failed.
    """
    tracker = get_call_tracker()
    contents = tracker.history.filter_messages(contents)
    normalize_messages(contents, config.profile.requires_call_ids)
    removed_turns: list[PastTurn] = []
    deadline, retry_count = time.monotonic() + RETRY_BUDGET_SECONDS, 0
    while True:
        try:
            async with aclosing(send_request(contents)) as responses:
                while True:
                    async with asyncio.timeout(timeout or settings.get_model_timeout()):
                        response = await anext(responses, None)
                    if response is None:
                        return
                    for turn in removed_turns:
                        turn.is_dropped = True  # removing it helped, so later requests omit it
                    yield response
        except Exception as exception:
            error, retry_after = to_model_error(exception, config), get_retry_after(exception)

        if delays := BACKOFF_SECONDS.get(error.code, ())[retry_count:]:
            # Jitter keeps clients that were rate-limited together from retrying together.
            delay = max(retry_after, delays[0] * random.uniform(1, 1.25))
            if time.monotonic() + delay <= deadline and tracker.reserve_model_call():
                await asyncio.sleep(delay)
                retry_count += 1
                continue
        if not (turns := tracker.history.select_turns_to_drop(error.code, contents)):
            raise _attribute_error_to_files(error, contents)
        removed_turns += turns
        contents = exclude_turns(contents, turns)


def _attribute_error_to_files(error: ModelError, contents: list[types.Content]) -> ModelError:
    """Return FILE_REFUSED, naming the files in `contents`, if they are the likely cause."""
    files = get_files(contents)
    if not files or error.code not in ("MODEL_FAILED", "CONTEXT_TOO_LONG"):
        return error
    names = ", ".join(dict.fromkeys(map(get_file_name, files)))
    return make_model_error("FILE_REFUSED", files=names, detail=error.values["detail"])
