"""Convert the bundled tools' finished output to Traditional Chinese for a user who writes it."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, ParamSpec

from weatherkit.errors import ToolError
from weatherkit.language import convert_script
from weatherkit.turn import this_turn

Arguments = ParamSpec("Arguments")
PendingResult = Coroutine[Any, Any, dict[str, Any]]


def convert_output_script(
    function: Callable[Arguments, PendingResult],
) -> Callable[Arguments, PendingResult]:
    """Decorate a tool so that its result and its ToolError use the user's script.

    `Text` converts only its template. This also converts the values, such as place names, so it
    must not be applied to a tool whose output holds file names or the user's data. An error's
    `choices` are left unchanged, because they are sent back as arguments.
    """

    @wraps(function)
    async def call_and_convert(*args: Arguments.args, **kwargs: Arguments.kwargs) -> dict[str, Any]:
        if not this_turn().is_traditional:
            return await function(*args, **kwargs)
        try:
            result = await function(*args, **kwargs)
        except ToolError as error:
            raise ToolError(convert_script(str(error))).offering(error.choices) from error
        return {key: _convert_strings(value) for key, value in result.items()}

    return call_and_convert


def _convert_strings(value: object) -> object:
    """Apply `convert_script` to a string, or to the strings in nested dicts."""
    if isinstance(value, dict):
        return {key: _convert_strings(item) for key, item in value.items()}
    return convert_script(value) if isinstance(value, str) else value
