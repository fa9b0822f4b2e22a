"""A scripted server for Anthropic's Messages API. See models.py for the script format."""

import base64
import json
import re

from tests.servers.base import Reply
from tests.servers.models import KEY, THOUGHT, ScriptedProvider

ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    500: "api_error",
    529: "overloaded_error",
}


class AnthropicServer(ScriptedProvider):
    """Every reply starts with thinking blocks, which a tool-use step must send back unchanged."""

    CONTEXT_ERROR = "prompt is too long: {tokens} tokens > {limit} maximum"
    IMAGE_ERROR = "messages.0.content.0.image: this model does not support image input"

    @property
    def env(self):
        return {
            "MODEL": "anthropic/claude-sonnet-4-5",
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_API_BASE": self.url,
        }

    def make_error(self, status, message):
        error = {"type": ERROR_TYPES[status], "message": message}
        return Reply({"type": "error", "error": error}, status)

    def find_violation(self, request):
        headers, body = request.headers, request.json
        if request.path != "/v1/messages" or "anthropic-version" not in headers:
            return "anthropic-version: header is required"
        if headers.get("x-api-key") != KEY:
            return "invalid x-api-key"
        if "max_tokens" not in body:
            return "max_tokens: Field required"
        if not all("input_schema" in tool for tool in body.get("tools", [])):
            return "tools.0.custom.input_schema: Field required"
        pending_ids, used_ids = [], []
        for message in body["messages"]:
            blocks = get_blocks(message)
            if message["role"] not in ("user", "assistant") or not blocks:
                return "messages: each needs the role user or assistant, and non-empty content"
            if any(not block["text"].strip() for block in get_blocks(message, "text")):
                return "messages: text content blocks must contain non-whitespace text"
            leading_ids = [block.get("tool_use_id", "") for block in blocks[: len(pending_ids)]]
            result_count = len(get_blocks(message, "tool_result"))
            if sorted(leading_ids) != sorted(pending_ids) or result_count != len(pending_ids):
                return "tool_use ids were found without tool_result blocks immediately after"
            pending_ids = [block["id"] for block in get_blocks(message, "tool_use")]
            used_ids += pending_ids
            if len(set(used_ids)) < len(used_ids):
                return "tool_use ids must be unique"
            if not all(re.fullmatch(r"[\w-]+", call_id) for call_id in pending_ids):
                return "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'"
            thinking = [block for block in blocks if "thinking" in block["type"]]
            if (pending_ids or thinking) and thinking != make_thinking_blocks():
                return "`thinking` or `redacted_thinking` blocks cannot be modified"
        if body["messages"][-1]["role"] != "user":
            return "The conversation must end with a user message"
        return None

    def get_question(self, body):
        messages = [message for message in body["messages"] if message["role"] == "user"]
        texts = [block["text"] for message in messages for block in get_blocks(message, "text")]
        return ["", *texts][-1]

    def get_latest_results(self, body):
        blocks = get_blocks(body["messages"][-1])
        if blocks[-1]["type"] != "tool_result":
            return []  # the user has written again since
        return [json.loads(get_blocks(block)[0]["text"]) for block in blocks]

    def make_step_reply(self, step, request):
        if isinstance(step, str):
            return self.make_text_reply(request, [step[:5], step[5:]], "stop")
        blocks = [
            {"type": "tool_use", "id": f"toolu_{self.generate_id()}", "name": name, "input": args}
            for name, args in step
        ]
        deltas = [[text[:4], text[4:]] for text in (json.dumps(args) for _, args in step)]
        return make_message(request, blocks, deltas, "tool_use")

    def make_text_reply(self, request, chunks, reason):
        blocks = [{"type": "text", "text": "".join(chunks)}]
        stop_reason = {"stop": "end_turn", "length": "max_tokens"}.get(reason, reason)
        if reason != "error":
            return make_message(request, blocks, [chunks], stop_reason)
        error = self.make_error(529, "Overloaded")
        if not request.json.get("stream"):
            return error
        return make_event_stream([*make_events(request, blocks, [chunks], None)[:-2], error.body])


def get_blocks(message, block_type=None):
    """Return the content blocks of `message`, optionally only those of `block_type`."""
    content = message["content"]
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [block for block in blocks if block_type in (None, block["type"])]


def make_thinking_blocks():
    """Return one block of each kind: visible, redacted, and signed with its text omitted."""
    first, second = (base64.b64encode(b"\xfb\xff signed %d" % index).decode() for index in (1, 2))
    return [
        {"type": "thinking", "thinking": THOUGHT, "signature": first},
        {"type": "redacted_thinking", "data": "opaque-data"},
        {"type": "thinking", "thinking": "", "signature": second},
    ]


def make_message(request, blocks, deltas, stop_reason):
    """Return a reply, streamed if `request` asks. `deltas` holds the chunks of each block."""
    if request.json.get("stream"):
        return make_event_stream(make_events(request, blocks, deltas, stop_reason))
    content = make_thinking_blocks() + blocks
    return Reply(make_envelope(request) | {"content": content, "stop_reason": stop_reason})


def make_envelope(request):
    """Return the fields of a message other than its content and stop reason."""
    usage = {"input_tokens": 100, "output_tokens": 10}
    fields = {"id": "msg_1", "type": "message", "role": "assistant", "stop_sequence": None}
    return fields | {"model": request.json["model"], "usage": usage}


def make_events(request, blocks, deltas, stop_reason):
    """Return the events of a stream. The last two end the message."""
    message = make_envelope(request) | {"content": [], "stop_reason": None}
    events = [{"type": "message_start", "message": message}, {"type": "ping"}]
    all_deltas = [[THOUGHT[:4], THOUGHT[4:]], [], [], *deltas]
    for index, block in enumerate(make_thinking_blocks() + blocks):
        delta_type, key, empty_fields = {
            "thinking": ("thinking_delta", "thinking", {"thinking": "", "signature": ""}),
            "redacted_thinking": (None, None, {}),
            "text": ("text_delta", "text", {"text": ""}),
            "tool_use": ("input_json_delta", "partial_json", {"input": {}}),
        }[block["type"]]
        block_deltas = [{"type": delta_type, key: chunk} for chunk in all_deltas[index]]
        if "signature" in block:
            block_deltas += [{"type": "signature_delta", "signature": block["signature"]}]
        block_events = [
            {"type": "content_block_start", "content_block": block | empty_fields},
            *({"type": "content_block_delta", "delta": delta} for delta in block_deltas),
            {"type": "content_block_stop"},
        ]
        events += [event | {"index": index} for event in block_events]
    end = {"delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 10}}
    return [*events, {"type": "message_delta"} | end, {"type": "message_stop"}]


def make_event_stream(events):
    """Return `events` as named server-sent events."""
    body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Reply(body.encode(), headers={"Content-Type": "text/event-stream"})
