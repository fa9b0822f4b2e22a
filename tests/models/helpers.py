"""Script steps, messages and runners that the tests of hosted models share."""

import json

from google.adk import Agent
from google.genai import types

from tests.conversation import create_runner
from tests.servers.models import call
from weatherkit import guards, pick_model

TAX = call("calculate_tax", income="200k")
DSML = '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="calculate_tax">\n</｜DSML｜tool_calls>'
IMAGE = types.Part(
    inline_data=types.Blob(data=b"\x89PNG\r\n", mime_type="image/png", display_name="sky.png")
)


def make_text_step(server, *chunks, reason="stop"):
    """Return a step whose text arrives in `chunks` and ends with the finish reason `reason`."""
    return lambda _: server.make_text_reply(server.latest, chunks, reason)


def get_request_text(server):
    """Return the body of the latest request to `server`, as JSON text."""
    return json.dumps(server.latest.json, ensure_ascii=False)


def create_agent_runner(**options):
    """Return a runner for a guarded agent with `options`, by default on the configured model."""
    model = options.pop("model", None) or pick_model()
    return create_runner(agent=Agent(name="agent", model=model, **options, **guards()))
