"""Uses "prime mcp serve" through the official Python client.

Usage: python serve_client.py legacy|auto PRIME_OR_URL
"""

import asyncio
import os
import sys
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client


async def answer(_context: Any, params: types.ElicitRequestParams) -> types.ElicitResult:
    assert params.message.startswith(("every: ", "tracker: ")), params.message
    return types.ElicitResult(action="accept", content={"name": "Ada"})


async def check(client: Client) -> None:
    assert "Instructions from every" in (client.instructions or "")
    names = {tool.name for tool in (await client.list_tools()).tools}
    assert {"every__echo", "tracker__echo", "untidy__bare"} <= names, names

    assert "42" in str((await client.call_tool("every__get-sum", {"a": 2, "b": 40})).content)
    exact = {"id": 9007199254740993}
    assert (await client.call_tool("tracker__echo", exact)).structured_content == exact
    for tool in ("every__trigger-elicitation-request", "tracker__elicit"):
        assert "Ada" in str(await client.call_tool(tool, {}))
    assert (await client.call_tool("every__nothing", {})).is_error

    updates: list[float] = []

    async def note(progress: float, total: float | None, message: str | None) -> None:
        updates.append(progress)

    slow = {"duration": 0.6, "steps": 3}
    await client.call_tool("every__trigger-long-running-operation", slow, progress_callback=note)
    assert updates

    resources = (await client.list_resources()).resources
    assert (await client.read_resource(resources[0].uri)).contents
    assert (await client.list_resource_templates()).resource_templates
    assert "every__args-prompt" in [p.name for p in (await client.list_prompts()).prompts]
    assert "Oslo" in str(await client.get_prompt("every__args-prompt", {"city": "Oslo"}))


async def main(mode: str, target: str) -> None:
    headers = {"Authorization": f"Bearer {os.environ['SERVE_TOKEN']}"}
    async with httpx2.AsyncClient(headers=headers, timeout=60) as http:
        server: Any = StdioServerParameters(command=target, args=["mcp", "serve"])
        if target.startswith("http:"):
            server = streamable_http_client(target, http_client=http)
        async with Client(server, mode=mode, elicitation_callback=answer) as client:
            assert (client.protocol_version >= "2026") == (mode == "auto"), client.protocol_version
            await check(client)
    print("all checked")


asyncio.run(main(sys.argv[1], sys.argv[2]))
