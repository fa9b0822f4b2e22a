"""`weatherkit init`. tests/test_install.py installs what it writes in a clean environment."""

import json
import re
import shutil
import subprocess
import zipfile
from importlib.metadata import PathDistribution, distribution
from pathlib import Path

import pytest
from click.testing import CliRunner
from dotenv import dotenv_values

from tests.commands import run_command
from tests.servers.models import GeminiServer, call, retell
from tests.shared import ROOT
from weatherkit.cli import main, requirements

PRIVATE_FILES = [
    ".env",
    ".env.production",
    "my_agent/.env",
    "new_agent/.env",
    "new_agent/.adk/session.db",
    "new_agent/chat.session.json",
    "reports/res.md",
]


def run_init(directory="mine"):
    """Run `weatherkit init`, assert that it succeeds, and return its output."""
    result = CliRunner().invoke(main, ["init", directory], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def read_requirements():
    """Return the lines of the new project's requirements.txt, without comments."""
    lines = Path("mine/requirements.txt").read_text().splitlines()
    return [line for line in lines if not line.startswith("#")]


def test_init_copies_the_agents_and_keeps_existing_files():
    run_init()
    Path("mine/weather_agent/agent.py").write_text("edited")
    assert not re.search("^(wrote|updated)", run_init(), re.M)
    assert Path("mine/weather_agent/agent.py").read_text() == "edited"
    for name in ("multi_tool_agent/agent.py", "weather_writer_agent/__init__.py", ".env.example"):
        assert Path("mine", name).read_bytes() == (ROOT / name).read_bytes()


def test_example_env_file_sets_nothing():
    assert dotenv_values(ROOT / ".env.example") == {}


@pytest.mark.parametrize("existing_gitignore", [None, "*.log"])
def test_git_add_stages_the_project_and_no_private_file(existing_gitignore):
    for name in PRIVATE_FILES:
        Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
        Path("mine", name).write_text("private")
    if existing_gitignore:
        Path("mine/.gitignore").write_text(existing_gitignore)
        Path("mine/debug.log").write_text("ignored before init")
    written = re.findall(r"^(?:wrote|updated) +mine/(.*)", run_init(), re.M)
    subprocess.run(["git", "init", "--quiet", "mine"], check=True)
    output = subprocess.check_output(["git", "-C", "mine", "add", "--dry-run", "."], text=True)
    assert sorted(re.findall(r"add '(.*)'", output)) == sorted(written)
    assert {".env.example", "requirements.txt", "Dockerfile"} <= set(written)


def test_unwritable_target_prints_one_line():
    Path("file").touch()
    result = CliRunner().invoke(main, ["init", "file/mine"], catch_exceptions=False)
    assert (result.exit_code, result.stderr) == (
        1,
        "Error: Cannot write file/mine/.gitignore: Not a directory.\n",
    )


def test_uninstalled_package_prints_one_line(monkeypatch):
    monkeypatch.setattr(requirements, "distribution", lambda _: distribution("not-installed"))
    result = CliRunner().invoke(main, ["init", "mine"], catch_exceptions=False)
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, "install weatherkit" in line) == (1, True)


@pytest.fixture
def set_origin(monkeypatch):
    """Return a function that sets the origin that the installer recorded for weatherkit."""

    def write_metadata(origin):
        Path("info").mkdir()
        Path("info/METADATA").write_text("Metadata-Version: 2.4\nName: weatherkit\nVersion: 1.2\n")
        if origin:
            Path("info/direct_url.json").write_text(json.dumps(origin))
        monkeypatch.setattr(requirements, "distribution", lambda _: PathDistribution(Path("info")))

    return write_metadata


@pytest.mark.parametrize("url", ["https://git.example/kit.git", "ssh://git@git.example/kit.git"])
def test_requirements_pin_the_commit_of_a_remote_git_install(set_origin, url):
    set_origin({"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc123"}})
    run_init()
    assert read_requirements() == [f"weatherkit @ git+{url}@abc123"]
    assert list(Path("mine").glob("*.whl")) == []


@pytest.mark.parametrize(
    "origin",
    [
        {"url": "file:///checkout", "dir_info": {"editable": True}},
        {"url": "file:///checkout", "vcs_info": {"vcs": "git", "commit_id": "abc123"}},
        {"url": "file:///dist/weatherkit-1.2-py3-none-any.whl", "archive_info": {}},
        None,
    ],
)
def test_requirements_name_a_bundled_wheel_for_any_other_install(set_origin, origin):
    set_origin(origin)
    run_init()
    (wheel_path,) = Path("mine").glob("*.whl")
    version = re.fullmatch(r"weatherkit-(1\.2\+sha\w{12})-py3-none-any\.whl", wheel_path.name)[1]
    assert read_requirements() == ["--find-links .", f"weatherkit=={version}"]
    with zipfile.ZipFile(wheel_path) as wheel:
        assert (
            f"Version: {version}\n"
            in wheel.read(f"weatherkit-{version}.dist-info/METADATA").decode()
        )
        assert wheel.read("weatherkit/errors.py") == (ROOT / "weatherkit/errors.py").read_bytes()
        assert not any(name.endswith(".pyc") for name in wheel.namelist())


def test_new_project_passes_its_own_tests():
    run_init()
    result = run_command("pytest", "mine/my_agent")
    assert "2 passed" in result.stdout, result.stdout


def test_template_agent_keeps_its_tasks_between_runs(serve):
    run_init()
    serve(GeminiServer([call("add_task", title="buy milk")], retell, [call("list_tasks")], retell))
    run_command("adk", "run", "mine/my_agent", "Add a task: buy milk")
    result = run_command("adk", "run", "mine/my_agent", "Show my tasks")
    assert "Task 1: buy milk (open)" in result.stdout, result.stderr


def test_framework_runs_the_template_agent_without_the_domain_code(serve):
    ignore_domain_code = shutil.ignore_patterns("tools", "places")
    shutil.copytree(ROOT / "weatherkit", "weatherkit", ignore=ignore_domain_code)
    run_init()
    serve(GeminiServer([call("add_task", title="buy milk")], retell, "Hello."))
    assert run_command("python", "-c", "import weatherkit.tools").returncode == 1
    result = run_command("python", "-m", "weatherkit", "trace", "mine/my_agent", "Add a task.")
    assert "Added task 1: buy milk" in result.stdout, result.stderr
    assert run_command("python", "-m", "weatherkit", "doctor").returncode == 0
