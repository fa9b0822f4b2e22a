"""Installs the guarantees that no callback can give in `adk run`, `adk web` and `adk api_server`.

These commands create their own `Runner` and stores, and ADK has no option that replaces them. So
names in the commands' modules are replaced. A program's own `Runner` is never affected.
"""

import sys
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import cache, wraps
from pathlib import Path
from typing import Any

import click
from google.adk import Runner
from google.adk.agents import BaseAgent
from google.adk.agents.invocation_context import InvocationContext
from google.adk.artifacts import FileArtifactService
from google.adk.errors.session_not_found_error import SessionNotFoundError
from google.adk.events import Event
from google.adk.plugins import BasePlugin
from starlette.exceptions import HTTPException

from weatherkit import compat
from weatherkit.adk import permissions
from weatherkit.adk.registration import register_sub_agents
from weatherkit.adk.run_state import get_agent_limits
from weatherkit.adk.store_hooks import install_store_hooks
from weatherkit.adk.uncaught_errors import redact_exception_event, report_uncaught_error
from weatherkit.core.serialization import replace_lone_surrogates


def install_command_hooks() -> None:
    """Replace the runner and the artifact store of the `adk` command that is running, if any."""
    for module_name, original, replacement in (
        (compat.RUN_COMMAND_MODULE, Runner, CommandRunner),
        (compat.SERVER_MODULE, Runner, CommandRunner),
        (compat.LOCAL_STORAGE_MODULE, FileArtifactService, permissions.PrivateArtifactService),
    ):
        module = sys.modules.get(module_name)
        if getattr(module, original.__name__, None) is original:
            setattr(module, original.__name__, replacement)
    if server_class := getattr(sys.modules.get(compat.SERVER_MODULE), "ApiServer", None):
        _wrap_server_constructor(server_class)


@cache  # runs once
def _wrap_server_constructor(server_class: Any) -> None:
    """Prepare the stores at start-up too: a server creates a runner only for a first message."""
    constructor = server_class.__init__

    @wraps(constructor)
    def initialize_server(server: Any, **options: Any) -> None:
        constructor(server, **options)
        install_store_hooks(server.session_service, server.artifact_service)
        for pattern in (".adk", "*/.adk"):
            for store_directory in Path(server.agents_dir).glob(pattern):
                permissions.restrict_store_permissions(store_directory.parent)

    server_class.__init__ = initialize_server


class InvalidMessageError(HTTPException, ValueError):
    """ADK rejected a client's message. Its server would answer a `ValueError` with HTTP 500."""


class CommandRunner(Runner):
    """Runs one turn of a session at a time, and turns an uncaught error into an error event."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._store_hooks = install_store_hooks(self.session_service, self.artifact_service)
        permissions.restrict_log_permissions()
        if isinstance(self.agent, BaseAgent) and get_agent_limits(self.agent):
            register_sub_agents(self.agent.sub_agents)  # those added after its construction
        if not _is_single_query():  # which prints the error itself, and exits with 1
            self.plugin_manager.plugins.insert(0, _ErrorPlugin(__name__))

    async def run_async(
        self, *, user_id: str, session_id: str, **options: Any
    ) -> AsyncGenerator[Event, None]:
        """Wait for the session's earlier turns, and then yield the events of this one.

        Raises:
            InvalidMessageError: ADK rejected the message, for example for holding a function call.
        """
        if directory := compat.get_agent_directory(self.agent):
            permissions.restrict_store_permissions(directory)
        # A client that cuts a message inside an emoji sends text that no store can encode.
        for part in getattr(options.get("new_message"), "parts", None) or []:
            part.text = part.text and replace_lone_surrogates(part.text)
        key = self.app_name, user_id, session_id
        events = super().run_async(user_id=user_id, session_id=session_id, **options)
        async with self._store_hooks.get_session_lock(*key), aclosing(events):
            start_time = time.time()
            try:
                async for event in events:
                    yield event
            except Exception as error:
                if invocation := vars(error).pop(__name__, None):
                    if isinstance(error, SessionNotFoundError):  # deleted during the turn
                        await self._store_hooks.delete_orphaned_artifacts(*key)
                        raise
                    author = (invocation.agent or self.agent).name
                    if error_event := await report_uncaught_error(invocation, error, author):
                        yield error_event
                        return
                # ADK rejects an invalid message with a plain ValueError, before it stores an event.
                last_events = invocation.session.events[-1:] if invocation else []
                has_begun = any(event.timestamp >= start_time for event in last_events)
                if type(error) is ValueError and not has_begun:
                    raise InvalidMessageError(400, str(error)) from error
                raise


class _ErrorPlugin(BasePlugin):
    """Gives `CommandRunner` the failed invocation, and keeps exceptions' text out of events."""

    async def on_event_callback(
        self, *, invocation_context: InvocationContext, event: Event
    ) -> None:
        """Redact `event` if it reports an unexpected exception."""
        redact_exception_event(invocation_context, event)

    async def on_run_error_callback(
        self, *, invocation_context: InvocationContext, error: Exception
    ) -> None:
        """Attach `invocation_context` to `error`."""
        # A plugin cannot catch `error`, and `run_async`, which can, has no invocation.
        vars(error)[__name__] = invocation_context


def _is_single_query() -> bool:
    """Return whether the command is `adk run AGENT QUERY`."""
    command = click.get_current_context(silent=True)
    return bool(command and command.params.get("query") is not None)
