"""The fastest peer: the OpenAI Agents SDK with an async tool.

With --port, it serves the routes of `adk api_server` that the benchmarks use, and stores each chat
in the SDK's SQLite session. Otherwise it runs in process with no store: each input line is a JSON
list of questions, which it asks concurrently before it prints the seconds and the answers.
"""

import argparse
import asyncio
import json
import os
import sys
import time

import aiohttp
import uvicorn
from agents import (
    Agent,
    OpenAIChatCompletionsModel,
    Runner,
    SQLiteSession,
    function_tool,
    set_tracing_disabled,
)
from fastapi import FastAPI
from openai import AsyncOpenAI


def create_agent(http_client: aiohttp.ClientSession, tool_use_behavior: str) -> Agent:
    """Return an agent whose one tool fetches a temperature with `http_client`."""
    path = "/v1/forecast" if http_client.connector.limit else "/unlimited"

    @function_tool
    async def get_weather(city: str) -> str:
        """Get the current weather in a city."""
        query = {"latitude": "0", "longitude": "0", "current": "temperature_2m"}
        async with http_client.get(os.environ["OPEN_METEO_URL"] + path, params=query) as response:
            current = (await response.json()).get("current")
        result = {"report": f"{city}: {current['temperature_2m']}°C"} if current else {}
        return json.dumps(result, ensure_ascii=False)

    client = AsyncOpenAI(base_url=os.environ["OPENAI_API_BASE"])
    return Agent(
        "peer",
        instructions="Answer on the weather.",
        model=OpenAIChatCompletionsModel("scripted", client),
        tools=[get_weather],
        tool_use_behavior=tool_use_behavior,
    )


async def serve_http(agent: Agent, port: int) -> None:
    """Serve `agent` on `port`, with one open SQLite session for each user."""
    app, sessions = FastAPI(), {}

    @app.get("/list-apps")
    async def list_apps() -> list[str]:
        return [agent.name]

    @app.post("/apps/peer/users/{user_id}/sessions")
    async def create_session(user_id: str) -> None:
        sessions[user_id] = SQLiteSession(user_id, f"sessions-{port}.db")

    @app.post("/run")
    async def run_turn(turn: dict) -> list[dict]:
        question = turn["newMessage"]["parts"][0]["text"]
        run = await Runner.run(agent, question, session=sessions[turn["userId"]])
        return [{"content": {"parts": [{"text": run.final_output}]}}]

    await uvicorn.Server(uvicorn.Config(app, port=port)).serve()


async def answer_input_lines(agent: Agent) -> None:
    """Answer each list of questions on standard input."""
    for line in sys.stdin:
        start_time = time.perf_counter()
        runs = await asyncio.gather(*(Runner.run(agent, question) for question in json.loads(line)))
        answers = [run.final_output for run in runs]
        print(json.dumps([time.perf_counter() - start_time, answers]), flush=True)


async def main() -> None:
    """Answer each line of questions on standard input."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int)
    parser.add_argument("max_connections", type=int, help="to the weather service; 0 for no limit")
    parser.add_argument("tool_use_behavior", nargs="?", default="run_llm_again")
    options = parser.parse_args()
    set_tracing_disabled(True)
    connector = aiohttp.TCPConnector(limit=options.max_connections)
    async with aiohttp.ClientSession(connector=connector) as http_client:
        agent = create_agent(http_client, options.tool_use_behavior)
        await (serve_http(agent, options.port) if options.port else answer_input_lines(agent))


asyncio.run(main())
