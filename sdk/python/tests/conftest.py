import asyncio
import functools
import inspect
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from prime_bridge._client import client
from world import PATIENCE, World, eventually

PACKAGE = Path(__file__).resolve().parents[1]
REPOSITORY = PACKAGE.parents[1]

Build = Callable[[str], str]


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    """Run each async test in an event loop of its own."""
    test = pyfuncitem.obj
    if not inspect.iscoroutinefunction(test):
        return None
    fixtures = {name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters}
    asyncio.run(asyncio.wait_for(test(**fixtures), 2 * PATIENCE))
    return True


@pytest.fixture(scope="session")
def build(tmp_path_factory: pytest.TempPathFactory) -> Build:
    """Compile one of the repository's programs, once."""
    directory, environment = tmp_path_factory.mktemp("bin"), os.environ.copy()

    @functools.cache
    def build(package: str) -> str:
        binary = str(directory / Path(package).name)
        command = ["go", "build", "-o", binary, f"./{package}"]
        subprocess.run(command, cwd=REPOSITORY, env=environment, check=True)
        return binary

    return build


@pytest.fixture
def world(build: Build, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[World]:
    """Point the module at an empty account, and fail if a process outlives the test."""
    prime = os.environ.get("PRIME_TEST_BIN") or build("cmd/prime")
    server = os.environ.get("PRIME_TEST_SERVER") or build(
        "internal/testkit/testserver/cmd/testserver"
    )
    with ExitStack() as cleanup:
        world = World(tmp_path.resolve(), prime, server, cleanup)
        monkeypatch.setenv("HOME", str(world.home))
        monkeypatch.setenv("PRIME_AGENT_CODING_AGENT_DIR", str(world.agent_dir))
        monkeypatch.setenv("PRIME_MCP_BIN", prime)
        monkeypatch.setenv("PYTHONPATH", str(PACKAGE / "src"))
        monkeypatch.setenv("BROWSER", "false")
        monkeypatch.chdir(world.home)
        yield world
        client.stop()
        client.__init__()
    eventually(lambda: not world.processes())
