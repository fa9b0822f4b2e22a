"""The tests' conversation helper: sends messages through ADK's Runner, in this process."""

import asyncio
from dataclasses import dataclass

from google.adk import Agent
from google.adk.agents.run_config import RunConfig, StreamingMode
from google.adk.runners import InMemoryRunner
from google.genai import types

from weatherkit import guards, pick_model
from weatherkit.tools import convert_time, get_current_time, get_weather, write_file
from weatherkit.turn import get_content_text

TOOLS = [get_weather, get_current_time, convert_time, write_file]


@dataclass
class TurnResult:
    """The events of one turn."""

    events: list

    @property
    def results(self):
        """All tool results, in order."""
        return [item.response for event in self.events for item in event.get_function_responses()]

    @property
    def answer(self):
        """The text of the last event that has content."""
        last = [event for event in self.events if event.content][-1]
        return "".join(part.text or "" for part in last.content.parts)

    @property
    def texts(self):
        """The text of each event that has any."""
        return [text for event in self.events if (text := get_content_text(event.content))]

    @property
    def error(self):
        """The first error code, or None."""
        return next((event.error_code for event in self.events if event.error_code), None)

    @property
    def artifacts(self):
        """The names of the saved artifacts, in order."""
        return [name for event in self.events for name in event.actions.artifact_delta]


def create_runner(tools=TOOLS, agent=None):
    """Return a runner for `agent`, or for a guarded agent with `tools` on the configured model."""
    agent = agent or Agent(
        name="agent", model=pick_model(), instruction="Help.", tools=tools, **guards()
    )
    runner = InMemoryRunner(agent, app_name="app")
    runner.auto_create_session = True
    return runner


async def send_message(runner, question, user="user", stream=False):
    """Run one turn in the session "chat" of `user`, from asynchronous code."""
    config = RunConfig(streaming_mode=StreamingMode.SSE if stream else StreamingMode.NONE)
    events = runner.run_async(
        user_id=user, session_id="chat", new_message=types.UserContent(question), run_config=config
    )
    return TurnResult([event async for event in events])


def run_conversation(*questions, tools=TOOLS, agent=None, runner=None, **options):
    """Send `questions` in order, and return a `TurnResult` for each."""
    runner = runner or create_runner(tools, agent)

    async def send_all():
        return [await send_message(runner, question, **options) for question in questions]

    return asyncio.run(send_all())


def run_turn(question="Go on.", **options):
    """Run a conversation of one message, and return its `TurnResult`."""
    return run_conversation(question, **options)[0]
