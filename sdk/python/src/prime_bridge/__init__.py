"""Every MCP service from one module.

    from prime_bridge import mcp

    tools = await mcp.list_tools("linear")

In IPython, `%load_ext prime_bridge` does that import. See `help(mcp)`.
"""

from typing import Any

from . import _rlm_hook, mcp
from ._errors import (
    McpCredentialsUnavailable,
    McpDiscoveryError,
    McpOutcomeUnknown,
    McpStartupError,
    McpTimeout,
    McpToolError,
)
from ._interrupt import cancel_interrupted_cell

__all__ = [
    "McpCredentialsUnavailable",
    "McpDiscoveryError",
    "McpOutcomeUnknown",
    "McpStartupError",
    "McpTimeout",
    "McpToolError",
    "mcp",
]


def load_ipython_extension(shell: Any) -> None:
    """Bind the name `mcp` in the user's namespace. Nothing starts until it is used."""
    shell.push({"mcp": mcp})
    _rlm_hook.install()  # Prime Agent binds the name again after this, from rlm.mcp.
    shell.events.register("post_run_cell", cancel_interrupted_cell)


def unload_ipython_extension(shell: Any) -> None:
    """Stop watching cells. The connections stay open, and `rlm.mcp` stays this module."""
    shell.events.unregister("post_run_cell", cancel_interrupted_cell)
