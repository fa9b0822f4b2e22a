"""`weatherkit mcp`: an MCP server for the read-only tools."""

from importlib.metadata import version
from typing import Any

from google.genai.types import FunctionDeclaration
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from weatherkit import tools
from weatherkit.core.results import (
    get_result_text,
    is_success,
    make_error_result,
    make_unknown_tool_result,
)
from weatherkit.core.tool_policy import get_tool_policy

READ_ONLY_TOOLS = {
    name: tool for name, tool in vars(tools).items() if get_tool_policy(tool).read_only
}


async def serve_tools() -> None:
    """Serve MCP on standard input and output until the client disconnects."""
    server = Server(
        "weatherkit",
        version=version("weatherkit"),
        on_list_tools=_list_tools,
        on_call_tool=_call_tool,
    )
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())


async def _list_tools(_context: Any, _request: Any) -> types.ListToolsResult:
    """Answer MCP's `tools/list` with the declarations of READ_ONLY_TOOLS."""
    declarations = (
        FunctionDeclaration.from_callable_with_api_option(callable=tool, use_json_schema=True)
        for tool in READ_ONLY_TOOLS.values()
    )
    return types.ListToolsResult(
        tools=[
            types.Tool(
                name=str(declaration.name),
                description=declaration.description,
                input_schema=declaration.parameters_json_schema or {"type": "object"},
                annotations=types.ToolAnnotations(read_only_hint=True),
            )
            for declaration in declarations
        ]
    )


async def _call_tool(_context: Any, request: types.CallToolRequestParams) -> types.CallToolResult:
    """Run a tool. In MCP, an unknown name is a protocol error and a tool's failure is a result."""
    if not (tool := READ_ONLY_TOOLS.get(request.name)):
        message = get_result_text(make_unknown_tool_result(request.name, READ_ONLY_TOOLS))
        raise MCPError(types.INVALID_PARAMS, message)
    try:
        result = await tool(**(request.arguments or {}))
    except Exception as error:
        result = make_error_result(error)
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=get_result_text(result))],
        is_error=not is_success(result),
    )
