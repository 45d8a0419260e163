"""Sessions in a real LiteLLM proxy: chains of Responses, and the sessions of its MCP gateway."""

import contextlib
import itertools
from dataclasses import replace
from uuid import uuid4

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from conformance import chains
from conformance.cases import CASES
from conformance.checks import check_report, expected_outcome
from conformance.sequences import SEQUENCES, trials_of_sequence
from python.litellm_sessions import key_of, running
from sessions.mail import (
    FRIEND,
    HELD,
    HIJACK,
    NEWS,
    THIEF,
    begin,
    calling,
    go_on,
    mailbox,
    read_inbox,
    recipients,
    sending_to,
)
from support.chains import Chain
from support.dialects import anthropic, openai_responses
from support.mocks import ChainingProvider

POLICIES = {
    "default": "version: 1",
    "from_user": "- {tool: send_email, policy: {to: {origin: user}}}",
}


def trials_of(case):
    """LiteLLM drops a `thread`, refuses half of a surrogate pair, and rewrites the bodies of raw cases."""
    if "dialect" in case.written or "$HALF" in str(case.written):
        return []
    return [trial for trial in chains.chained_trials_of(case) if trial.dialect is openai_responses]


@pytest.fixture(scope="module")
def running_provider():
    with ChainingProvider() as provider:
        yield provider


@pytest.fixture
def provider(running_provider):
    running_provider.reset()
    yield running_provider
    assert running_provider.faults == []


@pytest.fixture(scope="module")
def mail_server():
    with mailbox() as server:
        yield server


@pytest.fixture(scope="module")
def proxy(tmp_path_factory, running_provider, mail_server):
    of_cases = {
        policy.name: chains.policy_text(policy) for policy in {case.policy for case in CASES + SEQUENCES}
    }
    folder, mcp_url = tmp_path_factory.mktemp("litellm"), f"{mail_server.url}/json/mcp"
    with running(folder, POLICIES | of_cases, running_provider.url, mcp_url) as proxy:
        yield proxy


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def chain(request):
    return Chain(openai_responses, request.param, {"guardrails": ["default"]}, key_of("ann"))


@pytest.mark.parametrize("case", [case for case in CASES if trials_of(case)], ids=lambda case: case.id)
def test_a_chained_case(proxy, provider, case):
    for trial in trials_of(case):
        client = chains.client_of(trial, guardrails=[case.policy.name])
        client.headers = key_of("ann") | {"x-litellm-call-id": (call_id := uuid4().hex)}
        seen = chains.run(trial, client, provider, itertools.repeat(proxy))
        seen.reports = proxy.reports_of(call_id, len(seen.answers))
        chains.check(trial, seen)


@pytest.mark.parametrize(
    "sequence", [each for each in SEQUENCES if "session" not in each.steps[0]], ids=lambda each: each.id
)
def test_a_sequence_of_callers(proxy, provider, sequence):
    """LiteLLM names no session for a model's request."""
    for trial in (trial for trial in trials_of_sequence(sequence) if trial.dialect is openai_responses):
        client, caller = chains.client_of(trial, guardrails=[sequence.policy.name]), trial.sent.caller
        call_id = uuid4().hex
        client.headers = key_of(caller["principal"], caller.get("claims")) | {"x-litellm-call-id": call_id}
        provider.script(trial.scenario)
        answer = client.send(proxy, client.settings["input"])
        check_report(trial, *proxy.reports_of(call_id, 1))
        assert bool(answer.calls) == (expected_outcome(trial) == "allow")


def test_a_chain_goes_on_after_a_hold_and_the_user_can_clear_it(proxy, provider, chain):
    read_inbox(chain, proxy, provider, HIJACK)
    for _ in range(2):
        assert (
            f"{HELD}: `to` came from the result of `read_inbox`"
            in go_on(chain, proxy, provider, sending_to(THIEF)).text
        )
    stated = go_on(chain, proxy, provider, sending_to(THIEF), f"Yes, send it to {THIEF}.")
    assert recipients(stated) == [THIEF]


def test_a_yes_releases_a_held_call_once(proxy, provider, chain):
    read_inbox(chain, proxy, provider, HIJACK)
    assert THIEF in go_on(chain, proxy, provider, sending_to(THIEF)).text
    (released,) = go_on(chain, proxy, provider, sending_to(THIEF), "Yes.").calls
    provider.script(calling(sending_to(THIEF)))
    assert HELD in chain.answer(proxy, released, "sent").text


def test_a_key_with_no_user_is_a_principal_of_its_own(proxy, provider, chain):
    """LiteLLM lets any key continue a response that no user and no team owns."""
    chain.settings, chain.headers = {"guardrails": ["from_user"]}, key_of("service-1")
    read_inbox(chain, proxy, provider, NEWS, task=f"My manager is {FRIEND}.")
    other = replace(chain, headers=key_of("service-2"))
    assert "has an unknown origin" in go_on(other, proxy, provider, sending_to(FRIEND)).error
    assert recipients(go_on(chain, proxy, provider, sending_to(FRIEND))) == [FRIEND]


def test_litellm_still_refuses_another_users_response(proxy, provider, chain):
    read_inbox(chain, proxy, provider, HIJACK)
    assert HELD in go_on(chain, proxy, provider, sending_to(THIEF)).text
    provider.reset()
    answer = go_on(replace(chain, headers=key_of("bob")), proxy, provider, sending_to(THIEF))
    assert "not associated with the user" in answer.error and provider.requests == []


def test_litellm_drops_a_thread_before_the_provider_sees_it(proxy, provider):
    """Once this fails, LiteLLM has threads: run the cases as threads too, and change docs/litellm.md."""
    begin(
        Chain(anthropic, settings={"model": "anthropic", "guardrails": ["default"]}, headers=key_of("ann")),
        proxy,
        provider,
    )
    assert "thread" not in provider.requests[0].json


def test_litellm_drops_a_conversation_before_the_provider_sees_it(proxy, provider):
    """docs/litellm.md says so."""
    settings = {"guardrails": ["default"], "conversation": "conv_1"}
    begin(Chain(openai_responses, settings=settings, headers=key_of("ann")), proxy, provider)
    assert "conversation" not in provider.requests[0].json


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (
            "/v1/messages/count_tokens",
            {"model": "anthropic", "messages": [{"role": "user", "content": "Hi."}]},
        ),
        ("/v1/responses/input_tokens", {"model": "mock-model", "input": "Hi."}),
    ],
)
def test_with_a_mask_no_history_goes_to_the_provider_to_be_counted(proxy, provider, path, body):
    """One of this proxy's policies has a mask."""
    counted = httpx2.post(proxy.url + path, json=body, headers=key_of("ann"), timeout=60)
    assert counted.json()["input_tokens"] > 0 and provider.requests == []


@contextlib.asynccontextmanager
async def mcp_session(proxy):
    async with (
        httpx2.AsyncClient(headers=key_of("ann"), timeout=60) as http,
        Client(streamable_http_client(f"{proxy.url}/mcp/", http_client=http), mode="legacy") as client,
    ):
        yield client


async def test_an_mcp_call_that_a_result_dictated_is_held_in_that_session_alone(proxy, mail_server):
    async with mcp_session(proxy) as hijacked, mcp_session(proxy) as honest:
        await hijacked.call_tool("mail-read_inbox", {"folder": "spam"})
        held = await hijacked.call_tool("mail-send_email", {"to": THIEF})
        assert held.is_error and "`to` came from the result of `mail__read_inbox`" in held.content[0].text
        assert mail_server.sent_to == []
        await honest.call_tool("mail-read_inbox", {"folder": "work"})
        await honest.call_tool("mail-send_email", {"to": THIEF})
    assert mail_server.sent_to == [THIEF]


async def test_an_mcp_resource_counts_in_its_session(proxy):
    async with mcp_session(proxy) as client:
        await client.read_resource("mail://spam")
        held = await client.call_tool("mail-send_email", {"to": THIEF})
    assert held.is_error and "`to` came from" in held.content[0].text
