"""The embedded model as an ADK model."""

from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import replace
from pathlib import Path

from google.adk.models import BaseLlm, LlmCapabilities
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.genai import types

from weatherkit.core.history import NO_RESULT_KEY
from weatherkit.core.results import to_json
from weatherkit.errors import ModelError
from weatherkit.language import create_turn
from weatherkit.models.local import generation, messages
from weatherkit.models.local.agent_spec import AgentSpec, parse_agent_spec
from weatherkit.models.local.answers import format_answer
from weatherkit.models.local.planning import pipeline
from weatherkit.models.local.planning.planner import plan_step
from weatherkit.models.local.planning.prompt import is_too_long
from weatherkit.models.local.runtime import TokenLimitError, store
from weatherkit.models.local.runtime.client import Client
from weatherkit.models.local.transcript import (
    Call,
    Step,
    TranscriptTurn,
    list_calls,
    parse_transcript,
)
from weatherkit.models.model_errors import make_truncation_error
from weatherkit.turn import current_turn, use_turn


class LocalLlm(BaseLlm):
    """A model that runs in this process.

    `model` is `local`, or `local/<Hub id or directory>`. The file `examples` need not exist.
    """

    model: str = "local"
    examples: Path | None = None

    @property
    def source(self) -> str:
        """The Hub id or directory of the weights."""
        return self.model.partition("/")[2] or store.DEFAULT_SOURCE

    @property
    def capabilities(self) -> LlmCapabilities:
        """What ADK may ask of this model."""
        return LlmCapabilities(output_schema_and_tools=True)

    def warm_up(self) -> None:
        """Load the model if it is cached. Any failure is left for the first question to report."""
        with suppress(Exception):
            Client(self.source).load_if_cached()

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        """Yield the next tool calls, or the answer. Raise ModelError past a limit."""
        agent, client = parse_agent_spec(llm_request, self.examples), Client(self.source)
        turns = parse_transcript(llm_request.contents)
        if turns[-1].has_attachment:
            raise ModelError("FILE_REFUSED", messages.NO_ATTACHMENTS)

        # Without guards there is no run context, and only the messages show the language.
        with use_turn(current_turn.get() or create_turn(*(turn.message for turn in turns))):
            step = await _plan_step(client, agent, turns)
            step = await _complete_step(client, agent, turns, step)
        if not step.calls and not step.text:
            max_tokens = llm_request.config.max_output_tokens
            chunks = client.stream(generation.generate_text, agent, turns, max_tokens)
            try:
                async with aclosing(chunks):
                    async for chunk in chunks:
                        step.text += chunk
                        if stream and chunk:
                            yield LlmResponse(content=types.ModelContent(chunk), partial=True)
            except TokenLimitError:
                raise make_truncation_error(step.text) from None
        parts = [types.Part.from_function_call(name=c.name, args=c.args) for c in step.calls]
        parts = parts or [types.Part(text=step.text.strip())]
        parts[0].part_metadata = step.dump_metadata()
        has_failed = not step.calls and any(call.has_failed for call in turns[-1].active_calls)
        has_no_result = has_failed or step.is_small_talk or step.is_unsupported
        yield LlmResponse(
            content=types.Content(role="model", parts=parts),
            finish_reason=types.FinishReason.STOP,
            custom_metadata={NO_RESULT_KEY: True} if has_no_result else None,
            usage_metadata=types.GenerateContentResponseUsageMetadata(
                prompt_token_count=client.usage.prompt_tokens,
                candidates_token_count=client.usage.output_tokens,
                total_token_count=client.usage.prompt_tokens + client.usage.output_tokens,
            ),
        )


async def _plan_step(client: Client, agent: AgentSpec, turns: list[TranscriptTurn]) -> Step:
    """Run the planner that suits `agent`. Without tools or targets, return an empty step."""
    if not agent.tools and not agent.transfer_targets:
        return Step()
    if pipeline.is_pipeline_step(turns[-1]):
        return await client.run(pipeline.plan_pipeline_step, agent, turns)
    if agent.tools and is_too_long(turns[-1].message):
        raise ModelError("MESSAGE_TOO_LONG", messages.MESSAGE_TOO_LONG)
    return await client.run(plan_step, agent, turns)


async def _complete_step(
    client: Client, agent: AgentSpec, turns: list[TranscriptTurn], step: Step
) -> Step:
    """If `step` ends the turn, give it the answer. It stays empty if the model must write one."""
    if step.calls:
        return step
    calls = turns[-1].active_calls
    text = f"{format_answer(agent, calls, list_calls(turns))}\n\n{step.text}".strip()
    if step.question or (calls and step.text) or any(call.has_failed for call in calls):
        if agent.output_schema:  # JSON without the results would be made up
            raise ModelError("NO_RESULT", messages.VERBATIM, text=text)
    elif agent.output_schema:
        text = to_json(
            await client.run(generation.generate_json, agent, turns, agent.output_schema)
        )
    elif (finish := agent.finish_tool) and (calls or not text):
        args = await client.run(generation.generate_outcome, agent, turns, finish, text)
        return Step([Call(finish.name, args)])
    else:
        text = f"{text}\n\n{step.note}".strip()
    return replace(step, text=text)
