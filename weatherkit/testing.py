"""Test helpers for your own agents: a scripted model, and `ask` to run a conversation."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from typing import Any, NamedTuple

from google.adk.agents import BaseAgent, LlmAgent
from google.adk.agents.callback_context import CallbackContext
from google.adk.apps import App
from google.adk.events import Event
from google.adk.models import BaseLlm, LlmRequest, LlmResponse
from google.adk.plugins import BasePlugin
from google.adk.workflow import BaseNode
from google.genai import types
from pydantic import Field

from weatherkit.core.results import ToolResult, get_result_text
from weatherkit.errors import ScriptError
from weatherkit.runner import converse, to_app
from weatherkit.turn import get_content_text

Reply = str | types.FunctionCall | list[types.FunctionCall] | Exception
Step = Reply | Callable[[list[ToolResult]], Reply]


def call(name: str, /, **arguments: Any) -> types.FunctionCall:
    """Return a script step that calls the tool `name` with `arguments`."""
    return types.FunctionCall(name=name, args=arguments)


def retell(results: list[ToolResult]) -> str:
    """Return the text of `results`. As a script step, it answers with the tools' reports."""
    return "\n".join(map(get_result_text, results))


class ScriptedModel(BaseLlm):
    """A model that consumes one step per request: a text, a `call`, a list or an error to raise.

    A step may also be a function from the latest tool results to one of those. If no step is left,
    or a step's assertion fails, it raises `AssertionError`, also under `guards()`.
    """

    steps: list[Any] = Field(exclude=True)
    requests: list[LlmRequest] = Field(default_factory=list, exclude=True)
    script_errors: list[Any] = Field(default_factory=list, exclude=True)

    def __init__(self, *steps: Step) -> None:
        super().__init__(**dict[str, Any](model="scripted", steps=list(steps)))

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        """Record `llm_request`, and yield the response of the next step."""
        self.requests.append(llm_request)
        try:
            if not self.steps:
                raise AssertionError(f"The script has no step for request {len(self.requests)}.")
            step = self.steps.pop(0)
            reply = step(_extract_results(llm_request.contents[-1:])) if callable(step) else step
        except AssertionError as error:
            self.script_errors.append(ScriptError(*error.args))
            raise self.script_errors[-1] from error
        if isinstance(reply, Exception):
            raise reply
        parts = [
            types.Part(text=item)
            if isinstance(item, str)
            else types.Part(function_call=item.model_copy(deep=True))  # ADK writes its id into it
            for item in (reply if isinstance(reply, list) else [reply])
        ]
        usage = types.GenerateContentResponseUsageMetadata()  # or ADK logs a warning
        yield LlmResponse(content=types.ModelContent(parts), usage_metadata=usage)


class Chat(NamedTuple):
    """The events of a conversation."""

    events: list[Event]

    @property
    def answer(self) -> str:
        """The text of the last event that has any."""
        return next(
            filter(None, (get_content_text(event.content) for event in reversed(self.events))), ""
        )

    @property
    def results(self) -> list[ToolResult]:
        """All tool results, in order."""
        return _extract_results([event.content for event in self.events if event.content])

    @property
    def error(self) -> str | None:
        """The first error code, or None."""
        return next(filter(None, (event.error_code for event in self.events)), None)


def ask(agent: BaseNode | App, *questions: str, model: BaseLlm | None = None) -> Chat:
    """Send `questions` in a new session. `model`, if given, replaces every agent's model.

    Raises:
        AssertionError: If the script of a `ScriptedModel` failed.
    """
    app = to_app(agent)
    plugin = _ModelOverridePlugin(model)

    async def collect_events() -> list[Event]:
        test_app = app.model_copy(update={"plugins": [plugin, *app.plugins]})
        return [event async for event in converse(test_app, *questions)]

    try:
        chat = Chat(asyncio.run(collect_events()))
    finally:
        for llm_agent, original_model in reversed(plugin.original_models):
            llm_agent.model = original_model
    # ADK turns the exception of a single-turn sub-agent into a tool result.
    for used_model in (model, *(entry[1] for entry in plugin.original_models)):
        if isinstance(used_model, ScriptedModel) and used_model.script_errors:
            raise used_model.script_errors.pop()
    return chat


class _ModelOverridePlugin(BasePlugin):
    """Replaces each agent's model. A plugin also reaches agents in Workflows and custom agents."""

    def __init__(self, model: BaseLlm | None) -> None:
        super().__init__(__name__)
        self.model = model
        self.original_models: list[tuple[LlmAgent, Any]] = []

    async def before_agent_callback(
        self, *, agent: BaseAgent, callback_context: CallbackContext
    ) -> None:
        """Record the starting agent's model, and replace it."""
        if isinstance(agent, LlmAgent):
            self.original_models.append((agent, agent.model))
            agent.model = self.model or agent.model


def _extract_results(contents: list[types.Content]) -> list[ToolResult]:
    """Return the tool results in `contents`, in order."""
    parts = (part for content in contents for part in content.parts or [])
    return [part.function_response.response or {} for part in parts if part.function_response]
