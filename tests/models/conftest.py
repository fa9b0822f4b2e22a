"""Fixtures for the tests of hosted models."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pytest

from pure_function_calling.__main__ import answer_questions
from tests.conversation import run_conversation
from weatherkit.models import retry
from weatherkit.models.config import resolve_model_config
from weatherkit.tools import calculate_tax


class TurnOutcome(NamedTuple):
    """The result of one turn, in a form that ADK and the manual loop share."""

    failed: bool
    text: str  # the answer or the error message
    shown: str  # everything displayed during the turn, including partial events


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    """Make retry delays a hundred times shorter."""
    for code, delays in retry.BACKOFF_SECONDS.items():
        monkeypatch.setitem(retry.BACKOFF_SECONDS, code, tuple(delay / 100 for delay in delays))


@pytest.fixture(autouse=True)
def bundled_tokenizers(clean_settings):
    """LiteLLM sets this once, on import. Without it, tiktoken would download its vocabulary."""
    directory = Path(find_spec("litellm").origin).parent / "litellm_core_utils" / "tokenizers"
    os.environ["TIKTOKEN_CACHE_DIR"] = str(directory)


@pytest.fixture(params=["adk", "streamed", "manual loop"])
def run_chat(request, capsys):
    """Return a function that runs a conversation with the tax tool. Parametrized over runtimes."""

    def run_with_adk(*questions):
        is_streamed = request.param == "streamed"
        turns = run_conversation(*questions, tools=[calculate_tax], stream=is_streamed)
        return [TurnOutcome(bool(turn.error), turn.answer, get_shown_text(turn)) for turn in turns]

    def run_manual_loop(*questions):
        outcomes = []

        def capture_each_turn():
            for question in questions:
                capsys.readouterr()
                yield question
                stdout, stderr = capsys.readouterr()
                answer = stdout.partition("[5 answer] ")[2]
                outcomes.append(
                    TurnOutcome(not answer, (answer or stderr).strip(), stdout + stderr)
                )

        answer_questions(capture_each_turn(), resolve_model_config())
        return outcomes

    return run_manual_loop if request.param == "manual loop" else run_with_adk


def get_shown_text(turn):
    """Return the text of all the turn's events, including partial ones, without thoughts."""
    parts = (part for event in turn.events if event.content for part in event.content.parts)
    return "".join(part.text or "" for part in parts if not part.thought)
