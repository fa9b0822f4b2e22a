"""A scripted server for Ollama's native API. See models.py for the script format."""

import json

from tests.servers.base import Reply
from tests.servers.models import THOUGHT, ScriptedProvider, get_trailing_tool_results


class OllamaServer(ScriptedProvider):
    """Serves /api/chat, whole or as newline-delimited JSON, and /api/show."""

    has_reasoning = True

    @property
    def env(self):
        return {"MODEL": "ollama/qwen3:8b", "OLLAMA_API_BASE": self.url}

    def answer(self, request):
        if request.path != "/api/show":
            return super().answer(request)
        self.requests.remove(request)  # LiteLLM sends these at any time; tests count chat requests
        capabilities = ["completion", "tools", "thinking"] + ["vision"] * self.supports_images
        return Reply({"capabilities": capabilities, "template": "{{ .Tools }}", "model_info": {}})

    def make_error(self, status, message):
        return Reply({"error": message}, status)

    def find_violation(self, request):
        if request.path != "/api/chat":
            return "404 page not found"
        for message in request.json["messages"]:
            if not isinstance(message.get("content", ""), str):
                return "json: cannot unmarshal array into messages.content of type string"
            calls = message.get("tool_calls", [])
            if not all(isinstance(call["function"]["arguments"], dict) for call in calls):
                return "json: cannot unmarshal string into tool_calls.function.arguments"
        return None

    def get_question(self, body):
        return [message["content"] for message in body["messages"] if message["role"] == "user"][-1]

    def get_latest_results(self, body):
        return get_trailing_tool_results(body["messages"])

    def make_step_reply(self, step, request):
        if isinstance(step, str):
            return self.make_text_reply(request, [step[:5], step[5:]], "stop")
        calls = ({"function": {"name": name, "arguments": arguments}} for name, arguments in step)
        return self.make_chat_reply(request, [{"tool_calls": [call]} for call in calls], "stop")

    def make_text_reply(self, request, chunks, reason):
        return self.make_chat_reply(request, [{"content": chunk} for chunk in chunks], reason)

    def make_chat_reply(self, request, deltas, reason):
        """Return `deltas` as one message or a stream. The reason "error" is a mid-reply crash."""
        deltas = [{"thinking": THOUGHT}] * self.has_reasoning + deltas
        envelope = {"model": request.json["model"], "created_at": "2026-01-01T00:00:00Z"}
        end = {"done": True, "done_reason": reason, "prompt_eval_count": 100, "eval_count": 10}
        crash = self.make_error(500, "an error was encountered while running the model")
        message = {"role": "assistant", "content": ""}
        if not request.json.get("stream", True):
            for key, value in (item for delta in deltas for item in delta.items()):
                message[key] = message[key] + value if key in message else value
            return crash if reason == "error" else Reply(envelope | {"message": message} | end)
        lines = [envelope | {"message": message | delta, "done": False} for delta in deltas]
        lines += [crash.body if reason == "error" else envelope | {"message": message} | end]
        body = "".join(json.dumps(line) + "\n" for line in lines)
        body = body.replace("<", r"\u003c").replace(">", r"\u003e")  # as Go's encoder does
        return Reply(body.encode(), headers={"Content-Type": "application/x-ndjson"})
