"""Stock ADK as a careful engineer would write it: an async tool that keeps to the request limit."""

import asyncio
import os
from functools import cache

import aiohttp
from google.adk import Agent
from google.adk.models.lite_llm import LiteLlm

REQUEST_SEMAPHORE = asyncio.Semaphore(5)


@cache
def get_client() -> aiohttp.ClientSession:
    """Return the shared HTTP client, which must be created inside the event loop."""
    return aiohttp.ClientSession(os.environ["OPEN_METEO_URL"])


async def get_weather(city: str) -> dict[str, str]:
    """Get the current weather in a city."""
    query = {"latitude": "0", "longitude": "0", "current": "temperature_2m"}
    async with REQUEST_SEMAPHORE, get_client().get("/v1/forecast", params=query) as response:
        current = (await response.json())["current"]
    return {"status": "success", "report": f"{city}: {current['temperature_2m']}°C"}


root_agent = Agent(
    name="careful",
    model=LiteLlm(model=os.environ["MODEL"]),
    instruction="Answer questions about the weather.",
    tools=[get_weather],
)
