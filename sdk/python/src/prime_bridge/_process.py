"""The bridge as a process: finding it, and moving lines in and out without blocking."""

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

from ._errors import exception

WHERE_TO_GET_IT = "Set PRIME_MCP_BIN to the prime binary that has the command `prime mcp bridge`."

_CHUNK = 1 << 18
_POLL_MS = 100


def find_program() -> str:
    """Return $PRIME_MCP_BIN, or else the wheel's own binary, or else `prime` on PATH."""
    if chosen := os.environ.get("PRIME_MCP_BIN"):
        return chosen
    bundled = os.path.join(os.path.dirname(__file__), "bin", "prime")
    if os.path.exists(bundled):
        return bundled

    import shutil  # Rarely needed, and slow to import.

    if on_path := shutil.which("prime"):
        return on_path
    raise _cannot_start("this package holds no prime binary, and none is on PATH")


def _cannot_start(message: str) -> Exception:
    return exception({"code": "startup_failed", "message": message, "hint": WHERE_TO_GET_IT})


class Process:
    """A running `prime mcp bridge`. Any thread may send; one at a time may receive.

    It talks over pipes, since the sandboxes of coding agents deny sockets.
    """

    def __init__(self, program: str) -> None:
        self.program = program
        # Our copy of their input stays open, so that a dead bridge never raises SIGPIPE.
        their_input, self._input = _pipe()
        self._output, their_output = _pipe()
        # Event loops know the output by number, so it stays open until none refers to us.
        self._release = weakref.finalize(self, _close, their_input, self._input, self._output)
        self._release.atexit = False
        with their_output:
            try:
                self._child = subprocess.Popen(
                    [program, "mcp", "bridge"],
                    stdin=their_input,
                    stdout=their_output,
                    start_new_session=True,  # An interrupt meant for a cell must miss it.
                )
            except OSError as error:
                raise _cannot_start(f"cannot run {program}: {error.strerror}") from None
        os.set_blocking(self._input.fileno(), False)
        os.set_blocking(self._output.fileno(), False)
        self._chunk = bytearray(_CHUNK)
        self._partial = bytearray()
        self._sending = threading.RLock()
        self._backlog: deque[memoryview] = deque()

    def fileno(self) -> int:
        """Return the descriptor that is readable when `receive` has work."""
        return self._output.fileno()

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

    def receive(self) -> list[bytearray] | None:
        """Return the lines that one read completes, or None at the end of the output."""
        size = self._output.readinto(self._chunk)
        if size is None:
            return []
        if size == 0:
            return None
        chunk, lines, start = memoryview(self._chunk), [], 0
        while (end := self._chunk.find(b"\n", start, size)) >= 0:
            self._partial += chunk[start:end]
            lines.append(self._partial)
            self._partial = bytearray()
            start = end + 1
        self._partial += chunk[start:size]
        return lines

    def end_input(self) -> None:
        """Tell the bridge to stop its servers and exit."""
        with self._sending:
            self._input.close()

    def stop(self, timeout: float) -> None:
        """End the input, and wait up to `timeout` seconds for the bridge to exit.

        A bridge that takes longer is left to finish: it may be saving a renewed token.
        """
        self.end_input()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(timeout)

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
