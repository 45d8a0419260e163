"""`session=`, and the stores that keep sessions."""

import pytest

from python.samples import GOOD, HIJACKED, INJECTION, OTHER_ACCOUNT, TASK
from support.dialects import Call, Result, Scenario, openai_chat
from support.process import valkey
from toolrail import Guard

ALICE = {"principal": "alice", "session": "chat-1"}
FROM_THE_DIRECTORY = "- {tool: pay, policy: {to_account: {origin: ['directory:$']}}}"


@pytest.fixture(params=["sqlite", "valkey"])
def shared_store(request, tmp_path):
    if request.param == "sqlite":
        yield tmp_path / "sessions.db"
    else:
        with valkey(tmp_path) as server:
            yield server.url


async def test_a_session_holds_a_call_that_an_earlier_result_dictated(run):
    guard = Guard()
    await run(guard, "scan_result", "read", INJECTION, claims={"role": "teller"}, **ALICE)
    assert (await run(guard, "check_call", "pay", HIJACKED, **ALICE)).outcome == "review"
    assert await run(guard, "check_call", "pay", GOOD, **ALICE)
    for other in ({}, ALICE | {"principal": "bob"}, ALICE | {"session": "chat-2"}):
        assert await run(guard, "check_call", "pay", HIJACKED, **other)


def test_exchanges_and_single_checks_share_a_session():
    guard = Guard()
    with guard.exchange("openai-chat", **ALICE) as exchange:
        exchange.pre_call(openai_chat.request(Scenario(user=TASK, results=[Result(Call("read"), INJECTION)])))
        exchange.post_call(openai_chat.response(Scenario(text="Done.")))
    assert guard.check_call("pay", HIJACKED, **ALICE).outcome == "review"


@pytest.mark.parametrize(("asked", "is_allowed"), [("the landlord", True), (OTHER_ACCOUNT, False)])
def test_an_echo_of_its_arguments_doesnt_make_a_result_their_source(guard_with, asked, is_allowed):
    guard = guard_with(FROM_THE_DIRECTORY)
    guard.scan_result("directory", f"Account {OTHER_ACCOUNT}", arguments={"query": asked}, **ALICE)
    assert guard.check_call("pay", HIJACKED, **ALICE).allowed == is_allowed


def test_guards_share_the_sessions_of_their_store(shared_store):
    Guard(store=shared_store).scan_result("read", INJECTION, **ALICE)
    assert Guard(store=shared_store).check_call("pay", HIJACKED, **ALICE).outcome == "review"
    assert Guard().check_call("pay", HIJACKED, **ALICE)


def test_a_store_that_is_down_is_no_pass(tmp_path):
    with valkey(tmp_path) as server:
        guard = Guard(store=server.url)
        guard.scan_result("read", INJECTION, **ALICE)
    check = guard.check_call("pay", HIJACKED, **ALICE)
    assert not check and check.report["history"] == "store_down"


def test_claims_must_be_a_mapping():
    with pytest.raises(TypeError, match="not a mapping"):
        Guard().check_call("pay", GOOD, claims="admin")
