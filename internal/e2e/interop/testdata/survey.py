"""Prints what the official Python client sees of server-everything.

Usage: python survey.py COMMAND [ARGUMENT]…
"""

import asyncio
import os
import sys
from typing import Any

from mcp import Client, StdioServerParameters, types


async def answer(_context: Any, params: types.ElicitRequestParams) -> types.ElicitResult:
    print(params.model_dump_json())
    return types.ElicitResult(action="accept", content={"name": "Ada"})


async def roots(_context: Any) -> types.ListRootsResult:
    return types.ListRootsResult.model_validate({"roots": [{"uri": "file:///survey-root"}]})


async def main() -> None:
    server = StdioServerParameters(command=sys.argv[1], args=sys.argv[2:], env=dict(os.environ))
    client = Client(server, mode="legacy", elicitation_callback=answer, list_roots_callback=roots)
    async with client:
        print(client.server_info, client.server_capabilities, client.instructions)
        resources = await client.list_resources()
        for result in [
            resources,
            await client.list_tools(),
            await client.list_prompts(),
            await client.list_resource_templates(),
            await client.read_resource(resources.resources[0].uri),
            await client.get_prompt("args-prompt", {"city": "Oslo"}),
            await client.call_tool("get-structured-content", {"location": "Chicago"}),
            await client.call_tool("nothing", {}),
            await client.call_tool("trigger-elicitation-request", {}),
            await client.call_tool("get-roots-list", {}),
        ]:
            print(result.model_dump_json())


asyncio.run(main())
