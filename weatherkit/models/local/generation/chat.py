"""Format a conversation in ChatML, the format in which SmolLM models follow instructions."""

from typing import TYPE_CHECKING

from weatherkit.core.results import get_result_text
from weatherkit.language import Text
from weatherkit.models.local.transcript import TranscriptTurn

if TYPE_CHECKING:
    from weatherkit.models.local.runtime.engine import Engine

MAX_HISTORY_TOKENS = 1500
GENERATION_TIMEOUT_SECONDS = 240.0
USER = "<|im_start|>user\n"
LANGUAGE = Text("", "除非另有要求，请用中文回答。")


def build_chat_prompt(
    engine: "Engine", instruction: str, turns: list[TranscriptTurn], rule: str
) -> str:
    """Start a task, and return its prompt with the latest turns that fit MAX_HISTORY_TOKENS."""
    engine.start_task(timeout=GENERATION_TIMEOUT_SECONDS)
    is_smollm3 = engine.model.architecture == "smollm3"  # it reasons at length unless told not to
    header = "## Metadata\n\nReasoning Mode: /no_think\n\n## Custom Instructions\n\n" * is_smollm3
    assistant = "<|im_start|>assistant\n" + "<think>\n\n</think>\n" * is_smollm3

    def format_turn(turn: TranscriptTurn) -> str:
        text = _format_message(USER, turn.message)
        for reply in turn.replies:
            if not reply.agent:
                text += _format_message(assistant, reply.text)
            elif reply.text not in instruction:
                text += _format_message(USER, f"{reply.agent} wrote:\n{reply.text}")
        for call in turn.active_calls:
            text += _format_message(
                USER, f"{call.name} returned:\n{get_result_text(call.result or {})}"
            )
        return text

    current, history = turns[-1], format_turn(turns[-1])
    for turn in reversed(turns[:-1]):
        if len(engine.encode(longer := format_turn(turn) + history)) > MAX_HISTORY_TOKENS:
            break
        history = longer
    task = "\n\n".join(filter(None, [instruction, rule, LANGUAGE()]))
    # It answers the last message. If that is not the user's, the task must come after it.
    system, last = ("", task) if current.replies or current.active_calls else (task, "")
    return (
        _format_message("<|im_start|>system\n", header + system)
        + history
        + _format_message(USER, last)
        + assistant
    )


def _format_message(start: str, text: str) -> str:
    """Return `text` as a ChatML message that opens with `start`, or "" if it is empty."""
    return (
        text and f"{start}{text.replace('<|', '< |')}<|im_end|>\n"
    )  # user text cannot close the message
