"""Each provider's protocol rules, and malformed replies that arrive with HTTP 200."""

import itertools
import json
import os

import pytest
from google.adk import Agent
from google.genai import types
from hypothesis import given
from hypothesis import strategies as st

from tests.conversation import run_conversation, run_turn
from tests.models.helpers import DSML, TAX, create_agent_runner, make_text_step
from tests.servers.anthropic import AnthropicServer
from tests.servers.models import (
    KEY,
    GeminiServer,
    OpenAIServer,
    call,
    make_completion_reply,
    make_error_reply,
    make_stream_reply,
    retell,
)
from tests.servers.ollama_api import OllamaServer
from tests.servers.vendors import (
    AlternatingRolesServer,
    DashScopeServer,
    DeepSeekServer,
    NoReasoningServer,
    OpenRouterServer,
    ResponsesServer,
)
from weatherkit import guards, pick_model
from weatherkit.models.config import resolve_model_config
from weatherkit.models.litellm_adapter import load_litellm_model
from weatherkit.models.litellm_adapter.requests import adapt_model_and_tools
from weatherkit.models.replies import StreamNormalizer, normalize_reply
from weatherkit.tools import calculate_tax

OTHER_TAX = call("calculate_tax", income="400k")
LONG_TEXT = "Some plain words. " * 6
CHAT_SERVERS = [OpenAIServer, DeepSeekServer, DashScopeServer, OpenRouterServer]


@pytest.mark.parametrize(
    "server_type", [GeminiServer, *CHAT_SERVERS, ResponsesServer, AnthropicServer, OllamaServer]
)
def test_tool_conversation_follows_provider_protocol(serve, run_chat, server_type):
    server = serve(
        server_type("Hello.", [TAX, OTHER_TAX], [call("calculate_tax", income="1m")], retell)
    )
    server.steps += ["Welcome."]
    _, tax, thanks = run_chat("Hi.", "Tax?", "Thanks")
    assert ("243,080" in tax.text, thanks.text) == (True, "Welcome.")
    assert (server.rejections, len(server.requests)) == ([], 5)


def test_reasoning_requirement_is_learned_after_one_rejection(serve, run_chat):
    server = serve(DeepSeekServer("Hello."))
    os.environ.update(MODEL="openai/alias", OPENAI_API_BASE=server.url)
    assert [turn.text for turn in run_chat("One.", "Two.", "Three.")] == ["Hello."] * 3
    assert len(server.rejections) <= 1  # the manual loop keeps the thoughts


def test_reasoning_is_omitted_after_provider_rejects_it(serve, run_chat):
    server = serve(NoReasoningServer([TAX], retell, "Welcome."))
    server.has_reasoning, server.requires_reasoning = True, lambda *_: False
    tax, thanks = run_chat("Tax?", "Thanks")
    assert ("11,480" in tax.text, thanks.text, len(server.rejections)) == (True, "Welcome.", 1)


def test_reasoning_details_are_replayed_to_custom_endpoint(serve, run_chat):
    server = serve(OpenRouterServer([TAX], retell))
    os.environ.update(MODEL="google/gemini-3.8-flash", OPENAI_API_BASE=server.url)
    assert "11,480" in run_chat("Tax?")[0].text
    assert "thought_signature" not in json.dumps(server.requests[-1].json)


def test_default_openai_model_uses_responses_api_with_non_strict_tools(serve):
    server = serve(ResponsesServer("Hello."))
    run_turn()
    assert {tool["strict"] for tool in server.requests[0].json["tools"]} == {False}

    del os.environ["MODEL"], os.environ["OPENAI_API_BASE"]
    name = load_litellm_model(resolve_model_config()).model.removeprefix("openai/")
    from litellm.main import responses_api_bridge_check

    route, _ = responses_api_bridge_check(name, "openai", tools=server.requests[0].json["tools"])
    assert (route["mode"], name) == ("responses", server.requests[0].json["model"])


def test_custom_endpoint_request_matches_stock_adk(serve):
    from google.adk.models.lite_llm import LiteLlm

    def look_up(city: str):
        """Look something up."""

    def look_up_strictly(strict: bool):
        """Look something up."""

    server = serve(OpenAIServer("Hello."))
    config = types.GenerateContentConfig(temperature=0.5, max_output_tokens=9, top_k=3, seed=1)
    for tool in (look_up, look_up_strictly):
        for model in (pick_model(), LiteLlm("openai/scripted")):
            run_turn(
                runner=create_agent_runner(
                    model=model, tools=[tool], generate_content_config=config
                )
            )
        actual, stock = (request.json for request in server.requests[-2:])
        assert {"stream": False} | actual == {"stream": False} | stock
        assert server.requests[-2].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("server_type", [*CHAT_SERVERS[:3], ResponsesServer, AnthropicServer])
def test_calls_with_duplicate_ids_each_get_a_result(serve, run_chat, server_type):
    server = serve(server_type([TAX, OTHER_TAX], retell, [OTHER_TAX], retell))
    server.generate_id = lambda: "call_0"
    both, again = run_chat("Two incomes.", "One more.")
    assert both.text.index("11,480") < both.text.index("53,080")
    assert ("53,080" in again.text, "11,480" in again.text, server.rejections) == (True, False, [])


@pytest.mark.parametrize("server_type", CHAT_SERVERS)
@pytest.mark.parametrize("reason", ["error", "insufficient_system_resource", "abort"])
def test_interrupted_answer_is_retried_then_reported(serve, run_chat, server_type, reason):
    server = serve(server_type())
    server.steps = [make_text_step(server, "The low is ", "-1", reason=reason)] * 3 + ["It is -12."]
    failed, retried = run_chat("One.", "Two.")
    assert (failed.failed, "-1" in failed.text, retried.text) == (True, False, "It is -12.")
    assert len(server.requests) == 4


@pytest.mark.parametrize("server_type", CHAT_SERVERS)
def test_stream_without_finish_reason_is_interrupted(serve, server_type):
    chunk = {"id": "1", "created": 1, "model": "m", "choices": [{"delta": {"content": "It is -1"}}]}
    serve(server_type(make_stream_reply([chunk], "[DONE]")))
    assert run_turn(stream=True).error == "INTERRUPTED"


@pytest.mark.parametrize("reason", ["OTHER", "MALFORMED_RESPONSE"])
def test_interrupted_gemini_answer_is_retried_then_reported(serve, run_chat, reason):
    server = serve(GeminiServer())
    server.steps = [make_text_step(server, "The low is ", "-1", reason=reason)]
    assert ("broke off" in run_chat("One.")[0].text, len(server.requests)) == (True, 2)


@pytest.mark.parametrize("server_type", CHAT_SERVERS[:3])
def test_nonstandard_length_finish_reason_is_max_tokens(serve, run_chat, server_type):
    server = serve(server_type())
    server.steps = [make_text_step(server, "The low is ", "-1", reason="model_length")]
    assert "length limit" in run_chat("One.")[0].text


@pytest.mark.parametrize(
    "markup",
    [
        DSML,
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>calculate_tax<｜tool▁sep｜>{",
        "<tool_call>\n<function=calculate_tax>\n<parameter=income>1</parameter>",
        "<tool_call>calculate_tax<arg_key>income</arg_key>",
        '<tool_call>{"name": "calculate_tax", "arguments": {"inc',
        "<|tool_calls_section_begin|><|tool_call_begin|>functions.calculate_tax:0",
        '[TOOL_CALLS]calculate_tax{"income": 1}',
        '<minimax:tool_call>\n<invoke name="calculate_tax">',
    ],
)
def test_tagged_call_text_is_retried_and_never_shown(serve, run_chat, markup):
    server = serve(OpenAIServer())
    server.steps = [make_text_step(server, "Let me see. ", *markup), [TAX], retell]
    (turn,) = run_chat("Tax?")
    assert "11,480" in turn.text
    assert markup[:3] not in turn.shown


def test_repeated_call_markup_is_malformed_call(provider, run_chat):
    server = provider()
    server.steps = [make_text_step(server, DSML)]
    assert ("broken tool call" in run_chat("Tax?")[0].text, len(server.requests)) == (True, 3)


@pytest.mark.parametrize(
    "answer",
    [
        "Qwen writes `<tool_call>{…}` and `</think>`.",
        "The <tool_call> tag and the <think> tag are markup.",
        "If a<b, see [NOTE] and <b>this</b>. [DONE] Bye.",
    ],
)
def test_answer_that_mentions_markup_is_unchanged(provider, run_chat, answer):
    server = provider()
    server.steps = [make_text_step(server, answer)]
    assert run_chat("Explain.")[0].text == answer


@pytest.mark.parametrize(
    "chunks",
    [
        ("<think>", "Secret plan.", "</think>", "\n\nHello."),
        ("\n<th", "ink>Secret", " plan.</thi", "nk>Hel", "lo."),
        ("<thinking>Secret plan.</thinking> Hello.",),
        ("<thought>Secret plan.</thought>Hello.",),
        ("[TH", "INK]Secret plan.[/TH", "INK]", "Hello."),
        ("Secret plan.\n</think>\n\nHello.",),
    ],
)
def test_inline_thoughts_are_not_shown(provider, run_chat, chunks):
    server = provider()
    server.steps = [make_text_step(server, *chunks)]
    (turn,) = run_chat("Hi.")
    assert (turn.text.strip(), "Secret" in turn.shown, "<" in turn.shown) == (
        "Hello.",
        False,
        False,
    )


@pytest.mark.parametrize("streamed", [False, True])
def test_inline_thoughts_become_thought_parts_with_include_thoughts(provider, streamed):
    server = provider()
    server.steps = [make_text_step(server, "<think>", "A plan.", "</think>", "Hello.")]
    config = {"thinking_config": types.ThinkingConfig(include_thoughts=True)}
    turn = run_turn(runner=create_agent_runner(generate_content_config=config), stream=streamed)
    parts = [(part.text, bool(part.thought)) for part in turn.events[-1].content.parts]
    assert parts == [("A plan.", True), ("Hello.", False)]


@given(
    st.sampled_from(["", f"<think>{LONG_TEXT}a<b{LONG_TEXT}</think>\n", " <think></think>"]),
    st.data(),
)
def test_streamed_answer_is_independent_of_chunk_boundaries(start, data):
    text = start + data.draw(
        st.sampled_from([f"{LONG_TEXT}1 < 2 [A] <b>.{LONG_TEXT}", LONG_TEXT + DSML + LONG_TEXT])
    )
    boundaries = sorted(data.draw(st.sets(st.integers(0, len(text)))) | {0, len(text)})
    streamed = StreamNormalizer(["f"])
    chunks = (types.Part(text=text[start:end]) for start, end in itertools.pairwise(boundaries))
    shown = "".join(
        new.text for part in chunks for new in streamed.normalize_part(part) if not new.thought
    )
    whole = types.ModelContent([types.Part(text=text), types.Part(function_call={"name": "f"})])
    normalize_reply(whole, ["f"])
    assert shown == whole.parts[-2].text


@pytest.mark.parametrize("server_type", CHAT_SERVERS[:3])
@pytest.mark.parametrize("times", [2, 3])
def test_repeatedly_encoded_arguments_are_decoded(serve, run_chat, server_type, times):
    def send_encoded_call(_):
        arguments = {"income": "200k"}
        for _ in range(times):
            arguments = json.dumps(arguments)
        request = server.requests[-1]
        first, *rest = arguments if request.json.get("stream") else [arguments]
        calls = [server.make_tool_call(0, "calculate_tax", first)]
        calls += [{"index": 0, "function": {"arguments": chunk}} for chunk in rest]
        deltas = ({"tool_calls": [delta]} for delta in calls)
        return make_completion_reply(
            request, {"reasoning_content": "Hm."}, *deltas, reason="tool_calls"
        )

    server = serve(server_type(send_encoded_call, retell))
    assert "11,480" in run_chat("Tax?")[0].text


def test_truncated_double_encoded_arguments_never_run(serve, run_chat):
    server = serve(OpenAIServer([("calculate_tax", json.dumps('{"income": "200k"}')[:-4])]))
    assert "broken tool call" in run_chat("Tax?")[0].text
    assert "tool_call_id" not in json.dumps(server.requests[-1].json)


def test_agent_config_overrides_dashscope_body_defaults(serve):
    server = serve(DashScopeServer("Hello."))
    run_conversation("Hi.")
    config = {
        "thinking_config": {"include_thoughts": True},
        "http_options": {"extra_body": {"enable_search": True}},
    }
    run_turn(runner=create_agent_runner(generate_content_config=config))
    names = ("parallel_tool_calls", "enable_thinking", "enable_search")
    bodies = [[request.json.get(name) for name in names] for request in server.requests]
    assert bodies == [[True, False, None], [None, None, True]]


@pytest.mark.parametrize("server_type", [OpenAIServer, DashScopeServer])
@pytest.mark.parametrize("second_index", [0, 1])
def test_tool_name_repeated_in_every_chunk_is_one_call(serve, server_type, second_index):
    def make_deltas(index, income):
        first = server.make_tool_call(index, "calculate_tax", "")
        chunks = ["", '{"inc', f'ome": "{income}"', "}", ""]
        functions = (first["function"] | {"arguments": chunk} for chunk in chunks)
        return [{"tool_calls": [first | {"function": function}]} for function in functions]

    def send_calls(_):
        deltas = make_deltas(0, "200k") + make_deltas(second_index, "400k")
        return make_completion_reply(server.latest, *deltas, reason="tool_calls")

    server = serve(server_type(send_calls, retell))
    server.has_reasoning = False
    turn = run_turn(tools=[calculate_tax], stream=True)
    assert [result["status"] for result in turn.results] == ["success"] * 2
    assert turn.answer.index("11,480") < turn.answer.index("53,080")
    assert server.rejections == []


@pytest.mark.parametrize(("model", "rejection_count"), [("scripted", 2), ("mistral-small", 0)])
def test_coordinator_works_on_provider_that_requires_alternating_roles(
    serve, model, rejection_count
):
    transfer_to_clerk = [call("transfer_to_agent", agent_name="clerk")]
    transfer_to_root = [call("transfer_to_agent", agent_name="root")]
    steps = (transfer_to_clerk, [TAX], retell, transfer_to_root, "Bye.", "Hello again.")
    server = serve(AlternatingRolesServer(*steps))
    os.environ["MODEL"] = f"openai/{model}"
    clerk = Agent(name="clerk", model=pick_model(), tools=[calculate_tax])
    root = Agent(name="root", model=pick_model(), sub_agents=[clerk], **guards())
    tax, *others = run_conversation("Tax?", "Thanks.", "Hi.", agent=root)
    assert "11,480" in tax.answer
    assert [turn.answer for turn in others] == ["Bye.", "Hello again."]
    assert len(server.rejections) == rejection_count  # each model learns the requirement once
    assert all(text in json.dumps(server.latest.json) for text in ("Tax?", "11,480", "Thanks."))


def test_unanswered_question_is_merged_with_the_next_for_alternating_roles(serve, run_chat):
    server = serve(AlternatingRolesServer(make_error_reply(408, "Timed out."), "Fine."))
    assert [turn.failed for turn in run_chat("One.", "Two.")] == [True, False]
    assert server.get_question(server.latest.json) == "One.\n\nTwo."


def test_azure_responses_api_gets_non_strict_tools():
    with ResponsesServer("Hello.") as server:
        os.environ.update(MODEL="azure/gpt-5.4", AZURE_API_BASE=server.url, AZURE_API_KEY=KEY)
        assert run_turn().answer == "Hello."
    assert {tool["strict"] for tool in server.latest.json["tools"]} == {False}


@pytest.mark.parametrize("api_base", ["https://api.openai.com/v1", "https://eu.api.openai.com/v1"])
def test_explicit_openai_endpoint_gets_non_strict_tools(api_base):
    os.environ.update(MODEL="openai/gpt-5.4-mini", OPENAI_API_BASE=api_base)
    config = resolve_model_config()
    model, (tool,) = adapt_model_and_tools(config.model, [{"function": {"name": "f"}}], config)
    assert (model, tool["function"]["strict"]) == (config.model, False)
