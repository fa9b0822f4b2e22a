"""A chain: one tool's results become another tool's input."""

from google.adk import Agent

from weatherkit import guards, pick_model
from weatherkit.tools import get_weather, prefetch_weather, write_file

root_agent = Agent(
    name="weather_writer_agent",
    model=pick_model(),
    description="Reports the weather for any city, and saves the report to a file on request.",
    instruction="""\
You answer questions about the weather, in the user's language, and save reports when asked to.
Take what a follow-up leaves out from the conversation. Make independent tool calls in one step.
Write a file only after their results have come back, and never save a failed result.
State no reading that a tool did not return, and keep the provider's credit.
If a tool lists several places, ask which is meant. For other topics, say what you can do.
""",
    tools=[get_weather, write_file],
    **guards(before_agent_callback=prefetch_weather),  # fetches while the model decides
)
