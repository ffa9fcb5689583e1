"""Uses the connection "py", which is pysdk_server.py, through prime_bridge.

With the argument "streams" it also checks what a server cannot do in plain JSON replies.
"""

import asyncio
import sys

from prime_bridge import mcp


async def check_tools() -> None:
    assert (await mcp.describe_tool("py", "add"))["inputSchema"]["required"] == ["a", "b"]
    sums = await asyncio.gather(
        *(mcp.call_tool("py", "add", {"a": 2**70, "b": n}) for n in range(64))
    )
    assert sums == [{"total": 2**70 + n} for n in range(64)], sums
    caption, image = await mcp.call_tool("py", "picture")
    assert (caption["text"], image["mime_type"]) == ("a picture", "image/png")
    [error] = await asyncio.gather(mcp.call_tool("py", "refuse"), return_exceptions=True)
    assert isinstance(error, mcp.McpToolError), error
    assert "not today" in str(error)


async def check_resources_and_prompts() -> None:
    assert [each["uri"] for each in await mcp.list_resources("py")] == ["notes://index"]
    [template] = await mcp.list_resource_templates("py")
    read = await mcp.read_resource("py", template["uriTemplate"].format(key=7))
    assert read["contents"][0]["text"] == "note 7"
    [prompt] = await mcp.list_prompts("py")
    filled = await mcp.get_prompt("py", prompt["name"], {"topic": "this"})
    assert filled["messages"][0]["content"]["text"] == "Review this"


async def check_streams() -> None:
    updates = []
    await mcp.call_tool("py", "count_to", {"n": 2}, on_progress=lambda *u: updates.append(u))
    assert updates == [(1, 2, "step 1"), (2, 2, "step 2")], updates
    assert await mcp.call_tool("py", "greet") == "Hello, Zoë"

    waiting = asyncio.create_task(mcp.call_tool("py", "wait"))
    await until_a_wait_is("started")
    waiting.cancel()
    await until_a_wait_is("cancelled")


async def until_a_wait_is(state: str) -> None:
    while not (await mcp.call_tool("py", "count_waits"))[state]:
        await asyncio.sleep(0.01)


async def main() -> None:
    mcp.set_elicitation_handler(lambda _: {"action": "accept", "content": {"name": "Zoë"}})
    async with asyncio.timeout(40):
        await check_tools()
        await check_resources_and_prompts()
        if "streams" in sys.argv:
            await check_streams()
    print("all checked")


asyncio.run(main())
