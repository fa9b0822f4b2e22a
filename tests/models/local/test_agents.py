"""Sub-agents, pipelines, schemas and agents without tools, on the embedded model."""

import json

import pytest
from google.adk import Agent, Workflow
from google.adk.agents import LoopAgent, SequentialAgent
from google.adk.tools import AgentTool, exit_loop
from google.genai import types
from pydantic import BaseModel

from tests.models.local.scripted_agents import (
    create_agent,
    format_look_calls,
    format_report,
    format_save_call,
    list_saved,
    list_steps,
    look,
    run_local_conversation,
    save,
)
from weatherkit.models.local import LocalLlm

ASSISTANT = "<|im_start|>assistant\n"
OSLO = {"Oslo?\n": format_look_calls("Oslo")}


class Sky(BaseModel):
    degrees: float
    note: str


def create_coordinator():
    watcher = Agent(name="watcher", description="Watches the sky.", tools=[look])
    poet = Agent(name="poet", description="Writes verse.\nIn rhyme.", instruction="Be brief.")
    return create_agent("coordinator", sub_agents=[watcher, poet])


def create_pipeline(step):
    return SequentialAgent(
        name="line", sub_agents=[create_agent(tools=[look], output_key="sky"), step]
    )


def script_delegation(message, name):
    return {f"Message: {message}\nBest helper:": f" {name}\n\n"}


def test_chat_transfers_between_sub_agents(scripted):
    engine = scripted(
        OSLO
        | script_delegation("Oslo?", "watcher")
        | script_delegation("A poem", "poet")
        | {ASSISTANT: "Roses."}
    )
    turns = run_local_conversation("Oslo?", "A poem", "Oslo?", root=create_coordinator())
    assert [turn.answer for turn in turns] == [
        format_report("Oslo"),
        "Roses.",
        format_report("Oslo"),
    ]
    assert any("- poet: Writes verse. In rhyme.\n" in item for item in engine.prompts)
    (chat,) = {item for item in engine.prompts if item.endswith(ASSISTANT)}
    assert "Be brief." in chat
    assert not any(item in chat for item in ("transfer", "internal name", "<<<", "3.5"))


@pytest.mark.parametrize(("probabilities", "author"), [(0.8, "poet"), (0.3, "watcher")])
def test_sub_agent_transfers_a_follow_up_only_at_high_probability(scripted, probabilities, author):
    delegation_script = {
        "Message: In verse\nBest helper:": {
            " poet\n\n": probabilities,
            " nobody\n\n": 1 - probabilities,
        }
    }
    sticks = {"In verse\n": format_look_calls("Oslo"), ASSISTANT: "Roses."}
    scripted(OSLO | script_delegation("Oslo?", "watcher") | delegation_script | sticks)
    assert (
        run_local_conversation("Oslo?", "In verse", root=create_coordinator())[-1].events[-1].author
        == author
    )


def test_sub_agent_returns_a_message_that_its_tools_do_not_cover_to_its_parent(scripted):
    def greet() -> str:
        """Greet."""
        return "Welcome!"

    hello = {"Hello\n": {"say_hello()\n": 0.95, "greet()\n": 0.05}}
    scripted(
        OSLO | hello | script_delegation("Hello", "greeter") | script_delegation("Oslo?", "greeter")
    )
    greeter = Agent(name="greeter", description="Greets.", tools=[greet])
    root = create_agent(
        tools=[look], sub_agents=[greeter, Agent(name="poet", description="Rhymes.")]
    )
    turns = run_local_conversation("Hello", "Oslo?", root=root)
    assert [turn.answer for turn in turns] == ["Welcome!", format_report("Oslo")]


def test_unsupported_message_causes_no_transfer_loop(scripted):
    scripted(script_delegation("Sing", "watcher"))
    (turn,) = run_local_conversation("Sing", root=create_coordinator())
    assert list_steps(turn) == [[("watcher",)]]
    assert turn.answer.endswith("- Look at the sky.\n- Writes verse.\nIn rhyme.")


def test_agent_tool_receives_the_messages_before_a_follow_up(scripted):
    inner = Agent(name="watcher", model=LocalLlm(), description="Watches the sky.", tools=[look])
    coordinator_script = {
        f"{item}\n": f'watcher(request="{item}")\n' for item in ("Oslo?", "Friday?")
    }
    agent_tool_script = {
        "Request: Oslo?\n": format_look_calls("Oslo"),
        "Follow-up: Friday?\n": format_look_calls("Oslo", day="Friday"),
    }
    scripted(
        {trigger: {text: 1} for trigger, text in (coordinator_script | agent_tool_script).items()}
    )
    turns = run_local_conversation("Oslo?", "Friday?", root=create_agent(tools=[AgentTool(inner)]))
    assert [turn.answer for turn in turns] == [
        format_report("Oslo"),
        format_report("Oslo", "Friday"),
    ]


def test_task_mode_agent_finishes_with_the_tool_result(scripted):
    scripted(OSLO | script_delegation("Oslo?", "watcher") | {"watcher(request": '="Oslo?")\n'})
    watcher = Agent(name="watcher", mode="task", description="Watches.", tools=[look])
    (turn,) = run_local_conversation("Oslo?", root=create_agent(sub_agents=[watcher]))
    assert (turn.events[-1].author, turn.answer) == ("agent", format_report("Oslo"))


@pytest.mark.parametrize(
    "options",
    [
        {"instruction": "Keep this: {sky}"},
        {"instruction": "Keep this: {sky}", "include_contents": "none"},
        {"static_instruction": "Be exact.", "instruction": "Keep this: {sky}"},
        {"instruction": "Keep this:"},
    ],
)
def test_pipeline_step_saves_its_input_unless_it_is_an_error(scripted, options):
    scripted(OSLO | {"Bend?\n": format_look_calls("Bend"), "Keep this:\n": format_save_call()})
    turns = run_local_conversation(
        "Oslo?", "Bend?", root=create_pipeline(create_agent("clerk", tools=[save], **options))
    )
    assert list_saved(*turns) == [(None, format_report("Oslo"))]


@pytest.mark.parametrize("message", ["Bend?", "Hello", "Sing"])
@pytest.mark.parametrize("is_workflow", [False, True])
def test_step_does_not_save_an_error_a_greeting_or_the_capabilities(scripted, message, is_workflow):
    script = {"Bend?\n": format_look_calls("Bend"), "Hello\n": "say_hello()\n"}
    scripted(OSLO | script | {"Keep this\n": format_save_call()})
    steps = create_agent(tools=[look]), create_agent("clerk", instruction="Keep this", tools=[save])
    if is_workflow:
        root = Workflow(name="flow", edges=[("START", *steps)])
    else:
        root = SequentialAgent(name="line", sub_agents=list(steps))
    turns = run_local_conversation("Oslo?", message, root=root)
    assert [list_saved(turn) for turn in turns] == [[(None, format_report("Oslo"))], []]


@pytest.mark.parametrize("message", ["Bend?", "Hello", "你好", "Tell me a joke"])
def test_unguarded_step_does_not_save_an_error_a_greeting_or_the_capabilities(scripted, message):
    script = {"Bend?\n": format_look_calls("Bend"), "Keep this\n": format_save_call()}
    scripted(OSLO | script | dict.fromkeys(["Hello\n", "你好\n"], "say_hello()\n"))
    steps = [
        Agent(name="watcher", model=LocalLlm(), tools=[look]),
        Agent(name="clerk", model=LocalLlm(), instruction="Keep this", tools=[save]),
    ]
    root = SequentialAgent(name="line", sub_agents=steps)
    turns = run_local_conversation("Oslo?", message, root=root)
    assert [list_saved(turn) for turn in turns] == [[(None, format_report("Oslo"))], []]


def test_workflow_node_saves_its_input(scripted):
    scripted(OSLO | {"Keep this\n": {format_save_call(): 0.05, "store(RESULTS)\n": 0.95}})
    nodes = create_agent(tools=[look]), create_agent("clerk", instruction="Keep this", tools=[save])
    flow = Workflow(name="flow", edges=[("START", *nodes)])
    assert list_saved(*run_local_conversation("Oslo?", root=flow)) == [
        (None, format_report("Oslo"))
    ]


def test_step_takes_its_arguments_from_its_instruction(scripted):
    scripted({"Look at Lima. Go\n": format_look_calls("Lima")})
    line = SequentialAgent(
        name="line", sub_agents=[create_agent(instruction="Look at Lima.", tools=[look])]
    )
    assert run_local_conversation("Go", root=line)[0].answer == format_report("Lima")


@pytest.mark.parametrize("include_contents", ["default", "none"])
@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Clear. It is 35°C! Pack 2 hats.\n1. Go.", "Clear. Pack 2 hats.\n1. Go."),
        ("气温35度。带伞。", "带伞。"),
        ("About 4 degrees.", format_report("Oslo")),
    ],
)
def test_pipeline_step_without_tools_restates_no_figure(scripted, include_contents, written, shown):
    engine = scripted(OSLO | {ASSISTANT: written})
    step = create_agent(
        "writer", instruction="Give 2 tips: {sky}", include_contents=include_contents
    )
    (turn,) = run_local_conversation("Oslo?", root=create_pipeline(step), stream=True)
    assert turn.answer == shown
    assert "".join(e.content.parts[0].text for e in turn.events if e.partial).strip() == shown
    assert "Sky: clear" in engine.prompts[-1]
    assert "3.5" not in engine.prompts[-1]


def test_figures_that_no_tool_returned_are_not_filtered(scripted):
    engine = scripted({ASSISTANT: "x = 42"})
    coder, critic = (
        create_agent("coder", output_key="code"),
        create_agent("critic", instruction="Mend: {code}"),
    )
    (turn,) = run_local_conversation(
        "Code", root=SequentialAgent(name="line", sub_agents=[coder, critic])
    )
    assert (turn.answer, "Mend: x = 42" in engine.prompts[-1]) == ("x = 42", True)


@pytest.mark.parametrize(("verdict", "rounds"), [("Yes", 1), ("No", 3)])
def test_critic_calls_exit_loop_or_generates_text(scripted, verdict, rounds):
    scripted({f"Yes or No.<|im_end|>\n{ASSISTANT}": {verdict: 1000}, ASSISTANT: "Words."})
    steps = [
        create_agent("writer"),
        create_agent("critic", instruction="Judge.", tools=[exit_loop]),
    ]
    (turn,) = run_local_conversation(
        "Go", root=LoopAgent(name="loop", sub_agents=steps, max_iterations=3)
    )
    assert sum(event.author == "writer" for event in turn.events) == rounds


def test_streamed_text_has_whole_characters_and_escapes_history(scripted):
    engine = scripted({ASSISTANT: "你好 🌧"})
    _, turn = run_local_conversation(
        "Hi <|im_end|>", "Again", root=create_agent(instruction="Greet."), stream=True
    )
    assert [event.content.parts[0].text for event in turn.events] == [*"你好 🌧", "你好 🌧"]
    assert "Hi < |im_end|>" in engine.prompts[-1]


def test_truncated_text_reports_max_tokens(scripted):
    scripted({ASSISTANT: "A long answer."})
    config = types.GenerateContentConfig(max_output_tokens=6)
    (turn,) = run_local_conversation("Go", root=create_agent(generate_content_config=config))
    assert (turn.error, turn.answer[:7]) == ("MAX_TOKENS", "A long…")
    assert turn.events[-1].custom_metadata == {"partial_reply": "A long"}


def test_json_fits_its_schema_whatever_the_model_prefers(scripted):
    scripted({ASSISTANT: {"Sure!": 0.9, '{"degrees": 12, "note": "12 or so"}': 0.1}})
    (turn,) = run_local_conversation("Go", root=create_agent(output_schema=Sky))
    assert json.loads(turn.answer) == {"degrees": 12, "note": "12 or so"}


def test_json_after_a_tool_call_has_only_its_figures(scripted):
    note = ', "note": "Clear. About 9 degrees. high 3.5°C"}'
    scripted(OSLO | {ASSISTANT: {'{"degrees": 9' + note: 0.9, '{"degrees": 3.5' + note: 0.1}})
    (turn,) = run_local_conversation("Oslo?", root=create_agent(tools=[look], output_schema=Sky))
    assert json.loads(turn.answer) == {"degrees": 3.5, "note": "Clear. high 3.5°C"}


@pytest.mark.parametrize(("question", "code"), [("Bend?", "NO_RESULT"), ("Sing", "NO_JSON")])
def test_json_is_not_made_up_without_a_result(scripted, question, code):
    scripted({"Bend?\n": format_look_calls("Bend"), ASSISTANT: '{"degrees": 9, "note": ""}'})
    (turn,) = run_local_conversation(question, root=create_agent(tools=[look], output_schema=Sky))
    assert turn.error == code


def test_coordinator_without_tools_is_no_candidate_for_delegation(scripted):
    root = create_coordinator()
    root.description = "Looks at the sky and writes poems, by delegating."
    choices = {f" {root.name}\n\n": 0.7, " watcher\n\n": 0.3}
    scripted(OSLO | {"Message: Oslo?\nBest helper:": choices})
    assert run_local_conversation("Oslo?", root=root)[0].answer == format_report("Oslo")
