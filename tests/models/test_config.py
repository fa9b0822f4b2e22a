"""Model selection, and which endpoint receives which key."""

import os

import pytest
from google.adk import Agent
from google.adk.agents import SequentialAgent
from google.adk.models import Gemini

from tests.conversation import run_turn
from tests.servers.models import KEY, GeminiServer, OpenAIServer
from weatherkit import guards, pick_model
from weatherkit.models.config import DEFAULT_MODELS, resolve_model_config
from weatherkit.models.litellm_adapter import load_litellm_model

OTHER_KEY = "sk-meant-for-another-host"


@pytest.mark.parametrize(
    ("settings", "model"),
    [
        ({}, "local"),
        ({"MODEL": " ", "GOOGLE_API_KEY": ""}, "local"),
        ({"MODEL": "Local", "GOOGLE_API_KEY": "k"}, "local"),
        ({"MODEL": "local/Org/Name"}, "local/Org/Name"),
        ({"GEMINI_API_KEY": "k", "DASHSCOPE_API_KEY": "k"}, "gemini-3.8-flash"),
        ({"GOOGLE_GENAI_USE_VERTEXAI": "TRUE"}, "gemini-3.8-flash"),
        ({"DASHSCOPE_API_KEY": "k", "DEEPSEEK_API_KEY": "k"}, "dashscope/qwen3.8-flash"),
        ({"DEEPSEEK_API_KEY": "k", "OPENAI_API_KEY": "k"}, "deepseek/deepseek-flash"),
        ({"OPENAI_API_KEY": "k"}, "openai/gpt-5.4-mini"),
        ({"MODEL": "Ollama/qwen3:8B"}, "ollama_chat/qwen3:8B"),
    ],
)
def test_settings_select_the_model(settings, model):
    os.environ.update(settings)
    assert resolve_model_config().model == model


def test_gemini_model_subclasses_adk_gemini_and_hides_its_key(serve):
    serve(GeminiServer())
    model = pick_model()
    assert isinstance(model, Gemini)
    assert KEY not in repr(model) + model.model_dump_json()


def test_default_models_support_tools_and_are_not_deprecated():
    os.environ["OPENAI_API_KEY"] = KEY
    load_litellm_model(resolve_model_config())
    import litellm

    for model in DEFAULT_MODELS.values():
        entry = litellm.model_cost[model.removeprefix("openai/")]
        assert entry["supports_function_calling"]
        assert "deprecation_date" not in entry


@pytest.mark.parametrize(
    ("settings", "expected_text"),
    [
        ({"OPENAI_API_BASE": "http://127.0.0.1:1", "OPENAI_API_KEY": KEY}, "set MODEL"),
        ({"MODEL": "dashscope/qwen3.8-flash", "OPENAI_API_KEY": KEY}, "set DASHSCOPE_API_KEY"),
        ({"MODEL": "gemini-3.8-flash"}, "set GOOGLE_API_KEY"),
        ({"MODEL": "gpt"}, "provider/name"),
        ({"MODEL": "nonesuch/model"}, "provider/name"),
        ({"MODEL": "openai/x", "OPENAI_API_BASE": "localhost:8000"}, "http://"),
        ({"GOOGLE_API_KEY": f"“{KEY}”"}, "GOOGLE_API_KEY holds"),
        ({"GOOGLE_API_KEY": KEY, "ALL_PROXY": "socks://127.0.0.1:1"}, "ALL_PROXY must"),
        ({"GOOGLE_API_KEY": KEY, "MODEL_TIMEOUT": "soon"}, "MODEL_TIMEOUT"),
    ],
)
def test_invalid_setting_is_named_in_the_reply(settings, expected_text):
    os.environ.update(settings)
    turn = run_turn()
    assert turn.error == "BAD_SETTING"
    assert expected_text in turn.answer
    assert KEY not in turn.answer


@pytest.mark.parametrize(
    ("model", "expected_model"),
    [
        ("deepseek/deepseek-v4-pro", "deepseek-v4-pro"),
        ("anthropic/claude", "claude"),
        ("Qwen/Qwen3-8B", "Qwen/Qwen3-8B"),
        ("qwen3.7-plus", "qwen3.7-plus"),
    ],
)
@pytest.mark.parametrize("key", [KEY, ""])
def test_custom_endpoint_receives_only_openai_key(serve, model, expected_model, key):
    server = serve(OpenAIServer("Hello."))
    os.environ.update(MODEL=model, OPENAI_API_KEY=key, DEEPSEEK_API_KEY=OTHER_KEY)
    assert run_turn().answer == "Hello."
    (request,) = server.requests
    assert request.json["model"] == expected_model
    assert request.headers["authorization"] == f"Bearer {key or 'none'}"


@pytest.mark.parametrize("provider", ["deepseek", "hosted_vllm", "together_ai"])
def test_openai_key_is_not_sent_to_other_providers(provider):
    with OpenAIServer("Hello.") as server:
        os.environ.update(MODEL=f"{provider}/m", OPENAI_API_KEY=OTHER_KEY)
        os.environ[f"{provider.upper()}_API_BASE"] = server.url
        assert run_turn().answer == "Hello."
    assert OTHER_KEY not in str(server.requests[0].headers)


def test_dashscope_endpoint_overrides_custom_endpoint_and_enables_parallel_calls():
    with OpenAIServer("Hello.") as server:
        os.environ.update(DASHSCOPE_API_KEY=f" {KEY} ", DASHSCOPE_API_BASE=server.url)
        os.environ.update(OPENAI_API_BASE="http://127.0.0.1:1")
        assert run_turn().answer == "Hello."
    assert server.requests[0].json["parallel_tool_calls"] is True
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("name", "kind", "model", "key"),
    [
        (" Local ", "local", "local", ""),
        ("local/Org/Name", "local", "local/Org/Name", ""),
        ("Gemini-3.5-Flash", "gemini", "gemini-3.5-flash", "google"),
        ("models/gemini-3.5-flash", "gemini", "models/gemini-3.5-flash", "google"),
        ("gemma-4-31b-it", "gemini", "gemma-4-31b-it", "google"),
        ("projects/p/locations/l/endpoints/1", "gemini", "projects/p/locations/l/endpoints/1", ""),
        ("gemini/gemini-3.5-flash", "litellm", "gemini/gemini-3.5-flash", "google"),
        ("DeepSeek/deepseek-flash", "litellm", "deepseek/deepseek-flash", "deepseek"),
        ("ollama/qwen3:8B", "litellm", "ollama_chat/qwen3:8B", ""),
        ("openrouter/openai/gpt-x", "litellm", "openrouter/openai/gpt-x", ""),
    ],
)
def test_name_argument_resolves_like_model_setting(monkeypatch, name, kind, model, key):
    monkeypatch.setattr("threading.Timer.start", lambda _: None)  # no warm-up outlives the test
    os.environ.update(GOOGLE_API_KEY="google", DEEPSEEK_API_KEY="deepseek", MODEL="openai/other")
    named = resolve_model_config(name)
    assert pick_model(name).model == model
    os.environ["MODEL"] = name
    for config in (named, resolve_model_config()):
        assert (config.kind, config.model, config.api_key) == (kind, model, key)


@pytest.mark.parametrize(
    ("name", "has_custom_endpoint"),
    [
        ("deepseek/deepseek-flash", False),
        ("ollama/qwen3", False),
        ("gemini-3.8-flash", False),
        ("dashscope/other", True),  # the prefix that MODEL has
        ("anthropic/claude", True),  # it has no key
        ("gemma-4-31b-it", True),
    ],
)
def test_custom_endpoint_does_not_override_configured_provider(name, has_custom_endpoint):
    os.environ.update(MODEL="dashscope/m", OPENAI_API_BASE="http://127.0.0.1:1", OPENAI_API_KEY=KEY)
    os.environ.update(DEEPSEEK_API_KEY="k", DASHSCOPE_API_KEY="k", GOOGLE_API_KEY="k")
    config = resolve_model_config(name)
    assert (config.has_custom_endpoint, config.api_key == KEY) == (
        has_custom_endpoint,
        has_custom_endpoint,
    )


def test_vertex_ignores_gemini_api_key():
    os.environ.update(GOOGLE_GENAI_USE_ENTERPRISE="1", GOOGLE_API_KEY=KEY)
    assert "api_key" not in pick_model().client_kwargs


def test_each_sub_agent_sends_its_key_only_to_its_provider(serve):
    gemini, custom = serve(GeminiServer("One.")), serve(OpenAIServer("Two."))
    with OpenAIServer("Three.") as deepseek:
        os.environ.update(OPENAI_API_KEY="sk-for-the-custom-host")
        os.environ.update(DEEPSEEK_API_KEY=OTHER_KEY, DEEPSEEK_API_BASE=deepseek.url)
        names = {"a": "gemini-3.8-flash", "b": "", "c": "deepseek/deepseek-flash"}
        steps = [
            Agent(name=name, model=pick_model(model), **guards()) for name, model in names.items()
        ]
        assert run_turn(agent=(SequentialAgent(name="t", sub_agents=steps))).error is None
    keys = {gemini: KEY, custom: "sk-for-the-custom-host", deepseek: OTHER_KEY}
    for server, expected_key in keys.items():
        (request,) = server.requests
        assert [key for key in keys.values() if key in str(request)] == [expected_key]


def test_model_changed_by_callback_uses_its_own_key(serve):
    def reroute(callback_context, llm_request):
        llm_request.model = "deepseek/deepseek-flash"

    first = serve(OpenAIServer("One."))
    with OpenAIServer("Two.") as second:
        os.environ.update(DEEPSEEK_API_KEY=OTHER_KEY, DEEPSEEK_API_BASE=second.url)
        agent = Agent(name="a", model=pick_model(), **guards(before_model_callback=reroute))
        assert (run_turn(agent=(agent)).answer, first.requests) == ("Two.", [])
    assert second.requests[0].headers["authorization"] == f"Bearer {OTHER_KEY}"
