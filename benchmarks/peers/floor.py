"""ADK's own cost: a stock agent whose model and tool use no CPU time and no network."""

import asyncio
import os
from collections.abc import AsyncGenerator

from google.adk import Agent
from google.adk.models import BaseLlm, LlmRequest, LlmResponse
from google.genai import types

DELAY_SECONDS = float(os.environ["FLOOR_MODEL_DELAY"])
USAGE = types.GenerateContentResponseUsageMetadata(total_token_count=110)


class FixedLlm(BaseLlm):
    """Calls the tool, and then answers with its report. Each step sleeps for DELAY_SECONDS."""

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        """Yield a call to `get_weather`, or its report if the request ends with a result."""
        await asyncio.sleep(DELAY_SECONDS)
        if result := llm_request.contents[-1].parts[0].function_response:
            part = types.Part(text=result.response["report"])
        else:
            part = types.Part.from_function_call(name="get_weather", args={"city": "Oslo"})
        yield LlmResponse(content=types.Content(role="model", parts=[part]), usage_metadata=USAGE)


async def get_weather(city: str) -> dict[str, str]:
    """Get the current weather in a city."""
    return {"status": "success", "report": f"{city}: 20°C"}


root_agent = Agent(
    name="floor",
    model=FixedLlm(model="fixed"),
    instruction="Answer questions about the weather.",
    tools=[get_weather],
)
