"""OpenAI-compatible providers with their own rules. See models.py for the script format."""

import json

from tests.servers.base import Reply
from tests.servers.models import (
    KEY,
    OpenAIServer,
    ScriptedProvider,
    make_completion_reply,
    make_stream_reply,
)


class DeepSeekServer(OpenAIServer):
    """If a request has tools, every assistant message needs its reasoning, answers included."""

    @property
    def env(self):
        return {"DEEPSEEK_API_KEY": KEY, "DEEPSEEK_API_BASE": self.url}

    def requires_reasoning(self, message, request):
        return message["role"] == "assistant" and request.json.get("tools")


class DashScopeServer(OpenAIServer):
    """Configured through the DASHSCOPE_* settings."""

    has_reasoning = False

    @property
    def env(self):
        return {"DASHSCOPE_API_KEY": KEY, "DASHSCOPE_API_BASE": self.url}


class NoReasoningServer(OpenAIServer):
    """Rejects `reasoning_content`, as Groq does."""

    has_reasoning = False

    def find_violation(self, request):
        if any("reasoning_content" in message for message in request.json["messages"]):
            return "property 'reasoning_content' is unsupported"
        return super().find_violation(request)


class AlternatingRolesServer(OpenAIServer):
    """Like vLLM with Mistral's chat template: without tool steps, user and assistant alternate."""

    has_reasoning = False

    def find_violation(self, request):
        messages = [item for item in request.json["messages"] if item["role"] != "tool"]
        roles = [message["role"] for message in messages if not message.get("tool_calls")]
        roles = [role for role in roles if role != "system"]
        if any(role != ("user", "assistant")[index % 2] for index, role in enumerate(roles)):
            return "Conversation roles must alternate user/assistant/user/assistant/..."
        return super().find_violation(request)


class OpenRouterServer(OpenAIServer):
    """Gemini behind OpenRouter: a step's reasoning_details must come back as they were sent."""

    has_reasoning = False

    @property
    def env(self):
        model = "openrouter/google/gemini-3.8-flash"
        return {"MODEL": model, "OPENROUTER_API_KEY": KEY, "OPENROUTER_API_BASE": self.url}

    def find_violation(self, request):
        for message in request.json["messages"]:
            calls = message.get("tool_calls")
            if calls and message.get("reasoning_details") != self.make_reasoning_details(
                calls[0]["id"]
            ):
                return "Function call is missing a thought_signature in functionCall parts."
        return super().find_violation(request)

    def make_reasoning_details(self, call_id):
        """Return the reasoning details that belong to the call `call_id`."""
        common = {"format": "google-gemini-v1", "index": 0}
        return [
            common | {"type": "reasoning.text", "text": "Let me look."},
            common | {"type": "reasoning.encrypted", "id": call_id, "data": f"c2ln{call_id}"},
        ]

    def make_step_reply(self, step, request):
        if isinstance(step, str):
            return super().make_step_reply(step, request)
        calls = [self.make_tool_call(index, *item) for index, item in enumerate(step)]
        text, encrypted = self.make_reasoning_details(calls[0]["id"])
        chunks = ["Let me ", "look."] if request.json.get("stream") else [text["text"]]
        return make_completion_reply(
            request,
            *(
                {"reasoning": chunk, "reasoning_details": [text | {"text": chunk}]}
                for chunk in chunks
            ),
            {"tool_calls": calls},
            {"content": "", "reasoning_details": [encrypted]},
            reason="tool_calls",
        )


class ResponsesServer(ScriptedProvider):
    """OpenAI's /v1/responses, which LiteLLM uses for tool calls on OpenAI's reasoning models."""

    @property
    def env(self):
        model = "openai/responses/gpt-5.4-mini"  # the same route, on any endpoint
        return {"MODEL": model, "OPENAI_API_BASE": f"{self.url}/v1", "OPENAI_API_KEY": KEY}

    def find_violation(self, request):
        if not request.path.endswith("/responses"):
            return "Function tools with reasoning_effort are not supported. Use /v1/responses."
        if not all("name" in tool for tool in request.json.get("tools") or []):
            return "Missing required parameter: 'tools[0].name'."
        calls, outputs = (
            [item["call_id"] for item in request.json["input"] if item.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
        if len(set(calls)) < len(calls) or sorted(calls) != sorted(outputs):
            return "No tool output found for function call."
        if any(item.get("id", "").startswith("fc_") for item in request.json["input"]):
            return "Item of type 'function_call' was provided without its 'reasoning' item."
        return None

    def get_question(self, body):
        content = [item["content"] for item in body["input"] if item.get("role") == "user"][-1]
        return content if isinstance(content, str) else content[-1].get("text", "")

    def get_latest_results(self, body):
        items = body["input"]
        start = max(index for index, item in enumerate(items) if "output" not in item) + 1
        outputs = (item["output"] for item in items[start:])
        return [json.loads(item if isinstance(item, str) else item[0]["text"]) for item in outputs]

    def make_step_reply(self, step, request):
        items = [{"type": "reasoning", "id": "rs_1", "summary": []}]
        if isinstance(step, str):
            text = {"type": "output_text", "text": step, "annotations": []}
            items += [{"type": "message", "id": "msg_1", "role": "assistant", "content": [text]}]
        else:
            items += [self.make_function_call(*item) for item in step]
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        head = {"id": "resp_1", "object": "response", "created_at": 1, "model": "gpt-5.4-mini"}
        items = [item | {"status": "completed"} for item in items]
        response = head | {"status": "completed", "output": items, "usage": usage}
        if not request.json.get("stream"):
            return Reply(response)
        events = [("created", {"response": head | {"status": "in_progress", "output": []}})]
        for index, item in enumerate(items):
            position = {"output_index": index, "item_id": item["id"]}
            empty_item = item | {
                name: type(item[name])() for name in {"arguments", "content"} & {*item}
            }
            events += [("output_item.added", position | {"item": empty_item})]
            if item["type"] == "message":
                events += [("output_text.delta", position | {"content_index": 0, "delta": step})]
            elif item["type"] == "function_call":
                events += [
                    ("function_call_arguments.delta", position | {"delta": item["arguments"]})
                ]
            events += [("output_item.done", position | {"item": item})]
        events += [("completed", {"response": response})]
        return make_stream_reply([{"type": f"response.{kind}", **rest} for kind, rest in events])

    def make_function_call(self, name, arguments):
        """Return an output item that calls the tool `name`."""
        call_id = self.generate_id()
        fields = {"name": name, "arguments": json.dumps(arguments), "call_id": call_id}
        return {"type": "function_call", "id": f"fc_{call_id}", **fields}
