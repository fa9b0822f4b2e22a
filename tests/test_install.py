"""Installation and deployment as the docs describe them, in clean environments."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import chdir
from fnmatch import fnmatch
from pathlib import Path

import pytest
import requests
from packaging.version import Version

from tests.commands import ask_server, get_parts, run_command, start_adk_server
from tests.servers.base import Handler, Server
from tests.servers.models import KEY, GeminiServer, call, retell
from tests.shared import ROOT
from weatherkit.cli.init import AGENTS

pytestmark = pytest.mark.full

DEPLOY_PAGE = (ROOT / "docs/deploy.md").read_text(encoding="utf-8")
GIT_URL = "https://git.example/weatherkit.git"
SECRET = "sk-must-not-be-deployed"
# Run in the environment that has the exporter, which brings the protobuf classes.
PRINT_SPANS = """
import json, sys
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
request = ExportTraceServiceRequest.FromString(open(sys.argv[1], "rb").read())
scopes = [scope for resource in request.resource_spans for scope in resource.scope_spans]
print(json.dumps([
    [span.name, {item.key: item.value.int_value for item in span.attributes}]
    for scope in scopes for span in scope.spans
]))
"""


def run_pip(bin_directory, *arguments):
    subprocess.run([bin_directory / "python", "-m", "pip", "--quiet", *arguments], check=True)


def read_documented_command(prefix):
    """Return the arguments of the command in docs/deploy.md that starts with `prefix`."""
    (line,) = re.findall(rf"^\$ ({prefix}.*)", DEPLOY_PAGE.replace("\\\n", ""), re.M)
    return shlex.split(line)


def get_modified_times(directory):
    # `adk web` rewrites runtime-config.json in its own package at every start.
    paths = (path for path in directory.rglob("*") if path.name != "runtime-config.json")
    return {path: path.stat().st_mtime_ns for path in paths if path.is_file()}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """The path of a wheel that is built from this checkout."""
    output_directory = tmp_path_factory.mktemp("dist")
    run_pip(Path(sys.executable).parent, "wheel", "--no-deps", "-w", output_directory, ROOT)
    return next(output_directory.glob("*.whl"))


@pytest.fixture
def bin_directory():
    """The bin directory of a new, empty virtual environment."""
    environment_directory = Path(".venv-clean").resolve()
    subprocess.run([sys.executable, "-m", "venv", environment_directory], check=True)
    yield environment_directory / "bin"
    shutil.rmtree(environment_directory)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_copy_writes_a_project_that_answers(source, wheel, bin_directory, serve, service):
    # git reads the checkout in place of GIT_URL, so pip records a remote origin.
    os.environ |= {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{ROOT.as_uri()}.insteadOf",
        "GIT_CONFIG_VALUE_0": GIT_URL,
    }
    run_pip(bin_directory, "install", wheel if source == "wheel" else f"git+{GIT_URL}")
    modified_times = get_modified_times(bin_directory.parent)
    forecast_calls = [call("get_weather", city="杭州", when="7 days")]
    serve(GeminiServer(choose=lambda _, results: retell if results else forecast_calls))

    assert run_command(bin_directory / "weatherkit", "init", "mine").returncode == 0
    for name in ("multi_tool_agent/agent.py", ".env.example"):
        assert Path("mine", name).read_bytes() == (ROOT / name).read_bytes()
    result = run_command(bin_directory / "adk", "run", "mine/multi_tool_agent", "杭州这周天气")
    assert "°C" in result.stdout
    assert "°C" in run_command(bin_directory / "python", "-m", "pure_function_calling").stdout
    with start_adk_server("web", "mine", program=bin_directory / "adk") as server:
        apps = requests.get(f"{server.url}/list-apps", timeout=30).json()
        events = ask_server(server, "weather_agent", "杭州这周天气", new=True)
    assert apps == sorted([*AGENTS, "my_agent"])
    assert "°C" in get_parts(events, "text")[-1]
    assert get_modified_times(bin_directory.parent) == modified_times

    requirements = Path("mine/requirements.txt").read_text()
    assert (f"weatherkit @ git+{GIT_URL}@" in requirements) == (source == "git")
    run_pip(
        bin_directory, "install", "--no-deps", "--target", "copy", "-r", "mine/requirements.txt"
    )
    for name in ("weatherkit/cli/init.py", "weatherkit/starter/weather_agent/.gitignore"):
        (installed_path,) = bin_directory.parent.glob(f"lib/*/site-packages/{name}")
        assert Path("copy", name).read_bytes() == installed_path.read_bytes()


def run_dockerfile_steps(context_directory, image_directory, bin_directory):
    """Run the COPY and pip steps without Docker. Return the arguments of CMD's `adk` command."""
    patterns = (context_directory / ".dockerignore").read_text().splitlines()

    def get_ignored_names(directory, names):
        prefix = f"./{Path(directory).relative_to(context_directory)}/"
        return [name for name in names if any(fnmatch(prefix + name, glob) for glob in patterns)]

    image_directory.mkdir()
    for line in (context_directory / "Dockerfile").read_text().splitlines():
        match [word for word in line.split() if not word.startswith("--chown")]:
            case ["COPY", ".", "."]:
                shutil.copytree(
                    context_directory, image_directory, ignore=get_ignored_names, dirs_exist_ok=True
                )
            case ["COPY", *globs, "./"]:
                for path in (path for glob in globs for path in context_directory.glob(glob)):
                    shutil.copy(path, image_directory)
            case ["RUN", "pip", *arguments]:
                with chdir(image_directory):
                    run_pip(bin_directory, *arguments)
            case ["CMD", *_]:
                return json.loads(line.removeprefix("CMD"))[-1].removeprefix("exec adk ").split()
    raise AssertionError("The Dockerfile has no CMD.")


def test_dockerfile_steps_serve_the_project_without_its_keys(bin_directory, serve):
    run_command("weatherkit", "init", "mine")
    for name in ("mine/.env", "mine/my_agent/.env", "mine/reports/res.md"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(f"DEEPSEEK_API_KEY={SECRET}")
    arguments = run_dockerfile_steps(Path("mine"), Path("image"), bin_directory)
    shutil.rmtree("mine")
    files = [path for path in Path("image").rglob("*") if path.is_file()]
    assert [path for path in files if SECRET.encode() in path.read_bytes()] == []

    # The test server listens on loopback and on a free port, in place of these.
    assert arguments == ["api_server", "--host", "0.0.0.0", "--port", "$PORT", "."]
    serve(GeminiServer([call("add_task", title="buy milk")], retell))
    with (
        chdir("image"),
        start_adk_server("api_server", ".", program=bin_directory / "adk") as server,
    ):
        apps = requests.get(f"{server.url}/list-apps", timeout=30).json()
        events = ask_server(server, "my_agent", "Add a task: buy milk", new=True)
    assert apps == sorted([*AGENTS, "my_agent"])
    assert get_parts(events, "text")[-1] == "Added task 1: buy milk"


class CollectorHandler(Handler):
    """Store the body of each OTLP trace export."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/v1/traces":
            self.server.requests.append(body)
        self.send_response(200)
        self.send_header("Content-Length", 0)
        self.end_headers()


def test_tracing_recipe_exports_spans_and_token_counts(wheel, bin_directory, provider):
    run_pip(bin_directory, "install", wheel, read_documented_command("pip install opentel")[-1])
    run_command(bin_directory / "weatherkit", "init", "mine")
    provider([call("add_task", title="private errand")], retell)
    command = read_documented_command("OTEL_")
    settings = dict(argument.split("=", 1) for argument in command if "=" in argument)
    with Server() as collector:
        collector.RequestHandlerClass = CollectorHandler
        settings |= {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "OTEL_BSP_SCHEDULE_DELAY": 100}
        adk_path = bin_directory / "adk"
        with start_adk_server("api_server", "mine", program=adk_path, **settings) as server:
            ask_server(server, "my_agent", "Add a task: private errand", new=True)
            deadline = time.monotonic() + 30
            while b"invoke_agent my_agent" not in b"".join(collector.requests):
                assert time.monotonic() < deadline, "The agent's span was not exported."
                time.sleep(0.1)
    exported = b"".join(collector.requests)  # protobuf merges concatenated messages
    Path("spans.bin").write_bytes(exported)
    spans = json.loads(run_command(bin_directory / "python", "-c", PRINT_SPANS, "spans.bin").stdout)
    assert "execute_tool add_task" in dict(spans)
    token_counts = [
        (attributes["gen_ai.usage.input_tokens"], attributes["gen_ai.usage.output_tokens"])
        for name, attributes in spans
        if name.startswith("generate_content")
    ]
    assert token_counts == [(100, 10), (100, 10)]
    assert b"private errand" not in exported
    assert KEY.encode() not in exported


def test_cloud_run_recipe_stages_the_library_and_no_env_file(wheel):
    run_command("weatherkit", "init", "agents")
    shutil.copytree(wheel.parent, "dist")
    for name in ("agents/.env", "agents/multi_tool_agent/.env"):
        Path(name).write_text(f"DEEPSEEK_API_KEY={SECRET}")
    # The only gcloud on PATH. It saves its arguments, and a copy of what it would upload.
    gcloud_path = Path("bin/gcloud").resolve()
    gcloud_path.parent.mkdir()
    gcloud_path.write_text(
        f"#!{sys.executable}\nimport shutil, sys\n"
        "shutil.copytree(sys.argv[sys.argv.index('--source') + 1], 'staged')\n"
        "open('staged/arguments', 'w').write(' '.join(sys.argv))\n"
    )
    gcloud_path.chmod(0o755)

    command = read_documented_command("adk deploy cloud_run")
    arguments = [wheel.name.join(argument.split("weatherkit-*.whl")) for argument in command]
    result = run_command(*arguments, PATH=gcloud_path.parent)
    assert result.returncode == 0, result.stdout + result.stderr
    staged = {path.name: path.read_bytes() for path in Path("staged").rglob("*") if path.is_file()}
    assert {"agent.py", wheel.name} <= staged.keys()
    dockerfile = staged["Dockerfile"].decode()
    assert wheel.name in "".join(line for line in dockerfile.splitlines() if "pip" in line)
    assert not any(SECRET.encode() in content for content in staged.values())
    assert re.findall(r"GOOGLE_CLOUD_LOCATION=(\w+)", staged["arguments"].decode()) == ["global"]
    # With a bare id, ADK would look for the session store in GOOGLE_CLOUD_LOCATION.
    assert "agentengine://projects/PROJECT/locations/REGION/" in dockerfile


def choose_template_step(question, results):
    """Script the model for the template's eval set, and for the manual loop's default question."""
    if results and "(open)" not in results[0].get("report", ""):
        return retell
    if results:
        task_id = re.search(r"(\d+): pay the rent", results[0]["report"])[1]
        return [call("complete_task", task_id=int(task_id))]
    if match := re.search(r"task (\d+)", question):
        return [call("complete_task", task_id=int(match[1]))]
    return [call("list_tasks") if "task" in question else call("get_weather", city="北京")]


def test_eval_extra_runs_the_eval_set_and_stores_its_sessions(wheel, bin_directory, serve, service):
    run_pip(bin_directory, "install", f"{wheel}[eval]")
    run_pip(bin_directory, "check")
    script = "import importlib.metadata as m; print(m.version('litellm'))"
    version = Version(run_command(bin_directory / "python", "-c", script).stdout)
    assert version == Version("1.109.1")

    serve(GeminiServer(choose=choose_template_step))
    run_command(bin_directory / "weatherkit", "init", "mine")
    eval_set_path = "mine/my_agent/basics.evalset.json"
    result = run_command(bin_directory / "adk", "eval", "mine/my_agent", eval_set_path)
    assert re.search(r"passed: 2\s+Tests failed: 0", result.stdout), result.stdout + result.stderr
    # The requests of the Dev UI's Evals tab. A second run must start from the same state.
    with start_adk_server("web", "mine", program=bin_directory / "adk") as server:
        url = f"{server.url}/dev/apps/my_agent/eval-sets/basics/run"
        body = {"evalMetrics": [{"metricName": "tool_trajectory_avg_score", "threshold": 1}]}
        for _ in range(2):
            cases = requests.post(url, json=body, timeout=120).json()["runEvalResults"]
            assert [case["finalEvalStatus"] for case in cases] == [1, 1], cases
        for case in cases:
            path = f"apps/my_agent/users/{case['userId']}/sessions/{case['sessionId']}"
            events = requests.get(f"{server.url}/{path}", timeout=30).json()["events"]
            assert get_parts(events, "functionCall")[-1]["name"] == "complete_task"
    assert not Path("mine/EvaluationGenerator").exists()
    # This extra installs an older google-genai.
    result = run_command(bin_directory / "python", "-m", "pure_function_calling")
    assert "[5 answer]" in result.stdout
