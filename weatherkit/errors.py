"""Expected errors. Each message says what went wrong and what to do next."""

from collections.abc import Iterable
from typing import Self

from weatherkit.language import Text, escape_markdown


class WeatherkitError(Exception):
    """An error whose message is safe to show to the user.

    Args:
        text: The message, as a string or a `Text`.
        values: The values of its `{fields}`. A string without values is shown verbatim.
    """

    def __init__(self, text: Text | str, /, **values: object) -> None:
        if not isinstance(text, Text):
            text = Text(str(text) if values else str(text).replace("{", "{{").replace("}", "}}"))
        self.text = text
        self.values = values

    def __str__(self) -> str:
        # Formatted lazily, because users of both languages may share one failed request.
        return escape_markdown(self.text(**self.values))


class ToolError(WeatherkitError):
    """A tool's failure. Its message is returned to the model as the tool's result."""

    choices: tuple[str, ...] = ()

    def offering(self, choices: Iterable[str]) -> Self:
        """Turn the error into a question. Each of `choices` is a value that may be sent back."""
        self.choices = tuple(choices)
        return self


class SettingError(WeatherkitError):
    """An environment variable or `.env` file that the user must correct."""


class ModelError(WeatherkitError):
    """A failed model call, which ends the turn. `code` becomes the event's `error_code`."""

    results_text = ""  # the tool results so far, which the user is shown before the message
    partial_reply = ""  # the model's own text in the message, which later requests include

    def __init__(self, code: str, text: Text | str, /, **values: object) -> None:
        super().__init__(text, **values)
        self.code = self.status = code  # a Workflow takes its error code from `status`


class ScriptError(AssertionError):
    """A `ScriptedModel` has no step left, or a step's assertion failed. Guards never catch it."""


def unwrap_exception_group(error: Exception) -> Exception:
    """Return the first exception in a group, as parallel tasks raise, or else `error` itself."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    return error
