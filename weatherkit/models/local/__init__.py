"""The embedded model, for when no key is set. docs/embedded-model.md explains how it works."""

from weatherkit.models.local.llm import LocalLlm

__all__ = ["LocalLlm"]
