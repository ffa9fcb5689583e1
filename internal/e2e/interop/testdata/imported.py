"""Calls each of the seven servers that the import test sets up."""

import asyncio
import sys
from typing import Any

from prime_bridge import mcp


async def expect(part: str, server: str, tool: str, arguments: dict[str, Any]) -> None:
    result = await mcp.call_tool(server, tool, arguments)
    assert part in str(result), f"{server}.{tool} gave {result!r}"


async def main(project: str, key: str) -> None:
    thought = {"thought": "a", "thoughtNumber": 1, "totalThoughts": 1, "nextThoughtNeeded": False}
    entity = {"name": "birch", "entityType": "tree", "observations": []}
    await expect("notes.txt", "files", "list_directory", {"path": project})
    await expect("birch", "memory", "create_entities", {"entities": [entity]})
    await expect(key, "everything", "get-env", {})
    await expect("thoughtHistoryLength", "thinking", "sequentialthinking", thought)
    await expect("signed in", "postgres", "query", {"sql": "select 1"})
    await expect("Asia/Tokyo", "time", "get_current_time", {"timezone": "Asia/Tokyo"})
    await expect("notes.txt", "git", "git_status", {"repo_path": project})
    await mcp.close()
    print("all called")


asyncio.run(main(*sys.argv[1:]))
