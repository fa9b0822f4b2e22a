"""Parse what an LlmRequest says about its agent: instruction, tools, sub-agents and examples."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from google.adk.models import LlmRequest
from google.genai import types
from pydantic import TypeAdapter

from weatherkit.compat import IDENTITY_SECTION, MCP_MARKER, TRANSFER_SECTION, TRANSFER_TARGET
from weatherkit.core.tool_policy import (
    ToolPolicy,
    get_argument_parsers,
    get_tool_policy,
    is_declared_read_only,
)
from weatherkit.errors import ToolError
from weatherkit.models.local.examples import (
    ExampleChat,
    filter_examples,
    load_examples,
    parse_examples,
)
from weatherkit.models.local.transcript import RESULTS, find_instruction, list_calls

Schema = dict[str, Any]

TRANSFER_TOOL, FINISH_TOOL = "transfer_to_agent", "finish_task"  # added by ADK


@dataclass
class ToolSpec:
    """A tool's declaration, and the ADK tool behind it."""

    name: str
    description: str
    parameters: dict[str, Schema]
    required: list[str]
    definitions: dict[str, Schema]
    adk_tool: object = None

    @property
    def summary(self) -> str:
        """The first line of the description."""
        return self.description.partition("\n")[0] or self.name

    @property
    def policy(self) -> ToolPolicy:
        """What `@tool` declared."""
        return get_tool_policy(self.adk_tool)

    @property
    def is_read_only(self) -> bool:
        """Whether `@tool` or an MCP server declares it read-only."""
        return is_declared_read_only(self.adk_tool)

    @property
    def is_agent(self) -> bool:
        """Whether it is an AgentTool."""
        return hasattr(self.adk_tool, "agent")

    def get_parameter_description(self, name: str) -> str:
        """Return the schema's description of the parameter `name` on one line, or ""."""
        return " ".join(MCP_MARKER.sub("", self.parameters[name].get("description", "")).split())

    def has_parser(self, name: str) -> bool:
        """Return whether `@reads` names a parser for the parameter `name`."""
        return name in get_argument_parsers(getattr(self.adk_tool, "func", None))

    def parse_argument(self, name: str, text: str) -> object:
        """Return the parsed value of `text`, or None if `name` has no parser that accepts it."""
        parser = get_argument_parsers(getattr(self.adk_tool, "func", None)).get(name)
        with suppress(ToolError, ValueError):
            return parser(text) if parser else None
        return None

    def count_parsers(self, text: str) -> int:
        """Return how many parameters have a parser that accepts `text`."""
        return sum(self.parse_argument(name, text) is not None for name in self.parameters)

    def accepts_text(self, name: str) -> bool:
        """Return whether the parameter `name` takes free text."""
        return is_text_schema(self.resolve_types(self.parameters[name])[0])

    def get_enum_values(self, name: str) -> list[object]:
        """Return the allowed values of the parameter `name`, if it is an enum."""
        return list(self.resolve_types(self.parameters[name])[0].get("enum", []))

    def resolve_types(self, schema: Schema) -> list[Schema]:
        """Return the alternatives of `schema` other than null, which means the same as omitted."""
        if "$ref" in schema:
            return self.resolve_types(self.definitions.get(schema["$ref"].rpartition("/")[2], {}))
        options = schema.get("anyOf", [])
        if isinstance(schema.get("type"), list):
            options = [schema | {"type": kind} for kind in schema["type"]]
        resolved = [
            alternative
            for option in options
            if option.get("type") != "null"
            for alternative in self.resolve_types(option)
        ]
        # Text is preferred: the model can copy 20万, but may convert it to the wrong number.
        return list(filter(is_text_schema, resolved)) or resolved or [schema]


@dataclass
class AgentSpec:
    """The agent that a request is for."""

    name: str
    description: str
    instruction: str
    tools: dict[str, ToolSpec]
    finish_tool: ToolSpec | None  # in task mode, the tool that takes the agent's outcome
    transfer_targets: dict[str, str]  # descriptions, by agent name
    parent: str
    examples: list[ExampleChat]
    output_schema: Schema | None

    def has_example(self, tool_name: str) -> bool:
        """Return whether an example calls the tool `tool_name`."""
        return any(call.name == tool_name for chat in self.examples for call in list_calls(chat))

    def is_read_only(self, tool_name: str) -> bool:
        """Return whether the agent has a tool `tool_name` that is declared read-only."""
        return tool_name in self.tools and self.tools[tool_name].is_read_only

    def is_content_parameter(self, tool: ToolSpec, name: str) -> bool:
        """Return whether `tool` writes, and examples pass RESULTS to a parameter called `name`."""
        calls = (call for chat in self.examples for call in list_calls(chat))
        # The general examples use the name `content`.
        is_shown = name == "content" or any(call.args.get(name) is RESULTS for call in calls)
        return is_shown and tool.policy.writes and tool.accepts_text(name)


def parse_agent_spec(request: LlmRequest, examples_file: Path | None = None) -> AgentSpec:
    """Return the name, instruction, tools, transfer targets and examples of `request`'s agent.

    `examples_file` need not exist.
    """
    config, text = request.config, str(request.config.system_instruction or "")
    identity, transfer = IDENTITY_SECTION.search(text), TRANSFER_SECTION.search(text)
    text = TRANSFER_SECTION.sub("", IDENTITY_SECTION.sub("", text))
    instruction = f"{text}\n{find_instruction(request.contents)}"

    declared = {
        declaration.name or "": _parse_tool(declaration, request)
        for group in config.tools or []
        if isinstance(group, types.Tool)
        for declaration in group.function_declarations or []
    }
    tools = {n: tool for n, tool in declared.items() if n not in (TRANSFER_TOOL, FINISH_TOOL)}
    examples = parse_examples(instruction)
    if examples_file and examples_file.is_file():
        examples += filter_examples(load_examples(examples_file), tools)
    return AgentSpec(
        name=identity["name"] if identity else "assistant",
        description=(identity and identity["description"]) or "",
        instruction=instruction.strip(),
        tools=tools,
        finish_tool=declared.get(FINISH_TOOL),
        transfer_targets=dict(TRANSFER_TARGET.findall(transfer[0])) if transfer else {},
        parent=(transfer and transfer["parent"]) or "",
        examples=examples,
        output_schema=_to_json_schema(config.response_json_schema or config.response_schema),
    )


def is_text_schema(schema: Schema) -> bool:
    """Return whether `schema` is an unrestricted string."""
    restrictions = schema.keys() & {"enum", "const", "format", "pattern"}
    return schema.get("type") == "string" and not restrictions


def _parse_tool(declaration: types.FunctionDeclaration, request: LlmRequest) -> ToolSpec:
    """Convert `declaration` to a `ToolSpec`, with its parameters in decoding order."""
    schema = _to_json_schema(declaration.parameters or declaration.parameters_json_schema) or {}
    parameters = dict(schema.get("properties", {}))
    tool = ToolSpec(
        declaration.name or "",
        MCP_MARKER.sub("", declaration.description or "").strip(),
        parameters,
        schema.get("required", []),
        schema.get("$defs", {}),
        request.tools_dict.get(declaration.name or ""),
    )
    # The model puts a topic such as "how hot" in the first enum that half fits, even one of units.
    # So optional enums go last, the largest of them first.
    enums = [n for n in parameters if n not in tool.required and tool.get_enum_values(n)]
    for name in sorted(enums, key=lambda name: -len(tool.get_enum_values(name))):
        parameters[name] = parameters.pop(name)
    return tool


def _to_json_schema(schema: Any) -> Schema | None:
    """Convert any of the schema forms that ADK accepts."""
    if isinstance(schema, dict) and str(schema.get("type")).isupper():
        schema = types.Schema.model_validate(schema)
    if isinstance(schema, types.Schema):
        return schema.json_schema.model_dump(mode="json", by_alias=True, exclude_none=True)
    return schema if isinstance(schema, dict | None) else TypeAdapter(schema).json_schema()
