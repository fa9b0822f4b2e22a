"""The framework's entry points: `from weatherkit import guards, pick_model`."""

from typing import TYPE_CHECKING, Any

from weatherkit.models import pick_model
from weatherkit.redaction import install_log_redaction

if TYPE_CHECKING:
    from weatherkit.adk import guards

__all__ = ["guards", "pick_model"]

install_log_redaction()


def __getattr__(name: str) -> Any:
    # Loaded on demand because it imports ADK, which the tools and the manual loop do not need.
    if name == "guards":
        from weatherkit.adk import guards

        return guards
    raise AttributeError(f"module 'weatherkit' has no attribute {name!r}")
