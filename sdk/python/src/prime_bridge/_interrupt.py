"""Makes Ctrl-C in terminal IPython cancel the cell, as an interrupt does in a notebook.

IPython only stops its event loop. The call would run on at the server, and the rest of the cell
would run during the next `await`.
"""

import asyncio
import importlib
from typing import Any

_UNWIND_SECONDS = 2


def cancel_interrupted_cell(result: Any) -> None:
    """Handle IPython's post_run_cell event."""
    if not isinstance(getattr(result, "error_in_exec", None), KeyboardInterrupt):
        return
    loop = importlib.import_module("IPython.core.async_helpers").get_asyncio_loop()
    if loop.is_running():
        return
    cells = [task for task in asyncio.all_tasks(loop) if _is_cell(task)]
    for cell in cells:
        cell.cancel()
    if cells:
        loop.run_until_complete(asyncio.wait(cells, timeout=_UNWIND_SECONDS))


def _is_cell(task: asyncio.Task[Any]) -> bool:
    return getattr(task.get_coro(), "__name__", None) == "run_cell_async"
