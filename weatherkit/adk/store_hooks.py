"""Orders the writes to each session, and deletes its artifacts with it, on any of ADK's stores."""

import asyncio
import time
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

from google.adk.artifacts import BaseArtifactService
from google.adk.errors.input_validation_error import InputValidationError
from google.adk.events import Event
from google.adk.sessions import BaseSessionService, Session
from google.adk.sessions.base_session_service import GetSessionConfig

from weatherkit import compat


class StoreHooks:
    """Replaces `append_event` and `delete_session` on the object `sessions`."""

    def __init__(self, sessions: BaseSessionService, artifacts: BaseArtifactService | None) -> None:
        self._sessions, self._artifacts = sessions, artifacts
        self._append_event, self._delete_session = sessions.append_event, sessions.delete_session
        # An asyncio lock wakes its waiters in order of arrival.
        self._locks = WeakValueDictionary[tuple[str, str, str], asyncio.Lock]()
        vars(sessions).update(append_event=self.append_event, delete_session=self.delete_session)

    def get_session_lock(self, app_name: str, user_id: str, session_id: str) -> asyncio.Lock:
        """Return the lock that each turn of the session holds while it runs."""
        return self._locks.setdefault((app_name, user_id, session_id), asyncio.Lock())

    async def append_event(self, session: Session, event: Event) -> Event:
        """Store `event`. A client's state update waits for a running turn, which it would end."""
        key = session.app_name, session.user_id, session.id
        if key not in self._locks or not compat.is_client_state_update(event):
            return await self._append_event(session, event)
        async with self.get_session_lock(*key):
            event.timestamp = time.time()
            await self._append_event(await self._find_session(*key) or session, event)
        return await BaseSessionService.append_event(self._sessions, session, event)

    async def delete_session(self, *, app_name: str, user_id: str, session_id: str) -> None:
        """Delete the session and its artifacts."""
        if session := await self._find_session(app_name, user_id, session_id):
            session_id = session.id  # a store may accept several spellings of an id
        await self._delete_session(app_name=app_name, user_id=user_id, session_id=session_id)
        await self.delete_orphaned_artifacts(app_name, user_id, session_id)

    async def delete_orphaned_artifacts(self, app_name: str, user_id: str, session_id: str) -> None:
        """Delete the session's artifacts, unless the session exists. User-scoped ones remain."""
        key: dict[str, Any] = {"app_name": app_name, "user_id": user_id, "session_id": session_id}
        if self._artifacts and not await self._find_session(**key):
            with suppress(InputValidationError):  # an id that is not a valid path has no artifacts
                for filename in await self._artifacts.list_artifact_keys(**key):
                    if not filename.startswith("user:"):
                        await self._artifacts.delete_artifact(**key, filename=filename)

    async def _find_session(self, app_name: str, user_id: str, session_id: str) -> Session | None:
        """Return the session without its events, or None if it does not exist."""
        config = GetSessionConfig(num_recent_events=0)
        return await self._sessions.get_session(
            app_name=app_name, user_id=user_id, session_id=session_id, config=config
        )


def install_store_hooks(
    sessions: BaseSessionService, artifacts: BaseArtifactService | None
) -> StoreHooks:
    """Return the hooks of `sessions`, which the first call installs."""
    hooks = getattr(sessions.append_event, "__self__", None)
    return hooks if isinstance(hooks, StoreHooks) else StoreHooks(sessions, artifacts)
