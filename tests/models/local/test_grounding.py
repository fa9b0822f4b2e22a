"""The grounding of a value in the request and in tool results."""

import pytest

from weatherkit.models.local.planning.grounding import Evidence, Grounding
from weatherkit.models.local.transcript import Call

INVENTED, INFERRED, STATED = Grounding
TABLES = [
    [
        {"id": 11, "name": "black coffee"},
        {"id": 12, "name": "iced coffee"},
        {"id": 13, "name": "gym"},
    ],
    {"rows": [[11, "black coffee"], [12, "iced coffee"], [13, "gym"]], "count": 3},
    {"11": "black coffee", "12": "iced coffee", "13": "gym"},
    "11: black coffee\n12: iced coffee\n13: gym",
    "#11 black coffee, #12 iced coffee, #13 gym",
]


@pytest.mark.parametrize(
    ("message", "value", "expected"),
    [
        ("Send twenty-five dollars", 25, STATED),
        ("转三十五块", 35.0, STATED),
        ("Pay 1,200.50", 1200.5, STATED),
        ("Turn off device_2", "OFF", STATED),
        ("Check 7 and 11", [7, 11], STATED),
        ("Send 50", -50, INFERRED),
        ("at 7%", 0.07, INFERRED),
        ("Weather in Hyderabad", "Hyderabad, India", INFERRED),
        ("Add a haircut", 20, INVENTED),
        ("Send 150", 50, INVENTED),
        ("Pay Joanna", "Ann", INVENTED),
        ("Check 7", [7, 11], INVENTED),
        ("Check it", [], INVENTED),
    ],
)
def test_value_is_graded_against_the_request(message, value, expected):
    assert Evidence(message).grade_value(value) is expected


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(
    ("message", "row_id", "expected"),
    [
        ("Delete the gym", 13, STATED),
        ("Delete the iced coffee", 12, STATED),
        ("Delete the iced coffee", 11, INFERRED),
        ("Delete the coffee", 11, INFERRED),
        ("Delete the gym", 11, INFERRED),
        ("Delete the gym", 14, INVENTED),
    ],
)
def test_id_is_stated_only_if_the_request_singles_out_its_record(table, message, row_id, expected):
    listing = Call("list_rows", {}, {"result": table})
    assert Evidence(message, [listing]).grade_value(row_id) is expected


@pytest.mark.parametrize("listing", ["Task 2: pay the rent", "Task 1: swim\nTask 2: pay the rent"])
def test_common_words_do_not_single_out_a_record(listing):
    calls = [Call("list_tasks", {}, {"result": listing})]
    assert (
        Evidence("Finish the yacht task", calls, common_terms={"task"}).grade_value(2) is INFERRED
    )


def test_only_result_of_an_earlier_turn_is_not_stated():
    added = Call("add", {}, {"id": 6, "name": "tea"})
    assert Evidence("Delete the gym", earlier_calls=[added]).grade_value(6) is INFERRED
