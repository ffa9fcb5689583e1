"""The bridge as a process: finding it, and moving lines in and out without blocking."""

import contextlib
import os
import subprocess
import sys

from ._errors import exception

if sys.platform == "win32":
    from ._windows import PROGRAM, Child
else:
    from ._unix import PROGRAM, Child

WHERE_TO_GET_IT = "Set PRIME_MCP_BIN to the prime binary that has the command `prime mcp bridge`."


def find_program() -> str:
    """Return $PRIME_MCP_BIN, or else the wheel's own binary, or else `prime` on PATH."""
    if chosen := os.environ.get("PRIME_MCP_BIN"):
        return chosen
    bundled = os.path.join(os.path.dirname(__file__), "bin", PROGRAM)
    if os.path.exists(bundled):
        return bundled

    import shutil  # Rarely needed, and slow to import.

    if on_path := shutil.which("prime"):
        return on_path
    raise _cannot_start("this package holds no prime binary, and none is on PATH")


def _cannot_start(message: str) -> Exception:
    return exception({"code": "startup_failed", "message": message, "hint": WHERE_TO_GET_IT})


class Process(Child):
    """A running `prime mcp bridge`. Any thread may send; one at a time may receive.

    It talks over pipes, since the sandboxes of coding agents deny sockets.
    """

    def __init__(self, program: str) -> None:
        self.program = program
        self._partial = bytearray()
        try:
            super().__init__([program, "mcp", "bridge"])
        except OSError as error:
            raise _cannot_start(f"cannot run {program}: {error.strerror}") from None

    def receive(self) -> list[bytearray] | None:
        """Return the lines that one read completes, or None at the end of the output."""
        data, size = self._read()
        if size is None:
            return []
        if size == 0:
            return None
        chunk, lines, start = memoryview(data), [], 0
        while (end := data.find(b"\n", start, size)) >= 0:
            self._partial += chunk[start:end]
            lines.append(self._partial)
            self._partial = bytearray()
            start = end + 1
        self._partial += chunk[start:size]
        return lines

    def stop(self, timeout: float) -> None:
        """End the input, and wait up to `timeout` seconds for the bridge to exit.

        A bridge that takes longer is left to finish: it may be saving a renewed token.
        """
        self.end_input()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(timeout)
