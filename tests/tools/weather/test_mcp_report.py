"""The hourly table, the wind unit and the script of a report, through `weatherkit mcp`."""

import asyncio

from mcp import ClientSession, StdioServerParameters, stdio_client

from tests.commands import BIN, build_environment


def test_hourly_table_has_the_wind_unit_and_the_script_of_the_arguments(service):
    environment = build_environment() | {"WIND_UNITS": "m/s"}
    server = StdioServerParameters(command=str(BIN / "weatherkit"), args=["mcp"], env=environment)

    async def call_get_weather():
        async with stdio_client(server) as streams, ClientSession(*streams) as client:
            await client.initialize()
            return await client.call_tool("get_weather", {"city": "廣州", "about": "hourly"})

    lines = asyncio.run(call_get_weather()).content[0].text.splitlines()
    header, _, *rows = [line for line in lines if line.startswith("|")]
    assert lines[0].startswith("中國廣東省廣州市")
    assert header == "| 時間 | 天氣 | 氣溫 | 降水概率 | 降水量 | 風 |"
    assert len(rows) >= 24
    assert all("°C" in row and " m/s" in row for row in rows)
