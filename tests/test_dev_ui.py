"""The Dev UI in a real browser. Screenshots are left in each test's temporary directory."""

import re
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
import requests

from tests.commands import run_command, start_adk_server
from tests.recipes import save_recipe
from tests.servers.base import Reply
from tests.servers.models import KEY, GeminiServer, OpenAIServer, call, make_error_reply, retell
from weatherkit.cli.init import AGENTS

pytestmark = pytest.mark.full

QUESTION = "北京和杭州未来三天的天气"
FORECAST_CALLS = [call("get_weather", city=city, when="未来三天") for city in ("北京", "杭州")]
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture
def page():
    """A Chromium page that can reach only loopback."""
    from playwright.sync_api import sync_playwright

    chromium_path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium_path, "install Chromium to run this test"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path, args=[LOOPBACK_ONLY])
        yield browser.new_page(viewport={"width": 1280, "height": 1400})


def choose_step(question, results):
    if not results:
        return FORECAST_CALLS
    if "保存" in question and "place" in results[0]:
        return [call("write_file", content=retell(results))]
    return retell


@pytest.mark.parametrize("streaming", [False, True])
def test_each_agent_shows_its_calls_answer_chart_and_report(page, provider, service, streaming):
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    model = provider(choose=choose_step)
    run_command("weatherkit", "init", "mine")
    fetched_urls = set()
    page.on("request", lambda request: request.method == "GET" and fetched_urls.add(request.url))
    with start_adk_server("web", "mine", HOME=Path.cwd()) as server:
        page.goto(server.url)
        page.get_by_role("button", name="No Thanks").click()
        for agent in AGENTS:
            is_writer = agent == "weather_writer_agent"
            page.goto(server.url)
            page.get_by_role("button", name="Select an app").click()
            page.get_by_text(agent, exact=True).click()
            page.get_by_role("button", name="More options").click()
            toggle = page.get_by_role("menuitem").filter(has_text="Streaming")
            if ("check_box_outline_blank" in toggle.inner_text()) == streaming:
                toggle.click()
            page.keyboard.press("Escape")
            page.get_by_placeholder("Type a message").fill(QUESTION + "，请保存" * is_writer)
            page.get_by_placeholder("Type a message").press("Enter")

            chart = page.locator("img[src^='data:image/svg']").last
            expect(page.get_by_role("button", name="Artifact: forecast.svg")).to_be_visible()
            expect(chart).not_to_have_js_property("naturalWidth", 0)
            expect(page.get_by_role("button", name="get_weather")).to_have_count(4)
            expect(page.get_by_text("中国浙江省杭州市")).to_have_count(2 if is_writer else 1)
            if is_writer:
                expect(page.get_by_role("button", name="Artifact: res.md")).to_be_visible()
                expect(page.get_by_text("reports/res.md")).to_be_visible()
            page.screenshot(path=f"{agent}.png")
            last_request = model.requests[-1]
            assert (
                "stream" in last_request.path or bool(last_request.json.get("stream"))
            ) == streaming

        # The fetched URLs include the agent's configuration and its traces.
        for url in fetched_urls:
            assert not url.startswith(server.url) or KEY not in requests.get(url, timeout=30).text


@pytest.fixture
def open_chat(page):
    """Return a function that opens an agent in `adk web` and returns `send_message` for it."""
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    run_command("weatherkit", "init", "mine")

    def send_message(message, expected_text):
        page.get_by_placeholder("Type a message").fill(message)
        page.get_by_placeholder("Type a message").press("Enter")
        expect(page.get_by_text(expected_text).last).to_be_visible()

    with ExitStack() as stack:

        def open_agent(agent):
            server = stack.enter_context(start_adk_server("web", "mine", HOME=Path.cwd()))
            page.goto(f"{server.url}/dev-ui/?app={agent}")
            page.get_by_role("button", name="No Thanks").click()
            return send_message

        yield open_agent


def test_markup_is_escaped_and_an_error_is_shown_once(page, open_chat, serve, service):
    markup = "<h1>Oslo</h1><img src=x>"
    proxy_page = Reply(b"<html><h1>Gateway says no</h1></html>", 400, {"Content-Type": "text/html"})
    ranges = "Monday 3~5°C, Tuesday 7~9°C"
    serve(
        GeminiServer(
            ranges,
            [call("get_weather", when=markup, city="Oslo")],
            retell,
            make_error_reply(401, "No."),
            proxy_page,
        )
    )
    send_message = open_chat("weather_agent")
    send_message("Ranges?", "Monday 3～5°C, Tuesday 7～9°C")
    send_message("Markup?", re.compile(f"Cannot tell.*{markup}"))
    send_message("Key?", "refused the key")
    assert page.locator("body").inner_text().count("refused the key") == 1
    send_message("Proxy?", "check MODEL")
    assert page.locator("del, img[src=x], h1:has-text('Oslo'), h1:has-text('Gateway')").count() == 0


def test_saved_report_opens_as_utf8_text(page, open_chat, serve):
    text = "杭州 29.9°C"
    serve(GeminiServer([call("write_file", content=text)], retell))
    open_chat("weather_writer_agent")("Save it.", "reports/res.md")
    page.get_by_role("tab", name="Artifacts").click()
    with page.expect_popup() as popup:
        page.locator("app-artifact-tab").get_by_role("button", name="res.md").click()
    assert popup.value.locator("body").inner_text() == text


def test_chat_continues_after_a_refused_attachment(page, open_chat, serve):
    Path("scan.bin").write_bytes(bytes(range(256)))
    serve(OpenAIServer("Still here."))
    send_message = open_chat("weather_agent")
    page.locator("input[type=file]").last.set_input_files("scan.bin")
    send_message("Read this.", re.compile("cannot (take|read)"))
    send_message("Hello?", "Still here.")


def test_confirmation_recipe_writes_only_after_approve_is_clicked(page, open_chat, serve):
    from playwright.sync_api import expect

    serve(GeminiServer([call("write_file", content="Mild.")], retell))
    save_recipe("careful_agent")[0].rename("mine/careful_agent")
    open_chat("careful_agent")("Save it.", "Approve")
    assert list(Path().glob("reports/**/res.md")) == []
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("reports/res.md").last).to_be_visible()
    assert [path.read_text().strip() for path in Path().glob("reports/**/res.md")] == ["Mild."]
