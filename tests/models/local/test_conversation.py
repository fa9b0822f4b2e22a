"""The embedded model over several turns, under ADK's Runner."""

import asyncio
import re

import pytest
from google.genai import types

from tests.conversation import TurnResult, create_runner, run_conversation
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
from weatherkit import tools
from weatherkit.models.local import LocalLlm
from weatherkit.toolcall import reads, tool

CITIES = {
    f"{city}?\n": format_look_calls(city) for city in ("Oslo", "Lima", "Rome", "Atlantis", "Bend")
}
SAVE = {"Save it\n": format_save_call()}


def join_reports(*cities, day="today"):
    return "\n\n".join(format_report(city, day) for city in cities)


def test_reads_run_in_parallel_and_their_results_are_saved_unaltered(scripted):
    scripted(
        {
            "Save Oslo and Lima\n": format_look_calls("Oslo", "Lima") + format_save_call(),
            "=[": "r1_oslo, r2_lima])\n",
        }
    )
    (turn,) = run_local_conversation("Save Oslo and Lima")
    assert list_steps(turn) == [[("Oslo",), ("Lima",)], [(join_reports("Oslo", "Lima"),)]]
    assert (
        turn.answer
        == f"{join_reports('Oslo', 'Lima')}\n\nSaved. It holds:\n- Oslo, today\n- Lima, today"
    )


def test_each_file_gets_the_results_before_it(scripted):
    scripted(
        {
            "Lima in b\n": format_look_calls("Oslo")
            + format_save_call("a")
            + format_look_calls("Lima")
            + format_save_call("b")
        }
    )
    assert list_saved(*run_local_conversation("Oslo in a, Lima in b")) == [
        ("a", format_report("Oslo")),
        ("b", format_report("Lima")),
    ]


@pytest.mark.parametrize(
    ("probabilities", "cities"),
    [
        ({"r1_oslo, r3_rome])\n": 0.9, "r3_rome])\n": 0.1}, ["Oslo", "Rome"]),
        ({"r1_oslo])\n": 1}, ["Oslo"]),
        ({"r1_oslo, r2_lima, r3_rome])\n": 0.6, "r3_rome])\n": 0.4}, ["Rome"]),
    ],
)
def test_results_of_any_earlier_turn_are_saved(scripted, probabilities, cities):
    scripted(CITIES | SAVE | {"content=[": probabilities})
    assert list_saved(*run_local_conversation("Oslo?", "Lima?", "Rome?", "Save it")) == [
        (None, join_reports(*cities))
    ]


def test_ambiguous_selection_asks_which_results_to_save(scripted):
    doubt = {
        "content=[": {"r1_oslo])\n": 0.5, "r1_oslo, r2_lima])\n": 0.5},
        "Meaning:": " choice 1, 2\n\n",
    }
    scripted(CITIES | doubt | {"Save as a\n": format_save_call("a")})
    *_, question_turn, answer_turn = run_local_conversation("Oslo?", "Lima?", "Save as a", "both")
    assert list_saved(question_turn) == []
    assert question_turn.answer.endswith("\n1. Oslo\n2. Lima")
    assert list_saved(answer_turn) == [("a", join_reports("Oslo", "Lima"))]


def test_answer_is_not_taken_for_a_new_save(scripted):
    doubt = {
        "content=[": {"r1_oslo])\n": 0.5, "r1_oslo, r2_lima])\n": 0.5},
        "Meaning:": " choice 1\n\n",
    }
    scripted(
        CITIES
        | doubt
        | {"Save as a\n": format_save_call("a"), "Follow-up: 1\n": format_save_call()}
    )
    assert list_saved(*run_local_conversation("Oslo?", "Lima?", "Save as a", "1")) == [
        ("a", format_report("Oslo"))
    ]


def test_unfetched_place_is_not_saved_with_another_result(scripted):
    scripted(CITIES | {"Save Rome\n": format_save_call(), "content=[": "r1_oslo])\n"})
    assert list_saved(*run_local_conversation("Oslo?", "Save Rome")) == []
    scripted(
        CITIES
        | {
            "Save Rome\n": {
                format_save_call(): 0.7,
                format_look_calls("Rome") + format_save_call(): 0.3,
            },
            "=[": "r2_rome])\n",
        }
    )
    assert list_saved(*run_local_conversation("Oslo?", "Save Rome")) == [
        (None, format_report("Rome"))
    ]


def test_older_result_does_not_replace_a_failed_one(scripted):
    scripted(CITIES | SAVE | {"content=[": "r2_atlantis])\n", "Meaning:": " no answer\n\n"})
    turns = run_local_conversation("Oslo?", "Atlantis?", "Save it")
    assert list_saved(*turns) == []
    assert "I have not run save" in turns[-1].answer


def test_nothing_is_saved_without_a_result(scripted):
    scripted(SAVE)
    (turn,) = run_local_conversation("Save it")
    assert (list_steps(turn), "Look something up first" in turn.answer) == ([], True)


@pytest.mark.parametrize(("second_look", "content"), [('="', "buy milk"), ("=[r1_oslo])\n", None)])
def test_copied_words_are_saved_only_if_they_are_a_note(scripted, second_look, content):
    note = {"Follow-up: Note buy milk\n": format_save_call(content='"buy milk"')}
    scripted(
        CITIES
        | note
        | {'r1_oslo = look("Oslo")\n# Follow-up: Note buy milk\nsave(content': {second_look: 100}}
    )
    assert list_saved(*run_local_conversation("Oslo?", "Note buy milk")) == [
        (None, content or format_report("Oslo"))
    ]


def test_content_review_finds_a_note_that_the_planner_missed(scripted):
    second_look = 'r1_oslo = look("Oslo")\n# Follow-up: Save buy milk\nsave(content'
    scripted(CITIES | {"Save buy milk\n": format_save_call(), second_look: {'="buy milk")\n': 100}})
    assert list_saved(*run_local_conversation("Oslo?", "Save buy milk")) == [(None, "buy milk")]


def test_one_result_of_the_current_turn_can_be_saved_alone(scripted):
    scripted(
        {
            "save Lima\n": format_look_calls("Oslo", "Lima") + format_save_call(),
            "content=[": "r2_lima])\n",
        }
    )
    assert list_saved(*run_local_conversation("Oslo and Lima, but save Lima")) == [
        (None, format_report("Lima"))
    ]


def test_save_that_precedes_a_new_place_stores_only_the_selected_result(scripted):
    plan = {format_save_call(): 0.8, format_look_calls("Lima") + format_save_call(): 0.2}
    # Unless its first clause is a command by itself, the new place is looked up first.
    unclear = {'"Save it" is:': " maybe"}
    scripted(CITIES | unclear | {"Save it, and Lima\n": plan, "content=[": "r1_oslo])\n"})
    _, turn = run_local_conversation("Oslo?", "Save it, and Lima")
    assert list_steps(turn) == [[("Lima",)], [(format_report("Oslo"),)]]


def test_earlier_call_is_not_repeated_after_a_save(scripted):
    scripted(
        CITIES
        | {"Save it\n": format_save_call() + format_look_calls("Oslo"), "content=[": "r1_oslo])\n"}
    )
    assert list_steps(run_local_conversation("Oslo?", "Save it")[-1]) == [
        [(format_report("Oslo"),)]
    ]


def test_save_is_not_carried_over_to_a_message_that_asks_for_none(scripted):
    again = {
        "Follow-up: Lima?\n": format_look_calls("Lima") + format_save_call(),
        "Request: Lima?\n": format_look_calls("Lima"),
    }
    scripted(
        {"Save Oslo\n": format_look_calls("Oslo") + format_save_call(), "=[": "r2_lima])\n"}
        | again
        | {'Lima?" is:': " question"}
    )
    assert list_saved(*run_local_conversation("Save Oslo", "Lima?")) == [
        (None, format_report("Oslo"))
    ]


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(
    ("meaning", "cities"),
    [("choice 2", ["Bend, Texas"]), ("choice 1, 2", ["Bend, Oregon", "Bend, Texas"])],
)
def test_answer_completes_the_whole_request(scripted, meaning, cities, restart):
    plan = format_look_calls("Bend", "Oslo", day="Friday") + format_save_call("us")
    scripted(
        {
            "on Friday in us\n": plan,
            format_look_calls("Oslo", day="Friday"): format_save_call("us"),
            "=[": {
                "r1_bend_texas, r2_oslo])\n": 1,
                "r1_bend_oregon, r2_bend_texas, r3_oslo])\n": 1,
            },
            "that one\nMeaning:": f" {meaning}\n\n",
        }
    )
    runner = create_runner(agent=create_agent(tools=[look, save]))
    (question_turn,) = run_conversation("Bend and Oslo on Friday in us", runner=runner)
    assert list_saved(question_turn) == []
    assert "Which one?" in question_turn.answer
    if restart:
        runner.agent.model = LocalLlm()
    (answer_turn,) = run_conversation("that one", runner=runner)
    assert list_saved(answer_turn) == [("us", join_reports(*cities, "Oslo", day="Friday"))]


def test_answer_in_the_users_own_words_keeps_the_day(scripted):
    first = {
        "Sky on Sunday?\n": format_look_calls(None, day="Sunday"),
        "Meaning:": " own words\n\n",
    }
    scripted(
        first | {"Follow-up: Oslo please\n": {format_look_calls("Oslo"): 0.01, "other()": 0.99}}
    )
    assert run_local_conversation("Sky on Sunday?", "Oslo please")[1].answer == format_report(
        "Oslo", "Sunday"
    )


def test_answer_serves_every_tool_that_asked(scripted, service):
    calls = "get_weather(city={0}, when=None, about=None, units=None)\nget_current_time(city={0})\n"
    reply = {"Follow-up: Oslo\n": 'get_current_time(city="Oslo")\n', "Meaning:": " own words\n\n"}
    scripted({"Both, please\n": calls.format(None)} | reply)
    root = create_agent(tools=[tools.get_weather, tools.get_current_time])
    assert list_steps(run_local_conversation("Both, please", "Oslo", root=root)[1]) == [
        [("Oslo",), ("Oslo",)]
    ]


def test_new_request_discards_the_pending_one(scripted):
    scripted(
        CITIES
        | {
            "Save Bend\n": format_look_calls("Bend") + format_save_call(),
            "Meaning:": " no answer\n\n",
        }
    )
    assert list_steps(run_local_conversation("Save Bend", "Oslo?")[1]) == [[("Oslo",)]]


def test_file_that_was_written_is_not_written_again_after_an_answer(scripted):
    plan = (
        format_look_calls("Oslo")
        + format_save_call("a")
        + format_look_calls("Bend")
        + format_save_call("b")
    )
    scripted(
        {
            "Bend in b\n": plan,
            format_look_calls("Bend, Oregon"): format_save_call("b"),
            "Meaning:": " choice 1\n\n",
        }
    )
    turns = run_local_conversation("Oslo in a, Bend in b", "first")
    assert list_saved(*turns) == [
        ("a", format_report("Oslo")),
        ("b", format_report("Bend, Oregon")),
    ]


def test_choice_goes_to_the_argument_that_was_asked_about(scripted):
    call = 'convert_time(time="15:00", from_city="Tokyo", to_city="Springfield")\n'
    scripted({"in Springfield\n": call, "Meaning:": " choice 1\n\n"})
    question_turn, answer_turn = run_local_conversation(
        "15:00 Tokyo in Springfield", "1", root=create_agent(tools=[tools.convert_time])
    )
    assert list_steps(answer_turn) == [[("15:00", "Tokyo", question_turn.results[0]["choices"][0])]]


@pytest.mark.parametrize("time", ['""', '"Time"'])
def test_tool_with_missing_required_text_yields_to_the_next_likeliest(scripted, time):
    convert = f'convert_time(time={time}, from_city="Oslo", to_city=None)\n'
    scripted({"Time in Oslo?\n": {convert: 0.7, 'get_current_time(city="Oslo")\n': 0.3}})
    (turn,) = run_local_conversation(
        "Time in Oslo?", root=create_agent(tools=[tools.convert_time, tools.get_current_time])
    )
    assert list_steps(turn) == [[("Oslo",)]]


def test_small_talk_is_answered_and_left_out_of_the_history(scripted):
    engine = scripted(CITIES | {"谢谢\n": "say_thanks()"})
    assert run_local_conversation("Oslo?", "谢谢", "Lima?")[1].answer == "不客气！"
    prompts = [text for text in engine.prompts if "# Request: " in text]
    conversation = prompts[-1].rpartition("# Request: ")[2]
    assert re.findall(r"^\S+\?$|Follow-up: .*", conversation, re.M) == ["Oslo?", "Follow-up: Lima?"]


@pytest.mark.parametrize(
    ("label", "note"),
    [
        (
            " asked",
            "\n\nThis answer does not cover “Rome”. To include that, ask about it separately.",
        ),
        (" aside", ""),
    ],
)
def test_answer_names_a_requested_place_that_no_call_used(scripted, label, note):
    scripted({"and Rome?\n": format_look_calls("Oslo", "Lima"), '"Rome" is:': label})
    (turn,) = run_local_conversation("Oslo, Lima and Rome?")
    assert turn.answer == f"{format_report('Oslo')}\n\n{format_report('Lima')}{note}"


@pytest.mark.parametrize(("name", "is_greeted"), [("say_good_morning", True), ("get_dawn", False)])
def test_made_up_name_for_small_talk_gets_the_nearest_reply(scripted, name, is_greeted):
    scripted({"早安\n": {f"{name}()\n": 0.95, "say_hello()\n": 0.05}})
    assert run_local_conversation("早安")[0].answer.startswith("你好") == is_greeted


def test_small_talk_does_not_override_a_likelier_tool_named_say(scripted):
    def say_motto() -> str:
        """Return the motto."""
        return "Onward."

    scripted({"Motto?\n": {"say_motto()\n": 0.4, "say_slogan()\n": 0.55, "say_hello()\n": 0.05}})
    (turn,) = run_local_conversation("Motto?", root=create_agent(tools=[say_motto]))
    assert "Onward." in turn.answer


@pytest.mark.parametrize(("day", "is_reported"), [('"Monday"', True), ("None", False)])
def test_answer_names_a_requested_default_that_the_call_overrode(scripted, day, is_reported):
    @tool(read_only=True)
    @reads(day={"today": 0, "Monday": 1}.get)
    def get_tide(day: str = "today") -> str:
        """Return the tide."""
        return "High."

    script = {"tide today?\n": f"get_tide(day={day})\n", '"Monday" is:': " aside"}
    scripted(script | {'"today" is:': " asked"})
    (turn,) = run_local_conversation(
        "Back Monday so tide today?", root=create_agent(tools=[get_tide])
    )
    assert ("does not cover “today”" in turn.answer) == is_reported


def test_answer_names_a_follow_up_that_no_call_used(scripted):
    scripted(CITIES | {"and Rome\n": format_look_calls("Oslo"), '"Rome" is:': " aside"})
    answer = run_local_conversation("Oslo?", "and Rome")[1].answer
    assert "does not cover “Rome”" in answer


def test_chat_does_not_open_with_a_goodbye(scripted):
    scripted(CITIES | {"Good evening\n": {"say_goodbye()\n": 0.7, "say_hello()\n": 0.3}})
    first, _, last = run_local_conversation("Good evening", "Oslo?", "Good evening")
    assert (first.answer, last.answer) == ("Hello! How can I help?", "Glad to help. Goodbye!")


def test_prompt_stops_growing(scripted):
    scripted(CITIES)
    turns = run_local_conversation(*["Oslo?", "Lima?", "Rome?"] * 4)
    sizes = [turn.events[0].usage_metadata.prompt_token_count for turn in turns]
    assert sizes[0] < sizes[3] == sizes[-3]


@pytest.mark.parametrize(
    ("message", "code"),
    [
        ([types.Part.from_bytes(data=b"%PDF", mime_type="application/pdf")], "FILE_REFUSED"),
        (["Oslo?", types.Part.from_uri(file_uri="gs://a/b.png")], "FILE_REFUSED"),
        (["天气" * 200], "MESSAGE_TOO_LONG"),
        ([" "], None),
        (["half a pair \ud83d"], None),
    ],
)
def test_invalid_message_does_not_break_the_next_turn(scripted, message, code):
    async def send():
        content = types.UserContent(message)
        events = runner.run_async(user_id="user", session_id="chat", new_message=content)
        return TurnResult([event async for event in events])

    scripted(CITIES)
    runner = create_runner(agent=create_agent(tools=[look]))
    assert asyncio.run(send()).error == code
    assert run_conversation("Lima?", runner=runner)[0].answer == format_report("Lima")


def test_save_before_another_lookup_takes_the_earlier_result(scripted):
    calls = format_save_call() + format_look_calls("Lima")
    scripted({"Oslo?\n": format_look_calls("Oslo"), "then Lima\n": calls})
    turns = run_local_conversation("Oslo?", "Save that, then Lima")
    assert list_saved(*turns) == [(None, format_report("Oslo"))]
    assert list_steps(turns[1])[-1] == [("Lima",)]
