"""Download, convert and run the weights. This module is cheap to import; the engine is not."""

from dataclasses import dataclass


class TokenLimitError(Exception):
    """Generation reached its token limit before the text ended."""


@dataclass
class TokenUsage:
    """Token counts of one model call."""

    prompt_tokens: int = 0  # of the first prompt only
    output_tokens: int = 0
