"""One bridge serves every loop and thread, follows its process, and ends with it."""

import asyncio
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from prime_bridge import mcp
from prime_bridge._process import Process
from world import PATIENCE, World, eventually


def count() -> int:
    return asyncio.run(mcp.call_tool("s", "count"))["count"]


def test_a_connection_outlives_its_event_loops(world: World) -> None:
    world.add_stdio("s")
    assert count() == 1
    descriptors = psutil.Process().num_fds()
    assert [count() for _ in range(20)] == list(range(2, 22))
    assert psutil.Process().num_fds() <= descriptors


def test_threads_share_one_bridge_and_get_their_own_replies(world: World) -> None:
    journal = world.add_stdio("s")

    async def work(thread: int) -> None:
        assert await mcp.call_tool("s", "barrier", {"n": 8}) == "met"
        for n in range(50):
            assert await mcp.call_tool("s", "echo", {"v": [thread, n]}) == {"v": [thread, n]}

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda thread: asyncio.run(work(thread)), range(8)))
    assert (len(world.bridges()), journal.count("started")) == (1, 1)


async def test_a_blocked_loop_holds_up_no_other(world: World) -> None:
    world.add_stdio("s")
    waiting = asyncio.create_task(mcp.call_tool("s", "big", {"bytes": 4 << 20}))
    await asyncio.sleep(0)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(count).result(PATIENCE) == 1
    assert len(await waiting) == 4 << 20


def test_a_call_left_behind_by_its_loop_is_cancelled(world: World) -> None:
    journal = world.add_stdio("s")

    async def leave() -> asyncio.Task[object]:
        call = asyncio.create_task(mcp.call_tool("s", "slow", {"padding": "x" * (2 << 20)}))
        await journal.sees("waiting")
        return call

    assert asyncio.run(leave()).cancelled()
    journal.wait("cancelled")


async def test_a_frozen_bridge_does_not_block_the_loop(world: World) -> None:
    world.add_stdio("s")
    await mcp.list_tools("s")
    [bridge] = world.bridges()
    bridge.suspend()
    call = asyncio.create_task(mcp.call_tool("s", "say", {"text": "x" * (4 << 20)}))
    await asyncio.sleep(0)
    bridge.resume()
    assert len(await call) == 4 << 20


def test_no_socket_is_needed_beside_the_event_loops_own(
    world: World, monkeypatch: pytest.MonkeyPatch
) -> None:
    world.add_stdio("s")

    def denied(*_: object) -> None:
        raise PermissionError

    with asyncio.Runner() as runner, monkeypatch.context() as patch:
        runner.get_loop()
        for name in "__init__", "send":
            patch.setattr(socket.socket, name, denied)
        assert len(runner.run(mcp.call_tool("s", "say", {"text": "x" * (2 << 20)}))) == 2 << 20
        runner.run(mcp.close())


def test_writing_to_a_dead_bridge_raises_no_sigpipe(world: World) -> None:
    script = world.start_python("""
import signal
from prime_bridge._process import Process, find_program
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
bridge = Process(find_program())
bridge.kill()
bridge.send("x" * (2 << 20))
""")
    assert script.wait(PATIENCE) == 0


async def test_when_the_bridge_dies_pending_calls_raise(world: World) -> None:
    journal = world.add_stdio("s")
    mute = world.add_stdio("mute", {"Ignore": ["tools/list"]})
    here = asyncio.create_task(mcp.call_tool("s", "write", {"then": "hang"}))
    elsewhere = asyncio.create_task(asyncio.to_thread(asyncio.run, mcp.call_tool("s", "slow")))
    listing = asyncio.create_task(mcp.list_tools("mute"))
    await journal.sees("waiting", 2)
    await mute.sees("tools/list")
    [bridge] = world.bridges()
    bridge.kill()
    errors = await asyncio.gather(here, elsewhere, listing, return_exceptions=True)
    assert list(map(type, errors)) == [mcp.McpOutcomeUnknown] * 2 + [mcp.McpStartupError]
    assert await mcp.call_tool("s", "count") == {"count": 1}
    assert journal.count("write") == 1


def test_a_bridge_that_died_while_idle_costs_no_call(world: World) -> None:
    world.add_stdio("s")
    assert count() == 1
    [bridge] = world.bridges()
    bridge.kill()
    eventually(lambda: bridge.status() == psutil.STATUS_ZOMBIE and not world.processes())
    assert count() == 1


def test_a_forked_child_has_connections_of_its_own(world: World) -> None:
    world.add_stdio("s")
    parent = world.start_python("""
def count(who):
    print(who, asyncio.run(mcp.call_tool("s", "count"))["count"])

count("parent"), count("parent")
if os.fork() == 0:
    count("child")
    sys.exit()
os.wait()
count("parent")
""")
    output, _ = parent.communicate(timeout=PATIENCE)
    assert output.splitlines() == ["parent 1", "parent 2", "child 1", "parent 3"]


def test_a_forked_child_does_not_keep_the_parents_bridge_alive(world: World) -> None:
    world.add_stdio("s")
    parent = world.start_python("""
asyncio.run(mcp.list_tools("s"))
if os.fork() == 0:
    print(os.getpid())
sys.stdin.read()
""")
    child = int(parent.stdout.readline())
    parent.kill()
    eventually(lambda: [process.pid for process in world.processes()] == [child])


def test_ctrl_c_cancels_the_call_and_misses_the_bridge(world: World) -> None:
    journal = world.add_stdio("s")
    script = world.start_python("""
os.setsid()
asyncio.run(mcp.call_tool("s", "count"))
try:
    asyncio.run(mcp.call_tool("s", "slow"))
except KeyboardInterrupt:
    print(asyncio.run(mcp.call_tool("s", "count")))
sys.stdin.read()
""")
    journal.wait("waiting")
    os.killpg(script.pid, signal.SIGINT)
    assert script.stdout.readline() == "{'count': 2}\n"
    journal.wait("cancelled")


def test_an_interrupt_as_a_call_is_sent_cancels_it(
    world: World, monkeypatch: pytest.MonkeyPatch
) -> None:
    journal = world.add_stdio("s")
    send = Process.send

    def interrupted(process: Process, line: str) -> None:
        send(process, line)
        if '"slow"' in line:
            journal.wait("waiting")
            raise KeyboardInterrupt

    monkeypatch.setattr(Process, "send", interrupted)
    with pytest.raises(KeyboardInterrupt):
        asyncio.run(mcp.call_tool("s", "slow"))
    journal.wait("cancelled")
    assert count() == 1


def test_an_interrupt_that_loses_a_reply_leaves_nobody_waiting(
    world: World, monkeypatch: pytest.MonkeyPatch
) -> None:
    world.add_stdio("s")
    assert count() == 1
    receive = Process.receive

    def interrupted(process: Process) -> None:
        receive(process)
        raise KeyboardInterrupt

    with closing(asyncio.new_event_loop()) as loop:
        call = loop.create_task(mcp.call_tool("s", "count"))
        monkeypatch.setattr(Process, "receive", interrupted)
        with pytest.raises(KeyboardInterrupt):
            loop.run_until_complete(call)
        monkeypatch.setattr(Process, "receive", receive)
        with pytest.raises(mcp.McpOutcomeUnknown):
            loop.run_until_complete(call)
    assert count() == 3


async def test_a_change_of_directory_or_variable_reaches_the_next_call(
    world: World, monkeypatch: pytest.MonkeyPatch
) -> None:
    journal = world.add_stdio("s", env={"COLOUR": {"env": "TEST_COLOUR"}})
    monkeypatch.setenv("TEST_COLOUR", "red")
    assert (await mcp.call_tool("s", "report"))["env"]["COLOUR"] == "red"
    monkeypatch.setenv("UNRELATED", "\udcff")
    await mcp.call_tool("s", "report")
    assert journal.count("started") == 1

    monkeypatch.setenv("TEST_COLOUR", "blue")
    assert (await mcp.call_tool("s", "report"))["env"]["COLOUR"] == "blue"
    monkeypatch.chdir(world.agent_dir)
    assert (await mcp.call_tool("s", "report"))["cwd"] == str(world.agent_dir)


async def test_a_removed_directory_stops_nothing(world: World) -> None:
    world.add_http("s")
    os.mkdir("gone")
    os.chdir("gone")
    os.rmdir("../gone")
    assert await mcp.call_tool("s", "count") == {"count": 1}


@pytest.mark.parametrize("bridge_started_there", [False, True])
async def test_a_server_with_its_own_cwd_needs_no_working_directory(
    world: World, bridge_started_there: bool
) -> None:
    world.add_stdio("s", cwd=str(world.agent_dir))
    os.mkdir("gone")
    os.chdir("gone")
    if bridge_started_there:
        await mcp.list_connections()
    os.rmdir("../gone")
    assert (await mcp.call_tool("s", "report"))["cwd"] == str(world.agent_dir)


async def test_another_agent_directory_takes_effect(
    world: World, monkeypatch: pytest.MonkeyPatch
) -> None:
    world.add_stdio("s")
    await mcp.list_tools("s")
    monkeypatch.setenv("PRIME_AGENT_CODING_AGENT_DIR", str(world.home / "other"))
    assert await mcp.list_connections() == []
    eventually(lambda: world.processes() == world.bridges())


async def test_reload_closes_one_connection_or_all(world: World) -> None:
    world.add_stdio("a")
    world.add_stdio("b")

    async def counts() -> list[int]:
        return [(await mcp.call_tool(name, "count"))["count"] for name in "ab"]

    await mcp.reload()
    assert world.processes() == []
    assert await counts() == [1, 1]
    await mcp.reload(server="a")
    assert await counts() == [1, 2]
    await mcp.reload()
    assert await counts() == [1, 1]


async def test_close_is_permanent(world: World) -> None:
    journal = world.add_stdio("s")
    pending = asyncio.create_task(mcp.call_tool("s", "slow"))
    await journal.sees("waiting")
    await mcp.close()
    with pytest.raises(mcp.McpOutcomeUnknown):
        await pending
    await mcp.close()
    with pytest.raises(RuntimeError, match="close"):
        await mcp.list_tools("s")
    eventually(lambda: not world.processes())
