"""Every dependency on ADK's private names and prompt text. tests/test_compat.py checks each.

If ADK changes one, its function here raises or falls back to stock behaviour. It never widens
access. Importing this module does not import ADK, so every layer can use it.
"""

from __future__ import annotations

import importlib
import re
import sys
from collections import UserList
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from google.adk.agents.callback_context import CallbackContext
    from google.adk.agents.invocation_context import InvocationContext
    from google.adk.events import Event
    from google.adk.models import BaseLlm
    from google.adk.workflow import BaseNode
    from google.genai import Client, types

SYNC_RUNNER_MODULE = "google.adk.utils._sync_runner"
SCHEMA_MODULE = "google.adk.utils._schema_utils"
# The modules of the `adk` commands in which adk/commands.py replaces a name.
RUN_COMMAND_MODULE = "google.adk.cli.cli"
SERVER_MODULE = "google.adk.cli.api_server"
LOCAL_STORAGE_MODULE = "google.adk.cli.utils.local_storage"
CONTROL_FLOW_MODULE = re.compile(
    r"google\.adk\..*(transfer_to_agent|exit_loop|set_model_response|_task)_tool"
)
RUN_LOG_DIRECTORY = "agents_log"  # where `adk run` logs, in the shared temporary directory

# The first part of a message that relays another agent's event, and each of its other parts.
RELAY_PREAMBLE = (
    "For context: below is a transcript of what another agent did, quoted between "
    "<<<BEGIN_QUOTED_AGENT_CONTENT>>> and <<<END_QUOTED_AGENT_CONTENT>>>."
)
RELAYED_PART = re.compile(
    r"\[(?P<agent>[^\]]+)\] (said|called tool `(?P<called>.+?)` with parameters"
    r"|`(?P<returned>.+?)` tool returned result):\n<<<\w+>>>\n(?P<text>.*)\n<<<\w+>>>",
    re.S,
)
# An instruction that is sent as a message, because the agent has a `static_instruction`.
INSTRUCTION = re.compile(
    r"\n<<<BEGIN_SYSTEM_INSTRUCTION>>>\n(.*)\n<<<END_SYSTEM_INSTRUCTION>>>$", re.S
)
# The text that ADK appends to an agent's own instruction.
IDENTITY_SECTION = re.compile(
    r'You are an agent\. Your internal name is "(?P<name>.*?)"\.'
    r'( The description about you is "(?P<description>(?s:.*?))"\.$)?',
    re.M,
)
TRANSFER_SECTION = re.compile(
    r"You have a list of other agents to transfer to:.*?\*\*NOTE\*\*[^\n]*\n[^\n]*"
    r"(\s*If neither you[^\n]* parent agent (?P<parent>\w+)\.)?",
    re.S,
)
TRANSFER_TARGET = re.compile(
    r"Agent name: (\w+)\nAgent description: (.*?)\s*(?=\nAgent name: |\nIf you are the best)", re.S
)
MCP_MARKER = re.compile(r"<<<\w+>>>")  # around the descriptions that an MCP server provides


class UnsupportedAdkError(RuntimeError):
    """The installed ADK lacks a private name for which there is no safe fallback."""

    def __init__(self, name: str) -> None:
        from google.adk import __version__ as adk_version

        super().__init__(
            f"google-adk {adk_version} has no {name}. Install a version that weatherkit supports."
        )


def is_relayed_message(content: types.Content) -> bool:
    """Return whether `content` is another agent's event, which ADK sends with the user role."""
    parts = content.parts or []
    return len(parts) > 1 and (parts[0].text or "").startswith(RELAY_PREAMBLE)


def is_client_state_update(event: Event) -> bool:
    """Return whether ADK's server made `event` for a client's PATCH request to a session."""
    return event.author == "user" and event.invocation_id.startswith("p-")


def is_control_flow_tool(tool: object) -> bool:
    """Return whether `tool` is one of ADK's tools that end an agent's run and read no data."""
    module_name = getattr(getattr(tool, "func", tool), "__module__", "")
    return bool(CONTROL_FLOW_MODULE.fullmatch(str(module_name)))


def supports_instruction_routing(model: BaseLlm | None) -> bool:
    """Return whether ADK may send `model` a dynamic instruction as a message; False if unknown."""
    check = getattr(model, "_supports_dynamic_instruction_routing", None)
    return bool(check and check())


def get_invocation(context: CallbackContext) -> InvocationContext:
    """Return the invocation context itself. ADK's public accessor returns a copy."""
    invocation: InvocationContext = _require_attribute(context, "_invocation_context")
    return invocation


def get_invocation_storage(context: CallbackContext) -> dict[str, Any]:
    """Return a dict that all agents in one invocation share, and that is never persisted.

    Session state is no substitute, because users print and store it.
    """
    storage: dict[str, Any] = _require_attribute(get_invocation(context), "_private_metadata")
    return storage


def get_active_tool_context() -> CallbackContext | None:
    """Return the context of the running tool call or workflow node, or None outside of ADK.

    It identifies the user when an agent has no guards. A `tool_context` parameter is no
    substitute, because it would appear in the schemas that other libraries generate.

    Raises:
        UnsupportedAdkError: If ADK no longer exposes it. None would mean "the local user".
    """
    variable = _require_attribute(_find_module(SYNC_RUNNER_MODULE), "_SYNC_CALLABLE_CONTEXT")
    context: CallbackContext | None = variable.get()
    return context


def apply_tool_thread_pool(function: Callable[[], Any]) -> Callable[[], Any]:
    """Wrap a tool's `function` to honour `RunConfig.tool_thread_pool_config`, if ADK allows."""
    invoke = getattr(_find_module(SYNC_RUNNER_MODULE), "invoke_callable", None)
    return partial(invoke, function, {}) if invoke else function


def validate_output(schema: Any, text: str) -> None:
    """Raise what ADK would raise on parsing `text` as an agent's `output_schema`."""
    if validate := getattr(_find_module(SCHEMA_MODULE), "validate_schema", None):
        validate(schema, text)


def get_agent_directory(agent: BaseNode) -> Path | None:
    """Return the directory from which an `adk` command loaded the root `agent`, if one did."""
    return getattr(agent, "_adk_origin_path", None)


class ConstructorHookList(UserList[Any]):
    """A list that calls `on_sub_agents` when an agent's constructor validates it as an argument.

    ADK has no construction hook, and `Agent(sub_agents=..., **guards())` does not show `guards()`
    the other arguments. pydantic iterates over an argument that is not a real list, and its
    calling frame holds them all. If that changes, this is an ordinary list.
    """

    # For `agent.clone(update=guards())`, which skips validation and needs `isinstance(_, list)`.
    __class__ = list  # type: ignore[assignment]

    on_sub_agents: Callable[[Iterable[Any]], None] = staticmethod(lambda _: None)

    def __iter__(self) -> Iterator[Any]:
        for arguments in list(sys._getframe(1).f_locals.values()):
            if type(arguments) is dict and any(value is self for value in arguments.values()):
                self.on_sub_agents(arguments.get("sub_agents") or ())
        return iter(self.data)


def install_content_conversion(client: Client) -> None:
    """Make the request methods of `client.aio` pass messages to google-genai as dicts.

    google-genai tries to read each `Content` object as every other type that it accepts, which
    takes a third of a turn's CPU time in a long chat. The request is the same either way.
    """
    models = client.aio.models
    for name in {"generate_content", "generate_content_stream"} - vars(models).keys():
        setattr(models, name, partial(_call_with_content_dicts, getattr(models, name)))


def _call_with_content_dicts(method: Callable[..., Any], *, contents: Any, **options: Any) -> Any:
    """Call `method` with each `Content` in `contents` converted to a dict of its fields."""
    if isinstance(contents, list):
        contents = [dict(item) if hasattr(item, "parts") else item for item in contents]
    return method(contents=contents, **options)


def _find_module(name: str) -> object:
    """Return the module `name`, or None if it cannot be imported."""
    try:
        return sys.modules.get(name) or importlib.import_module(name)
    except ImportError:
        return None


def _require_attribute(owner: object, name: str) -> Any:
    """Return the attribute `name` of `owner`, or raise `UnsupportedAdkError`."""
    try:
        return getattr(owner, name)
    except AttributeError:
        raise UnsupportedAdkError(name) from None
