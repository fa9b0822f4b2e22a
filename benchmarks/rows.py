"""The rows that `make eval` scores. docs/embedded-model.md describes their fields."""

import json
from pathlib import Path
from typing import Any

from tests.shared import ROOT

Row = dict[str, Any]

ANY = "*"  # any value that the tool understands
SHARED_CASES = ROOT.parent / "shared" / "cases"
# The labels of dialogues.jsonl, as our arguments.
DAYS = {"week": "this week", "next_week": "next week", "days:2": "2 days"}
TOPICS = {"which_day": ["temperature", "rain"], "uv": ["uv", "sun"]}


def load_all_rows() -> list[Row]:
    """Return every row, each with the name of its `set`."""
    directory = Path(__file__).parent
    sets = {
        "questions": load_rows(directory / "questions.jsonl"),
        "conversations": load_rows(directory / "conversations.jsonl"),
        "public questions": [
            *map(_convert_public_question, load_rows(SHARED_CASES / "questions.jsonl"))
        ],
        "public dialogues": [
            _convert_public_dialogue(row) | {"held_out": index > 0 and index % 3 == 0}
            for index, row in enumerate(load_rows(SHARED_CASES / "dialogues.jsonl"))
        ],
    }
    return [row | {"set": name} for name, rows in sets.items() for row in rows]


def load_rows(path: Path) -> list[Row]:
    """Return the rows of a JSON Lines file, or none if it is absent."""
    if not path.exists():
        print(f"Skipping {path}: it is other people's data, not part of this repository.")
        return []
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def _convert_public_question(row: Row) -> Row:
    """Convert a public single question to a row with its expected calls."""
    tools = {
        "weather": {"tool": "get_weather", "when": ANY, "units": ANY},
        "time": {"tool": "get_current_time"},
    }
    places = zip(row["places"], row.get("expect", []), strict=False)
    cities = [{"city": city, "at": point} for city, point in places] or [{"city": ""}]
    calls = [tools[row["intent"]] | city for city in cities if row["intent"] in tools]
    return {"agent": "multi_tool_agent", "turns": [row["text"]], "calls": calls}


def _convert_public_dialogue(row: Row) -> Row:
    """Convert a public dialogue to a row with the expected calls of its last turn."""
    common = {"agent": "multi_tool_agent", "turns": row["turns"]}
    if row["ask"] == "thanks":
        return common | {"calls": [], "reply": "thanks"}
    day = DAYS.get(row["when"], (row["when"] or "today").replace("_", " "))
    call = {"tool": "get_weather", "days": f"{day} next week" if "week_offset" in row else day}
    if row["ask"] != "general" and "also" not in row:
        call["about"] = TOPICS.get(row["ask"], [row["ask"]])
    if row["city"]:
        return common | {"calls": [call | {"city": row["city"], "at": row}]}
    return common | {"calls": [call | {"city": ""}], "home": "Leeds"}
