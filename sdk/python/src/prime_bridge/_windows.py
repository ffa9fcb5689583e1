"""The bridge's process on Windows, where a pipe blocks and no event loop can watch one.

One thread writes, and another reads and wakes the loops.
"""

import asyncio
import contextlib
import queue
import subprocess
import threading
import weakref
from collections import deque
from collections.abc import Callable
from typing import IO, cast

PROGRAM = "prime.exe"

_CHUNK = 1 << 16
# With a hidden console of its own, the bridge misses an interrupt meant for a cell.
_CREATE_NO_WINDOW = 0x08000000


class Child:
    """A program and the pipes to it. Its methods are those of `_unix.Child`."""

    def __init__(self, command: list[str]) -> None:
        self._child = subprocess.Popen(
            command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            creationflags=_CREATE_NO_WINDOW,
        )
        self._outgoing: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._incoming: deque[bytes] = deque()
        self._watching = threading.Lock()
        self._watchers: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, Callable[..., None]]
        self._watchers = weakref.WeakKeyDictionary()
        for work in (self._write_all, self._read_all):
            threading.Thread(None, work, "prime_bridge", daemon=True).start()

    def watch(self, loop: asyncio.AbstractEventLoop, ready: Callable[..., None]) -> None:
        with self._watching:
            self._watchers[loop] = ready
        loop.call_soon(ready, loop)  # Something may have come while no loop was watching.

    def unwatch(self, loop: asyncio.AbstractEventLoop) -> None:
        with self._watching:
            self._watchers.pop(loop, None)

    def running(self) -> bool:
        return self._child.poll() is None

    def send(self, line: str) -> None:
        self._outgoing.put(f"{line}\n".encode())

    def end_input(self) -> None:
        self._outgoing.put(b"")

    def _write_all(self) -> None:
        # If the bridge is gone, the end of its output reports it.
        with contextlib.suppress(OSError), cast(IO[bytes], self._child.stdin) as pipe:
            while data := memoryview(self._outgoing.get()):
                while data:
                    data = data[pipe.write(data) :]

    def _read_all(self) -> None:
        with contextlib.suppress(OSError), cast(IO[bytes], self._child.stdout) as pipe:
            while chunk := pipe.read(_CHUNK):
                self._deliver(chunk)
        self._deliver(b"")
        self.end_input()

    def _deliver(self, chunk: bytes) -> None:
        self._incoming.append(chunk)
        self._wake()

    def _wake(self) -> None:
        with self._watching:
            watchers = list(self._watchers.items())
        for loop, ready in watchers:
            with contextlib.suppress(RuntimeError):  # The loop has been closed.
                loop.call_soon_threadsafe(ready, loop)

    def _read(self) -> tuple[bytes, int | None]:
        chunks = []
        while self._incoming and self._incoming[0]:
            chunks.append(self._incoming.popleft())
        if chunks:
            if self._incoming:
                self._wake()  # The end is still to be reported.
            data = b"".join(chunks)
            return data, len(data)
        # The empty chunk that marks the end stays, for the other loops.
        return b"", 0 if self._incoming and not self._incoming[0] else None

    def kill(self) -> int:
        self._child.kill()  # Its job objects take its plugins and servers along.
        return self._child.wait()

    def disown(self) -> None:
        """Do nothing, since Windows has no fork."""
