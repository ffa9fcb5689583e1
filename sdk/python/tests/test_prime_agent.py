"""Prime Agent's kernel, played by a stand-in for its `rlm` package."""

import dataclasses
import datetime
import enum
import os
import re
import shutil
import subprocess
import sys
import uuid
import venv
from pathlib import Path

import pydantic
import pytest

import prime_bridge
from prime_bridge import mcp
from world import PATIENCE, World

# How Prime Agent's first cell binds its names.
BOOTSTRAP = """
import asyncio, sys
import rlm as runtime
rlm = runtime.rlm
import rlm.mcp as mcp
mcp.install_shutdown_hook()
"""
RUNTIME = {
    "__init__.py": "from .harness import rlm",
    "harness.py": "def rlm(): return 'rlm works'",
    "mcp.py": "def install_shutdown_hook(): pass",
}
WHOSE = BOOTSTRAP + "print(mcp.__name__)"


def write_runtime(directory: Path) -> None:
    (directory / "rlm").mkdir()
    for name, source in RUNTIME.items():
        (directory / "rlm" / name).write_text(source)


def run(*command: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
    environment = os.environ | variables
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=PATIENCE, check=False
    )


class Kernel:
    """The interpreter where Prime Agent keeps it. It does not have prime_bridge installed."""

    def __init__(self, home: Path) -> None:
        root = home / ".prime/agent/kernel-venv"
        venv.create(root, symlinks=True)
        self.python = root / "bin/python"
        [self.packages] = root.glob("lib/*/site-packages")
        write_runtime(self.packages)

    def output(self, code: str) -> list[str]:
        done = run(self.python, "-c", code, PYTHONPATH="")
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.splitlines()


def command(*arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
    return run(sys.executable, "-m", "prime_bridge", *arguments, **variables)


def test_one_step_makes_mcp_ours_and_leaves_rlm_working(world: World) -> None:
    journal = world.add_stdio("s")
    kernel = Kernel(world.home)
    assert kernel.output(WHOSE) == ["rlm.mcp"]

    for _ in range(2):
        assert command("install").returncode == 0
    cell = """
print(rlm())
print(mcp is runtime.mcp is sys.modules["rlm.mcp"] is sys.modules["prime_bridge.mcp"])
print(asyncio.run(mcp.call_tool("s", "say", {"text": "ours"})))
asyncio.run(sys.modules["rlm.mcp"].close())
"""
    assert kernel.output(BOOTSTRAP + cell) == ["rlm works", "True", "ours"]
    assert journal.count("clean-exit") == 1
    assert kernel.output("import sys; print('asyncio' in sys.modules)") == ["False"]

    assert command("uninstall").returncode == 0
    assert kernel.output(WHOSE) == ["rlm.mcp"]


def test_install_writes_a_skill_and_says_to_restart(world: World) -> None:
    Kernel(world.home)
    agent = world.home / "elsewhere"
    skill = agent / "skills/prime-mcp/SKILL.md"
    moved = {"PRIME_AGENT_CODING_AGENT_DIR": str(agent)}

    assert "Restart Prime Agent" in command("install", **moved).stdout
    text = skill.read_text(encoding="utf-8")
    assert text.startswith("---\nname: prime-mcp\ndescription: ")
    named = re.findall(r"\bmcp\.(\w+)", text)
    assert "list_connections" in named
    assert all(hasattr(mcp, name) for name in named)

    assert "Restart Prime Agent" in command("uninstall", **moved).stdout
    assert not skill.parent.exists()


def test_a_skill_of_the_users_own_is_left_alone(world: World) -> None:
    Kernel(world.home)
    skill = world.home / "elsewhere/skills/prime-mcp/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("mine")
    moved = {"PRIME_AGENT_CODING_AGENT_DIR": str(world.home / "elsewhere")}

    assert "is another skill" in command("install", **moved).stderr
    assert command("uninstall", **moved).returncode == 0
    assert skill.read_text() == "mine"


def test_the_kernel_gets_its_own_module_back_if_ours_is_removed(world: World) -> None:
    kernel = Kernel(world.home)
    place = world.home / "it's é"
    shutil.copytree(Path(prime_bridge.__file__).parent, place / "prime_bridge")
    chosen = {"PYTHONPATH": str(place), "PRIME_AGENT_KERNEL_PYTHON": str(kernel.python)}
    assert command("install", HOME=str(place), **chosen).returncode == 0
    assert kernel.output(WHOSE) == ["prime_bridge.mcp"]
    shutil.rmtree(place)
    assert kernel.output(WHOSE) == ["rlm.mcp"]


def test_a_failed_install_names_the_cause_and_leaves_nothing(world: World) -> None:
    missing = command("install")
    assert missing.returncode == 1
    assert "kernel-venv/bin/python: No such file" in missing.stderr

    kernel = Kernel(world.home)
    shutil.rmtree(kernel.packages / "rlm")
    assert "No module named 'rlm'" in command("install").stderr
    assert not list(kernel.packages.glob("*prime_bridge*"))


@pytest.mark.parametrize("before", ["", "import rlm.mcp"])
def test_the_ipython_extension_survives_the_bootstrap(world: World, before: str) -> None:
    write_runtime(world.home)
    cell = f"{before}\nget_ipython().run_line_magic('load_ext', 'prime_bridge')\n{WHOSE}"
    done = run(sys.executable, "-m", "IPython", "--no-banner", "-c", cell)
    assert done.stdout.split()[-1].endswith("prime_bridge.mcp"), done


class Colour(enum.Enum):
    RED = "red"


@dataclasses.dataclass
class Visit:
    day: datetime.date


class Guest(pydantic.BaseModel):
    born: datetime.date


async def test_arguments_that_its_module_accepts_are_sent(world: World) -> None:
    world.add_stdio("s")
    day = datetime.date(2026, 1, 2)
    noon = datetime.datetime(2026, 1, 2, 12, tzinfo=datetime.UTC)
    values = [day, noon, noon.time(), Path("/a/b"), {1, 2}, uuid.UUID(int=1), Colour.RED]
    arguments = {"v": [*values, Visit(day), Guest(born=day)]}
    # Its module encodes with pydantic.
    expected = pydantic.TypeAdapter(dict).dump_python(arguments, mode="json")
    assert await mcp.call_tool("s", "echo", arguments) == expected


async def test_reload_returns_once_the_server_has_ended(world: World) -> None:
    journal = world.add_stdio("s", {"Stdio": {"LingerMs": 300}})
    for ended, server in enumerate(["s", None], 1):
        await mcp.list_tools("s")
        await mcp.reload(server)
        assert journal.count("clean-exit") == ended


async def test_a_declared_oauth_server_with_no_login(world: World) -> None:
    world.add_http("s", oauth=True)
    with pytest.raises(mcp.McpCredentialsUnavailable, match="prime mcp login s") as caught:
        await mcp.call_tool("s", "echo")
    assert (caught.value.connection_id, caught.value.remedy["kind"]) == ("s", "login")


async def test_status_reports_each_server_alone(world: World) -> None:
    world.add_stdio("s", enabledTools=["say"])
    good, bad = await mcp.status(["s", "absent"], PATIENCE * 1000)
    assert ([tool["name"] for tool in good["tools"]], good["error"]) == (["say"], None)
    assert (bad["server"], bad["tools"], bad["error"][:8]) == ("absent", None, "KeyError")
