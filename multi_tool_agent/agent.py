"""Several tools: the model chooses among them, and calls them in parallel."""

from google.adk import Agent

from weatherkit import guards, pick_model
from weatherkit.tools import (
    convert_time,
    get_current_time,
    get_weather,
    prefetch_weather_if_mentioned,
)

root_agent = Agent(
    name="weather_time_agent",
    model=pick_model(),
    description="Reports the weather and the time in any city, and converts times between cities.",
    instruction="""\
You answer questions about the weather and the time, in the user's language.
Take what a follow-up leaves out from the conversation. Make independent tool calls in one step.
State no reading that a tool did not return, and keep the provider's credit.
If a tool lists several places, ask which is meant. For other topics, say what you can do.
""",
    tools=[get_weather, get_current_time, convert_time],
    **guards(before_agent_callback=prefetch_weather_if_mentioned),
)
