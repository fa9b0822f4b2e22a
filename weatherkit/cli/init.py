"""`weatherkit init`: write the files of a new project."""

import os
import shutil
from importlib.metadata import PackageNotFoundError
from pathlib import Path

import click

from weatherkit.cli.requirements import PACKAGE_DIRECTORY, write_requirements

TEMPLATE_DIRECTORY = Path(__file__).with_name("template")
# A wheel carries the starter files inside the package. A checkout has them at its root.
STARTER_DIRECTORY = PACKAGE_DIRECTORY / "starter"
if not STARTER_DIRECTORY.is_dir():
    STARTER_DIRECTORY = PACKAGE_DIRECTORY.parent

AGENTS = ("weather_agent", "multi_tool_agent", "weather_writer_agent")
AGENT_FILES = ("__init__.py", "agent.py", "examples.txt", ".gitignore")
STARTER_FILES = {
    name: STARTER_DIRECTORY / name
    for name in (
        ".env.example",
        "services.py",
        *(f"{agent}/{file_name}" for agent in AGENTS for file_name in AGENT_FILES),
    )
}
IGNORE_FILES = {
    ".gitignore": TEMPLATE_DIRECTORY / "gitignore",
    ".dockerignore": TEMPLATE_DIRECTORY / "dockerignore",
}
# Each file of a new project, and the file that it is copied from.
PROJECT_FILES = {
    **IGNORE_FILES,
    **STARTER_FILES,
    "Dockerfile": TEMPLATE_DIRECTORY / "Dockerfile",
    "my_agent/__init__.py": STARTER_DIRECTORY / AGENTS[0] / "__init__.py",
    "my_agent/.gitignore": STARTER_DIRECTORY / AGENTS[0] / ".gitignore",
    # Named agent.py, the template would be listed by `adk web` among the checkout's agents.
    "my_agent/agent.py": TEMPLATE_DIRECTORY / "my_agent.py",
    "my_agent/test_agent.py": TEMPLATE_DIRECTORY / "test_agent.py",
    "my_agent/basics.evalset.json": TEMPLATE_DIRECTORY / "basics.evalset.json",
    "my_agent/test_config.json": TEMPLATE_DIRECTORY / "test_config.json",
}


def write_project(project_directory: Path) -> None:
    """Write the missing project files, and print what was done with each.

    Existing files are kept, except that an ignore file gains the patterns that it lacks.

    Raises:
        click.ClickException: A file cannot be written.
    """
    try:
        for name, source in PROJECT_FILES.items():
            target = project_directory / name
            if not os.path.lexists(target):
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
                click.echo(f"wrote   {target}")
            elif name in IGNORE_FILES and _append_missing_patterns(source, target):
                click.echo(f"updated {target}")
            else:
                click.echo(f"kept    {target}")
        target = project_directory / "requirements.txt"
        if os.path.lexists(target):
            click.echo(f"kept    {target}")
        else:
            for path in write_requirements(target, STARTER_FILES):
                click.echo(f"wrote   {path}")
    except OSError as error:
        raise click.ClickException(f"Cannot write {target}: {error.strerror}.") from None
    except PackageNotFoundError:
        message = f"Cannot write {target}: install weatherkit with pip, then run init again."
        raise click.ClickException(message) from None
    agent_directory = project_directory / "my_agent"
    click.echo(f"Next: adk run {agent_directory}, then edit {agent_directory / 'agent.py'}")


def _append_missing_patterns(source: Path, target: Path) -> bool:
    """Append the patterns of `source` that `target` lacks. Return whether there were any."""
    if target.is_symlink():  # the file that it points to may belong to another project
        return False
    existing_lines = target.read_bytes().splitlines()
    missing_lines = [
        line for line in source.read_bytes().splitlines() if line not in existing_lines
    ]
    if all(line.startswith(b"#") for line in missing_lines):
        return False
    with target.open("ab") as file:
        file.write(b"\n".join([b"", *missing_lines, b""]))
    return True
