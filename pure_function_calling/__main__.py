"""`python -m pure_function_calling`: the command line of the manual tool-calling loop."""

import asyncio
import sys
from collections.abc import Iterable, Iterator

import click
from google.genai import types

from pure_function_calling.generate import create_generate_function
from pure_function_calling.loop import answer_question
from weatherkit import settings
from weatherkit.cli import configure_logging, convert_errors, show_requests_option
from weatherkit.cli.trace import format_content
from weatherkit.core.call_tracker import Limits
from weatherkit.core.history import History
from weatherkit.errors import WeatherkitError
from weatherkit.models.config import ModelConfig, print_notice, resolve_model_config
from weatherkit.models.model_errors import check_message_length, to_model_error

DEFAULT_QUESTION = "查询北京明天的天气"


@click.command()
@click.argument("words", nargs=-1, metavar="[QUESTION]")
@click.option("--chat", is_flag=True, help="Keep asking, with history. Type exit to stop.")
@click.option("--compare", is_flag=True, help="Also run the question through ADK, and trace both.")
@show_requests_option
def main(words: tuple[str, ...], chat: bool, compare: bool) -> None:
    """Answer a question on weather or China's income tax, showing each stage of the tool loop."""
    if chat and compare:
        raise click.UsageError("--compare takes one question, so it cannot go with --chat.")
    question = " ".join(words).strip()
    configure_logging()
    with convert_errors():
        settings.load_env()
        model_config = resolve_model_config()
        print_notice(f"Model: {model_config}")
        if compare:
            from pure_function_calling.compare import compare_with_adk  # imports ADK

            succeeded = asyncio.run(compare_with_adk(question or DEFAULT_QUESTION, model_config))
        else:
            questions = read_questions(question) if chat else [question or DEFAULT_QUESTION]
            succeeded = answer_questions(questions, model_config)
    sys.exit(0 if succeeded else 1)


def answer_questions(questions: Iterable[str], model_config: ModelConfig) -> bool:
    """Answer `questions` in one conversation. Return whether every turn succeeded."""
    history = History()  # keeps the latest turns, and omits those that the provider refused
    generate = create_generate_function(model_config, history=history)
    state: dict[str, object] = {}

    async def run_turn(question: str) -> bool:
        try:
            check_message_length(question, Limits.max_message_characters)
            messages = await answer_question(
                question, history.get_messages(), generate, print_stage, state
            )
        except WeatherkitError as error:
            print(error, file=sys.stderr)
            history.add_turn([types.UserContent(question)], to_model_error(error).code)
            return False
        history.add_turn(messages)
        return True

    with asyncio.Runner() as runner:  # one event loop, so that the client keeps its connections
        outcomes = [runner.run(run_turn(question)) for question in questions]
    return all(outcomes)


def read_questions(first_question: str) -> Iterator[str]:
    """Yield `first_question`, then each non-empty input line until "exit" or end of file."""
    line = first_question
    while line != "exit":
        if line:
            yield line
        try:
            line = input("[you] ").strip()
        except EOFError:
            return


def print_stage(stage: str, message: types.Content | str) -> None:
    """Print each part of `message`, prefixed with the name of the loop's `stage`."""
    for line in [message] if isinstance(message, str) else format_content(message):
        print(f"[{stage}] {line}", flush=True)


if __name__ == "__main__":
    main()
