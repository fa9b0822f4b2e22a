"""Round-trips reasoning data that a provider needs back unchanged but ADK does not store.

ADK stores and resends thought signatures, so the data is encoded as a signature with a prefix.
"""

import base64
import json
from contextlib import suppress
from typing import Any

Message = dict[str, Any]

DETAILS_PREFIX = b"reasoning_details:"  # OpenRouter's, in the signature of a step's first call
REDACTED_PREFIX = b"redacted_thinking:"  # Anthropic's, in the signature of an empty thought


def store_reasoning_details(tool_call: Any, details: list[Message]) -> None:
    """Encode `details` as the signature of `tool_call`."""
    signature = _encode_signature(DETAILS_PREFIX, details)
    tool_call["extra_content"] = {"google": {"thought_signature": signature}}


def store_redacted_thinking(message: Any) -> None:
    """Replace each redacted block in `message`, a message or a delta, with an empty thought."""
    if blocks := message.get("thinking_blocks"):
        message.thinking_blocks = [
            {"type": "thinking", "signature": _encode_signature(REDACTED_PREFIX, block["data"])}
            if block["type"] == "redacted_thinking"
            else block
            for block in blocks
        ]


def restore_reasoning(message: Message) -> Message:
    """Return an outgoing `message` with the data from its signatures back in its own fields."""
    if blocks := message.get("thinking_blocks"):
        message = message | {"thinking_blocks": [*map(_restore_thinking_block, blocks)]}
    first_call, *other_calls = message.get("tool_calls") or [{}]
    signature = first_call.get("provider_specific_fields", {}).get("thought_signature", "")
    if details := _decode_signature(DETAILS_PREFIX, signature):
        unsigned_call = {name: first_call[name] for name in ("type", "id", "function")}
        return message | {"tool_calls": [unsigned_call, *other_calls], "reasoning_details": details}
    return message


def _restore_thinking_block(block: Message) -> Message:
    """Return the redacted block that the signature of `block` encodes, or else `block`."""
    data = _decode_signature(REDACTED_PREFIX, block.get("signature", ""))
    return {"type": "redacted_thinking", "data": data} if data else block


def _encode_signature(prefix: bytes, value: object) -> str:
    """Return `prefix` and the JSON of `value` in base64, as a thought signature."""
    return base64.b64encode(prefix + json.dumps(value).encode()).decode()


def _decode_signature(prefix: bytes, signature: str) -> Any:
    """Return the value in `signature`, or None if it is a provider's own signature."""
    with suppress(ValueError):
        if (decoded := base64.b64decode(signature)).startswith(prefix):
            return json.loads(decoded.removeprefix(prefix))
    return None
