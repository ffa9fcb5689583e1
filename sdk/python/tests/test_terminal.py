"""The module in IPython without a kernel."""

import sys

import pytest

from world import PATIENCE, World

# The signal is raised by the event loop, outside the cell's task, as it is while a cell waits.
CELLS = """\
%load_ext prime_bridge
%reload_ext prime_bridge
import asyncio, signal; later = asyncio.Event()
ctrl_c = lambda *_: asyncio.get_running_loop().call_soon(signal.raise_signal, signal.SIGINT)
background = asyncio.create_task(later.wait()); await mcp.call_tool("s", "count")
await mcp.call_tool("s", "slow", {"steps": 1}, on_progress=ctrl_c); print("went", "on")
"""


def test_ctrl_c_cancels_the_cell_and_nothing_else(
    world: World, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("IPYTHONDIR", str(world.home / "ipython"))
    journal = world.add_stdio("s")
    ipython = world.start(sys.executable, "-m", "IPython", "--simple-prompt")
    ipython.stdin.write(CELLS)
    ipython.stdin.flush()
    journal.wait("cancelled")

    last = 'later.set(); print(await background, await mcp.call_tool("s", "count"))\nexit\n'
    screen, _ = ipython.communicate(last, PATIENCE)
    assert "True {'count': 2}" in screen
    assert "went on" not in screen
