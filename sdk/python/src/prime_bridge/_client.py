"""This process's one bridge: started on first use, replaced if it dies, not shared by a fork."""

import asyncio
import atexit
import os
import sys
import threading
import time
from typing import Any

from . import _json
from ._bridge import Bridge
from ._card import Card
from ._exchange import ElicitationHandler, Exchange, ProgressCallback
from ._process import find_program

# The host allows itself 2.5 s to shut down.
_STOP_SECONDS = 3

# A bridge reads these once, so a change to either needs a new one.
_FIXED_AT_START = ("PRIME_MCP_BIN", "PRIME_AGENT_CODING_AGENT_DIR")


class Client:
    def __init__(self) -> None:
        self.show_cards = False
        self.elicitation_handler: ElicitationHandler | None = None
        self._closed = False
        self._lock = threading.RLock()
        self._bridge: Bridge | None = None
        self._started_with: list[str | None] = []
        self._environment: dict[Any, Any] | None = None
        self._caller: tuple[str | None, bool] | None = None
        # Whether servers were told that they may ask questions; None while none has been used.
        # Changing it restarts them all, so it is changed only then.
        self._elicitation: bool | None = None

    def needs_reload_to_elicit(self) -> bool:
        return self._elicitation is False and self.elicitation_handler is not None

    async def ask_host(self, method: str, params: dict[str, Any]) -> Any:
        """Make a request that opens no connection."""
        __tracebackhide__ = True  # An agent reads tracebacks, and pays for each frame.
        encoded = _json.encode(params)
        with self._lock:
            bridge = self._ready_bridge(connecting=False)
            request = bridge.start(method, encoded)
        return await Exchange(bridge, request, None, None, None).result()

    async def ask_server(
        self, method: str, params: dict[str, Any], on_progress: ProgressCallback | None = None
    ) -> Any:
        """Make a request that may open a connection."""
        __tracebackhide__ = True
        handler = self.elicitation_handler
        card = Card() if self.show_cards and method == "call" else None
        for option, wanted in (("progress", on_progress), ("elicit", handler), ("card", card)):
            if wanted is not None:
                params[option] = True
        encoded = _json.encode(params)
        with self._lock:
            if self._closed:
                raise RuntimeError("mcp.close() has been called; restart Python to use MCP again")
            bridge = self._ready_bridge(connecting=True)
            request = bridge.start(method, encoded)
        return await Exchange(bridge, request, on_progress, handler, card).result()

    async def reload(self, connection: str | None) -> None:
        if connection is None:
            self._elicitation = None
        if self._bridge is not None:
            await self.ask_host("reload", {"connection": connection, "wait": True})

    async def close(self) -> None:
        with self._lock:
            self._closed = True
            bridge, self._bridge = self._bridge, None
        if bridge is None:
            return
        bridge.process.end_input()
        # A thread could do the waiting, but it would need a socket to wake the loop.
        deadline = time.monotonic() + _STOP_SECONDS
        while bridge.process.running() and time.monotonic() < deadline:
            await asyncio.sleep(0.005)

    def stop(self) -> None:
        with self._lock:
            bridge, self._bridge = self._bridge, None
        if bridge is not None:
            bridge.process.stop(_STOP_SECONDS)

    def _ready_bridge(self, connecting: bool) -> Bridge:
        """Return a bridge that knows this process's environment and directory as they are now."""
        # Comparing the dict behind os.environ takes a hundredth of the time of copying it.
        environment: Any = getattr(os.environ, "_data", os.environ)
        changed = environment != self._environment
        bridge = self._bridge
        if bridge is None or not bridge.usable() or (changed and self._needs_new_bridge()):
            bridge, changed = self._replace_bridge(), True
        if connecting and self._elicitation is None:
            self._elicitation = self.elicitation_handler is not None

        caller = _directory(), bool(self._elicitation)
        if changed or caller != self._caller:
            snapshot = environment.copy()
            params = {"dir": caller[0], "elicitation": caller[1], "env": os.environ.copy()}
            bridge.send({"method": "caller", "params": {**params, "events": ["log"]}})
            self._environment, self._caller = snapshot, caller
        return bridge

    def _needs_new_bridge(self) -> bool:
        return self._started_with != [os.environ.get(name) for name in _FIXED_AT_START]

    def _replace_bridge(self) -> Bridge:
        self.stop()
        self._elicitation = None
        self._started_with = [os.environ.get(name) for name in _FIXED_AT_START]
        self._bridge = Bridge(find_program())
        return self._bridge

    def before_fork(self) -> None:
        self._lock.acquire()

    def after_fork_in_parent(self) -> None:
        self._lock.release()

    def after_fork_in_child(self) -> None:
        self._lock = threading.RLock()
        if self._bridge is not None:
            self._bridge.disown()
        self._bridge = self._elicitation = None


def _directory() -> str | None:
    try:
        return os.getcwd()
    except OSError:  # It has been removed, so the last one known will have to do.
        return None


client = Client()
atexit.register(client.stop)
if sys.platform != "win32":
    os.register_at_fork(
        before=client.before_fork,
        after_in_parent=client.after_fork_in_parent,
        after_in_child=client.after_fork_in_child,
    )
