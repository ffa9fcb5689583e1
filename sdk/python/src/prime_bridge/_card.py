"""Shows in a notebook the tool cards that the bridge draws."""

import os
import sys
from typing import Any


def current_shell() -> Any:
    """Return the running IPython shell, or None. IPython is never imported for the purpose."""
    ipython = sys.modules.get("IPython")
    return ipython and ipython.get_ipython()


class Card:
    """One output that is redrawn in place."""

    def __init__(self) -> None:
        shell = current_shell()
        self._publisher = shell.display_pub
        self._can_redraw = hasattr(shell, "kernel")
        self._id = os.urandom(16).hex()
        self._running_text: str | None = None

    def draw(self, html: str, text: str, done: bool) -> None:
        if done or self._can_redraw:
            self._publish({"text/html": html, "text/plain": text})
            self._running_text = None if done else text

    def close(self) -> None:
        """Keep a card from spinning for ever, if the bridge never drew its end."""
        if self._running_text is not None:
            self._publish({"text/plain": f"{self._running_text}\nNo answer came."})

    def _publish(self, data: dict[str, str]) -> None:
        self._publisher.publish(
            data, transient={"display_id": self._id}, update=self._running_text is not None
        )
