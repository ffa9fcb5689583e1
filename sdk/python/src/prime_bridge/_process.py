"""The bridge as a process: finding it, and moving lines in and out without blocking."""

import contextlib
import os
import signal
import socket
import subprocess
import threading
import weakref
from collections import deque

from ._errors import exception

WHERE_TO_GET_IT = "Set PRIME_MCP_BIN to the prime binary that has the command `prime mcp bridge`."

_CHUNK = 1 << 18
_NO_SIGPIPE = getattr(socket, "MSG_NOSIGNAL", 0)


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
    """A running `prime mcp bridge`. Any thread may send; one at a time may receive."""

    def __init__(self, program: str) -> None:
        self.program = program
        # Unlike a pipe, a socket can be shut while another thread is writing to it.
        self._input, their_input = _socket_pair()
        self._output, their_output = _socket_pair()
        # Event loops know the output by number, so it stays open until none refers to us.
        self._release = weakref.finalize(self, _close, self._input, self._output)
        self._release.atexit = False
        with their_input, their_output:
            try:
                self._child = subprocess.Popen(
                    [program, "mcp", "bridge"],
                    stdin=their_input.fileno(),
                    stdout=their_output.fileno(),
                    start_new_session=True,  # An interrupt meant for a cell must miss it.
                )
            except OSError as error:
                raise _cannot_start(f"cannot run {program}: {error.strerror}") from None
        self._output.setblocking(False)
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
        """Send a line, now or soon. If the bridge is gone, `receive` is what says so."""
        # The first break ends whatever a KeyboardInterrupt left half written.
        data = f"\n{line}\n".encode()
        with self._sending:
            if self._backlog:
                self._backlog.append(memoryview(data))
                return
            try:
                sent = self._input.send(data, socket.MSG_DONTWAIT | _NO_SIGPIPE)
            except BlockingIOError:
                sent = 0
            except OSError:
                return
            if sent < len(data):
                # A thread finishes the job, since the sender's event loop may not outlast it.
                self._backlog.append(memoryview(data)[sent:])
                threading.Thread(target=self._flush, name="prime_bridge", daemon=True).start()

    def _flush(self) -> None:
        while True:
            with contextlib.suppress(OSError):
                self._input.sendall(self._backlog[0], _NO_SIGPIPE)
            with self._sending:
                self._backlog.popleft()
                if not self._backlog:
                    return

    def receive(self) -> list[str] | None:
        """Return the lines that one read completes, or None at the end of the output."""
        try:
            size = self._output.recv_into(self._chunk)
        except BlockingIOError:
            return []
        except OSError:
            return None
        if size == 0:
            return None
        chunk, lines, start = memoryview(self._chunk), [], 0
        while (end := self._chunk.find(b"\n", start, size)) >= 0:
            if self._partial:
                self._partial += chunk[start:end]
                lines.append(self._partial.decode(errors="replace"))
                self._partial.clear()
            else:
                lines.append(str(chunk[start:end], "utf-8", "replace"))
            start = end + 1
        self._partial += chunk[start:size]
        return lines

    def stop(self, patience: float) -> None:
        """End the input, and wait so many seconds for the bridge to stop its servers and exit.

        A bridge that takes longer is left to finish: it may be saving a renewed token.
        """
        with contextlib.suppress(OSError):
            self._input.shutdown(socket.SHUT_WR)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(patience)

    def kill(self) -> int:
        """End the process now, if it has not ended, and return its exit status."""
        if self.running():
            with contextlib.suppress(OSError):
                os.killpg(self._child.pid, signal.SIGKILL)
        return self._child.wait()

    def disown(self) -> None:
        """Let go, in a forked child, of what would keep the parent's bridge alive."""
        self._child.returncode = 0  # It is not ours to wait for.
        self._release()


def _socket_pair() -> tuple[socket.socket, socket.socket]:
    pair = socket.socketpair()
    for end in pair:
        end.setblocking(True)  # Whatever socket.setdefaulttimeout says.
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _CHUNK)
    return pair


def _close(*sockets: socket.socket) -> None:
    for each in sockets:
        each.close()
