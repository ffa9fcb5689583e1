"""A scratch user account, and the test servers saved in it."""

import asyncio
import json
import os
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import psutil

PATIENCE = 45
"""Seconds to wait for what should happen at once. A busy machine is not a failure."""


def eventually(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)


class Journal:
    """What a test server has seen."""

    def __init__(self, path: Path) -> None:
        self.path = path
        path.touch()

    def count(self, event: str) -> int:
        whole_lines = self.path.read_text().split("\n")[:-1]
        return sum(json.loads(line)["Event"] == event for line in whole_lines)

    def wait(self, event: str, times: int = 1) -> None:
        eventually(lambda: self.count(event) >= times)

    async def sees(self, event: str, times: int = 1) -> None:
        await asyncio.to_thread(self.wait, event, times)


class World:
    def __init__(self, home: Path, prime: str, test_server: str, cleanup: ExitStack) -> None:
        self.home = home
        self.agent_dir = home / "agent"
        self.agent_dir.mkdir()
        self.prime = prime
        self._test_server = test_server
        self._cleanup = cleanup
        self._servers: dict[str, Any] = {}

    def save(self, name: str, **entry: Any) -> None:
        self._servers[name] = entry
        self.write_settings(mcpServers=self._servers)

    def write_settings(self, **settings: Any) -> None:
        draft = self.agent_dir / "draft"
        draft.write_text(json.dumps(settings))
        draft.replace(self.agent_dir / "settings.json")

    def add_stdio(self, name: str, script: dict[str, Any] | None = None, **entry: Any) -> Journal:
        journal, flags = self._script(name, script)
        self.save(name, type="stdio", command=self._test_server, args=flags, **entry)
        return journal

    def add_http(self, name: str, script: dict[str, Any] | None = None, **entry: Any) -> Journal:
        journal, flags = self._script(name, script)
        url = self.serve(self._test_server, *flags, "-listen", "127.0.0.1:0")
        self.save(name, type="http", url=url, **entry)
        return journal

    def _script(self, name: str, script: dict[str, Any] | None) -> tuple[Journal, list[str]]:
        journal = Journal(self.home / f"{name}.journal")
        return journal, ["-script", json.dumps({"Journal": str(journal.path), **(script or {})})]

    def serve(self, *command: str) -> str:
        """Start a program, which is no part of the account, and return the URL that it prints."""
        return self.start(*command, env={}).stdout.readline().strip()

    def start(self, *command: str, **options: Any) -> subprocess.Popen[str]:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = subprocess.Popen(command, text=True, **pipes, **options)
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.kill)
        return process

    def start_python(self, source: str) -> subprocess.Popen[str]:
        prelude = "import asyncio, os, sys\nfrom prime_bridge import mcp\n"
        return self.start(sys.executable, "-u", "-c", prelude + source)

    def login(self, name: str) -> None:
        """Run `prime mcp login`, and play the browser."""
        login = self.start(
            self.prime, "mcp", "login", name, "--no-browser", stderr=subprocess.STDOUT
        )
        words = (word for line in login.stdout for word in line.split())
        url = next(word for word in words if word.startswith("http://127.0.0.1") and "?" in word)
        browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        browser.open(url, timeout=PATIENCE).close()
        assert login.wait(PATIENCE) == 0, login.stdout.read()

    def processes(self) -> list[psutil.Process]:
        """Return every live process that was started with this account's home."""
        return [
            process
            for process in psutil.process_iter(["environ"])
            if (process.info["environ"] or {}).get("HOME") == str(self.home)
        ]

    def bridges(self) -> list[psutil.Process]:
        """Return the bridges of the process that runs the tests."""
        mine = [process for process in self.processes() if process.ppid() == os.getpid()]
        return [process for process in mine if process.cmdline()[1:] == ["mcp", "bridge"]]
