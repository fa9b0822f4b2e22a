"""The five stages of minimal.py, with what production adds: history, limits and concurrency.

ADK's Runner does the same for an agent. generate.py adds timeouts, retries and other providers.
"""

import asyncio
import inspect
from collections.abc import Awaitable, Callable

from google.genai import types

from pure_function_calling.prompt import INSTRUCTION
from weatherkit.core.call_tracker import CallTracker, ToolCall
from weatherkit.core.direct_answer import build_direct_answer, format_partial_answer
from weatherkit.core.results import (
    ToolResult,
    make_error_result,
    make_success_result,
    make_unknown_tool_result,
)
from weatherkit.language import create_turn
from weatherkit.models.model_errors import make_model_error
from weatherkit.tools import calculate_tax, get_weather
from weatherkit.turn import current_turn, get_content_text

# One model call: `client.aio.models.generate_content(contents, config)`, returning the message.
Generate = Callable[[list[types.Content], types.GenerateContentConfig], Awaitable[types.Content]]
OnStage = Callable[[str, types.Content | str], None]

TOOLS: dict[str, Callable[..., object]] = {
    "get_weather": get_weather,
    "calculate_tax": calculate_tax,
}


async def answer_question(
    question: str,
    history: list[types.Content],
    generate: Generate,
    on_stage: OnStage,
    state: dict[str, object] | None = None,
) -> list[types.Content]:
    """Answer `question`, and return the turn's messages for the caller to add to `history`.

    Args:
        on_stage: Called with each stage's name and message, to display them.
        state: What tools remember between turns, such as the last place. It is updated in place.

    Raises:
        ModelError: A model call failed, or the model reached a call limit.
    """
    state = {} if state is None else state
    tracker = CallTracker()  # enforces the call limits and each tool's policy
    user_texts = [get_content_text(message) for message in history if message.role == "user"]
    turn = create_turn(*user_texts, question, tracker=tracker, state=state)
    current_turn.set(turn)  # tools read the user's language and the state from it

    # 1. Declare the tools. The model sees each one's name, docstring and schema, never its code.
    declarations = [
        types.FunctionDeclaration.from_callable_with_api_option(callable=tool, use_json_schema=True)
        for tool in TOOLS.values()
    ]
    config = types.GenerateContentConfig(
        system_instruction=INSTRUCTION,
        tools=[types.Tool(function_declarations=declarations)],
        # By default the SDK runs this whole loop itself, and you would see no call.
        automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
    )
    on_stage("1 declare", ", ".join(TOOLS))

    messages: list[types.Content] = [types.UserContent(question)]
    while tracker.reserve_model_call():
        if text := build_direct_answer(messages, TOOLS):  # ANSWERS=direct skips the last model call
            reply: types.Content = types.ModelContent(text)
        else:
            reply = await generate(history + messages, config)
        messages.append(reply)  # unchanged: Gemini verifies the signatures in it

        # 2. Intercept the calls. The model only asks for them; it cannot run anything.
        if calls := [part.function_call for part in reply.parts or [] if part.function_call]:
            on_stage("2 intercept", reply)

            # 3. Run the calls concurrently.
            on_stage("3 run", ", ".join(call.name or "" for call in calls))
            results = await execute_tool_calls(calls, tracker)
            state.update(turn.state_delta)

            # 4. Feed the results back: one `user` message, with a result for every call's id.
            parts = []
            for call, result in zip(calls, results, strict=True):
                feedback = types.FunctionResponse(id=call.id, name=call.name, response=result)
                parts.append(types.Part(function_response=feedback))
            messages.append(types.UserContent(parts))
            on_stage("4 feed back", messages[-1])
        else:
            # 5. A reply without calls is the answer.
            on_stage("5 answer", reply)
            return messages

    # The model never stopped calling tools. The user still gets the results so far.
    on_stage("stopped", format_partial_answer(messages, TOOLS))
    raise make_model_error("TOO_MANY_CALLS")


async def execute_tool_calls(
    function_calls: list[types.FunctionCall], tracker: CallTracker
) -> list[ToolResult]:
    """Run one reply's calls concurrently, and return their results in the same order."""
    calls = [
        ToolCall(call.name or "", call.args or {}, TOOLS.get(call.name or ""))
        for call in function_calls
    ]
    tracker.begin_step(calls)
    return await asyncio.gather(*(_execute_tool_call(call, tracker) for call in calls))


async def _execute_tool_call(call: ToolCall, tracker: CallTracker) -> ToolResult:
    """Run one call. An error is a result too, so that the model can correct its call."""
    if call.name not in TOOLS:
        return make_unknown_tool_result(call.name, TOOLS)
    # An invalid call, a duplicate, or a write that must wait for a read gets a result at once.
    if result := await tracker.intercept_call(call):
        return result
    try:
        value = TOOLS[call.name](**call.arguments)
        result = make_success_result(await value if inspect.isawaitable(value) else value)
    except Exception as error:
        result = make_error_result(error)
    tracker.record_result(call, result)
    return result
