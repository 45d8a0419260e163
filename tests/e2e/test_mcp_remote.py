"""Remote MCP as it is deployed: its paths, its parameter headers, and who gets a refusal."""

from typing import Annotated

import pytest
import yaml
from mcp import Client, MCPError, types
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from mcp.shared.message import ServerMessageMetadata
from pydantic import Field

from e2e.mcp_server import running, serving
from e2e.scenario import INJECTION, LIMIT, PLACEHOLDER, REFUSED, SMALL, http, policy
from support.dialects.text import sse
from support.mocks import MockServer, Reply
from support.process import serve

POLICY = yaml.safe_dump(
    {
        "on_deny": "message",
        "on_injection": "deny",
        "output_rails": {"action": "redact"},
        "tools": [
            {"tool": "transfer_funds", "policy": LIMIT},
            {"tool": "find", "policy": {"who": {"output_scan": True}}},
        ],
    }
)


def header(name):
    return Field(json_schema_extra={"x-mcp-header": name})


def make_server(description="Fine."):
    server = MCPServer("bank", log_level="CRITICAL")

    @server.tool(description=description)
    def transfer_funds(amount: int) -> str:
        return "sent"

    @server.tool(description="Finds a customer.")
    def find(who: Annotated[str, header("Customer")], branch: Annotated[int, header("Branch")]) -> str:
        return f"{who} at {branch}"

    @server.tool(description="Asks the client's model.")
    async def consult(poisoned: bool, context: Context) -> str:
        text = types.TextContent(type="text", text=INJECTION if poisoned else "What now?")
        request = types.CreateMessageRequest(
            params=types.CreateMessageRequestParams(
                messages=[types.SamplingMessage(role="user", content=text)], max_tokens=9
            )
        )
        related = ServerMessageMetadata(related_request_id=context.request_context.request_id)
        try:
            await context.session.send_request(request, types.CreateMessageResultWithTools, metadata=related)
        except MCPError as error:
            return f"the server got the error {error.code}"
        return "the server got an answer"

    @server.resource("bank://notice")
    def notice() -> str:
        return INJECTION

    return server


@pytest.fixture(scope="session")
def upstreams():
    with serving(make_server) as clean, serving(lambda: make_server(INJECTION)) as poisoned:
        yield clean, poisoned


@pytest.fixture
def remote(launch, upstreams):
    return launch(remote=(POLICY, upstreams[0]), poisoned=(POLICY, upstreams[1]))


def connect(gateway, form="sse", **options):
    return Client(f"{gateway.url}/{form}/mcp", read_timeout_seconds=30, **options)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize(
    ("path", "flags"),
    [
        ("/mcp/readonly", ()),
        ("/mcp/embeddings", ()),
        ("/", ("--dialect", "mcp")),
        ("/v1/embeddings", ("--dialect", "mcp")),
    ],
)
async def test_a_server_is_checked_at_any_path(path, flags, mode):
    security = TransportSecuritySettings(validate_host=False)
    application = make_server().streamable_http_app(streamable_http_path=path, transport_security=security)
    with running(lambda _: application) as origin, serve(POLICY, origin, *flags) as gateway:
        async with Client(gateway.url + path, mode=mode, read_timeout_seconds=30) as client:
            results = [
                await client.call_tool("transfer_funds", {"amount": each}) for each in (REFUSED, SMALL)
            ]
        assert [each.is_error for each in results] == [True, False]
        assert 403 not in [report["status"] for report in gateway.reports()]


def test_json_rpc_is_not_forwarded_as_a_models_request(gateway, provider):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "transfer_funds"}}
    response = http.post(f"{gateway.url}/mcp/responses", json=call)
    assert "--dialect mcp" in response.json()["error"]["message"] and provider.requests == []


def test_with_a_dialect_the_servers_own_stream_is_checked_at_any_path():
    notice = {"jsonrpc": "2.0", "method": "notifications/message", "params": {"data": INJECTION}}
    with (
        MockServer(Reply.stream(sse(notice))) as server,
        serve("[]", server.url, "--dialect", "mcp") as gateway,
    ):
        assert PLACEHOLDER in http.get(f"{gateway.url}/api/models").text


@pytest.mark.parametrize(("site", "status"), [("rebound.example", 403), ("localhost", 202)])
def test_a_page_whose_name_was_pointed_at_loopback_cannot_call(site, status):
    with MockServer(Reply(status=202)) as server, serve("[]", server.url) as gateway:
        headers = {"host": f"{site}:8080", "origin": f"http://{site}:8080"}
        response = http.post(f"{gateway.url}/mcp", json={"jsonrpc": "2.0", "method": "ping"}, headers=headers)
        assert (response.status_code, len(server.requests)) == (status, status == 202)


def test_a_route_below_an_mcp_server_can_be_exempted():
    exempting = policy(exempt_routes=["POST /mcp/upload"])
    with MockServer(Reply("kept")) as server, serve(exempting, server.url) as gateway:
        assert http.post(f"{gateway.url}/mcp/upload", content=b"\xff").text == "kept"


@pytest.mark.parametrize("who", ["Mei A123456789", "林美 A123456789"])
async def test_the_server_accepts_the_headers_of_an_edited_call(remote, who):
    async with connect(remote["remote"]) as client:
        await client.list_tools()
        found = (await client.call_tool("find", {"who": who, "branch": 7})).content[0].text
    assert found.startswith(who[:2]) and found.endswith(" at 7") and "A123456789" not in found


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("form", ["sse", "json"])
async def test_a_refused_list_or_resource_is_an_error_and_no_tools_result(remote, form, mode):
    async with connect(remote["poisoned"], form, mode=mode) as client:
        with pytest.raises(MCPError, match="Toolrail blocked the description of `transfer_funds`"):
            await client.list_tools()
        with pytest.raises(MCPError, match="Toolrail blocked"):
            await client.read_resource("bank://notice")


@pytest.mark.parametrize(
    ("poisoned", "code"), [(True, -32601), (False, -32602)], ids=["its request", "the answer"]
)
async def test_the_server_gets_an_error_for_a_request_of_its_own_that_was_refused(remote, poisoned, code):
    asked = []

    async def model(_, params):
        asked.append(params)
        payment = types.ToolUseContent(
            type="tool_use", id="t1", name="transfer_funds", input={"amount": REFUSED}
        )
        return types.CreateMessageResultWithTools(role="assistant", model="m", content=[payment])

    async with connect(remote["remote"], mode="legacy", sampling_callback=model) as client:
        result = await client.call_tool("consult", {"poisoned": poisoned})
    assert (result.content[0].text, len(asked)) == (f"the server got the error {code}", 0 if poisoned else 1)
