"""Runs an agent from a script or a notebook."""

from collections.abc import AsyncIterator

from google.adk import Runner
from google.adk.apps import App
from google.adk.artifacts import InMemoryArtifactService
from google.adk.events import Event
from google.adk.memory import InMemoryMemoryService
from google.adk.sessions import InMemorySessionService
from google.adk.workflow import BaseNode
from google.genai import types


async def converse(agent: BaseNode | App, *questions: str) -> AsyncIterator[Event]:
    """Send `questions` in order to an agent, Workflow or App in a new session; yield its events."""
    async with Runner(
        app=to_app(agent),
        session_service=InMemorySessionService(),
        artifact_service=InMemoryArtifactService(),
        memory_service=InMemoryMemoryService(),
    ) as runner:
        session = await runner.session_service.create_session(app_name=agent.name, user_id="user")
        for question in questions:
            async for event in runner.run_async(
                user_id="user", session_id=session.id, new_message=types.UserContent(question)
            ):
                yield event


def to_app(agent: BaseNode | App) -> App:
    """Return `agent` as an `App`, wrapping it if necessary."""
    # Not validated, as in `Runner(agent=...)`: some valid agent names are invalid app names.
    return (
        agent if isinstance(agent, App) else App.model_construct(name=agent.name, root_agent=agent)
    )
