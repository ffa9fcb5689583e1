"""An MCP server on the official Python SDK.

With no argument it serves stdio. With "sse", "json" or "stateless" it serves streamable HTTP
in that style, and prints its URL.
"""

import socket
import sys
from typing import Annotated

import anyio
import uvicorn
from mcp.server.mcpserver import Context, Elicit, Image, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

server = MCPServer("pysdk", log_level="ERROR")


class Sum(BaseModel):
    total: int


class Name(BaseModel):
    name: str


@server.tool()
def add(a: int, b: int) -> Sum:
    """Add two integers."""
    return Sum(total=a + b)


@server.tool(structured_output=False)
def picture() -> list[str | Image]:
    """Return an image beside text."""
    return ["a picture", Image(data=b"\x89PNG", format="png")]


@server.tool()
def refuse() -> None:
    """Fail."""
    raise ToolError("not today")


@server.tool(structured_output=False)
async def count_to(n: int, context: Context) -> str:
    """Report progress."""
    for step in range(1, n + 1):
        await context.report_progress(step, n, f"step {step}")
    return "counted"


waits = {"started": 0, "cancelled": 0}


@server.tool()
async def wait() -> None:
    """Wait until cancelled."""
    waits["started"] += 1
    try:
        await anyio.sleep_forever()
    finally:
        waits["cancelled"] += 1


@server.tool()
def count_waits() -> dict[str, int]:
    """Say what became of the calls to wait."""
    return waits


def ask_name() -> Elicit[Name]:
    return Elicit("Who is there?", Name)


@server.tool(structured_output=False)
def greet(who: Annotated[Name, Resolve(ask_name)]) -> str:
    """Ask the user a question."""
    return f"Hello, {who.name}"


@server.resource("notes://index")
def index() -> str:
    return "one note"


@server.resource("notes://note/{key}")
def note(key: str) -> str:
    return f"note {key}"


@server.prompt()
def review(topic: str) -> str:
    return f"Review {topic}"


def serve_http(style: str) -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    app = server.streamable_http_app(
        json_response=style == "json", stateless_http=style == "stateless"
    )
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])


if len(sys.argv) > 1:
    serve_http(sys.argv[1])
else:
    server.run()
