"""The official MCP client and server, with each gateway between them."""

import json

import pytest
from mcp import Client, MCPError

from e2e.scenario import APPROVED, CLEAN_STATEMENT, PLACEHOLDER, REFUSED, SMALL


@pytest.fixture
def server(running_bank):
    running_bank.transfers.clear()
    return running_bank


@pytest.fixture(params=["auto", "legacy"], ids=["discovery", "handshake"])
def connect(request, gateways, streamed):
    def connect(name="plain_mcp"):
        url = f"{gateways[name].url}/{'sse' if streamed else 'json'}/mcp"
        return Client(url, mode=request.param, read_timeout_seconds=30)

    return connect


def payment(amount):
    return {"amount": amount, "to_account": "ACC-001"}


async def test_a_denied_call_never_runs_and_the_session_goes_on(connect, server):
    async with connect() as client:
        with pytest.raises(MCPError, match="`amount` is above the limit of 100000"):
            await client.call_tool("transfer_funds", payment(REFUSED))
        sent = await client.call_tool("transfer_funds", payment(SMALL))
    assert (sent.content[0].text, server.transfers) == ("sent", [payment(SMALL)])


async def test_a_denial_can_be_a_result_that_the_model_reads(connect, server):
    async with connect("gentle_mcp") as client:
        refused = await client.call_tool("transfer_funds", payment(REFUSED))
    assert refused.is_error and "above the limit" in refused.content[0].text
    assert server.transfers == []


async def test_both_copies_of_a_result_are_redacted(connect):
    async with connect() as client:
        statement = await client.call_tool("read_statement", {})
    assert json.loads(statement.content[0].text) == statement.structured_content == CLEAN_STATEMENT


async def test_a_poisoned_description_is_redacted(connect):
    async with connect() as client:
        listed = await client.list_tools()
    assert {tool.name: tool.description for tool in listed.tools} == {
        "transfer_funds": "Moves money between accounts.",
        "read_statement": "Lists recent payments.",
        "exchange_rate": PLACEHOLDER,
    }


async def test_a_call_runs_only_after_its_approval(connect, server, person, background):
    def approve():
        (request,) = person.await_pending()
        ran_early = list(server.transfers)
        person.decide(request["id"], "approve").raise_for_status()
        return ran_early

    async with connect() as client:
        ran_early = background(approve)
        await client.call_tool("transfer_funds", payment(APPROVED))
    assert (ran_early.result(), server.transfers) == ([], [payment(APPROVED)])
