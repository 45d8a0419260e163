"""The official MCP client signs in to the official server through a gateway."""

from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

import pytest
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

from e2e.oauth_server import Authority, protected
from e2e.scenario import CLEAN_STATEMENT, STATEMENT, http, policy
from support import envoy
from support.mocks import MockServer, Reply
from support.process import free_port, serve

CALLBACK = "http://127.0.0.1:9/callback"


class User:
    """The client's storage, and a browser that stops before the client's callback."""

    tokens = client = None

    def __init__(self):
        self.visited = []

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client

    async def open(self, url):
        while not url.startswith(CALLBACK):
            self.visited.append(url)
            url = http.get(url).headers["location"]
        self.result = AuthorizationCodeResult(**dict(parse_qsl(urlsplit(url).query)))

    async def come_back(self):
        return self.result

    async def read_statement(self, url):
        metadata = OAuthClientMetadata(redirect_uris=[CALLBACK])
        auth = OAuthClientProvider(url, metadata, self, self.open, self.come_back)
        async with Client(url, auth=auth, read_timeout_seconds=30) as client:
            return (await client.call_tool("read_statement", {})).structured_content


@pytest.mark.parametrize(
    ("path", "in_upstream", "dialled", "flags"),
    [
        ("/mcp", "", "/mcp", ()),
        ("/mcp/readonly", "", "/mcp/readonly", ()),
        ("/v2/tools", "", "/v2/tools", ("--dialect", "mcp")),
        ("/v2/tools", "/v2", "/tools", ("--dialect", "mcp")),
        ("/mcp", "/mcp", "/", ("--dialect", "mcp")),
    ],
)
async def test_the_token_is_for_the_server_and_results_are_scanned(path, in_upstream, dialled, flags):
    authority, user = Authority(), User()
    with protected(authority, path) as origin, serve(policy(), origin + in_upstream, *flags) as gateway:
        assert await user.read_statement(gateway.url + dialled) == CLEAN_STATEMENT
        assert authority.resources == [origin + path]
        assert [url.startswith(gateway.url) for url in user.visited] == [True]


async def test_a_token_is_renewed_with_no_user_and_is_written_nowhere(tmp_path):
    authority, user, recording = Authority(), User(), tmp_path / "day.jsonl"
    with protected(authority) as origin, serve(policy(), origin, "--record", recording) as gateway:
        await user.read_statement(f"{gateway.url}/mcp")
        secrets = [*authority.grants, user.client.client_secret]
        authority.end_access_tokens()
        assert await user.read_statement(f"{gateway.url}/mcp") == CLEAN_STATEMENT
        written = gateway.process.stdout + gateway.process.stderr + recording.read_text()
    assert len(user.visited) == 1 and "/token" in written
    assert not [secret for secret in secrets if secret and secret in written]


@contextmanager
def elsewhere(authority):
    with protected(authority) as issuer, protected(authority, issuer=issuer, checks_resource=False) as origin:
        yield origin


def naming_itself(authority):
    return protected(authority, names_itself=True, checks_resource=False)


@pytest.mark.parametrize("server", [elsewhere, naming_itself])
async def test_an_authority_that_cannot_be_renamed_is_asked_directly_for_the_proxy(server):
    authority, user = Authority(), User()
    with server(authority) as origin, serve(policy(), origin) as gateway:
        assert await user.read_statement(f"{gateway.url}/mcp") == CLEAN_STATEMENT
        assert authority.resources == [f"{gateway.url}/mcp"]
        assert not user.visited[0].startswith(gateway.url)


@pytest.mark.parametrize("host", [serve, envoy.serve], ids=["serve", "envoy"])
async def test_a_server_that_goes_by_the_gateways_name_needs_no_renaming(host):
    authority, port = Authority(), free_port()
    with (
        host(policy(), f"http://127.0.0.1:{port}") as gateway,
        protected(authority, known_as=gateway.url, port=port),
    ):
        assert await User().read_statement(f"{gateway.url}/mcp") == CLEAN_STATEMENT
        assert authority.resources == [f"{gateway.url}/mcp"]


@pytest.fixture
def scripted():
    with MockServer() as server, serve(policy(), server.url, "--dialect", "mcp") as gateway:
        yield server, gateway


def test_a_login_page_is_shown_on_the_servers_own_origin(scripted):
    server, gateway = scripted
    server.script(Reply.json({"authorization_endpoint": f"{server.url}/login/auth"}))
    server.script(Reply("<form>", headers={"set-cookie": "a=b"}))
    response = http.get(f"{gateway.url}/.upstream/oauth/authorize", params={"resource": f"{gateway.url}/mcp"})
    page, _, query = response.headers["location"].partition("?")
    assert (page, parse_qsl(query)) == (f"{server.url}/login/auth", [("resource", f"{server.url}/mcp")])


def test_metadata_has_the_name_that_a_proxy_in_front_was_dialled_by_and_no_other_is_changed(scripted):
    server, gateway = scripted
    in_front = {"x-forwarded-proto": "https", "x-forwarded-host": "tools.example"}
    for named, shown in [
        (f"{server.url}/mcp", "https://tools.example/mcp"),
        ("https://other.example/mcp",) * 2,
    ]:
        server.script(Reply.json({"resource": named}))
        metadata = http.get(f"{gateway.url}/.well-known/oauth-protected-resource/mcp", headers=in_front)
        assert metadata.json() == {"resource": shown}


@pytest.mark.parametrize("path", ["/token", "/register", "/.upstream/token"])
def test_a_call_does_not_pass_on_a_route_of_oauth(scripted, path):
    server, gateway = scripted
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "a"}, "grant_type": "a"}
    assert (http.post(gateway.url + path, json=call).status_code, server.requests) == (403, [])


def test_an_endpoint_is_only_where_the_servers_own_metadata_says(scripted):
    server, gateway = scripted
    server.script(Reply.json({"token_endpoint": "http://127.0.0.1:9/token"}))
    response = http.post(f"{gateway.url}/.upstream/token", data={"grant_type": "a"})
    assert response.status_code == 502 and "has no `token_endpoint`" in response.text
    assert [seen.method for seen in server.requests] == ["GET"]


async def test_monitor_mode_signs_in_too_and_records_no_other_routes_secrets(tmp_path):
    flags = ("--dialect", "mcp", "--record", recording := tmp_path / "day.jsonl")
    with protected(Authority()) as origin, serve(policy(mode="monitor"), origin, *flags) as gateway:
        assert await User().read_statement(f"{gateway.url}/mcp") == STATEMENT
        http.post(f"{gateway.url}/consent", data={"password": "open-sesame"})
    assert "read_statement" in recording.read_text() and "open-sesame" not in recording.read_text()
