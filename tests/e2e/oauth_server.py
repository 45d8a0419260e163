"""An MCP server behind OAuth, made with the official SDK. It takes only tokens that are for itself."""

import json
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from uuid import uuid4

from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from mcp.shared.auth import OAuthToken
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.responses import JSONResponse

from e2e.mcp_server import running
from e2e.scenario import STATEMENT


@dataclass
class Authority:
    """Says yes to every user."""

    names_itself_as: str | None = None
    clients: dict = field(default_factory=dict)
    grants: dict = field(default_factory=dict)
    resources: list = field(default_factory=list)
    """What each code was asked for."""

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client):
        self.clients[client.client_id] = client

    async def authorize(self, client, params):
        self.resources.append(params.resource)
        asked = params.model_dump(exclude={"state", "scopes"})
        code = AuthorizationCode(
            code=uuid4().hex, scopes=[], expires_at=time.time() + 60, client_id=client.client_id, **asked
        )
        self.grants[code.code] = code
        back = {"code": code.code, "state": params.state, "iss": self.names_itself_as}
        return construct_redirect_uri(str(params.redirect_uri), **back)

    async def load_authorization_code(self, _, code):
        return self.grants.get(code)

    load_refresh_token = load_authorization_code

    async def load_access_token(self, token):
        return self.grants.get(token)

    async def exchange_authorization_code(self, client, grant, *_):
        access, refresh = (
            kind(token=uuid4().hex, client_id=client.client_id, scopes=[], resource=grant.resource)
            for kind in (AccessToken, RefreshToken)
        )
        self.grants |= {access.token: access, refresh.token: refresh}
        return OAuthToken(access_token=access.token, refresh_token=refresh.token)

    exchange_refresh_token = exchange_authorization_code

    async def verify_token(self, token):
        return self.grants.get(token)

    def end_access_tokens(self):
        self.grants = {key: each for key, each in self.grants.items() if not isinstance(each, AccessToken)}


def _application(authority, origin, path, issuer, checks_resource):
    settings = AuthSettings(
        issuer_url=issuer or origin,
        resource_server_url=origin + path,
        validate_token_resource=checks_resource,
        client_registration_options=ClientRegistrationOptions(enabled=True),
    )
    role = {"token_verifier" if issuer else "auth_server_provider": authority}
    server = MCPServer("bank", log_level="ERROR", auth=settings, **role)

    @server.tool(description="Lists recent payments.")
    def read_statement() -> dict[str, list[dict[str, str]]]:
        return STATEMENT

    async def promise_its_name(request, call_next):
        response = await call_next(request)
        if not request.url.path.endswith("oauth-authorization-server"):
            return response
        metadata = json.loads(b"".join([chunk async for chunk in response.body_iterator]))
        return JSONResponse(metadata | {"authorization_response_iss_parameter_supported": True})

    security = TransportSecuritySettings(validate_host=False)
    application = server.streamable_http_app(streamable_http_path=path, transport_security=security)
    if authority.names_itself_as:
        application.add_middleware(BaseHTTPMiddleware, dispatch=promise_its_name)
    return application


@contextmanager
def protected(
    authority, path="/mcp", known_as=None, issuer=None, checks_resource=True, names_itself=False, port=0
):
    """Gives the server's origin. With no `issuer` it is its own authorization server."""

    def make(origin):
        authority.names_itself_as = origin if names_itself else None
        return _application(authority, known_as or origin, path, issuer, checks_resource)

    with running(make, port) as origin:
        yield origin
