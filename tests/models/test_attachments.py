"""An attachment reaches the model, or the turn ends with an error that names it."""

import pytest
from google.adk import Agent
from google.genai import types

from tests.conversation import create_runner, run_conversation, run_turn
from tests.models.helpers import IMAGE, get_request_text
from tests.servers.models import GeminiServer, OpenAIServer, make_error_reply
from tests.servers.ollama_api import OllamaServer
from tests.servers.vendors import DeepSeekServer
from weatherkit import pick_model
from weatherkit.errors import ModelError


def make_file_part(name, mime_type, data):
    return types.Part(inline_data=types.Blob(display_name=name, mime_type=mime_type, data=data))


PDF = make_file_part("plan.pdf", "application/pdf", b"%PDF-1.7")


@pytest.mark.parametrize(
    ("mime_type", "encoding"),
    [
        ("application/x-yaml", "utf-8"),
        ("application/octet-stream", "utf-8-sig"),
        ("application/json", "utf-8"),
        ("application/vnd.ms-excel", "utf-8"),  # a .csv on Windows
        ("video/mp2t", "utf-8"),
        ("", "utf-8"),
    ],
)
def test_utf8_file_is_sent_as_text_regardless_of_mime_type(provider, mime_type, encoding):
    server = provider("Fine.")
    assert (
        run_turn(["读一下", make_file_part("a", mime_type, "city: 北京".encode(encoding))]).error
        is None
    )
    assert '"city: 北京"' in get_request_text(server)


def test_supported_files_reach_the_provider(provider):
    server = provider("Fine.")
    long_file = make_file_part("log.txt", "text/plain", b"line\n" * 192_000)
    assert not any(turn.error for turn in run_conversation([IMAGE], [long_file], "And?"))
    assert ("image/png" in get_request_text(server), get_request_text(server).count(r"line\n")) == (
        True,
        192_000,
    )


def test_gemini_receives_pdf(serve):
    server = serve(GeminiServer("Fine."))
    assert (run_turn([PDF]).answer, "application/pdf" in get_request_text(server)) == (
        "Fine.",
        True,
    )


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("server_type", "file"),
    [
        (GeminiServer, IMAGE),
        (GeminiServer, make_file_part("big.txt", "text/plain", b"x" * 960_000)),
        (OpenAIServer, make_file_part("big.txt", "text/plain", b"x" * 960_000)),
        (OpenAIServer, IMAGE),
        (OpenAIServer, PDF),
        (OpenAIServer, make_file_part("all.zip", "application/zip", b"PK\x03\x04\x00\xff")),
        (DeepSeekServer, IMAGE),
        (DeepSeekServer, PDF),
    ],
)
def test_unsupported_file_is_named_and_excluded_from_history(serve, server_type, file, streamed):
    server = serve(server_type("Fine."))
    server.supports_images, server.context_tokens = False, 8192
    _, refused, after = run_conversation("I am Ada.", ["Read it.", file], "Hi.", stream=streamed)
    assert (refused.error, after.answer) == ("FILE_REFUSED", "Fine.")
    assert file.inline_data.display_name in refused.answer
    assert not any(word in refused.answer.lower() for word in ("litellm", "error", "\n"))
    assert ("I am Ada." in get_request_text(server), "Read it." in get_request_text(server)) == (
        True,
        False,
    )


@pytest.mark.parametrize(
    "refusal",
    [
        make_error_reply(404, "No endpoints found that support image input"),
        make_error_reply(500, "this model is missing data required for image input"),
    ],
)
def test_rejected_image_is_file_refused_despite_status_404_or_500(serve, refusal):
    server = serve(OpenAIServer(refusal))
    turn = run_turn(["这是什么", IMAGE])
    assert (turn.error, len(server.requests)) == ("FILE_REFUSED", 1)
    assert turn.answer.startswith("模型无法处理 sky.png")


def test_pdf_for_ollama_is_refused_instead_of_dropped(serve):
    serve(OllamaServer("Fine."))
    assert run_turn(["Read it.", PDF]).error == "FILE_REFUSED"


@pytest.mark.parametrize(
    ("name", "mime_type", "encoding"),
    [
        ("a.txt", "text/plain", "gbk"),
        ("a.txt", "text/plain", "utf-16"),
        ("a", "text/plain; charset=utf-16le", "utf-16-le"),
        ("a.csv", "application/vnd.ms-excel", "gbk"),
        ("a", "application/json", "utf-32"),
        ("a.txt", "application/octet-stream", "shift_jis"),
    ],
)
def test_text_file_in_another_encoding_is_refused(provider, name, mime_type, encoding):
    server = provider("Fine.")
    file = make_file_part(name, mime_type, "city: 北京".encode(encoding))
    refused, after = run_conversation(["Read it.", file], "Hi.")
    assert refused.error == "FILE_REFUSED"
    assert f"{name}, which is not UTF-8" in refused.answer
    assert (after.answer, len(server.requests)) == ("Fine.", 1)
    assert "Read it." not in get_request_text(server)


def test_earlier_file_in_another_encoding_does_not_block_an_unguarded_agent(serve):
    server = serve(OpenAIServer("Fine."))
    server.has_reasoning = False
    runner = create_runner(agent=Agent(name="agent", model=pick_model()))
    with pytest.raises(ModelError, match="UTF-8"):
        run_turn([make_file_part("a.txt", "text/plain", "北京".encode("gbk"))], runner=runner)
    assert run_turn(runner=runner).answer == "Fine."
    assert "omitted" in get_request_text(server)


@pytest.mark.parametrize("supports_images", [False, True])
def test_ollama_is_sent_an_image_only_if_the_model_has_vision(serve, supports_images):
    server = serve(OllamaServer("Fine."))
    server.supports_images = supports_images
    assert run_turn([IMAGE]).error == (None if supports_images else "FILE_REFUSED")
    assert len(server.requests) == supports_images
