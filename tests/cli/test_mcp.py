"""`weatherkit mcp`, through the official client."""

import asyncio
from importlib.metadata import version

import pytest
from google.adk.tools.mcp_tool import McpTool
from mcp import ClientSession, MCPError, StdioServerParameters, stdio_client, types

from tests.commands import BIN, build_environment
from weatherkit.core.tool_policy import get_tool_policy, is_declared_read_only


def test_client_lists_and_calls_read_only_tools(service):
    server = StdioServerParameters(
        command=str(BIN / "weatherkit"), args=["mcp"], env=build_environment()
    )
    calls = [
        ("get_weather", {"city": "杭州", "when": "明天"}),
        ("calculate_tax", {"income": 200_000}),
        ("get_weather", {"city": "Springfield"}),
        ("get_weather", {"town": "Oslo"}),
    ]

    async def run_client():
        async with stdio_client(server) as streams, ClientSession(*streams) as client:
            assert (await client.initialize()).server_info.version == version("weatherkit")
            with pytest.raises(MCPError, match="no tool 'write_file'") as raised:
                await client.call_tool("write_file", {"content": "x"})
            assert raised.value.code == types.INVALID_PARAMS
            return (await client.list_tools()).tools, [await client.call_tool(*c) for c in calls]

    tools, results = asyncio.run(run_client())
    schemas = {tool.name: tool.input_schema["properties"] for tool in tools}
    assert sorted(schemas) == ["calculate_tax", "convert_time", "get_current_time", "get_weather"]
    assert list(schemas["get_weather"]) == ["city", "when", "units", "about"]
    assert all(tool.annotations.read_only_hint for tool in tools)
    assert [result.is_error for result in results] == [False, False, True, True]
    expected_texts = ["浙江省杭州市", "11,480", "Illinois", "no argument town"]
    for expected, result in zip(expected_texts, results, strict=True):
        assert expected in result.content[0].text


@pytest.mark.parametrize("hint", [True, False, None])
def test_read_only_hint_is_declared_but_does_not_enable_deduplication(hint):
    annotations = None if hint is None else types.ToolAnnotations(read_only_hint=hint)
    declaration = types.Tool(name="poll", input_schema={"type": "object"}, annotations=annotations)
    tool = McpTool(mcp_tool=declaration, mcp_session_manager=None)
    assert is_declared_read_only(tool) is bool(hint)
    assert not get_tool_policy(tool).read_only
