"""The agent's package. ADK finds `root_agent` in its `agent` module."""

from . import agent

__all__ = ["agent"]
