"""The baseline, as tutorials write it: ADK, LiteLLM and a blocking `requests.get`."""

import os

import requests
from google.adk import Agent
from google.adk.models.lite_llm import LiteLlm


def get_weather(city: str) -> dict[str, str]:
    """Get the current weather in a city."""
    # No geocoding, forecast or air quality, so that the baseline does the minimum of work.
    query = {"latitude": "0", "longitude": "0", "current": "temperature_2m"}
    response = requests.get(f"{os.environ['OPEN_METEO_URL']}/v1/forecast", query, timeout=10)
    temperature = response.json()["current"]["temperature_2m"]
    return {"status": "success", "report": f"{city}: {temperature}°C"}


root_agent = Agent(
    name="tutorial",
    model=LiteLlm(model=os.environ["MODEL"]),
    instruction="Answer questions about the weather.",
    tools=[get_weather],
)
