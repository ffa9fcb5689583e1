"""The module in a real ipykernel, driven as a notebook would."""

import ast
import os
import signal
from collections.abc import Iterator
from typing import Any

import pytest
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from conftest import Build
from world import PATIENCE, World, eventually

Message = dict[str, Any]


class Kernel:
    def __init__(self) -> None:
        # With no directory to search, the kernel is the ipykernel of this interpreter.
        self.manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        self.manager.start_kernel()
        self.client = self.manager.blocking_client()
        self.client.start_channels()
        self.client.wait_for_ready(PATIENCE)

    def outputs(self, cell: str) -> Iterator[Message]:
        """Yield what a started cell puts out, as it does, until it ends."""
        while True:
            message = self.client.get_iopub_msg(timeout=PATIENCE)
            if message["parent_header"].get("msg_id") != cell:
                continue
            if message["content"].get("execution_state") == "idle":
                return
            if message["msg_type"] not in ("status", "execute_input"):
                yield {"type": message["msg_type"], **message["content"]}

    def start(self, code: str) -> Iterator[Message]:
        return self.outputs(self.client.execute(code, stop_on_error=False))

    def run(self, code: str) -> list[Message]:
        return list(self.start(code))

    def value(self, code: str) -> Any:
        [output] = self.run(code)
        assert output["type"] == "execute_result", output
        return ast.literal_eval(output["data"]["text/plain"])


@pytest.fixture
def kernel(world: World, monkeypatch: pytest.MonkeyPatch) -> Iterator[Kernel]:
    profile = world.home / ".ipython" / "profile_default"
    profile.mkdir(parents=True)
    (profile / "ipython_config.py").write_text(
        'c.InteractiveShellApp.extensions.append("prime_bridge")'
    )
    monkeypatch.setenv("IPYTHONDIR", str(profile.parent))
    kernel = Kernel()
    yield kernel
    kernel.client.stop_channels()
    kernel.manager.shutdown_kernel(now=True)


def test_connections_outlive_cells_and_interrupts(world: World, kernel: Kernel) -> None:
    journal = world.add_stdio("s")
    assert kernel.value('await mcp.call_tool("s", "count")') == {"count": 1}
    assert kernel.value('await mcp.call_tool("s", "count")') == {"count": 2}

    cell = kernel.start('await mcp.call_tool("s", "slow")')
    journal.wait("waiting")
    kernel.manager.interrupt_kernel()
    assert [output["ename"] for output in cell] == ["CancelledError"]
    journal.wait("cancelled")

    assert kernel.run("del mcp\n%reload_ext prime_bridge") == []
    assert kernel.value('await mcp.call_tool("s", "count")') == {"count": 3}


def test_a_login_elsewhere_works_on_the_next_call(
    world: World, kernel: Kernel, build: Build
) -> None:
    world.save(
        "s", type="http", oauth=True, url=world.serve(build("internal/testkit/testidp/cmd/testidp"))
    )
    call = 'await mcp.call_tool("s", "say", {"text": "in"})'
    [refusal] = kernel.run(call)
    assert refusal["ename"] == "McpCredentialsUnavailable"
    assert "prime mcp login s" in refusal["evalue"]

    world.login("s")
    assert kernel.value(call) == "in"
    token_prefix = "planted-"
    assert token_prefix in (world.agent_dir / "auth.json").read_text()
    inventory = str(kernel.value("await mcp.list_connections(), await mcp.list_plugins(limit=1)"))
    assert "'connected'" in inventory
    assert token_prefix not in inventory


@pytest.mark.parametrize("ending", ["shutdown", "sigkill"])
def test_nothing_outlives_the_kernel(world: World, kernel: Kernel, ending: str) -> None:
    stubborn = {"IgnoreEOF": True, "IgnoreTERM": True, "StubbornChild": True}
    journal = world.add_stdio("s", {"Stdio": stubborn})
    pid = kernel.value("""
import asyncio, os
pending = asyncio.create_task(mcp.call_tool("s", "slow"))
os.getpid()
""")
    journal.wait("waiting")
    journal.wait("child-started")
    assert len(world.processes()) == 5  # The kernel, bridge, plugin, server and its child.
    if ending == "shutdown":
        kernel.client.shutdown()
    else:
        os.kill(pid, signal.SIGKILL)
    eventually(lambda: not world.processes())


def test_cards_are_live_once_switched_on(world: World, kernel: Kernel) -> None:
    world.add_stdio("s", {"Tools": ['{"name": "list_issues"}']})
    call = '_ = await mcp.call_tool("s", "list_issues", {"team": "<b>Core</b>"})'
    assert kernel.run(call) == []

    first, last = kernel.run(f"mcp.show_cards()\n{call}")
    assert (first["type"], last["type"]) == ("display_data", "update_display_data")
    assert first["transient"] == last["transient"]
    assert "Listing issues" in first["data"]["text/html"]
    assert "Listed issues" in last["data"]["text/plain"]
    assert "&lt;b&gt;Core" in last["data"]["text/html"]

    cell = kernel.start('await mcp.call_tool("s", "slow", {"steps": 2})')
    assert any("step 1 of 2" in output["data"]["text/html"] for output in cell)
    kernel.manager.interrupt_kernel()
    *_, ended, error = cell
    assert "Error while" in ended["data"]["text/html"]
    assert error["ename"] == "CancelledError"

    assert kernel.run(f"mcp.show_cards(False)\n{call}") == []


def test_a_card_stops_spinning_if_the_bridge_dies(world: World, kernel: Kernel) -> None:
    world.add_stdio("s")
    cell = kernel.start('mcp.show_cards()\nawait mcp.call_tool("s", "slow")')
    next(cell)
    [bridge] = [each for each in world.processes() if each.cmdline()[1:] == ["mcp", "bridge"]]
    bridge.kill()
    *_, ended, error = cell
    assert list(ended["data"]) == ["text/plain"]
    assert "No answer came" in ended["data"]["text/plain"]
    assert error["ename"] == "McpOutcomeUnknown"
