"""`--compare`: run one question through the manual loop and through ADK."""

import asyncio

from google.adk import Agent
from google.genai import types

from pure_function_calling.generate import create_generate_function
from pure_function_calling.loop import TOOLS, answer_question
from pure_function_calling.prompt import EXAMPLES, INSTRUCTION
from weatherkit import guards
from weatherkit.cli.trace import TracePrinter
from weatherkit.http.cache import clear_cache
from weatherkit.models import build_model
from weatherkit.models.config import ModelConfig
from weatherkit.runner import converse


async def compare_with_adk(question: str, model_config: ModelConfig) -> bool:
    """Print both traces, made with the same model and tools. Return whether ADK answered.

    Raises:
        ModelError: The manual loop failed.
    """
    model = build_model(model_config, EXAMPLES)
    if warm_up := getattr(model, "warm_up", None):
        await asyncio.to_thread(warm_up)  # keeps the model's loading time out of the first trace

    print("== Manual loop ==")
    loop_printer = TracePrinter()

    def print_stage(stage: str, message: types.Content | str) -> None:
        if isinstance(message, types.Content):
            loop_printer.print_message("manual_loop", message, is_final=stage == "5 answer")

    generate = create_generate_function(model_config, loop_printer.count_model_call)
    await answer_question(question, [], generate, print_stage)
    loop_printer.print_summary()

    clear_cache()  # so that the second trace includes its own weather request
    print("\n== With ADK ==")
    adk_printer = TracePrinter()
    agent = Agent(
        name="adk_agent", model=model, instruction=INSTRUCTION, tools=[*TOOLS.values()], **guards()
    )
    async for event in converse(agent, question):
        adk_printer.print_event(event)
    adk_printer.print_summary()
    return not adk_printer.has_failed
