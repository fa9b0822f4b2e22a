"""The `weatherkit` command. Each subcommand imports its slow dependencies itself."""

import asyncio
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import click

from weatherkit import settings
from weatherkit.cli.init import write_project
from weatherkit.errors import WeatherkitError

DIRECTORY = click.Path(file_okay=False, path_type=Path)


def _start_request_log(context: click.Context, _: click.Parameter, is_enabled: bool) -> None:
    """Handle `--show-requests`: print each model request until the command ends."""
    if is_enabled:
        from weatherkit.cli.request_log import log_model_requests

        context.with_resource(log_model_requests())


show_requests_option = click.option(
    "--show-requests",
    is_flag=True,
    expose_value=False,
    callback=_start_request_log,
    help="Print each model request and response as JSON, with API keys redacted.",
)


@click.group()
def main() -> None:
    """Create, trace, check and serve tool-calling agents."""
    configure_logging()


@main.command("init")
@click.argument("directory", type=DIRECTORY)
def run_init(directory: Path) -> None:
    """Write a project to commit and deploy in DIRECTORY. Existing files are kept."""
    write_project(directory)


@main.command("trace")
@click.argument("agent", type=click.Path(path_type=Path))
@click.argument("questions", nargs=-1, required=True)
@show_requests_option
def run_trace(agent: Path, questions: tuple[str, ...]) -> None:
    """Ask the agent, App or Workflow in the directory AGENT, and print every event."""
    from weatherkit.cli.trace import trace_agent

    if not (agent / "agent.py").is_file():
        raise click.BadParameter(f"there is no {agent / 'agent.py'}.", param_hint="AGENT")
    with convert_errors():
        settings.load_env(agent)  # before ADK does, since it shows a traceback for a wrong encoding
    sys.exit(0 if asyncio.run(trace_agent(agent.resolve(), questions)) else 1)


@main.command("doctor")
@click.argument("directory", type=DIRECTORY, default=".")
@click.option("--env-only", is_flag=True, help="Only check that .env can be read.")
def run_doctor(directory: Path, env_only: bool) -> None:
    """Show what the settings for DIRECTORY select, and test each service with one real call."""
    with convert_errors():
        settings.load_env(directory)
    if not env_only:
        from weatherkit.cli.doctor import run_checks

        sys.exit(0 if asyncio.run(run_checks(directory)) else 1)


@main.command("mcp")
def run_mcp() -> None:
    """Serve the read-only tools to an MCP client, over standard input and output."""
    if not find_spec("mcp"):
        raise click.ClickException('This needs the mcp extra: pip install "path/to/checkout[mcp]"')
    from weatherkit.cli.mcp import serve_tools

    with convert_errors():
        settings.load_env()
    asyncio.run(serve_tools())


def configure_logging() -> None:
    """Log tools' exceptions to standard error, and silence the libraries' copies of each error."""
    logging.basicConfig(level=logging.CRITICAL)
    # A tool's result holds only its exception's type, so the traceback appears nowhere else.
    logging.getLogger("weatherkit.core.serialization").setLevel(logging.ERROR)


@contextmanager
def convert_errors() -> Iterator[None]:
    """Re-raise a `WeatherkitError` as a `ClickException`, which prints one line and exits."""
    try:
        yield
    except WeatherkitError as error:
        raise click.ClickException(str(error)) from None
