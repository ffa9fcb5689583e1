"""Which program is started, and what is said when it is the wrong one."""

import shutil
import sys
from pathlib import Path

import pytest

import prime_bridge
from prime_bridge import _bridge, mcp
from world import PATIENCE, World


def script(path: Path, body: str) -> Path:
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def test_importing_starts_nothing_and_needs_only_the_standard_library(world: World) -> None:
    python = world.start(
        sys.executable,
        "-S",
        "-c",
        "from prime_bridge import mcp; print('ready', flush=True); input()",
    )
    assert python.stdout.readline() == "ready\n"
    assert [process.pid for process in world.processes()] == [python.pid]


def test_the_variable_beats_the_bundled_binary_which_beats_path(
    world: World, monkeypatch: pytest.MonkeyPatch
) -> None:
    # Python looks first in the directory where it runs, so this copy is the one imported.
    package = shutil.copytree(Path(prime_bridge.__file__).parent, world.home / "prime_bridge")
    record = world.home / "started"
    programs = {
        name: script(path, f"echo {name} >> '{record}'; exec '{world.prime}' \"$@\"")
        for name, path in {
            "variable": world.home / "chosen",
            "bundled": package / "bin" / "prime",
            "path": world.home / "bin" / "prime",
        }.items()
    }

    def use() -> None:
        assert world.start_python("asyncio.run(mcp.list_connections())").wait(PATIENCE) == 0

    monkeypatch.setenv("PATH", str(programs["path"].parent))
    monkeypatch.setenv("PRIME_MCP_BIN", str(programs["variable"]))
    use()
    monkeypatch.delenv("PRIME_MCP_BIN")
    use()
    programs["bundled"].unlink()
    use()
    assert record.read_text().split() == ["variable", "bundled", "path"]


@pytest.mark.parametrize(
    ("body", "symptom"),
    [
        ("exit 2", "ended with status 2"),
        ("echo 'Usage: prime COMMAND'", "printed 'Usage: prime COMMAND'"),
        ("""echo '{"id":0,"result":{"product":"other"}}'; exec /bin/cat""", "printed"),
        ("""echo '{"error":{"data":{"message":"needs protocol 2"}}}'""", "needs protocol 2"),
    ],
)
async def test_some_other_prime_is_named(
    world: World, monkeypatch: pytest.MonkeyPatch, body: str, symptom: str
) -> None:
    other = script(world.home / "bin" / "prime", body)
    monkeypatch.setenv("PATH", str(other.parent))
    monkeypatch.delenv("PRIME_MCP_BIN")
    with pytest.raises(mcp.McpStartupError) as caught:
        await mcp.call_tool("s", "write")
    for part in f"{other} is some other program", symptom, "PRIME_MCP_BIN":
        assert part in str(caught.value)

    monkeypatch.setenv("PRIME_MCP_BIN", world.prime)
    assert await mcp.list_connections() == []


async def test_a_silent_program_is_given_up_on(
    world: World, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("PRIME_MCP_BIN", str(script(world.home / "mute", "sleep 100")))
    monkeypatch.setattr(_bridge, "HELLO_SECONDS", 0.1)
    with pytest.raises(mcp.McpStartupError, match="said nothing"):
        await mcp.list_connections()


@pytest.mark.parametrize(
    ("chosen", "message"), [("", "none is on PATH"), ("/missing", "cannot run /missing")]
)
async def test_no_program(
    world: World, monkeypatch: pytest.MonkeyPatch, chosen: str, message: str
) -> None:
    monkeypatch.setenv("PATH", str(world.home))
    monkeypatch.setenv("PRIME_MCP_BIN", chosen)
    with pytest.raises(mcp.McpStartupError, match=message):
        await mcp.list_connections()
