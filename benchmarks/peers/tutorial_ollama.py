"""The embedded model's baseline: ADK's quickstart agent on Ollama. Its tools are minimal."""

import os
from datetime import datetime

import requests
from google.adk import Agent
from google.adk.models.lite_llm import LiteLlm


def get_weather(city: str) -> dict[str, str]:
    """Retrieves the current weather report for a specified city."""
    url = f"{os.environ['OPEN_METEO_URL']}/v1/forecast?latitude=0&longitude=0"
    current = requests.get(url, {"current": "temperature_2m"}, timeout=10).json()["current"]
    return {"status": "success", "report": f"It is {current['temperature_2m']}°C in {city}."}


def get_current_time(city: str) -> dict[str, str]:
    """Returns the current time in a specified city."""
    return {"status": "success", "report": f"The time in {city} is {datetime.now():%H:%M}."}


root_agent = Agent(
    name="weather_time_agent",
    model=LiteLlm(model="ollama_chat/smol-peer"),
    instruction="You are a helpful agent who answers questions on the time and weather in a city.",
    tools=[get_weather, get_current_time],
)
