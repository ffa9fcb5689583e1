"""A server with its own sign-in, on the official Python SDK 1.x or 2.x.

It prints its URL, and then a line for each refresh. A refresh token works once.
"""

import secrets
import socket
import time

import uvicorn
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.shared.auth import OAuthClientInformationFull as Client
from mcp.shared.auth import OAuthToken

try:
    from mcp.server.mcpserver import MCPServer
except ImportError:
    from mcp.server.fastmcp import FastMCP as MCPServer

LIFETIME = 3600


class Provider:
    """Approves everyone at once, and revokes only the token that it is given."""

    def __init__(self) -> None:
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}

    async def get_client(self, client_id: str) -> Client | None:
        return self.clients.get(client_id)

    async def register_client(self, client_info: Client) -> None:
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client: Client, params: AuthorizationParams) -> str:
        code = secrets.token_hex()
        self.codes[code] = AuthorizationCode(
            code=code,
            client_id=client.client_id,
            expires_at=time.time() + LIFETIME,
            **params.model_dump(exclude={"state"}),
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(
        self, client: Client, authorization_code: str
    ) -> AuthorizationCode | None:
        return self.codes.pop(authorization_code, None)

    async def exchange_authorization_code(
        self, client: Client, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        return self.issue(client, authorization_code.scopes)

    async def load_refresh_token(self, client: Client, refresh_token: str) -> RefreshToken | None:
        return self.refresh.get(refresh_token)

    async def exchange_refresh_token(
        self, client: Client, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        print("refreshed", flush=True)
        del self.refresh[refresh_token.token]
        return self.issue(client, scopes)

    async def load_access_token(self, token: str) -> AccessToken | None:
        return self.access.get(token)

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        self.access.pop(token.token, None)
        self.refresh.pop(token.token, None)

    def issue(self, client: Client, scopes: list[str]) -> OAuthToken:
        access, refresh = secrets.token_hex(), secrets.token_hex()
        grant = {"client_id": client.client_id, "scopes": scopes, "resource": url}
        self.access[access] = AccessToken(token=access, **grant)
        self.refresh[refresh] = RefreshToken(token=refresh, **grant)
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=LIFETIME)


listener = socket.create_server(("127.0.0.1", 0))
origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
url = origin + "/mcp"
settings = AuthSettings(
    issuer_url=origin,
    resource_server_url=url,
    required_scopes=["user"],
    client_registration_options=ClientRegistrationOptions(enabled=True, default_scopes=["user"]),
    revocation_options=RevocationOptions(enabled=True),
)
server = MCPServer("signed-in", auth_server_provider=Provider(), auth=settings, log_level="ERROR")


@server.tool()
def say(text: str) -> str:
    return text


print(url, flush=True)
uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
