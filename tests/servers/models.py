"""Scripted Gemini and OpenAI-compatible servers that reject what the real ones reject.

A script is a list of steps, one per request, or `choose(question, results)`, which returns a step.
A step is a text, a list of `call`s, a Reply, or a function of the latest results that returns one.
vendors.py, anthropic.py and ollama_api.py have the other providers.
"""

import base64
import json
import threading
import time

from tests.servers.base import Handler, Reply, Server

KEY = "sk-loopback-0123456789"
THOUGHT = "Let me think."
HANG = object()
USAGE = {"usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}}


def call(name, /, **arguments):
    """Return a tool call, for use in a step."""
    return name, arguments


def retell(results):
    """A step that answers with the text of the tool results."""
    return "\n".join(
        result.get("report") or result.get("error_message") or str(result) for result in results
    )


class NoUploadHandler(Handler):
    """Answers /files with 404, as most providers other than OpenAI do."""

    def do_POST(self):
        if not self.path.endswith("/files"):
            return self.do_GET()
        self.rfile.read(int(self.headers["Content-Length"]))
        return self.send_error(404)


class ScriptedProvider(Server):
    """Plays a script. `rejections` lists the protocol violations in the requests it received."""

    def __init__(self, *steps, choose=None, delay=0.0):
        super().__init__()
        self.RequestHandlerClass = NoUploadHandler
        self.steps, self.choose, self.delay = list(steps), choose, delay
        self.rejections = []
        self.context_tokens = None  # a limit, at four bytes a token
        self.supports_images = True
        self._id_lock = threading.Lock()
        self._call_count = 0

    def answer(self, request):
        """Return an error for an invalid `request`, and otherwise the script's next step."""
        time.sleep(self.delay)
        if violation := self.find_violation(request):
            self.rejections.append(violation)
            return self.make_error(400, violation)
        if refusal := self.check_model_limits(request):
            return refusal
        results = self.get_latest_results(request.json)
        step = (
            self.choose(self.get_question(request.json), results)
            if self.choose
            else self.pop_step()
        )
        step = step(results) if callable(step) else step
        if step is HANG:
            self.closing.wait(30)
            return None
        return (
            step if step is None or isinstance(step, Reply) else self.make_step_reply(step, request)
        )

    def check_model_limits(self, request):
        """Return an error if a valid request exceeds the model's limits. It is not a rejection."""
        tokens = int(request.headers["content-length"]) // 4
        if self.context_tokens and tokens > self.context_tokens:
            return self.make_error(
                400, self.CONTEXT_ERROR.format(tokens=tokens, limit=self.context_tokens)
            )
        if not self.supports_images and "image/" in json.dumps(request.json):
            return self.make_error(400, self.IMAGE_ERROR)
        return None

    def make_error(self, status, message):
        """Return an error in this provider's format."""
        return make_error_reply(status, message)

    def pop_step(self):
        """Return the next step. The last step repeats indefinitely."""
        return self.steps.pop(0) if len(self.steps) > 1 else self.steps[0]

    def generate_id(self):
        """Return a new tool call id."""
        with self._id_lock:
            self._call_count += 1
            return f"id-{self._call_count}"


class GeminiServer(ScriptedProvider):
    """The Gemini API. The calls of the current turn must come back with their signature."""

    CONTEXT_ERROR = (
        "The input token count ({tokens}) exceeds the maximum number of tokens allowed ({limit})."
    )
    IMAGE_ERROR = "Unable to process input image."

    @property
    def env(self):
        """The settings that select this server."""
        return {"GOOGLE_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": self.url}

    def find_violation(self, request):
        """Return the real provider's error message for an invalid `request`, or None."""
        if request.headers.get("x-goog-api-key") != KEY:
            return "API key not valid. API_KEY_INVALID"
        contents = request.json["contents"]
        if not all(
            content.get("role") in ("user", "model") and content.get("parts")
            for content in contents
        ):
            return "Role is not supported, or parts is empty"
        users = (index for index, content in enumerate(contents) if content["role"] == "user")
        question_index = max(
            index for index in users if not _get_part_fields(contents[index], "functionResponse")
        )
        for index, content in enumerate(contents):
            calls = _get_part_fields(content, "functionCall")
            following = contents[index + 1] if index + 1 < len(contents) else {"parts": []}
            results = _get_part_fields(following, "functionResponse")
            if [item.get("id") for item in calls] != [result.get("id") for result in results]:
                return "The number of function response parts must equal that of the calls"
            signatures = [
                part.get("thoughtSignature") for part in content["parts"] if "functionCall" in part
            ]
            if calls and index > question_index and not signatures[0]:
                return "Function call is missing a thought_signature"
        return None

    def get_question(self, body):
        """Return the text of the last user message in the request `body`."""
        texts = (
            text
            for content in body["contents"]
            if content["role"] == "user"
            for text in _get_part_fields(content, "text")
        )
        return ["", *texts][-1]

    def get_latest_results(self, body):
        """Return the tool results that end the request `body`."""
        return [
            result["response"]
            for result in _get_part_fields(body["contents"][-1], "functionResponse")
        ]

    def make_step_reply(self, step, request):
        """Return the response for `step`, a text or a list of calls, streamed if `request` asks."""
        if isinstance(step, str):
            parts = [{"text": THOUGHT, "thought": True}, {"text": step[:5]}, {"text": step[5:]}]
        else:
            parts = [
                {"functionCall": {"name": name, "args": arguments, "id": self.generate_id()}}
                for name, arguments in step
            ]
            parts[0]["thoughtSignature"] = base64.b64encode(b"\xfb\xff signed").decode()
        end = {"finishReason": "STOP"}
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}

        def make_body(parts, end):
            content = {"role": "model", "parts": parts}
            return {"candidates": [{"content": content, **end}], "usageMetadata": usage}

        if "stream" in request.path:
            return make_stream_reply(
                [make_body([part], end if part is parts[-1] else {}) for part in parts]
            )
        if isinstance(step, str):
            parts[1:] = [{"text": step}]
        return Reply(make_body(parts, end))

    def make_text_reply(self, request, chunks, reason):
        """Return a response whose text is `chunks` and whose finish reason is `reason`."""
        is_streamed = "stream" in request.path
        texts = chunks if is_streamed else ["".join(chunks)]
        candidates = [{"content": {"role": "model", "parts": [{"text": text}]}} for text in texts]
        candidates[-1]["finishReason"] = "MAX_TOKENS" if reason == "length" else reason.upper()
        bodies = [{"candidates": [candidate]} for candidate in candidates]
        return make_stream_reply(bodies) if is_streamed else Reply(bodies[0])


class OpenAIServer(ScriptedProvider):
    """Chat completions. If `has_reasoning`, a tool-call step must come back with its reasoning."""

    CONTEXT_ERROR = "This model's maximum context length is {limit} tokens. You requested {tokens}."
    IMAGE_ERROR = "Failed to deserialize the JSON body: unknown variant `image_url`."
    has_reasoning = True

    @property
    def env(self):
        """The settings that select this server."""
        return {"MODEL": "openai/scripted", "OPENAI_API_BASE": self.url, "OPENAI_API_KEY": KEY}

    def find_violation(self, request):
        """Return the real provider's error message for an invalid `request`, or None."""
        unanswered, ids = [], []
        for message in request.json["messages"]:
            if message["role"] == "tool":
                if message.get("tool_call_id") not in unanswered:
                    return "A tool message must answer a preceding tool call"
                unanswered.remove(message["tool_call_id"])
                continue
            if unanswered:
                break
            unanswered = [tool_call["id"] for tool_call in message.get("tool_calls") or []]
            if not all(unanswered):
                return "Missing tool call id"
            ids += unanswered
            if len(set(ids)) < len(ids):
                return "Duplicate value for 'tool_call_id'"
            if self.requires_reasoning(message, request) and not message.get("reasoning_content"):
                return "The reasoning_content in the thinking mode must be passed back to the API."
        return "Each tool call needs a tool message" if unanswered else None

    def requires_reasoning(self, message, request):
        """Return whether `message` must have `reasoning_content`."""
        return self.has_reasoning and message.get("tool_calls")

    def get_question(self, body):
        """Return the text of the last user message in the request `body`."""
        return [message["content"] for message in body["messages"] if message["role"] == "user"][-1]

    def get_latest_results(self, body):
        """Return the tool results that end the request `body`."""
        return get_trailing_tool_results(body["messages"])

    def make_text_reply(self, request, chunks, reason):
        """Return a response whose text is `chunks` and whose finish reason is `reason`."""
        return make_completion_reply(
            request, *({"content": chunk} for chunk in chunks), reason=reason
        )

    def make_step_reply(self, step, request):
        """Return the response for `step`, a text or a list of calls, streamed if `request` asks."""
        first = {"role": "assistant"} | (
            {"reasoning_content": THOUGHT} if self.has_reasoning else {}
        )
        if isinstance(step, str):
            return make_completion_reply(
                request, first, {"content": step[:5]}, {"content": step[5:]}
            )
        calls = (
            {"tool_calls": [self.make_tool_call(index, *item)]} for index, item in enumerate(step)
        )
        return make_completion_reply(request, first, *calls, reason="tool_calls")

    def make_tool_call(self, index, name, arguments):
        """Return an entry of `tool_calls`. String `arguments` are sent verbatim."""
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        function = {"name": name, "arguments": text}
        return {"index": index, "id": self.generate_id(), "type": "function", "function": function}


def get_trailing_tool_results(messages):
    """Return the parsed content of the tool messages that end `messages`."""
    start = max(index for index, message in enumerate(messages) if message["role"] != "tool") + 1
    return [json.loads(message["content"]) for message in messages[start:]]


def make_error_reply(status, message, details=(), **headers):
    """Return an error in the format that Gemini and OpenAI-compatible providers share."""
    body = {"error": {"code": status, "message": message, "details": list(details)}}
    return Reply(body, status, headers)


def make_completion_reply(request, *deltas, reason="stop"):
    """Return a chat completion made of `deltas`, streamed if `request` asks."""
    head = {"id": "chat-1", "created": 1, "model": request.json["model"]}
    end = {"index": 0, "finish_reason": reason}
    if request.json.get("stream"):
        chunks = [head | {"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        return make_stream_reply(
            [*chunks, head | USAGE | {"choices": [end | {"delta": {}}]}], "[DONE]"
        )
    message = {"role": "assistant", "content": None}
    for name, value in (item for delta in deltas for item in delta.items() if item[0] != "role"):
        message[name] = message[name] + value if message.get(name) else value
    return Reply(head | USAGE | {"choices": [end | {"message": message}]})


def make_stream_reply(chunks, *closing):
    """Return server-sent events: `chunks` as JSON, then the `closing` lines verbatim."""
    lines = (f"data: {line}\n\n" for line in (*map(json.dumps, chunks), *closing))
    return Reply("".join(lines).encode(), headers={"Content-Type": "text/event-stream"})


def _get_part_fields(content, kind):
    return [part[kind] for part in content["parts"] if kind in part]
