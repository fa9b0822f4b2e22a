"""Tests of the tools. A script stands in for the model, so they need no key and no download.

Each step of a script is one model reply. `adk eval` tests a real model's choices.
"""

import re

from weatherkit.testing import ScriptedModel, ask, call, retell

from .agent import root_agent

ADD_QUESTION = "Add two tasks: buy milk, and pay the rent"
ADD_STEPS = [[call("add_task", title="buy milk"), call("add_task", title="pay the rent")], retell]


def test_id_from_list_tasks_completes_that_task():
    def complete_rent_task(results):
        task_id = re.search(r"(\d+): pay the rent", results[0]["report"])[1]
        return call("complete_task", task_id=int(task_id))

    model = ScriptedModel(
        *ADD_STEPS, call("list_tasks"), complete_rent_task, retell, call("list_tasks"), retell
    )
    chat = ask(root_agent, ADD_QUESTION, "Mark the rent as done", "Show my tasks", model=model)
    assert chat.answer == "- Task 1: buy milk (open)\n- Task 2: pay the rent (done)"


def test_unknown_id_returns_error_and_changes_nothing():
    model = ScriptedModel(
        *ADD_STEPS, call("complete_task", task_id=9), retell, call("list_tasks"), retell
    )
    chat = ask(root_agent, ADD_QUESTION, "Mark task 9 as done", "Show my tasks", model=model)
    assert {"status": "error", "error_message": "There is no task 9."} in chat.results
    assert chat.answer == "- Task 1: buy milk (open)\n- Task 2: pay the rent (open)"
