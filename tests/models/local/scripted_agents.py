"""Agents on the embedded model, with tools whose results are easy to tell apart."""

from google.adk import Agent

from tests.conversation import run_conversation
from weatherkit import guards
from weatherkit.errors import ToolError
from weatherkit.language import Text
from weatherkit.models.local import LocalLlm
from weatherkit.toolcall import reads, tool

DEGREES = {"Oslo": 3.5, "Lima": 21.5, "Rome": 14.5, "Bend, Oregon": 7.5, "Bend, Texas": 30.5}
WHICH = Text("Which one? Bend, Oregon or Bend, Texas.", "")
UNKNOWN = Text("Which city?", "")


def format_report(city, day="today"):
    return f"{city}, {day}\n- Sky: clear, high {DEGREES[city]}°C"


@tool(read_only=True)
@reads(city=lambda text: text if text in (*DEGREES, "Bend") else None)
def look(city: str = "", day: str = "today") -> str:
    """Look at the sky."""
    if city == "Bend":
        raise ToolError(WHICH).offering(["Bend, Oregon", "Bend, Texas"])
    if city not in DEGREES:
        raise ToolError(UNKNOWN)
    return format_report(city, day)


@tool(writes=True)
def save(content: str, name: str = "") -> str:
    """Save a text."""
    return "Saved."


def format_look_calls(*cities, day=None):
    """As the model writes it."""
    formatted = (f'"{item}"' if item else None for item in (day, *cities))
    day, *cities = formatted
    return "".join(f"look(city={city}, day={day})\n" for city in cities)


def format_save_call(name=None, content="RESULTS"):
    return f"save(content={content}, name={name and f'{chr(34)}{name}{chr(34)}'})\n"


def create_agent(name="agent", **options):
    return Agent(name=name, model=LocalLlm(), **options, **guards())


def run_local_conversation(*questions, root=None, **options):
    return run_conversation(*questions, agent=root or create_agent(tools=[look, save]), **options)


def list_steps(turn):
    """The arguments of each step's calls."""
    calls_by_event = (event.get_function_calls() for event in turn.events)
    return [[tuple(call.args.values()) for call in step] for step in calls_by_event if step]


def list_saved(*turns):
    calls = (c for turn in turns for event in turn.events for c in event.get_function_calls())
    return [(c.args.get("name"), c.args["content"]) for c in calls if c.name == "save"]
