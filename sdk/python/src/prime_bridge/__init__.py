"""Every MCP service from one module.

    from prime_bridge import mcp

    tools = await mcp.list_tools("linear")

In IPython, `%load_ext prime_bridge` does that import. See `help(mcp)`.
"""

from typing import Any

from . import mcp
from ._errors import (
    McpCredentialsUnavailable,
    McpDiscoveryError,
    McpOutcomeUnknown,
    McpStartupError,
    McpTimeout,
    McpToolError,
)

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
