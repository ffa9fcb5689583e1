"""Listing, describing, searching and calling; resources and prompts."""

import asyncio
import json
from typing import Any

import pytest

from prime_bridge import mcp
from world import World

IMAGE = {"type": "image", "data": "AAAA", "mimeType": "image/png"}
FILE = {"uri": "file:///a", "mimeType": "text/csv", "text": "1,2"}


def text(value: str) -> dict[str, str]:
    return {"type": "text", "text": value}


async def test_tools_are_rows_of_three_keys_unless_raw(world: World) -> None:
    bare = {"name": "bare", "annotations": {"readOnlyHint": True}}
    world.add_stdio("s", {"NoStockTools": True, "Tools": [json.dumps(bare)]})
    row = {"name": "bare", "description": "", "inputSchema": {}}
    assert await mcp.list_tools(server="s") == [row]
    assert await mcp.describe_tool(connection_id="s", tool="bare") == row
    assert await mcp.list_tools("s", raw=True) == [bare]
    assert await mcp.describe_tool("s", "bare", raw=True) == bare


async def test_a_listing_is_complete_and_the_callers_own(world: World) -> None:
    world.add_http("s", {"NoStockTools": True, "Generated": 90, "PageSize": 3})
    tools = await mcp.list_tools("s")
    assert [tool["name"] for tool in tools] == [f"tool_{n:04}" for n in range(90)]
    tools[0]["inputSchema"].clear()
    assert (await mcp.list_tools("s"))[0]["inputSchema"]["type"] == "object"


async def test_a_new_tool_can_be_called_without_a_reload(world: World) -> None:
    world.add_stdio("s")
    await mcp.call_tool("s", "add_tool", {"name": "fresh"})
    assert await mcp.call_tool(server="s", tool="fresh", arguments={"a": 1}) == {"a": 1}


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ({"content": [text("ignored")], "structuredContent": {"a": 1}}, {"a": 1}),
        ({"content": [text("ignored")], "structuredContent": {}}, {}),
        ({"content": [text("kept")], "structuredContent": None}, "kept"),
        ({"content": [text("one"), text("two")]}, "one\ntwo"),
        ({"content": [text('{"a": 1}')]}, '{"a": 1}'),
        ({"content": [text("")]}, ""),
        ({"content": [text("see"), IMAGE]}, [text("see"), {**IMAGE, "mime_type": "image/png"}]),
        (
            {"content": [{"type": "resource", "resource": FILE}]},
            [{"type": "resource", "resource": {**FILE, "mime_type": "text/csv"}}],
        ),
        ({"content": [{"type": "hologram"}, 7]}, [{"type": "hologram"}, 7]),
        ({"content": [], "extra": 1}, {"content": [], "extra": 1}),
        ({"content": "not a list"}, {"content": "not a list"}),
    ],
)
async def test_results_are_unwrapped(world: World, result: Any, expected: Any) -> None:
    world.add_stdio("s")
    assert await mcp.call_tool("s", "raw", {"result": result}) == expected
    assert await mcp.call_tool("s", "raw", {"result": result}, raw=True) == result


@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_64_calls_to_one_server_overlap(world: World, transport: str) -> None:
    getattr(world, f"add_{transport}")("s")
    calls = [mcp.call_tool("s", "barrier", {"n": 64}) for _ in range(64)]
    assert await asyncio.gather(*calls) == ["met"] * 64


async def test_search_ranks_by_words(world: World) -> None:
    tool = {"name": "find", "description": "Search the documents of a workspace"}
    world.add_stdio("s", {"Tools": [json.dumps(tool)]})
    found = await mcp.search_tools(query="search workspace documents", connection_id="s", limit=1)
    assert found["tools"] == [{"connectionId": "s", **tool, "signature": "()"}]
    everywhere = await mcp.search_tools("workspace")
    assert (everywhere["searched"], everywhere["unavailable"]) == (["s"], [])
    assert everywhere["tools"] == found["tools"]


async def test_inventory_starts_no_server(world: World) -> None:
    journal = world.add_stdio("s")
    world.add_stdio("off", enabled=False)
    rows = await mcp.list_connections()
    assert {row["connectionId"]: row["status"] for row in rows} == {
        "off": "disabled",
        "s": "pending",
    }
    disabled = await mcp.list_plugins(connection_status="disabled")
    assert [row["serviceId"] for row in disabled["plugins"]] == ["off"]
    found = await mcp.search_plugins(query="linear", limit=1)
    assert ([row["serviceId"] for row in found["plugins"]], found["nextCursor"]) == (
        ["linear"],
        None,
    )
    assert journal.count("started") == 0


async def test_services_come_in_pages(world: World) -> None:
    first = await mcp.list_plugins()
    second = await mcp.list_plugins(limit=5, cursor=first["nextCursor"])
    assert len(first["plugins"]) == 50
    assert first["plugins"] + second["plugins"] == (await mcp.list_plugins(limit=55))["plugins"]


async def test_resources_and_prompts(world: World) -> None:
    world.add_stdio("s", {"Generated": 5, "PageSize": 2})
    resources = await mcp.list_resources("s")
    assert (len(resources), resources[0]["uri"]) == (7, "test://text")
    templates = await mcp.list_resource_templates("s")
    assert (len(templates), templates[0]["uriTemplate"]) == (6, "test://items/{id}")
    [item] = (await mcp.read_resource("s", "test://items/42"))["contents"]
    assert item["uri"] == "test://items/42"
    assert "blob" in (await mcp.read_resource("s", "test://blob"))["contents"][0]

    prompts = await mcp.list_prompts("s")
    assert (len(prompts), prompts[0]["name"]) == (6, "greeting")
    [message] = (await mcp.get_prompt("s", "greeting", {"name": "Zoë"}))["messages"]
    assert "Zoë" in message["content"]["text"]
