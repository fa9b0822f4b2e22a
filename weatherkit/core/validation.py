"""Validates the arguments that a model sends against a function's signature."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from inspect import Parameter
from typing import Any, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from weatherkit.errors import ToolError
from weatherkit.language import Text

# Matched by name, so that tools import no ADK. The first alternative is a string annotation.
CONTEXT_TYPE = re.compile(r"(Tool|Callback)?Context( \| None)?$|.*google\.adk\.[\w.]*Context\b")

UNKNOWN_ARGUMENT = Text(
    "{tool} has no argument {unknown}. Call it again with these: {known}.",
    "{tool} 没有参数 {unknown}。请用这些参数重新调用：{known}。",
)
INVALID_ARGUMENTS = Text(
    "Correct these arguments and call again: {problems}.",
    "请修正以下参数后重新调用：{problems}。",
)


class Parameters:
    """The parameters of `function`. `named` holds those that a model may pass."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.signature = inspect.signature(function)
        declared = self.signature.parameters.values()
        self.accepts_kwargs = any(parameter.kind is parameter.VAR_KEYWORD for parameter in declared)
        self.context_name = next(
            (parameter.name for parameter in declared if _is_adk_context(parameter)), None
        )
        self.named = {
            parameter.name: parameter
            for parameter in declared
            if parameter.name != self.context_name
            and parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        }
        module = inspect.getmodule(getattr(function, "func", function))
        self._module_globals = vars(module or inspect)
        self._adapters: dict[str, TypeAdapter[Any]] = {}

    def merge_arguments(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """Return all arguments by name. Raise `TypeError` for surplus or duplicate `args`."""
        positional = self.signature.bind_partial(*args).arguments
        if duplicates := positional.keys() & kwargs.keys():
            raise TypeError(f"multiple values for argument {min(duplicates)!r}")
        return {**positional, **kwargs}

    def check_names(self, tool_name: str, arguments: Mapping[str, Any]) -> None:
        """Raise `ToolError` for an unknown argument, which ADK would silently drop."""
        unknown = arguments.keys() - {*self.named, self.context_name}
        if unknown and not self.accepts_kwargs:
            names = {"unknown": ", ".join(sorted(unknown)), "known": ", ".join(self.named)}
            raise ToolError(UNKNOWN_ARGUMENT, tool=tool_name, **names)

    def bind(self, arguments: Mapping[str, Any]) -> inspect.BoundArguments:
        """Convert `arguments` to their annotated types, or raise `ToolError`.

        A null or blank value that the type rejects is replaced by the parameter's default.
        """
        validated, problems = dict(arguments), []
        for name, parameter in self.named.items():
            is_optional = parameter.default is not parameter.empty
            if name not in arguments:
                validated[name] = parameter.default
                problems += [] if is_optional else [f"{name}: Missing required argument"]
                continue
            try:
                validated[name] = self._get_adapter(parameter).validate_python(arguments[name])
            except ValidationError as error:
                validated[name] = parameter.default
                is_blank = arguments[name] is None or not str(arguments[name]).strip()
                if not (is_optional and is_blank):
                    problems += [
                        f"{'.'.join(map(str, (name, *problem['loc'])))}: {problem['msg']}"
                        for problem in error.errors()
                    ]
        if problems:
            raise ToolError(INVALID_ARGUMENTS, problems="; ".join(problems))
        positional = [
            validated.pop(name)
            for name, parameter in self.named.items()
            if parameter.kind is parameter.POSITIONAL_ONLY
        ]
        return self.signature.bind(*positional, **validated)

    def _get_adapter(self, parameter: Parameter) -> TypeAdapter[Any]:
        """Return the cached pydantic validator for `parameter`."""
        if parameter.name not in self._adapters:
            self._adapters[parameter.name] = _create_adapter(
                parameter.annotation, self._module_globals
            )
        return self._adapters[parameter.name]


def _create_adapter(annotation: object, module_globals: dict[str, Any]) -> TypeAdapter[Any]:
    """Return a validator for `annotation`. If that cannot be resolved, any value is valid."""
    holder = partial(print)  # a dummy callable, so that each hint is resolved independently
    holder.__annotations__ = {"hint": Any if annotation is Parameter.empty else annotation}
    try:
        hint = get_type_hints(holder, module_globals, include_extras=True)["hint"]
    except NameError:  # imported for type checkers only
        hint = Any
    try:
        return TypeAdapter(hint)
    except TypeError:  # a class that pydantic does not know
        return TypeAdapter(hint, config=ConfigDict(arbitrary_types_allowed=True))


def _is_adk_context(parameter: Parameter) -> bool:
    """Return whether ADK, and not the model, supplies `parameter`."""
    return parameter.name == "tool_context" or bool(CONTEXT_TYPE.match(str(parameter.annotation)))
