"""What a server says of itself, its skills, and the options of a call."""

import hashlib
import json
import logging

import pytest

from prime_bridge import mcp
from world import World


async def test_server_info(world: World) -> None:
    world.add_stdio("s", {"Instructions": "Search first.", "Era": "legacy"})
    info = await mcp.server_info("s")
    assert (info["instructions"], info["protocolVersion"]) == ("Search first.", "2025-11-25")
    assert info["serverInfo"]["name"]
    assert "tools" in info["capabilities"]


async def test_a_brief_listing_has_only_signatures(world: World) -> None:
    properties = {"a": {"type": "string"}, "b": {"type": "integer"}}
    tool = {"name": "t", "inputSchema": {"properties": properties, "required": ["a"]}}
    world.add_stdio("s", {"Tools": [json.dumps(tool)], "NoStockTools": True})
    brief = await mcp.list_tools("s", brief=True)
    assert brief == [{"name": "t", "signature": "(a: string, b?: integer)"}]


async def test_a_skill_is_read_only_if_it_matches_its_digest(world: World) -> None:
    text, uri, notes = "---\nname: greet\n---\nSay hello.", "skill://g/SKILL.md", "skill://g/notes"
    listed = {"size": len(text), "digest": "sha256:" + hashlib.sha256(text.encode()).hexdigest()}
    files = [{"uri": uri, **listed}, {"uri": notes, **listed}]
    skill = {"uri": uri, "frontmatter": {"name": "greet"}, "resources": files}
    contents = [{"uri": uri, "text": text}, {"uri": notes, "text": text.upper()}]
    results = {
        "initialize": {
            "protocolVersion": "2025-11-25",
            "capabilities": {"resources": {}, "extensions": {"io.modelcontextprotocol/skills": {}}},
        },
        "skills/list": {"skills": [skill]},
        "resources/read": {"contents": contents},
    }
    encoded = {method: json.dumps(result) for method, result in results.items()}
    world.add_stdio("s", {"Era": "legacy", "Results": encoded})

    assert await mcp.list_skills("s") == [skill]
    assert await mcp.read_skill("s", "greet") == {"contents": contents[:1]}
    with pytest.raises(RuntimeError, match="digest"):
        await mcp.read_skill("s", "greet", "notes")
    with pytest.raises(KeyError):
        await mcp.read_skill("s", "absent")


async def test_timeout_replaces_the_servers_limit(world: World) -> None:
    journal = world.add_stdio("s", callTimeoutMs=1)
    await mcp.call_tool("s", "slow", {"ms": 100}, timeout=45)
    with pytest.raises(mcp.McpTimeout):
        await mcp.call_tool("s", "slow", timeout=0.5)
    await journal.sees("cancelled")


@pytest.mark.parametrize("timeout", [0, -1, float("nan"), float("inf"), 10**30, True, "5"])
async def test_a_bad_timeout_sends_nothing(world: World, timeout: float) -> None:
    with pytest.raises((TypeError, ValueError), match="timeout"):
        await mcp.call_tool("s", "write", timeout=timeout)
    assert world.processes() == []


async def test_an_unlisted_tool_can_be_called_within_the_policy(world: World) -> None:
    world.add_stdio("s", {"Results": {"tools/list": '{"tools":[]}'}}, disabledTools=["write"])
    with pytest.raises(KeyError):
        await mcp.call_tool("s", "say", {"text": "hi"})
    assert await mcp.call_tool("s", "say", {"text": "hi"}, unlisted=True) == "hi"
    with pytest.raises(PermissionError):
        await mcp.call_tool("s", "write", unlisted=True)


async def test_a_servers_warnings_are_logged(
    world: World, caplog: pytest.LogCaptureFixture
) -> None:
    world.add_stdio("s", {"Logging": True})
    caplog.set_level(logging.DEBUG, "prime_bridge")
    await mcp.call_tool("s", "log", {"text": "disk"})
    assert [record.levelname for record in caplog.records] == ["WARNING"] + ["ERROR"] * 4
    assert caplog.messages[0].startswith("s: ")
    assert caplog.messages[0].endswith("disk at warning")
