"""Restricts ADK's local stores and logs to their owner. ADK lets every account read them."""

import logging
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from google.adk.artifacts import FileArtifactService

from weatherkit.compat import RUN_LOG_DIRECTORY

logger = logging.getLogger(__name__)

GROUP_AND_OTHER_BITS = 0o077


class PrivateArtifactService(FileArtifactService):
    """ADK's file store in `.adk/artifacts`, with each new version readable by its owner alone."""

    def __init__(self, root_dir: Path | str) -> None:
        super().__init__(root_dir)
        restrict_store_permissions(self.root_dir.parent.parent)

    async def save_artifact(self, **options: Any) -> int:
        """Save an artifact as ADK does, restrict its files, and return its version."""
        version = await super().save_artifact(**options)
        key = {name: options.get(name) for name in ("app_name", "user_id", "session_id")}
        query: dict[str, Any] = {**key, "filename": options["filename"], "version": version}
        if saved := await self.get_artifact_version(**query):
            for directory in Path(url2pathname(urlsplit(saved.canonical_uri).path)).parents:
                if directory.is_relative_to(self.root_dir):
                    _restrict_tree(directory)
        return version


def restrict_store_permissions(agent_directory: Path) -> None:
    """Remove group and other access from the stores in `agent_directory`, where they exist."""
    for name in (".adk", ".adk/artifacts", ".adk/session.db"):
        _restrict_tree(agent_directory / name)


def restrict_log_permissions() -> None:
    """Remove group and other access from the log of `adk run`, which holds exceptions' text."""
    for handler in logging.root.handlers:
        if (path := Path(getattr(handler, "baseFilename", ""))).parent.name == RUN_LOG_DIRECTORY:
            _restrict_tree(path)


def _restrict_tree(path: Path) -> None:
    """Restrict `path` and its contents. A directory that is already private is not searched."""
    try:
        if (mode := path.stat().st_mode) & GROUP_AND_OTHER_BITS:
            path.chmod(mode & (0o700 if path.is_dir() else 0o600))
            # Without modes, as on Windows, every call would search the whole store.
            if path.is_dir() and not path.stat().st_mode & GROUP_AND_OTHER_BITS:
                for child in path.iterdir():
                    if not child.is_symlink():
                        _restrict_tree(child)
    except FileNotFoundError:
        return
    except OSError as error:  # another account's directory, or a read-only file system
        logger.warning("Could not make %s private: %s", path, error)
