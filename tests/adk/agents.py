"""Factories for agents on scripted models, and readers for a runner's stores."""

import asyncio

from google.adk import Agent

from weatherkit import guards
from weatherkit.testing import ScriptedModel, call


def make_agent(name, *steps, **options):
    """Return an agent without guards whose model plays `steps`."""
    return Agent(name=name, model=ScriptedModel(*steps), **options)


def make_guarded_agent(name, *steps, **options):
    """Return an agent with guards whose model plays `steps`."""
    return make_agent(name, *steps, **options, **guards())


def make_transfer_call(name):
    """Return a script step that transfers to the agent `name`."""
    return call("transfer_to_agent", agent_name=name)


def load_state(runner, user="user"):
    """Return the stored state of the session "chat" of `user`."""
    request = runner.session_service.get_session(app_name="app", user_id=user, session_id="chat")
    return asyncio.run(request).state


def load_artifact_versions(runner, name, user="user"):
    """Return the content of each stored version of the artifact `name`."""

    async def load_parts():
        key = {"app_name": "app", "user_id": user, "session_id": "chat", "filename": name}
        service = runner.artifact_service
        return [
            await service.load_artifact(**key, version=version)
            for version in await service.list_versions(**key)
        ]

    return [part.inline_data.data.decode() for part in asyncio.run(load_parts())]
