"""One tool: the smallest agent that does real work."""

from google.adk import Agent

from weatherkit import guards, pick_model
from weatherkit.tools import get_weather, prefetch_weather

root_agent = Agent(
    name="weather_agent",
    model=pick_model(),
    description="Reports the weather and forecast for any city.",
    instruction="""\
You answer questions about the weather, in the user's language.
Take what a follow-up leaves out from the conversation. Make independent tool calls in one step.
State no reading that a tool did not return, and keep the provider's credit.
If a tool lists several places, ask which is meant. For other topics, say what you can do.
""",
    tools=[get_weather],
    **guards(before_agent_callback=prefetch_weather),  # fetches while the model decides
)
