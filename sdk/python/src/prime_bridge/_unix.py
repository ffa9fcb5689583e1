"""The bridge's process on Linux and macOS, where an event loop can watch a pipe itself.

There is no reader thread, so with one loop a reply never changes threads.
"""

import asyncio
import contextlib
import fcntl
import io
import os
import select
import signal
import subprocess
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable

PROGRAM = "prime"

_CHUNK = 1 << 18
_POLL_MS = 100


class Child:
    """A program and the pipes to it, which never block."""

    def __init__(self, command: list[str]) -> None:
        # Our copy of their input stays open, so that a dead bridge never raises SIGPIPE.
        their_input, self._input = _pipe()
        self._output, their_output = _pipe()
        # Event loops know the output by number, so it stays open until none refers to us.
        self._release = weakref.finalize(self, _close, their_input, self._input, self._output)
        self._release.atexit = False
        with their_output:
            # An interrupt meant for a cell must miss it.
            self._child = subprocess.Popen(
                command, stdin=their_input, stdout=their_output, start_new_session=True
            )
        os.set_blocking(self._input.fileno(), False)
        os.set_blocking(self._output.fileno(), False)
        self._chunk = bytearray(_CHUNK)
        self._sending = threading.RLock()
        self._backlog: deque[memoryview] = deque()

    def watch(self, loop: asyncio.AbstractEventLoop, ready: Callable[..., None]) -> None:
        """Have `loop` call `ready(loop)` whenever there is something to read."""
        loop.add_reader(self._output.fileno(), ready, loop)

    def unwatch(self, loop: asyncio.AbstractEventLoop) -> None:
        loop.remove_reader(self._output.fileno())

    def running(self) -> bool:
        return self._child.poll() is None

    def send(self, line: str) -> None:
        """Send a line, now or soon. If the bridge is gone, `receive` reports it."""
        # The first break ends whatever a KeyboardInterrupt left half written.
        data = f"\n{line}\n".encode()
        with self._sending:
            if self._input.closed:
                return
            if self._backlog:
                self._backlog.append(memoryview(data))
                return
            sent = self._input.write(data) or 0
            if sent < len(data):
                # A thread finishes the job, since the sender's event loop may not outlast it.
                self._backlog.append(memoryview(data)[sent:])
                arguments = [self._input.fileno()]
                threading.Thread(None, self._flush, "prime_bridge", arguments, daemon=True).start()

    def _flush(self, descriptor: int) -> None:
        room = select.poll()
        room.register(descriptor, select.POLLOUT)
        while True:
            room.poll(_POLL_MS)
            with self._sending:
                if self._input.closed or not self.running():
                    self._backlog.clear()
                    return
                data = self._backlog.popleft()
                sent = self._input.write(data) or 0
                if sent < len(data):
                    self._backlog.appendleft(data[sent:])
                elif not self._backlog:
                    return

    def _read(self) -> tuple[bytearray, int | None]:
        """Return a buffer, and how much of it was read: None for nothing yet, zero at the end."""
        return self._chunk, self._output.readinto(self._chunk)

    def end_input(self) -> None:
        """Tell the bridge to stop its servers and exit."""
        with self._sending:
            self._input.close()

    def kill(self) -> int:
        """End the process now, if it has not ended, and return its exit status."""
        if self.running():
            with contextlib.suppress(OSError):
                os.killpg(self._child.pid, signal.SIGKILL)
        return self._child.wait()

    def disown(self) -> None:
        """Let go, in a forked child, of what would keep the parent's bridge alive."""
        self._child.returncode = 0  # It is not ours to wait for.
        self._sending = threading.RLock()  # A thread that held it did not come along.
        self._release()


def _pipe() -> tuple[io.FileIO, io.FileIO]:
    reading, writing = os.pipe()
    if sys.platform == "linux":
        with contextlib.suppress(OSError):  # The default size only costs time.
            fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _CHUNK)
    return io.FileIO(reading, "r"), io.FileIO(writing, "w")


def _close(*ends: io.FileIO) -> None:
    for end in ends:
        end.close()
