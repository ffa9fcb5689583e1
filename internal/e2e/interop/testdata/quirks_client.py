"""Calls the tool "write" on each server in a JSON file, with the official Python
client, and prints whether each call completed.
"""

import asyncio
import json
import logging
import os
import sys
from pathlib import Path
from typing import Any, TextIO

from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client

AT_ONCE = 12


def transport_for(server: dict[str, Any], errlog: TextIO) -> Any:
    if server["transport"] == "stdio":
        command, *args = server["command"]
        return stdio_client(StdioServerParameters(command=command, args=args), errlog)
    if server["transport"] == "sse":
        return sse_client(server["url"])
    return server["url"]


async def completes(server: dict[str, Any], turn: asyncio.Semaphore, errlog: TextIO) -> bool:
    completed = False
    try:
        async with (
            turn,
            asyncio.timeout(server["seconds"]),
            Client(transport_for(server, errlog)) as client,
        ):
            result = await client.call_tool("write", {"then": server["then"]})
            completed = getattr(result.content[0], "text", "") == "written"
    except Exception as error:
        logging.debug("the call failed: %r", error)
    return completed


async def main(servers: dict[str, Any], errlog: TextIO) -> None:
    turn = asyncio.Semaphore(AT_ONCE)
    outcomes = await asyncio.gather(*(completes(s, turn, errlog) for s in servers.values()))
    print(json.dumps(dict(zip(servers, outcomes, strict=True))))


logging.disable()
with Path(os.devnull).open("w") as devnull:
    asyncio.run(main(json.loads(Path(sys.argv[1]).read_text()), devnull))
