"""Approvals that outlast a connection, through each gateway and the real approval service."""

import json
import re
from uuid import uuid4

import openai
import pytest
import yaml

from e2e.approver import Approver
from e2e.scenario import (
    APPROVED,
    TASK,
    assert_withheld,
    call,
    http,
    meaning,
    model_says,
    policy,
    post,
    posting,
    read,
    report_on,
    rules_in,
    transfer,
)
from support.chains import Chain
from support.dialects import Call, Scenario, mcp, openai_responses
from support.mocks import Reply
from support.process import serve, wait_until

LIMITS = [
    {"sum": "amount", "max": 500, "within": "1h", "per": "args.fund", "action": "review"},
    {"sum": "amount", "max": 1000, "within": "1h", "per": "args.fund"},
]
TOOLS = [
    {"tool": "transfer_funds", "policy": {"require_human": True}},
    {"tool": "pay", "limits": LIMITS},
    {"tool": "wire", "policy": {"require_human": True}, "limits": LIMITS},
]
KEY = {"authorization": "Bearer key-of-one-team"}


@pytest.fixture
def pair(launch, mocks, approval_service):
    service = {"url": approval_service.url, "api_key_env": "APPROVER_KEY"}

    def setup(on_deny="error", **timing):
        services = {"approver": service | timing, "store": service}
        return yaml.safe_dump({"tools": TOOLS, "services": services, "on_deny": on_deny}), mocks.provider.url

    return launch(patient=setup(), brisk=setup(wait_ms=0), chatty=setup("message", wait_ms=0))


@pytest.fixture
def patient(pair):
    return pair["patient"]


@pytest.fixture
def brisk(pair):
    """It tells the agent at once that its call is pending."""
    return pair["brisk"]


@pytest.fixture
def attempt(brisk, provider, person):
    """Has the model make these calls, and gives the client's answer."""

    def attempt(*calls, gateway=brisk, headers=KEY, **scenario):
        provider.script(model_says(*(calls or [transfer(APPROVED)])))
        return read(post(gateway, headers=headers, **scenario))

    return attempt


def pending_id(answer):
    assert answer.calls == []
    return re.search(r"is pending, as request (\w+)", answer.error or answer.text)[1]


def test_the_retries_of_an_sdk_join_one_request(patient, provider, person, background):
    payments = [transfer(APPROVED) for _ in range(20)]
    provider.script(*map(model_says, payments))
    client = openai.OpenAI(base_url=f"{patient.url}/v1", api_key="key", timeout=0.4, max_retries=19)
    answer = background(
        client.chat.completions.create, model="m", messages=[{"role": "user", "content": TASK}]
    )
    (request,) = wait_until(lambda: [each for each in person.pending() if each["attempts"] > 1], "a retry")
    assert len(person.pending()) == 1
    person.decide(request["id"], "approve").raise_for_status()
    (released,) = answer.result().choices[0].message.tool_calls
    assert released.id in [payment.id for payment in payments[1:]]
    assert (person.find(request["id"])["status"], person.pending()) == ("released", [])


def test_of_two_attempts_that_wait_the_newer_gets_the_approval(patient, person, attempt, background):
    older = background(attempt, gateway=patient)
    (request,) = person.await_pending()
    newer = background(attempt, gateway=patient)
    person.await_state(request["id"], attempts=2)
    person.decide(request["id"], "approve").raise_for_status()
    assert len(newer.result().calls) == 1
    assert "another attempt at the same call has used its approval" in older.result().error


@pytest.mark.parametrize("decision", ["approve", "deny"])
def test_a_decision_after_the_client_left_reaches_the_next_call_once(
    patient, provider, person, attempt, decision
):
    provider.script(model_says(first := transfer(APPROVED), streamed=True))
    with http.stream(**posting(patient, streamed=True, headers=KEY)):
        (request,) = person.await_pending()
        person.await_state(request["id"], is_waiting=True)
    assert report_on(patient, first)["outcome"] == "error"
    person.decide(request["id"], decision).raise_for_status()
    answer = attempt(second := transfer(APPROVED))
    if decision == "approve":
        assert meaning(answer.calls) == meaning([second])
    else:
        assert "a person denied the call" in answer.error
    assert pending_id(attempt()) != request["id"]


def test_the_agent_is_told_that_its_call_is_pending_and_where(brisk, provider, person, attempt, streamed):
    provider.script(model_says(first := transfer(APPROVED), streamed=streamed))
    response = post(brisk, streamed=streamed, headers=KEY)
    assert_withheld(response, first)
    id = pending_id(read(response))
    assert f"{person.url}/#request={id}" in read(response).error
    assert streamed or response.status_code == 400
    report = report_on(brisk, first)
    assert rules_in(report) == [("review", "human", "approval_pending")]
    assert (report["outcome"], report["findings"][0]["approval_id"]) == ("review", id)
    request = person.find(id)
    assert (request["is_waiting"], request["expires_ms"] - request["created_ms"]) == (False, 24 * 3_600_000)

    person.decide(id, "approve").raise_for_status()
    reworded = Call(
        first.name, json.dumps({"to_account": "ACC-001", "amount": APPROVED}, indent=1), "call_again"
    )
    assert attempt(reworded, later=[("It is pending.", "It's approved now, try again.")]).calls == [reworded]
    assert report_on(brisk, reworded)["decisions"][0]["approval_id"] == id


def test_an_approval_is_for_one_caller_conversation_and_call(person, attempt):
    own = {"user": "hi", "later": [("Hello.", TASK)]}
    id = pending_id(attempt(**own))
    person.decide(id, "approve").raise_for_status()
    others = [
        attempt(**own, headers={"authorization": "Bearer key-of-another-team"}),
        attempt(**own, headers=KEY | {"x-api-key": "another"}),
        attempt(**own, headers={}),
        attempt(user="hi", later=[("Hello.", "Pay the other rent.")]),
        attempt(user="hi", later=[("Good morning.", TASK)]),
        attempt(user=TASK),
        attempt(transfer(APPROVED + 1), **own),
        attempt(transfer(APPROVED, memo=None), **own),
    ]
    assert len({id, *map(pending_id, others)}) == 1 + len(others)
    assert len(attempt(**own).calls) == 1


def test_identical_calls_of_a_turn_need_an_approval_each_and_none_is_lost(person, attempt):
    def turn():
        return attempt(transfer(APPROVED), transfer(APPROVED))

    assert turn().calls == []
    first, second = (request["id"] for request in person.await_pending(2))
    person.decide(first, "approve").raise_for_status()
    assert pending_id(turn()) == second
    assert person.find(first)["status"] == "approved"
    person.decide(second, "approve").raise_for_status()
    assert len(turn().calls) == 2
    assert turn().calls == []


def test_a_chain_finds_its_request_and_another_chain_does_not(pair, provider, person):
    def say(chain, text, *calls):
        reply = Scenario(text="Yes.", calls=list(calls), reply_id=f"resp_{uuid4().hex}")
        provider.script(Reply.json(openai_responses.response(reply)))
        return chain.say(pair["chatty"], text)

    lost, own, other = (Chain(openai_responses) for _ in range(3))
    id = pending_id(say(lost, TASK, transfer(APPROVED)))
    # The retry of a first turn gets a reply with a new id.
    assert pending_id(say(own, TASK, transfer(APPROVED))) == id
    say(own, "How long will that take?")
    assert b"waiting for a person's approval" in provider.requests[-1].body
    person.decide(id, "approve").raise_for_status()
    say(other, TASK)
    assert pending_id(say(other, "Try again.", transfer(APPROVED))) != id
    assert len(say(own, "Try again.", transfer(APPROVED)).calls) == 1


@pytest.mark.parametrize("tool", ["pay", "wire"])
def test_a_retry_is_not_in_its_own_way_under_a_limit(patient, provider, person, attempt, background, tool):
    fund = uuid4().hex
    provider.script(model_says(call(tool, amount=600, fund=fund), streamed=True))
    with http.stream(**posting(patient, streamed=True, headers=KEY)):
        (request,) = person.await_pending()
    retry = background(attempt, call(tool, amount=600, fund=fund), gateway=patient)
    wait_until(lambda: retry.done() or person.find(request["id"])["attempts"] == 2, "the retry")
    person.decide(request["id"], "approve").raise_for_status()
    assert len(retry.result().calls) == 1
    assert "limit of 1000" in attempt(call(tool, amount=401, fund=fund)).error
    assert pending_id(attempt(call(tool, amount=400, fund=fund)))


def test_an_approval_within_a_limit_does_not_cover_going_past_it(person, attempt):
    fund = uuid4().hex
    id = pending_id(attempt(call("wire", amount=300, fund=fund)))
    other = pending_id(attempt(call("wire", amount=299, fund=fund)))
    for each in (id, other):
        person.decide(each, "approve").raise_for_status()
    assert len(attempt(call("wire", amount=299, fund=fund)).calls) == 1
    assert pending_id(attempt(call("wire", amount=300, fund=fund))) != id


def test_a_principal_and_a_session_outrank_the_key_and_the_messages(provider):
    text = policy({"require_human": True}, services={"approver": {"wait_ms": 0}})
    flags = ["--principal-header", "x-user", "--session-header", "x-chat", "--max-pending", "3"]
    with serve(text, provider.url, "--approvals", "127.0.0.1:0", *flags) as gateway:
        operator = Approver(*gateway.inbox_url.split("/#token="))

        def attempt(user, chat, words=TASK):
            provider.script(model_says(transfer(APPROVED)))
            headers = {"x-user": user, "x-chat": chat, "authorization": uuid4().hex}
            return read(post(gateway, headers=headers, user=words))

        first = attempt("mei", "1")
        assert operator.decide_token not in first.error
        assert len({pending_id(answer) for answer in (first, attempt("mei", "2"), attempt("li", "1"))}) == 3
        assert "limit of pending requests" in attempt("li", "2").error
        assert operator.decide(pending_id(first), "approve").json()["session"] == "1"
        assert len(attempt("mei", "1", "Try again.").calls) == 1


def test_an_approval_is_for_one_mcp_server(brisk, provider, person):
    body = mcp.request(Scenario(calls=[transfer(APPROVED, memo=uuid4().hex)]))

    def pending_at(path):
        return re.findall(r"is pending, as request (\w+)", http.post(brisk.url + path, content=body).text)

    (id,) = set(pending_at("/test/mcp"))
    person.decide(id, "approve").raise_for_status()
    assert pending_at("/live/mcp") and provider.requests == []
    provider.script(Reply.json(mcp.response(Scenario())))
    assert not pending_at("/test/mcp") and len(provider.requests) == 1
