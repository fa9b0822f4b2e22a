"""Matching and merging the rows of the provider profile table."""

import os

from tests.conversation import run_turn
from tests.servers.models import OpenAIServer, make_error_reply
from weatherkit.models import provider_profiles
from weatherkit.models.provider_profiles import ErrorRule, ProviderProfile, get_profile


def test_model_row_and_endpoint_row_are_merged():
    profile = get_profile("deepseek", "deepseek/deepseek-v4-pro", "https://dashscope.example/v1")
    assert profile.requires_reasoning_content
    assert profile.body_with_tools == {"parallel_tool_calls": True}


def test_new_row_changes_requests_and_errors(serve, monkeypatch):
    row = ProviderProfile(
        pattern="acme",
        body_with_tools={"parallel_tool_calls": True},
        error_rules=(ErrorRule("wallet is empty", "QUOTA_EXHAUSTED"),),
    )
    monkeypatch.setattr(provider_profiles, "PROFILES", (*provider_profiles.PROFILES, row))
    monkeypatch.setattr("weatherkit.models.config.get_profile", get_profile.__wrapped__)  # no cache
    server = serve(OpenAIServer(make_error_reply(400, "Your wallet is empty.")))
    os.environ["MODEL"] = "openai/acme-1"
    assert run_turn().error == "QUOTA_EXHAUSTED"
    assert server.latest.json["parallel_tool_calls"] is True
