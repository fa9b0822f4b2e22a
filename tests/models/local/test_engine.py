"""The embedded model's engine, on a tiny Llama with random weights."""

import asyncio
import itertools
import json
import os
import time
from enum import Enum
from types import SimpleNamespace
from typing import Literal

import numpy as np
import pytest
from google.adk.models import LlmRequest
from google.adk.tools import FunctionTool
from google.genai import types
from pydantic import BaseModel, validate_call

from tests.commands import run_command
from tests.conversation import run_conversation, run_turn
from tests.models.local.tiny_llama import CONFIG, compute_exact_logits
from weatherkit.errors import ModelError
from weatherkit.models.local import LocalLlm
from weatherkit.models.local.agent_spec import parse_agent_spec
from weatherkit.models.local.grammar import build_argument_grammar, parse_argument_output
from weatherkit.models.local.runtime import kv_cache, onnx_model, store, worker
from weatherkit.models.local.runtime.engine import Engine
from weatherkit.models.local.runtime.onnx_model import OnnxModel
from weatherkit.models.local.transcript import RESULTS


@pytest.fixture
def engine(checkpoint):
    return store.load_engine(str(checkpoint))


def ping() -> str:
    """Ping."""
    return "pong"


@pytest.mark.parametrize(
    "architecture", [{}, {"model_type": "smollm3", "no_rope_layers": [0, 1]}], ids=str
)
def test_8_bit_model_agrees_with_the_checkpoint(checkpoint, architecture):
    (checkpoint / "config.json").write_text(json.dumps(CONFIG | architecture))
    engine = store.load_engine(str(checkpoint))
    tokens = engine.encode("Long enough to be read in several batches. " * 3 + "杭州")
    exact = compute_exact_logits(tokens, architecture.get("no_rope_layers", [1, 1]))[-1]
    engine.score("Long enough, but something else was asked before.", "x", threshold=0)
    assert np.abs(engine.model.compute_logits(tokens) - exact).max() < 0.15


def test_new_process_takes_the_prefix_from_disk(engine, capsys):
    def score_after_prefix(engine):
        engine.start_task(prefix := "The same for every question. ")
        return engine.score(prefix + "Hi", "x"), "reading" in capsys.readouterr().err

    probabilities, was_read = score_after_prefix(engine)
    assert was_read
    assert score_after_prefix(Engine(OnnxModel(engine.model.directory))) == (probabilities, False)

    (saved,) = engine.model.directory.glob("*.state")
    saved.write_bytes(saved.read_bytes()[:-100])
    assert score_after_prefix(Engine(OnnxModel(engine.model.directory))) == (probabilities, True)


def test_disk_cache_evicts_the_least_recently_used_block(engine, monkeypatch):
    engine.start_task("A first")
    (first,) = engine.model.directory.glob("*.state")
    monkeypatch.setattr(kv_cache, "MAX_CACHE_BYTES", first.stat().st_size * 3)
    for number in range(6):
        time.sleep(0.02)  # file times are coarse
        engine.start_task(f"Other {number}")
        time.sleep(0.02)
        engine.start_task("A first")
    assert len(list(engine.model.directory.glob("*.state"))) == 3
    assert first.exists()


def count_read_tokens(engine, monkeypatch):
    """Return a list that receives the token count of each forward pass."""
    counts, run_forward = [], engine.model._run_forward

    def record(tokens, tags, span, logit_count):
        run_forward(tokens, tags, span, logit_count)
        counts.append(span.stop - span.start)

    monkeypatch.setattr(engine.model, "_run_forward", record)
    return counts


def test_draft_saves_passes_and_changes_no_probability(engine, monkeypatch):
    def decode(draft):
        fresh = Engine(OnnxModel(engine.model.directory))
        fresh.draft, counts = fresh.encode(draft), count_read_tokens(fresh, monkeypatch)
        return fresh.decode("call(", 'start: "city=Oslo)"'), len(counts)

    ((text, probability), slow), ((_, drafted), fast) = decode(""), decode("call(city=Oslo)")
    assert (text, drafted) == ("city=Oslo)", pytest.approx(probability, rel=0.01))
    assert fast == 1 < slow


def test_prompts_share_cached_blocks(engine, monkeypatch):
    engine.start_task("s" * 128 + "first agent")
    restarted = Engine(OnnxModel(engine.model.directory))
    counts = count_read_tokens(restarted, monkeypatch)
    restarted.start_task("s" * 128 + "other")
    assert counts == [len("other")]


def test_prefix_progress_survives_a_timeout(engine, monkeypatch):
    clock = itertools.count()
    monkeypatch.setattr(onnx_model, "time", SimpleNamespace(thread_time=lambda: next(clock)))
    monkeypatch.setattr(onnx_model, "PREFIX_TIMEOUT_SECONDS", 2)
    counts = count_read_tokens(engine, monkeypatch)
    with pytest.raises(ModelError, match="too long"):
        engine.start_task("p" * 200)
    engine.start_task("p" * 200)
    assert counts == [64, 64, 64, 8]


def test_short_prompt_does_not_invalidate_a_long_one(engine, monkeypatch):
    prefix, conversation = "p" * 128, "a conversation of some length"
    reference = Engine(OnnxModel(engine.model.directory))
    reference.start_task(prefix)
    expected = reference.score(f"{prefix}{conversation}!", "x")
    engine.start_task(prefix)
    engine.score(prefix + conversation, "x")
    engine.start_task("classifier")
    engine.score("classifier input", "x")
    counts = count_read_tokens(engine, monkeypatch)
    engine.start_task(prefix)
    assert engine.score(f"{prefix}{conversation}!", "x") == pytest.approx(expected, rel=0.01)
    assert counts == [1]


def test_decode_backtracks_from_a_likely_prefix_that_the_grammar_rejects(scripted):
    engine = scripted({"say ": {"abX": 0.6, "cd": 0.4}})
    assert engine.decode("say ", 'start: "abc" | "cd"') == ("cd", pytest.approx(0.4))


class Size(Enum):
    SMALL = "small"
    LARGE = "large"


class Extra(BaseModel):
    wrapped: bool
    size: Size


def order(
    dish: str,
    size: Size,
    spicy: bool,
    sides: list[str],
    extra: Extra,
    pay: Literal["cash", "card"] | None = None,
    note: str = "",
) -> None:
    """Order a dish."""


@pytest.mark.parametrize("schema", ["json", "genai"])
@pytest.mark.parametrize(
    "message", ["two noodles, no egg", '来一份"麻婆\\豆腐" 🌶', "<|endoftext|>"]
)
def test_even_random_weights_write_a_valid_call(engine, message, schema):
    declared = FunctionTool(order)._get_declaration()
    if schema == "genai":
        json_schema = types.JSONSchema.model_validate(declared.parameters_json_schema)
        parameters = types.Schema.from_json_schema(json_schema=json_schema)
        declared = types.FunctionDeclaration(name="order", parameters=parameters)
    agent_spec = parse_agent_spec(
        LlmRequest(config={"tools": [{"function_declarations": [declared]}]})
    )
    tool, args = agent_spec.tools["order"], {}
    for name in tool.required:
        grammar = build_argument_grammar(tool, name, ",", [message])
        args[name] = parse_argument_output(engine.decode(f"# {message}\n{name}", grammar)[0])
    texts = [text for text in (args["dish"], *args["sides"]) if text not in (None, RESULTS)]
    assert all(span in message for text in texts for span in text.lower().split(", "))
    validate_call(order)(**args | {"dish": str(args["dish"])})


def test_off_topic_question_is_answered_without_blocking_the_loop(checkpoint):
    request = LlmRequest(contents=[types.UserContent("Hello")])
    request.append_tools([FunctionTool(ping)])

    async def ask_behind_a_slow_job():
        worker.submit(lambda: time.sleep(0.5))
        reply = asyncio.create_task(
            anext(LocalLlm(model=os.environ["MODEL"]).generate_content_async(request))
        )
        await asyncio.sleep(0.05)
        assert not reply.done()
        return await reply

    reply = asyncio.run(ask_behind_a_slow_job())
    assert reply.content.parts[0].text.endswith("\n- Ping.")
    assert reply.usage_metadata.prompt_token_count > 0


def test_slow_task_times_out(checkpoint, monkeypatch):
    monkeypatch.setattr("weatherkit.models.local.runtime.engine.TASK_TIMEOUT_SECONDS", -1)
    assert run_turn(tools=[ping]).error == "TIMEOUT"


def test_too_many_tools_are_refused(checkpoint):
    def oversized_tool() -> None: ...

    oversized_tool.__doc__ = "Words. " * 1000
    assert run_turn(tools=[oversized_tool]).error == "CONTEXT_FULL"


def test_long_message_is_rejected_before_loading_and_the_chat_continues(checkpoint):
    assert run_turn("天气" * 200, tools=[ping]).error == "MESSAGE_TOO_LONG"
    assert not store.get_model_directory(str(checkpoint)).exists()
    assert [turn.error for turn in run_conversation("天气" * 200, "Hi", tools=[ping])] == [
        "MESSAGE_TOO_LONG",
        None,
    ]


def test_python_exits_cleanly_while_the_model_works(engine, checkpoint):
    script = f"""
import itertools, sys, time
from weatherkit.models.local import LocalLlm
from weatherkit.models.local.runtime import store
from weatherkit.models.local.runtime import worker
LocalLlm()
assert not {{"onnxruntime", "onnx", "llguidance", "huggingface_hub"}} & sys.modules.keys()
engine = worker.submit(lambda: store.load_engine({str(checkpoint)!r})).result()
worker.submit(lambda: [engine.score(f"{{n}} " * 200, "x", 0) for n in itertools.count()])
time.sleep(0.2)
"""
    done = run_command("python", "-c", script)
    assert (done.returncode, done.stderr) == (0, "")
