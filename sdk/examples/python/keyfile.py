"""An auth plugin that sends the bearer token in a file, written without the Go sdk."""

# The stubs exist only once build.sh has generated them.
# mypy: disable-error-code="import-not-found,import-untyped", allow-subclassing-any

import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import plugin_pb2 as pb
import plugin_pb2_grpc as services

PROTOCOL_VERSION = 1
SCHEMA = {
    "type": "object",
    "required": ["path"],
    "additionalProperties": False,
    "properties": {"path": {"type": "string", "description": "The file that holds the token"}},
}


class Plugin(services.PluginServicer):
    def Describe(self, request: pb.DescribeRequest, context: grpc.ServicerContext) -> pb.Info:
        return pb.Info(
            name="keyfile",
            kind="auth",
            version="1.0.0",
            description="Sends the bearer token in a file",
            protocol_version=PROTOCOL_VERSION,
            options_schema_json=json.dumps(SCHEMA).encode(),
        )


class Auth(services.AuthServicer):
    def Resolve(self, request: pb.AuthRequest, context: grpc.ServicerContext) -> pb.AuthReply:
        # Expected failures go in the reply. An exception tells the host that we broke.
        try:
            path = Path(json.loads(request.options_json)["path"]).expanduser()
        except (KeyError, TypeError, ValueError):
            return failure(pb.Error.INVALID, "the option path must name a file")
        try:
            token = path.read_text().strip()
        except (OSError, UnicodeError) as error:
            return failure(pb.Error.AUTH_REQUIRED, f"cannot read the token: {error}")
        return pb.AuthReply(headers={"Authorization": f"Bearer {token}"})


def failure(kind: pb.Error.Kind, message: str) -> pb.AuthReply:
    return pb.AuthReply(error=pb.Error(kind=kind, message=message))


def main() -> None:
    if os.environ.get("PRIME_PLUGIN_COOKIE") != "mcp":
        sys.exit(
            f"This is a plugin for prime. Install it with: prime mcp plugin install {sys.argv[0]}"
        )
    directory = os.environ["PLUGIN_UNIX_SOCKET_DIR"]
    socket = os.path.join(directory, "plugin")

    server = grpc.server(ThreadPoolExecutor())
    services.add_PluginServicer_to_server(Plugin(), server)
    services.add_AuthServicer_to_server(Auth(), server)
    server.add_insecure_port(f"unix:{socket}")
    server.start()
    print(f"1|{PROTOCOL_VERSION}|unix|{socket}|grpc", flush=True)

    sys.stdin.buffer.read()  # It ends when the host stops us, or dies.
    shutil.rmtree(directory, ignore_errors=True)
    os._exit(0)  # An orderly exit would wait for calls under way.
