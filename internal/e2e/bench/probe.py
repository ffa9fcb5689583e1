"""One measurement from inside Python: probe.py WORK CLIENT SERVER [ARGUMENT...].

CLIENT is prime, with a connection's id for SERVER, or sdk, with a URL or a command,
or bare, with a command.
"""

import asyncio
import contextlib
import itertools
import json
import os
import statistics
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

Call = Callable[[str, dict[str, Any]], Awaitable[Any]]
MIB = 1 << 20


@contextlib.asynccontextmanager
async def prime(connection: str) -> AsyncIterator[Call]:
    from prime_bridge import mcp

    yield lambda tool, arguments: mcp.call_tool(connection, tool, arguments)
    await mcp.close()


@contextlib.asynccontextmanager
async def sdk(target: str, *arguments: str) -> AsyncIterator[Call]:
    from mcp import Client, StdioServerParameters

    local = StdioServerParameters(command=target, args=list(arguments))
    async with Client(target if target.startswith("http://") else local) as client:

        async def call(tool: str, arguments: dict[str, Any]) -> Any:
            block: Any = (await client.call_tool(tool, arguments)).content[0]
            return block.text

        yield call


@contextlib.asynccontextmanager
async def bare(*command: str) -> AsyncIterator[Call]:
    """No client at all: a line to the server's input, and a line from its output."""
    with Popen(command, stdin=PIPE, stdout=PIPE) as server:

        def request(method: str, params: dict[str, Any]) -> Any:
            assert server.stdin
            assert server.stdout
            message = {"jsonrpc": "2.0", "id": next(ids), "method": method, "params": params}
            server.stdin.write(json.dumps(message).encode() + b"\n")
            server.stdin.flush()
            return json.loads(server.stdout.readline())["result"]

        async def call(tool: str, arguments: dict[str, Any]) -> Any:
            result = request("tools/call", {"name": tool, "arguments": arguments})
            return result["content"][0]["text"]

        ids = itertools.count()
        request("initialize", {"protocolVersion": "2025-11-25"})
        yield call


CLIENTS: dict[str, Callable[..., contextlib.AbstractAsyncContextManager[Call]]] = {
    "prime": prime,
    "sdk": sdk,
    "bare": bare,
}


async def median_ms(
    call: Call, times: int, tool: str, arguments: dict[str, Any], size: int
) -> float:
    samples = []
    for _ in range(times):
        start = time.perf_counter()
        text = await call(tool, arguments)
        samples.append(time.perf_counter() - start)
        assert len(text) == size
    return statistics.median(samples) * 1000


def children(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


def mib(pid: int, file: str, *fields: str) -> float:
    rows = (line.split() for line in Path(f"/proc/{pid}/{file}").read_text().splitlines())
    return sum(int(row[1]) for row in rows if row[0].rstrip(":") in fields) / 1024


async def memory(call: Call) -> dict[str, float]:
    [bridge] = children(os.getpid())
    [plugin] = children(bridge)
    processes = [os.getpid(), bridge, plugin]
    await asyncio.sleep(1)
    idle = mib(plugin, "smaps_rollup", "Private_Clean", "Private_Dirty")
    before = {pid: mib(pid, "status", "RssAnon") for pid in processes}
    await median_ms(call, 1, "big", {"bytes": 32 * MIB}, 32 * MIB)
    await asyncio.sleep(5)
    return {
        "idle": idle,
        "peak": max(mib(pid, "status", "VmHWM") for pid in processes),
        "kept": max(mib(pid, "status", "RssAnon") - before[pid] for pid in processes),
    }


async def measure(work: str, client: str, *server: str) -> Any:
    start = time.perf_counter()
    async with CLIENTS[client](*server) as call:
        await median_ms(call, 1, "echo", {"message": "hello"}, 5)
        if work == "first":
            result: Any = (time.perf_counter() - start) * 1000
        elif work == "warm":
            result = await median_ms(call, 500, "echo", {"message": "hello"}, 5)
        elif work == "large":
            result = await median_ms(call, 5, "big", {"bytes": 8 * MIB}, 8 * MIB)
        else:
            result = await memory(call)
    return result


print(json.dumps(asyncio.run(measure(*sys.argv[1:]))))
