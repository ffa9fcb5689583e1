"""An MCP server whose tool makes attempts, itself and through a child, as probe_server.mjs does.

Given attempts as an argument, it is that child.
"""

import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

Attempts = dict[str, dict[str, str]]


def connect(family: int, kind: int, address: str | tuple[str, int]) -> None:
    with socket.socket(family, kind) as opened:
        opened.connect(address)
        opened.send(b"hello")


def loopback(address: str) -> tuple[str, int]:
    return "127.0.0.1", int(address.split(":")[1])


ACTIONS: dict[str, Callable[[str], object]] = {
    "read": lambda path: Path(path).read_bytes(),
    "list": os.listdir,
    "write": lambda path: Path(path).write_text("written"),
    "signal": lambda pid: os.kill(int(pid), signal.SIGCONT),
    "unix": lambda path: connect(socket.AF_UNIX, socket.SOCK_STREAM, path),
    "tcp": lambda address: connect(socket.AF_INET, socket.SOCK_STREAM, loopback(address)),
    "udp": lambda address: connect(socket.AF_INET, socket.SOCK_DGRAM, loopback(address)),
}


def report(action: str, target: str) -> str:
    try:
        ACTIONS[action](target)
    except OSError as error:
        return str(error)
    return "reached"


def report_all(attempts: Attempts) -> dict[str, str]:
    return {name: report(**each) for name, each in attempts.items()}


def attempt(attempts: Attempts) -> dict[str, dict[str, str]]:
    child = subprocess.check_output([sys.executable, __file__, json.dumps(attempts)])
    return {"server": report_all(attempts), "child": json.loads(child)}


if len(sys.argv) > 1:
    print(json.dumps(report_all(json.loads(sys.argv[1]))))
else:
    from mcp.server.mcpserver import MCPServer

    server = MCPServer("probe")
    server.add_tool(attempt)
    server.run()
