"""The agent of tests/test_api_server.py. Each message is a JSON script for its model."""

import asyncio
import collections
import datetime
import decimal
import enum
import functools
import itertools
import json

import numpy as np
from google.adk import Agent
from google.adk.models import BaseLlm, LlmResponse
from google.adk.tools import AgentTool
from google.genai import types

from weatherkit import guards
from weatherkit.errors import ToolError
from weatherkit.language import Text
from weatherkit.toolcall import tool
from weatherkit.turn import this_turn

SECRET = "hunter2"


class UnprintableError(Exception):
    def __str__(self):
        raise ValueError(SECRET)


def make_cycle():
    """Return a dict that contains itself."""
    cycle = {}
    cycle["self"] = cycle
    return cycle


def raise_error(error):
    raise error


VALUES = {
    "none": lambda: None,
    "numpy": lambda: {"n": np.int64(7), "status": np.ones(2), "error": np.ones((2, 2))},
    "numpy scalars": lambda: [np.float32("nan"), np.datetime64("2027-01-04"), np.str_("a")],
    "object": object,
    "class": lambda: [int, print, json],
    "bytes": lambda: [b"\xff", bytearray(b"\xff"), memoryview(b"a")],
    "surrogate": lambda: {"\ud83d": "\ud83d", "set": {"\udc00"}},
    "keys": lambda: {1: 2, None: 3, (4, 5): 6},
    "numbers": lambda: [float("inf"), 2**200, 1j, decimal.Decimal("nan")],
    "huge": lambda: 10**5000,
    "standard library": lambda: [datetime.date.min, collections.deque([1]), range(2), {1}],
    "enum": lambda: enum.Enum("Kind", {"A": object()}).A,
    "cycle": make_cycle,
    "deep": lambda: functools.reduce(lambda inner, _: [inner], range(220), 0),
    "generator": lambda: (number for number in range(2)),
    "long iterator": lambda: itertools.repeat(0, 200_000),
    "mcp lookalike": lambda: {"content": [{"type": "text"}, 5]},
    "unprintable value": UnprintableError,
}
RETURNED_ERRORS = {
    "returned exception": lambda: ConnectionError(SECRET),
    "gathered exceptions": lambda: {"results": [1, ConnectionError(SECRET)]},
}
ERRORS = {
    "exception": lambda: ConnectionError(SECRET),
    "unprintable": UnprintableError,
    "group": lambda: ExceptionGroup(SECRET, [KeyError(SECRET)]),
    "stop": lambda: StopIteration(SECRET),
    "base exception": lambda: BaseException(SECRET),
    "base group": lambda: BaseExceptionGroup(SECRET, [SystemExit(SECRET)]),
    "exit": lambda: SystemExit(SECRET),
    "cancelled": lambda: asyncio.CancelledError(SECRET),
    "tool error": lambda: ToolError("{n} \ud83d").offering([np.int64(1)]),
    "text": lambda: ToolError(Text("{n:d}"), n="x"),
}
RAISED_ERRORS = {name: lambda make=make: raise_error(make()) for name, make in ERRORS.items()}
OUTCOMES = VALUES | RETURNED_ERRORS | RAISED_ERRORS


def plain_tool(outcome: str):
    return OUTCOMES[outcome]()


@tool(read_only=True)
async def decorated_tool(outcome: str):
    return OUTCOMES[outcome]()


def generator_tool(outcome: str):
    yield "Working."
    raise ConnectionError(SECRET)


def state_tool(outcome: str, tool_context):
    if outcome not in RETURNED_ERRORS:  # state that ADK can store is left as the tool wrote it
        tool_context.state[outcome] = OUTCOMES[outcome]()


@tool
def output_tool(outcome: str):
    value = OUTCOMES[outcome]()
    this_turn().remember(outcome, value)
    this_turn().attach("file", "text/plain", value)


class JsonScriptModel(BaseLlm):
    """Takes the next step of the turn's script: a text, or a list of (tool name, arguments)."""

    model: str = "json-script"

    async def generate_content_async(self, llm_request, stream=False):
        steps = json.loads(this_turn().message)[this_turn().tracker.model_call_count - 1 :]
        step = steps[0] if steps and llm_request.tools_dict else "Done."
        parts = (
            [types.Part(text=step)]
            if isinstance(step, str)
            else [
                types.Part(
                    function_call=types.FunctionCall.model_construct(name=name, args=arguments)
                )
                for name, arguments in step
            ]
        )
        usage = types.GenerateContentResponseUsageMetadata()
        yield LlmResponse(content=types.ModelContent(parts), usage_metadata=usage)


OUTCOME_TOOLS = [plain_tool, decorated_tool, state_tool, output_tool]
OUTCOME_TOOL_NAMES = [function.__name__ for function in OUTCOME_TOOLS]
TOOL_NAMES = [*OUTCOME_TOOL_NAMES, "generator_tool", "agent_tool"]

root_agent = Agent(
    name="root",
    model=JsonScriptModel(),
    tools=[
        *OUTCOME_TOOLS,
        generator_tool,
        AgentTool(Agent(name="agent_tool", model=JsonScriptModel())),
    ],
    sub_agents=[Agent(name="child")],
    **guards(),
)
