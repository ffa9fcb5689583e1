"""One request from start to finish: its progress, card, questions and reply.

Callbacks run here, in the caller's task and context, whichever thread read the message.
"""

import asyncio
import contextlib
import inspect
from collections.abc import Awaitable, Callable
from typing import Any

from . import _json
from ._bridge import Bridge, Request, log
from ._card import Card
from ._errors import exception

ProgressCallback = Callable[[float, float | None, str | None], object]
ElicitationHandler = Callable[[dict[str, Any]], dict[str, Any] | Awaitable[dict[str, Any]]]

_LAST_CARD_SECONDS = 1


class Exchange:
    def __init__(
        self,
        bridge: Bridge,
        request: Request,
        on_progress: ProgressCallback | None,
        on_question: ElicitationHandler | None,
        card: Card | None,
    ) -> None:
        self._bridge = bridge
        self._request = request
        self._on_progress = on_progress
        self._on_question = on_question
        self._card = card
        self._questions: dict[str, asyncio.Task[None]] = {}

    async def result(self) -> Any:
        """Wait for the reply. Leaving early, for any reason, cancels the request."""
        __tracebackhide__ = True
        try:
            return await self._follow()
        except asyncio.CancelledError:
            if self._card:
                # The bridge draws the card's last state, just before it replies.
                self._bridge.cancel(self._request)
                with contextlib.suppress(Exception):
                    await asyncio.wait_for(self._follow(), _LAST_CARD_SECONDS)
            raise
        finally:
            self._bridge.finish(self._request)
            for question, task in self._questions.items():
                self._bridge.forget_question(question)
                task.cancel()
            if self._card:
                self._card.close()

    async def _follow(self) -> Any:
        while True:
            kind, payload = await self._request.next_event()
            if kind == "result":
                return _json.decode(*payload)
            if kind == "error":
                raise exception(payload)
            try:
                await self._handle(kind, payload)
            except Exception:
                # The call is under way, and its result must not be lost to an onlooker's fault.
                log.exception("The %s callback failed", kind)

    async def _handle(self, method: str, message: dict[str, Any]) -> None:
        params = message["params"]
        if method == "progress" and self._on_progress:
            update = params["progress"], params.get("total"), params.get("message")
            await _settled(self._on_progress(*update))
        elif method == "card" and self._card:
            self._card.draw(params["html"], params["text"], params["done"])
        elif method == "elicit" and self._on_question:
            del params["id"]
            answering = self._answer(message["id"], self._on_question, params)
            self._questions[message["id"]] = asyncio.create_task(answering)
        elif method == "cancel":
            self._questions[params["id"]].cancel()

    async def _answer(self, key: str, ask: ElicitationHandler, question: dict[str, Any]) -> None:
        try:
            answer = await _settled(ask(question))
            if not isinstance(answer, dict):
                raise TypeError('the answer must be a dict, such as {"action": "decline"}')
            self._bridge.send({"id": key, "result": answer})
        except Exception:
            log.exception("The elicitation handler failed")
            # The server is not told why: the exception is the user's own business.
            self._bridge.send({"id": key, "error": {"code": -32603, "message": "could not ask"}})


async def _settled(outcome: object) -> object:
    return await outcome if inspect.isawaitable(outcome) else outcome
