"""JSON-RPC with one bridge, for any number of event loops and threads.

Every loop that has made a request watches the bridge's output, and whichever wakes first
routes what it reads.
"""

import asyncio
import contextlib
import itertools
import logging
import os
import re
import threading
import time
import weakref
from collections import deque
from typing import Any

from . import _json
from ._process import WHERE_TO_GET_IT, Process

PROTOCOL = 1
HELLO_SECONDS = 15
_TICK_SECONDS = 0.1

log = logging.getLogger("prime_bridge")

_RESULT = re.compile(rb'\{"jsonrpc":"2\.0","id":(\d+),"result":')

Event = tuple[str, Any]
"""A kind and its payload: "result", "error", or the method of a message from the bridge."""


class Request:
    """A request in flight: a queue of events that any thread may fill."""

    def __init__(self, number: int, method: str, loop: asyncio.AbstractEventLoop) -> None:
        self.id = number
        self.method = method
        self.loop = loop
        self._events: deque[Event] = deque()
        self._waiter: asyncio.Future[None] | None = None

    async def next_event(self) -> Event:
        while not self._events:
            self._waiter = self.loop.create_future()
            await self._waiter
        return self._events.popleft()

    def post(self, event: Event, running: asyncio.AbstractEventLoop) -> None:
        self._events.append(event)
        if running is self.loop:
            self._wake()
        else:
            with contextlib.suppress(RuntimeError):  # Its loop has been closed.
                self.loop.call_soon_threadsafe(self._wake)

    def _wake(self) -> None:
        if self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)


class Bridge:
    """One bridge process and the requests that wait on it."""

    def __init__(self, program: str) -> None:
        self.process = Process(program)
        self._ids = itertools.count(1)
        self._requests: dict[int, Request] = {}
        self._asked_by: dict[str, Request] = {}
        self._watchers: weakref.WeakSet[asyncio.AbstractEventLoop] = weakref.WeakSet()
        self._ticking: weakref.WeakSet[asyncio.AbstractEventLoop] = weakref.WeakSet()
        self._reading = threading.RLock()
        self._hello_by = time.monotonic() + HELLO_SECONDS
        self._greeted = False
        self._end: str | None = None
        caller = {"client": "python", "instance": os.urandom(16).hex()}
        hello = {"protocol": PROTOCOL, "caller": caller}
        self.send({"id": 0, "method": "hello", "params": hello})

    def usable(self) -> bool:
        return self._end is None and self.process.running()

    def send(self, message: dict[str, Any]) -> None:
        self.process.send(_json.encode({"jsonrpc": "2.0", **message}))

    def start(self, method: str, params: str) -> Request:
        """Send a request, whose params are JSON. The caller must `finish` it."""
        loop = asyncio.get_running_loop()
        if loop not in self._watchers:
            self.process.watch(loop, self._read)
            self._watchers.add(loop)
        if loop not in self._ticking:
            loop.call_later(_TICK_SECONDS, self._tick, loop)
            self._ticking.add(loop)
        request = Request(next(self._ids), method, loop)
        self._requests[request.id] = request
        if self._end is not None:
            self._fail_all(self._end, loop)
            return request
        try:
            self.process.send(
                f'{{"jsonrpc":"2.0","id":{request.id},"method":"{method}","params":{params}}}'
            )
        except BaseException:  # Such as a KeyboardInterrupt, once the line has gone.
            self.finish(request)
            raise
        return request

    def cancel(self, request: Request) -> None:
        """Ask for a request to be stopped. Its reply still comes."""
        self.send({"method": "cancel", "params": {"id": request.id}})

    def finish(self, request: Request) -> None:
        """Stop listening for a request, and cancel it if it has had no reply."""
        if self._requests.pop(request.id, None):
            self.cancel(request)

    def forget_question(self, question: str) -> None:
        self._asked_by.pop(question, None)

    def disown(self) -> None:
        """Let go of everything, in a forked child."""
        self._requests.clear()
        self.process.disown()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        with self._reading:
            try:
                lines = None if self._end else self.process.receive()
                for line in lines or ():
                    self._route(line, loop)
            except (KeyboardInterrupt, SystemExit):
                # Any reply may have been in what was just read, and must not be waited for.
                self._fail_all("reading from the bridge was interrupted", loop)
                raise
            if lines is None:
                self.process.unwatch(loop)
                self._watchers.discard(loop)
                self._abandon(f"ended with status {self.process.kill()}", loop)

    def _route(self, line: bytearray, loop: asyncio.AbstractEventLoop) -> None:
        if not self._greeted:
            self._check_hello(line, loop)
        elif reply := _RESULT.match(line):
            # Whoever asked parses it, so a result that nobody waits for costs nothing.
            if request := self._requests.pop(int(reply[1]), None):
                request.post(("result", (line, reply.end())), loop)
        else:
            try:
                self._route_message(_json.decode(line), loop)
            except (ValueError, LookupError, TypeError, RecursionError):
                self._fail_all("the bridge sent a line that could not be read", loop)

    def _route_message(self, message: dict[str, Any], loop: asyncio.AbstractEventLoop) -> None:
        if "error" in message:
            if request := self._requests.pop(message["id"], None):
                request.post(("error", message["error"]["data"]), loop)
            return
        method, params = message["method"], message.get("params", {})
        if method == "warning":
            log.warning("%s", params["message"])
        elif method == "event":
            level = logging.WARNING if params.get("level") == "warning" else logging.ERROR
            log.log(level, "%s: %s", params["connectionId"], params["text"])
        elif method == "cancel":
            if request := self._asked_by.get(params["id"]):
                request.post((method, message), loop)
        elif request := self._requests.get(params.get("id")):
            if method == "elicit":
                self._asked_by[message["id"]] = request
            request.post((method, message), loop)

    def _check_hello(self, line: bytearray, loop: asyncio.AbstractEventLoop) -> None:
        try:
            reply = _json.decode(line)
        except (ValueError, RecursionError):
            reply = None
        match reply:
            case {"result": {"product": "prime-mcp"}}:
                self._greeted = self._end is None
            case {"error": {"data": {"message": str(reason)}}}:
                self._abandon(f"refused this client: {reason}", loop)
            case _:
                self._abandon(f"printed {line[:80].decode(errors='replace')!r}", loop)

    def _tick(self, loop: asyncio.AbstractEventLoop) -> None:
        """Keep a waiting loop from sleeping: ipykernel acts on an interrupt only once it wakes."""
        with self._reading:
            if not self._greeted and time.monotonic() > self._hello_by:
                self._abandon(f"said nothing for {HELLO_SECONDS} s", loop)
        if self._requests:
            loop.call_later(_TICK_SECONDS, self._tick, loop)
        else:
            self._ticking.discard(loop)

    def _abandon(self, what_it_did: str, loop: asyncio.AbstractEventLoop) -> None:
        self.process.kill()
        if self._end is None and self._greeted:
            self._end = f"the bridge {what_it_did}"
        elif self._end is None:
            self._end = (
                f"{self.process.program} is some other program, or another version of prime: "
                f"asked to be the MCP bridge, it {what_it_did}"
            )
        self._fail_all(self._end, loop)

    def _fail_all(self, reason: str, loop: asyncio.AbstractEventLoop) -> None:
        for number in list(self._requests):
            request = self._requests.pop(number, None)
            if request is None:
                continue
            if not self._greeted:
                code, hint = "startup_failed", WHERE_TO_GET_IT
            elif request.method == "call":
                code, hint = "outcome_unknown", "The tool may have run. Check before repeating it."
            else:
                code, hint = "startup_failed", "No tool was called. Try again."
            request.post(("error", {"code": code, "message": reason, "hint": hint}), loop)
            self.cancel(request)
