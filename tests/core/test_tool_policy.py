"""Tool policies and argument validation, under ADK and in the manual loop."""

import asyncio
import itertools
from datetime import date
from functools import partial

import pytest
from google.adk import Workflow
from google.adk.models import LlmRequest
from google.adk.tools import FunctionTool, LongRunningFunctionTool, ToolContext, exit_loop
from google.genai import types

from pure_function_calling import loop
from tests.adk.agents import make_guarded_agent
from weatherkit.core.results import get_result_text
from weatherkit.errors import ToolError
from weatherkit.language import Text
from weatherkit.testing import ScriptedModel, ask, call
from weatherkit.toolcall import tool


@pytest.fixture(params=["adk", "manual loop"])
def run_steps(request, monkeypatch):
    """Return a function that runs model steps with tools and returns each result's text."""

    def run_with_adk(steps, tools):
        chat = ask(make_guarded_agent("agent", *steps, "Done.", tools=tools), "Go.")
        assert chat.answer == "Done."
        return list(map(get_result_text, chat.results))

    def run_with_manual_loop(steps, tools):
        monkeypatch.setattr(loop, "TOOLS", {item.__name__: item for item in tools})
        model = ScriptedModel(*steps, "Done.")

        async def generate(contents, config):
            return (
                await anext(model.generate_content_async(LlmRequest(contents=contents)))
            ).content

        messages = asyncio.run(loop.answer_question("Go.", [], generate, lambda *_: None))
        parts = [part for message in messages for part in message.parts]
        return [get_result_text(p.function_response.response) for p in parts if p.function_response]

    return run_with_adk if request.param == "adk" else run_with_manual_loop


READ_DECORATORS = [lambda function: function, tool, tool(read_only=True)]
WRITE_DECORATORS = [lambda function: function, tool, tool(writes=True)]


@pytest.mark.parametrize("read_decorator", READ_DECORATORS)
@pytest.mark.parametrize("write_decorator", WRITE_DECORATORS)
def test_read_after_write_is_not_cached(run_steps, read_decorator, write_decorator):
    homes = ["nowhere"]

    def get_home():
        return homes[-1]

    def set_home(city: str):
        homes.append(city)
        return "ok"

    moves = [call("set_home", city=city) for city in ("Oslo", "Lima", "Oslo")]
    steps = [call("get_home"), *moves, call("get_home")]
    assert run_steps(steps, [read_decorator(get_home), write_decorator(set_home)]) == [
        "nowhere",
        *["ok"] * 3,
        "Oslo",
    ]
    assert homes[1:] == ["Oslo", "Lima", "Oslo"]


@pytest.mark.parametrize("decorator", READ_DECORATORS[:2])
def test_unmarked_tool_can_be_polled_beyond_max_rounds(run_steps, decorator):
    polls = itertools.count(1)

    def check_job():
        return "done" if next(polls) == 20 else "running"

    assert run_steps([call("check_job")] * 20, [decorator(check_job)])[-2:] == ["running", "done"]


def test_unmarked_tool_is_stopped_at_max_model_calls():
    def poll_status():
        return "again"

    agent = make_guarded_agent("agent", *[call("poll_status")] * 99, tools=[poll_status])
    assert (ask(agent, "Go.").error, len(agent.model.requests)) == ("TOO_MANY_CALLS", 50)


@pytest.mark.parametrize(
    ("policy", "expected_run_count"), [({}, 3), ({"read_only": True}, 1), ({"writes": True}, 1)]
)
def test_duplicate_calls_follow_policy(run_steps, policy, expected_run_count):
    executions = []

    @tool(**policy)
    async def run_action(size: int = 1):
        await asyncio.sleep(0.01)
        executions.append(size)
        return "ok"

    assert (
        run_steps(
            [[call("run_action"), call("run_action", size=1)], call("run_action")], [run_action]
        )
        == ["ok"] * 3
    )
    assert len(executions) == expected_run_count


def test_failed_read_is_not_cached(run_steps):
    attempts = itertools.count()

    @tool(read_only=True)
    def fail_once():
        if not next(attempts):
            raise ToolError(Text("Busy.", "忙。"))
        return "ok"

    assert run_steps([call("fail_once")] * 2, [fail_once]) == ["Busy.", "ok"]


@pytest.mark.parametrize("read_decorator", READ_DECORATORS)
@pytest.mark.parametrize(
    ("write_decorator", "expected_early_emails"),
    list(zip(WRITE_DECORATORS, [["guess"], ["guess"], []], strict=True)),
)
def test_only_write_tools_are_deferred(
    run_steps, read_decorator, write_decorator, expected_early_emails
):
    outbox = []

    def search_mail():
        return "fact"

    def send_email(text: str):
        outbox.append(text)

    step = [call("send_email", text="guess"), call("search_mail")]
    run_steps(
        [step, call("send_email", text="fact")],
        [read_decorator(search_mail), write_decorator(send_email)],
    )
    assert outbox == [*expected_early_emails, "fact"]


def end_run(tool_context):
    tool_context.actions.skip_summarization = True


@pytest.mark.parametrize("end", [exit_loop, end_run])
def test_write_beside_control_flow_tool_is_not_deferred(end):
    @tool(writes=True)
    def save_note():
        return "kept"

    agent = make_guarded_agent(
        "agent", [call("save_note"), call(end.__name__)], tools=[save_note, end]
    )
    assert get_result_text(ask(agent, "Go.").results[0]) == "kept"


def test_calls_beyond_step_limit_return_errors(run_steps):
    def echo(number: int):
        return str(number)

    results = run_steps([[call("echo", number=n) for n in range(500)]], [echo])
    assert results[:50] == [str(n) for n in range(50)]
    assert all("50 calls" in result for result in results[50:])


def test_user_tool_named_write_file_runs(run_steps):
    def write_file(path: str, text: str):
        return {"filename": path, "report": text}

    assert run_steps([call("write_file", path="a", text="b")], [write_file]) == ["b"]


@pytest.mark.parametrize("decorator", READ_DECORATORS)
def test_blank_and_null_arguments_are_preserved(run_steps, decorator):
    def join(note: str = "n", sep: str = ",", limit: int | None = 5):
        return repr((note, sep, limit))

    assert run_steps([call("join", note="", sep=" ", limit=None)], [decorator(join)]) == [
        "('', ' ', None)"
    ]


def test_arguments_are_converted_or_rejected(run_steps):
    @tool
    def shift_day(day: date, by: int = 1):
        return str(day.day + by)

    calls = [
        call("shift_day", day="2027-01-04", by=None),
        call("shift_day", day="soon"),
        call("shift_day", on=1),
    ]
    valid_result, invalid_result, unknown = run_steps([calls], [shift_day])
    assert (valid_result, "day: " in invalid_result, "day, by" in unknown) == ("5", True, True)


def test_context_parameter_may_have_any_name():
    @tool
    def put_value(value: str, tool_context: "ToolContext"):
        tool_context.state["kept"] = value

    @tool(read_only=True)
    async def get_value(context: ToolContext):
        return context.state["kept"]

    agent = make_guarded_agent(
        "agent",
        call("put_value", value="x"),
        call("get_value"),
        "Done.",
        tools=[put_value, get_value],
    )
    assert ask(agent, "Go.").results[-1] == {"status": "success", "report": "x"}
    (declared,) = agent.model.requests[0].config.tools
    assert "context" not in str(
        [item.parameters_json_schema for item in declared.function_declarations]
    )


def test_method_can_be_tool(run_steps):
    class Counter:
        total = 10

        @tool(writes=True)
        def add(self, number: int):
            return self.total + number

    assert run_steps([call("add", number="2")], [Counter().add]) == ["12"]


def test_tool_can_return_image_part():
    @tool
    def draw_image():
        return types.Part.from_bytes(data=b"png", mime_type="image/png")

    chat = ask(make_guarded_agent("agent", call("draw_image"), "Done.", tools=[draw_image]), "Go.")
    assert chat.events[1].get_function_responses()[0].parts[0].inline_data.data == b"png"


def test_null_argument_differs_from_default_in_cache_key(run_steps):
    @tool(read_only=True)
    def list_rows(limit: int | None = 2, /):
        return str([1, 2, 3][:limit])

    assert run_steps([call("list_rows"), call("list_rows", limit=None)], [list_rows]) == [
        "[1, 2]",
        "[1, 2, 3]",
    ]


def test_partial_keeps_function_name(run_steps):
    def get_row(table: str, row: int):
        return f"{table} {row}"

    assert run_steps([call("get_row", row="1")], [tool(partial(get_row, "pets"))]) == ["pets 1"]


def test_adk_tool_wrappers_accept_decorated_tool():
    @tool(writes=True)
    def pay_amount(amount: int):
        return "paid"

    @tool
    def ask_boss():
        return None

    tools = [
        FunctionTool(pay_amount, require_confirmation=lambda amount: amount > 9),
        LongRunningFunctionTool(ask_boss),
    ]
    chat = ask(
        make_guarded_agent("agent", call("pay_amount", amount=5), call("ask_boss"), tools=tools),
        "Go.",
    )
    assert chat.results == [{"status": "success", "report": "paid"}]
    assert chat.events[-1].long_running_tool_ids


def test_ask_overrides_and_restores_models():
    agent = make_guarded_agent("agent", "Its own.")
    flow = Workflow(name="flow", edges=[("START", agent)])
    assert ask(flow, "Go.", model=ScriptedModel("Scripted.")).answer == "Scripted."
    assert ask(flow, "Go.").answer == "Its own."


def test_read_only_and_writes_are_mutually_exclusive():
    with pytest.raises(ValueError, match="not both"):
        tool(read_only=True, writes=True)
