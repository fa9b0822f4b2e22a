"""Results feed later calls, arguments are grounded, and data changes only on request."""

import re

import pytest
from google.adk import Agent
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools import AgentTool, exit_loop

from tests.conversation import create_runner, run_conversation
from tests.models.local.scripted_agents import create_agent, list_steps, look
from weatherkit import tools
from weatherkit.errors import ToolError
from weatherkit.models.local import LocalLlm
from weatherkit.models.local.confirmation import parse_confirmation
from weatherkit.toolcall import tool

ROWS = [{"id": 1, "name": "coffee"}, {"id": 2, "name": "taxi"}, {"id": 5, "name": "gym"}]
WRITERS = {'a row."""\n    # Effect:': " writes"}
YES, NO = {'"yes" is:': " yes"}, {'"no" is:': " no"}


@pytest.fixture
def changes():
    return []


@pytest.fixture(params=["marked, with guards", "unmarked, without guards"])
def create_table_agent(request, changes):
    def find(name: str) -> list[dict]:
        """Find rows."""
        return [row for row in ROWS if name in (row["name"], "all")]

    def delete(row_id: int) -> str:
        """Delete a row."""
        changes.append(row_id)
        return "Deleted."

    def add(name: str, amount: float) -> None:
        """Add a row."""
        changes.append((name, amount))

    if request.param.startswith("unmarked"):
        return lambda: Agent(name="agent", model=LocalLlm(), tools=[find, delete, add])
    marked = [tool(read_only=True)(find), tool(writes=True)(delete), tool(writes=True)(add)]
    return lambda: create_agent(tools=marked)


@pytest.fixture
def run_table(scripted, create_table_agent):
    def run(script, *messages):
        scripted(WRITERS | script_match(script) | script)
        return run_conversation(*messages, agent=create_table_agent())

    return run


def script_match(script):
    """The descriptions agree with the first write in `script`."""
    write = re.search(r"(delete|add|set_active)\(", str(script))
    return {"asks for:": f" {write[1]}\n"} if write else {}


def script_lookup(message, name, row_id):
    """The model guesses the id 77 until it has been shown a result."""
    return {
        f"{message}\n": "delete(row_id=77)\n",
        "needs row_id\n": f'find(name="{name}")\n',
        "}]\n": f"delete(row_id={row_id})\n",
    }


def test_invented_id_is_replaced_by_one_from_a_read_only_tool(run_table, changes):
    (turn,) = run_table(script_lookup("Delete the gym", "gym", 5), "Delete the gym")
    assert (list_steps(turn), changes) == ([[("gym",)], [(5,)]], [5])


@pytest.mark.parametrize("message", ["Delete the gym one", "把 gym 那一条删一下"])
def test_idiomatic_one_is_not_used_as_an_id(run_table, changes, message):
    script = script_lookup(message, "gym", 5) | {"1 is:": " id"}
    run_table(script | {f"{message}\n": "delete(row_id=1)\n"}, message)
    assert changes == [5]


def test_id_of_another_kind_is_replaced_by_a_lookup(scripted, changes):
    def find_pet(name: str) -> dict:
        """Find a pet."""
        return {"pet_id": 70, "name": name}

    def list_visits() -> list[dict]:
        """List the visits."""
        return [{"visit_id": 9, "pet": "Rex"}, {"visit_id": 8, "pet": "Tom"}]

    @tool(writes=True)
    def cancel(visit_id: int) -> None:
        """Cancel a visit."""
        changes.append(visit_id)

    script = {
        "Cancel Rex\n": 'find_pet(name="Rex")\n',
        '"name": "Rex"}\n': {"cancel(visit_id=70)\n": 9},
    }
    script |= {"needs visit_id\n": {"list_visits()\n": 9}, '"Tom"}]\n': {"cancel(visit_id=9)\n": 9}}
    scripted(script)
    run_conversation("Cancel Rex", agent=create_agent(tools=[find_pet, list_visits, cancel]))
    assert changes == [9]


def test_new_value_does_not_identify_the_record_to_change(scripted, changes):
    def list_players() -> list[dict]:
        """List the players."""
        return [{"id": 4, "name": "Ann", "team": "Green"}, {"id": 6, "name": "Joe", "team": "Red"}]

    @tool(writes=True)
    def move(player_id: int, team: str) -> None:
        """Move a player."""
        changes.append(player_id)

    scripted({"Green\n": "list_players()\n", "}]\n": {'move(player_id=4, team="Green")\n': 9}})
    (turn,) = run_conversation("Move Bob to Green", agent=create_agent(tools=[list_players, move]))
    assert (changes, "Shall I run" in turn.answer) == ([], True)


def test_search_runs_again_for_the_second_record(run_table):
    script = {"the taxi\n": 'find(name="tea")\n', '"tea")\n# -> []\n': {"delete(row_id=77)\n": 9}}
    script |= {"needs row_id\n": {'find(name="taxi")\n': 9}, "}]\n": {"delete(row_id=2)\n": 99}}
    (turn,) = run_table(script, "Find tea and delete the taxi")
    assert list_steps(turn) == [[("tea",)], [("taxi",)], [(2,)]], turn.answer


def test_record_after_an_exclusion_is_not_offered_even_if_the_restatement_names_it(run_table):
    message = "Drop one, not the gym"
    script = script_lookup(message, "all", 5) | {'gym" ->': ' ["Drop the gym"]\n'}
    (turn,) = run_table(script | {"Drop the gym\n": {"delete(row_id=5)\n": 9}}, message)
    assert turn.answer.endswith("name only the items to change.")


def test_description_is_not_used_as_a_key(scripted, changes):
    def search(query: str) -> list[dict]:
        """Search the tickets."""
        return [{"key": "T-4", "title": f"{query} jams"}]

    @tool(writes=True)
    def close(key: str) -> None:
        """Close a ticket."""
        changes.append(key)

    script = {"the printer\n": 'close(key="printer")\n', "needs key\n": 'search(query="printer")\n'}
    scripted(script | {"}]\n": {'close(key="T-4")\n': 9}})
    run_conversation("Close the printer", agent=create_agent(tools=[search, close]))
    assert changes == ["T-4"]


def test_write_resumes_if_the_model_loses_track_after_the_lookup(run_table, changes):
    script = script_lookup("Delete the gym", "gym", 5)
    script |= YES | {"}]\n": {"delete(row_id=5)\n": 0.3, "other()\n": 0.7}}
    question_turn, _ = run_table(script, "Delete the gym", "yes")
    assert ("Shall I run `delete(row_id=5)`" in question_turn.answer, changes) == (True, [5])


@pytest.mark.parametrize(
    ("match", "shown"),
    [(" delete\n", "delete(row_id=5)"), (" nothing\n", "add(name='gym', amount=5)")],
)
def test_write_that_the_descriptions_do_not_support_is_replaced_or_confirmed(
    run_table, changes, match, shown
):
    drift = {'add(name="gym", amount=5)\n': 8, "delete(row_id=5)\n": 2}
    script = {"the gym\n": 'find(name="gym")\n', "}]\n": drift, "asks for:": match}
    (turn,) = run_table(script, "Delete the gym")
    assert changes == []
    assert f"Shall I run `{shown}`" in turn.answer


def test_descriptions_are_matched_to_the_command_without_its_negation(run_table):
    message = "Don't add tea, delete row 2"
    script = {f"{message}\n": {'add(name="tea", amount=2)\n': 0.8, "delete(row_id=2)\n": 0.2}}
    script |= {'row 2" ->': ' ["Delete row 2"]\n', "2 is:": " id", "spares:": ' "tea"\n'}
    script |= {"asks for:": {" add\n": 1}, '"Delete row 2" asks for:': {" delete\n": 99}}
    (turn,) = run_table(script, message)
    assert turn.answer.startswith("Shall I run `delete(row_id=2)`")


def test_improbable_id_of_an_undescribed_row_is_not_offered(run_table, changes):
    guesses = {f"delete(row_id={row['id']})\n": 9 for row in ROWS}
    (turn,) = run_table({"yacht\n": 'find(name="all")\n', "}]\n": guesses}, "Of all, delete yacht")
    assert (changes, turn.answer.endswith("I need it to run delete.")) == ([], True)


@pytest.fixture
def run_coupons(scripted, changes):
    def search(text: str = "") -> list[dict]:
        """Search the coupons."""
        return [{"code": "CREW", "note": "staff"}] if text in "staff" else []

    @tool(writes=True)
    def set_active(code: str, active: bool) -> None:
        """Enable or disable a coupon."""
        changes.append((code, active))

    @tool(writes=True)
    def delete(code: str) -> None:
        """Delete a coupon."""
        changes.append(code)

    def run(script, *messages):
        scripted(script_match(script) | script)
        return run_conversation(*messages, agent=create_agent(tools=[search, set_active, delete]))

    return run


@pytest.mark.parametrize("query", ["staff", "the staff coupon"])
def test_improbable_key_is_looked_up_and_then_listed(run_coupons, changes, query):
    guesses = {f'delete(code="{code}")\n': 1 for code in ("staff", "STAFF1", "x")}
    script = {"coupon\n": guesses, "needs code\n": {f'search(text="{query}")\n': 9}}
    run_coupons(script | {"}]\n": {'delete(code="CREW")\n': 99}}, "Delete the staff coupon")
    assert changes == ["CREW"]


def test_control_flow_tool_is_not_called_to_list_ids(scripted):
    @tool(writes=True)
    def delete(row_id: int) -> None:
        """Delete a row."""

    guesses = {f"delete(row_id={row_id})\n": 1 for row_id in (70, 80, 90)}
    scripted({"the gym\n": guesses, "row_id\n": {"exit_loop()\n": 1, "other()\n": 99}})
    (turn,) = run_conversation("Delete the gym", agent=create_agent(tools=[delete, exit_loop]))
    assert (list_steps(turn), turn.answer.endswith("I need it to run delete.")) == ([], True)


def test_boolean_argument_is_shown_for_confirmation(run_coupons):
    script = {"leaked\n": 'set_active(code="A1", active=False)\n', 'leaked" is:': " statement"}
    (turn,) = run_coupons(script, "A1 leaked")
    assert turn.answer.startswith("Shall I run `set_active(code='A1', active=False)`?")


def test_improbable_results_are_not_passed_as_a_key(run_coupons, changes):
    guesses = {"delete(code=RESULTS)\n": 1, "delete(code=7": 99}
    run_coupons({"yacht\n": 'search(text="yacht")\n', "# -> []\n": guesses}, "Delete yacht")
    assert changes == []


@pytest.mark.parametrize(("rival_weight", "expected"), [(0.05, [("tea", 2)]), (0.3, [])])
def test_write_is_confirmed_if_another_description_fits_too(
    run_table, changes, rival_weight, expected
):
    matches = {"asks for:": {" add\n": 1, " delete\n": rival_weight}}
    run_table({"Request: Do tea 2\n": 'add(name="tea", amount=2)\n'} | matches, "Do tea 2")
    assert changes == expected


@pytest.mark.parametrize(("weight", "expected"), [(2, "CREW"), (9, "staff")])
def test_key_is_looked_up_unless_the_model_is_sure_of_it(run_coupons, changes, weight, expected):
    guesses = {'delete(code="staff")\n': weight, 'delete(code="x")\n': 1}
    script = {"coupon\n": guesses, "needs code\n": {'search(text="staff")\n': 99}}
    run_coupons(script | {"}]\n": {'delete(code="CREW")\n': 999}}, "Delete the staff coupon")
    assert changes == [expected]


def test_value_after_a_correction_word_is_not_exempt(run_table):
    message = "Too low, make it 7"
    script = {"ake it 7\n": 'add(name="it", amount=7)\n', "spares:": ' "7"\n'}
    (turn,) = run_table(script | {'7" ->': ' ["Make it 7"]\n'}, message)
    assert turn.answer.startswith("Shall I run `add(name='it', amount=7)`")


@pytest.mark.parametrize(("reply", "expected"), [("yes", [("a `b`", 3)]), ("no", [])])
@pytest.mark.parametrize("message", ["a `b` was 3", "a `b` 花了 3 块钱", "a `b` 花費 3 塊錢"])
def test_agent_tool_runs_the_call_that_the_user_confirms(
    scripted, create_table_agent, changes, message, reply, expected
):
    script = {f"{message}\n": 'add(name="a `b`", amount=3)\n', f'{message}" is:': " statement"}
    scripted(WRITERS | YES | NO | script_match(script) | script | {"Best helper:": " agent\n\n"})
    root = create_agent("root", tools=[AgentTool(create_table_agent())])
    run_conversation(message, reply, reply, agent=root)
    assert changes == expected


@pytest.mark.parametrize(
    "line",
    [
        "Shall I run `save(content='Oslo…')`? Answer yes or no.",
        "Shall I run `save(content=open('x'))`? Answer yes or no.",
        "Found `delete(row_id=1)`",
    ],
)
def test_only_a_complete_confirmation_is_parsed(line):
    assert parse_confirmation(line) == []


def test_second_item_is_offered_if_the_model_stops_after_the_first(run_table, changes):
    message = "Delete gym and taxi"
    script = YES | {
        f"{message}\n": 'find(name="gym")\n',
        "Request: Delete taxi\n": 'find(name="taxi")\n',
        '"gym"}]\n': {"delete(row_id=5)\n": 99},
        '"taxi"}]\n': {"delete(row_id=2)\n": 99},
        f'"{message}" ->': ' ["Delete gym", "Delete taxi"]\n',
    }
    run_table(script, message, "yes")
    assert changes == [5, 2]


def test_number_that_is_a_quantity_is_not_used_as_an_id(run_table, changes):
    script = script_lookup("Delete the $2 gym", "gym", 5) | {"2 is:": " quantity"}
    run_table(script | {"Delete the $2 gym\n": "delete(row_id=2)\n"}, "Delete the $2 gym")
    assert changes == [5]


@pytest.mark.parametrize("label", ["refusal", "question", "maybe"])
def test_message_that_is_no_command_changes_nothing(run_table, changes, label):
    script = {"row 2\n": "delete(row_id=2)\n", "2 is:": " id", 'row 2" is:': f" {label}"}
    (turn,) = run_table(script, "About row 2")
    assert (changes, "I have not run delete" in turn.answer) == ([], True)


def test_read_only_tool_answers_a_question_without_confirmation(run_table):
    (turn,) = run_table({"gym?\n": 'find(name="gym")\n', 'gym?" is:': " question"}, "Any gym?")
    assert turn.answer == "Find (name: gym):\n- id: 5, name: gym"


def test_row_that_the_message_does_not_name_needs_confirmation(run_table, changes):
    script = {"Delete all gyms\n": 'find(name="all")\n', "}]\n": {"delete(row_id=1)\n": 9}}
    (turn,) = run_table(script, "Delete all gyms")
    assert changes == []
    assert "Shall I run `delete(row_id=1)` (id: 1, name: coffee)?" in turn.answer


def test_id_of_a_neighbouring_row_is_replaced_by_the_described_one(run_table):
    script = {"the gym\n": 'find(name="all")\n', "}]\n": {"delete(row_id=2)\n": 9}}
    (turn,) = run_table(script, "Of all, delete the gym")
    assert "Shall I run `delete(row_id=5)`" in turn.answer


def test_command_to_read_changes_nothing(run_table, changes):
    script = {"the gym\n": 'find(name="gym")\n', "}]\n": {"delete(row_id=5)\n": 9}}
    (turn,) = run_table(script | {"changes:": " none", "asks for:": " find\n"}, "Find the gym")
    assert (changes, turn.answer) == ([], "Find (name: gym):\n- id: 5, name: gym")


@pytest.mark.parametrize(("count", "is_offered"), [("one", False), ("two", True)])
def test_second_kind_of_write_never_runs_unconfirmed(run_table, changes, count, is_offered):
    script = {"at 2\n": 'add(name="tea", amount=2)\n', "# -> null\n": {"delete(row_id=2)\n": 9}}
    (turn,) = run_table(script | {"changes:": f" {count}", "2 is:": " id"}, "Add tea at 2")
    assert (changes, "`delete(row_id=2)`" in turn.answer) == ([("tea", 2)], is_offered)


def test_first_choice_is_confirmed_if_no_change_is_recognized(run_table):
    (turn,) = run_table(script_lookup("Drop gym", "gym", 5) | {"changes:": " none"}, "Drop gym")
    assert "Shall I run `delete(row_id=5)`" in turn.answer


def test_excluded_row_is_not_changed(run_table, changes):
    message = "Of all, delete the coffee, not the taxi"
    script = {
        f"{message}\n": 'find(name="all")\n',
        "}]\n": {"delete(row_id=1)\ndelete(row_id=2)\n": 9},
        "spares:": ' "the taxi"\n',
    }
    run_table(script, message)
    assert changes == [1]


@pytest.mark.parametrize(
    ("reply", "script", "expected"),
    [("yes", YES, [("tea", 3)]), ("no", NO, []), ("yes, but 4", {'4" is:': " other"}, [])],
)
def test_only_yes_runs_the_confirmed_call(run_table, changes, reply, script, expected):
    doubt = {"tea was 3\n": 'add(name="tea", amount=3)\n', 'was 3" is:': " statement"}
    question_turn, _ = run_table(doubt | script, "The tea was 3", reply)
    assert "Shall I run `add(name='tea', amount=3)`?" in question_turn.answer
    assert changes == expected


def test_value_that_the_message_corrects_is_never_offered(run_table, changes):
    script = YES | {
        "tea at 20, no, 30\n": 'add(name="tea", amount=20)\n',
        "tea at 30\n": 'add(name="tea", amount=30)\n',
        'no, 30" ->': ' ["Add tea at 30"]\n',
        "spares:": ' "tea"\n',
    }
    question_turn, _ = run_table(script, "Add tea at 20, no, 30", "yes")
    assert "Shall I run `add(name='tea', amount=30)`?" in question_turn.answer
    assert changes == [("tea", 30)]


def test_row_after_an_exception_is_never_offered(run_table, changes):
    message = "Delete all except the gym"
    spans = {' "the gym"\n': 0.4, ' "all"\n': 0.3, ' "Delete"\n': 0.3}
    script = {"spares:": spans}
    (turn,) = run_table(script_lookup(message, "gym", 5) | script, message)
    assert (changes, "name only the items to change" in turn.answer) == ([], True)


def test_exception_still_holds_after_a_confirmation(run_table, changes):
    message = "Delete row 1, apart from row 2"
    script = YES | {
        f"{message}\n": "delete(row_id=1)\n",
        '# -> "Deleted."\n': {"delete(row_id=2)\n": 99},
        'row 2" is:': {" command": 0.2, " statement": 0.8},
        ", 1 is:": " id",
        ", 2 is:": " id",
        "spares:": ' "row 2"\n',
    }
    run_table(script, message, "yes", "yes")
    assert changes == [1]


@pytest.mark.parametrize("clause", ["keep the taxi", "but not the taxi", "taxi 别动", "除了 taxi"])
def test_exception_that_the_classifier_overlooks_stops_the_write(run_table, changes, clause):
    message = f"Delete the gym, {clause}"
    run_table(script_lookup(message, "taxi", 2), message)
    assert changes == []


def test_command_beside_a_refusal_is_confirmed(run_table, changes):
    message = "Don't touch the taxi, delete the gym"
    script = script_lookup(message, "gym", 5) | YES | {f'"{message}" is:': " refusal"}
    question_turn, _ = run_table(script | {"spares:": ' "the taxi"\n'}, message, "yes")
    assert ("Shall I run `delete(row_id=5)`" in question_turn.answer, changes) == (True, [5])


@pytest.mark.parametrize(("subject", "expected"), [("you", [("tea", 3)]), ("I", [])])
def test_polite_question_is_a_command(run_table, changes, subject, expected):
    script = {"tea at 3?\n": 'add(name="tea", amount=3)\n', 'at 3?" is:': " question"}
    run_table(script, f"Could {subject} add tea at 3?")
    assert changes == expected


@pytest.mark.parametrize(("count", "expected"), [("3", 3), ("1", 1)])
def test_write_is_repeated_as_often_as_requested(run_table, changes, count, expected):
    call = 'add(name="tea", amount=4)\n'
    script = YES | {"teas at 4\n": call, "# -> null\n": {call: 9}, "times: ": count}
    run_table(script, "Add three teas at 4", "yes", "yes", "yes")
    assert changes == [("tea", 4)] * expected


def test_writes_that_differ_only_in_long_text_both_run(run_table, changes):
    first, second = (f"{word} {'and so on ' * 6}to the end" for word in ("Start", "Begin"))
    calls = [f'add(name="{text}", amount=1)\n' for text in (first, second)]
    run_table({"at 1\n": calls[0], calls[0]: calls[1]}, f"Add {first} and {second} at 1")
    assert changes == [(first, 1), (second, 1)]


def test_call_without_arguments_is_confirmed_if_the_message_has_an_exception(scripted, changes):
    @tool(writes=True)
    def delete_all() -> None:
        """Delete every row."""
        changes.append("all")

    scripted({"but the gym\n": "delete_all()\n"})
    (turn,) = run_conversation("Delete all but the gym", agent=create_agent(tools=[delete_all]))
    assert (changes, turn.answer.startswith("Shall I run `delete_all()`?")) == ([], True)


def test_confirmation_survives_a_restart_and_is_used_once(scripted, create_table_agent, changes):
    doubt = {"tea was 3\n": 'add(name="tea", amount=3)\n', 'was 3" is:': " statement"}
    for message in ("The tea was 3", "yes", "yes"):
        scripted(WRITERS | doubt | YES)
        runner = create_runner(agent=create_table_agent())
        runner.session_service = SqliteSessionService("sessions.db")
        run_conversation(message, runner=runner)
    assert changes == [("tea", 3)]


@pytest.mark.parametrize(("weight", "expected"), [(9, "Shall I run"), (0.1, "What is the amount?")])
def test_value_from_the_instruction_must_be_likely(scripted, weight, expected):
    @tool(writes=True)
    def add(amount: int) -> None:
        """Add a row."""

    guesses = {f"add(amount={amount})\n": 1 for amount in (70, 80, 90)}
    scripted({"Add tea\n": guesses, "costs 3.\n": {"add(amount=3)\n": weight}})
    agent = create_agent(instruction="Tea costs 3.", tools=[add])
    assert run_conversation("Add tea", agent=agent)[0].answer.startswith(expected)


@pytest.mark.parametrize(("name", "expected"), [("Ann", ["alee"]), ("Zoe", [])])
def test_rejected_key_is_looked_up_and_the_corrected_call_is_confirmed(
    scripted, changes, name, expected
):
    def search(query: str) -> list[dict]:
        """Search the users."""
        return [{"user_key": "alee", "name": "Ann Lee"}, {"user_key": "bkim", "name": "Bob Kim"}]

    @tool(writes=True)
    def pause(username: str) -> str:
        """Pause a user."""
        if username != "alee":
            raise ToolError("No such user.")
        changes.append(username)
        return "Paused."

    @tool(writes=True)
    def resume(username: str) -> None:
        """Resume a user."""

    script = {f"Pause {name}\n": f'pause(username="{name}")\n', "asks for:": " pause\n"}
    script |= {"needs username\n": {f'search(query="{name}")\n': 9}}
    scripted(script | YES | {"}]\n": {'pause(username="alee")\n': 99}})
    agent = create_agent(tools=[search, pause, resume])
    first, _ = run_conversation(f"Pause {name}", "yes", agent=agent)
    assert (list_steps(first), changes) == ([[(name,)], [(name,)]], expected)


def test_reason_in_a_message_is_not_restated_as_a_command(run_table, changes):
    script = {"the gym. Tea is 3\n": 'find(name="gym")\n', "}]\n": {"delete(row_id=5)\n": 9}}
    script |= {'is 3" ->': ' ["Drop the gym", "Tea is 3"]\n', '"Tea is 3" is:': " statement"}
    script |= {"Request: Tea is 3\n": {'add(name="Tea", amount=3)\n': 9}, "changes:": " two"}
    (turn,) = run_table(script, "Drop the gym. Tea is 3")
    assert (changes, "Shall I run" in turn.answer) == ([5], False)


def test_invented_id_is_never_offered(run_table):
    (turn,) = run_table({"the yacht\n": "delete(row_id=77)\n"}, "Delete the yacht")
    assert turn.answer == "What is the row id? I need it to run delete."


def test_missing_value_is_asked_for_and_not_invented(run_table, changes):
    script = {
        "Request: Add a tea\n": {
            'add(name="tea", amount=20)\n': 0.3,
            'add(name="tea", amount=9': 0.7,
        },
        "Meaning:": " own words\n\n",
        "Follow-up: three\n": 'add(name="tea", amount=3)\n',
    }
    question_turn, _ = run_table(script, "Add a tea", "three")
    assert question_turn.answer == "What is the amount? I need it to run add."
    assert changes == [("tea", 3)]


def test_results_feed_three_steps_and_a_later_turn(scripted):
    def double(number: int) -> int:
        """Double a number."""
        return 2 * number

    def is_even(number: int) -> bool:
        """Check a number."""
        return number % 2 == 0

    scripted(
        {
            "Quadruple 3 and check it\n": "double(number=3)\nis_even(number=3)\n",
            "# -> 6\n": {"double(number=6)\n": 9},
            "# -> 12\n": "is_even(number=12)\n",
            "Double that\n": "double(number=12)\n",
            "What came out?\n": "show_earlier_results()\n",
        }
    )
    messages = "Quadruple 3 and check it", "Double that", "What came out?"
    first, second, third = run_conversation(*messages, agent=create_agent(tools=[double, is_even]))
    assert list_steps(first) == [[(3,)], [(6,)], [(12,)]]
    assert first.answer.endswith("Double (number: 6): 12\n\nIs even (number: 12): yes")
    assert second.answer == "Double (number: 12): 24"
    assert (list_steps(third), first.answer in third.answer) == ([], True)


def test_long_result_keeps_the_record_that_a_follow_up_refers_to(scripted):
    def list_rows() -> list[dict]:
        """List the rows."""
        return [{"id": index, "name": f"filler {index}"} for index in range(40)] + ROWS

    engine = scripted({"the gym?\n": "list_rows()\n"})
    run_conversation("Where is the gym?", "Open it", agent=create_agent(tools=[list_rows]))
    prompt = next(text for text in engine.prompts if text.endswith("Open it\n"))
    assert '# -> {"id": 5, "name": "gym"}, ' in prompt


def test_sticky_argument_lasts_for_the_chat(scripted, service):
    call = 'get_weather(city="{}", when=None, about=None, units={})\n'
    scripted(
        {
            "Oslo in F\n": call.format("Oslo", '"imperial"'),
            "Lima?\n": call.format("Lima", None),
        }
    )
    agent = create_agent(tools=[tools.get_weather])
    assert list_steps(run_conversation("Oslo in F", "Lima?", agent=agent)[1]) == [
        [("Lima", "imperial")]
    ]


def test_one_answer_resumes_every_turn_that_waited_for_it(scripted):
    script = {f"Bend {day}?\n": f'look(city="Bend", day="{day}")\n' for day in ("Monday", "Friday")}
    scripted(script | {"Meaning:": {" no answer\n\n": 0.1}, "Texas\nMeaning:": " choice 2\n\n"})
    turns = run_conversation(
        "Bend Monday?", "Bend Friday?", "Texas", agent=create_agent(tools=[look])
    )
    assert list_steps(turns[-1]) == [[("Bend, Texas", "Monday"), ("Bend, Texas", "Friday")]]


def test_error_that_asks_nothing_is_not_an_open_question(scripted):
    def fail(name: str) -> dict:
        """Fail."""
        return {"status": "error", "error_message": "The service is down."}

    script = {"Try x\n": 'fail(name="x")\n', "Oslo?\n": 'look(city="Oslo", day=None)\n'}
    scripted(script | {"Meaning:": " own words\n\n"})
    turns = run_conversation("Try x", "Oslo?", agent=create_agent(tools=[fail, look]))
    assert turns[1].answer.startswith("Oslo, today")


def test_user_message_that_starts_like_a_relayed_one_is_answered(scripted):
    scripted({f"{city}?\n": f'look(city="{city}", day=None)\n' for city in ("Lima", "Oslo")})
    messages = "Lima?", "For context: I am away. Oslo?"
    assert run_conversation(*messages, agent=create_agent(tools=[look]))[1].answer[:4] == "Oslo"
