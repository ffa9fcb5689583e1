"""A server behind FastMCP's OAuth proxy. It prints its URL.

The arguments are the upstream provider's origin, a URL that takes only that provider's
live tokens, and the proxy's client id and secret there.
"""

import asyncio
import socket
import sys
import urllib.error
import urllib.request

import uvicorn
from fastmcp import FastMCP
from fastmcp.server.auth import AccessToken, OAuthProxy, TokenVerifier

upstream, protected, client_id, client_secret = sys.argv[1:]


def is_live(token: str) -> bool:
    request = urllib.request.Request(protected, b"{}", {"Authorization": f"Bearer {token}"})
    try:
        urllib.request.urlopen(request).close()
    except urllib.error.HTTPError as error:
        return error.code != 401
    return True


class Verifier(TokenVerifier):
    async def verify_token(self, token: str) -> AccessToken | None:
        if await asyncio.to_thread(is_live, token):
            return AccessToken(token=token, client_id=client_id, scopes=[])
        return None


listener = socket.create_server(("127.0.0.1", 0))
origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
proxy = OAuthProxy(
    upstream_authorization_endpoint=upstream + "/authorize",
    upstream_token_endpoint=upstream + "/token",
    upstream_revocation_endpoint=upstream + "/revoke",
    upstream_client_id=client_id,
    upstream_client_secret=client_secret,
    token_verifier=Verifier(),
    base_url=origin,
    require_authorization_consent=False,
)
server = FastMCP("proxied", auth=proxy)


@server.tool
def say(text: str) -> str:
    return text


print(origin + "/mcp", flush=True)
uvicorn.Server(uvicorn.Config(server.http_app(), log_level="error")).run([listener])
