"""The default session store of `adk web` and `adk api_server`. `services.py` installs it."""

from pathlib import Path

from google.adk.cli.utils.dot_adk_folder import DotAdkFolder
from google.adk.sessions import BaseSessionService

from weatherkit.adk.commands import install_command_hooks
from weatherkit.adk.permissions import restrict_store_permissions
from weatherkit.sessions.store import LocalSessionService

# On import, because every release's `services.py` imports this module before the server is built.
install_command_hooks()


def open_local_store(*, base_dir: Path | str) -> BaseSessionService:
    """Open the store in the `.adk` directory of the agent in `base_dir`, for its owner only."""
    paths = DotAdkFolder(base_dir)
    paths.dot_adk_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    service = LocalSessionService(str(paths.session_db_path))
    restrict_store_permissions(paths.agent_dir)
    return service
