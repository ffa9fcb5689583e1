"""Uses the module from several loops and threads, and through the death of its bridge."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from prime_bridge import McpOutcomeUnknown, mcp
from prime_bridge._client import client


async def echo(text: str) -> None:
    assert await mcp.call_tool("db", "echo", {"text": text}) == {"text": text}


async def main() -> None:
    await echo("é日本\r\n")
    await echo("x" * 3_000_000)
    await asyncio.gather(*(mcp.call_tool("db", "barrier", {"n": 8}) for _ in range(8)))

    waiting = asyncio.create_task(mcp.call_tool("db", "slow", {}))
    await asyncio.sleep(0)
    await echo("the slow call is under way")
    client._bridge.process.kill()
    (outcome,) = await asyncio.gather(waiting, return_exceptions=True)
    assert isinstance(outcome, McpOutcomeUnknown), outcome
    await echo("a new bridge")


asyncio.run(main())
with ThreadPoolExecutor(4) as threads:
    list(threads.map(lambda n: asyncio.run(echo(str(n))), range(20)))
print("done")
