"""Local approvers: many at once, async ones, and those that nobody waits for any more."""

import asyncio
import contextvars
import dataclasses
import json
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from python.samples import GOOD
from support.dialects import Call, Scenario, openai_chat
from support.process import wait_until
from toolrail import Approval, ApprovalRequest

HELD = "tools: [{tool: pay, policy: {require_human: true}}]"
MANY = 40


@pytest.fixture
def guard(guard_with):
    return guard_with(HELD, local_approval=True)


@pytest.fixture
def impatient(guard_with):
    return guard_with(HELD + "\nservices: {approver: {timeout_ms: 100}}", local_approval=True)


def wait_for_no_approver_thread():
    wait_until(lambda: all(each.name != "toolrail-approver" for each in threading.enumerate()), "their end")


def test_the_approvers_of_many_threads_are_asked_at_once(guard):
    all_asked = threading.Barrier(MANY)

    def approver(request):
        all_asked.wait(60)
        return Approval(True)

    with ThreadPoolExecutor(MANY) as pool:
        assert all(pool.map(lambda _: guard.check_call("pay", GOOD, approver=approver), range(MANY)))


async def test_an_async_approver_has_the_callers_context_and_its_exception_is_raised(guard, run):
    user = contextvars.ContextVar("user")

    async def approver(request):
        await asyncio.sleep(0)
        return Approval(True, user.get())

    with pytest.raises(LookupError):
        await run(guard, "check_call", "pay", GOOD, approver=approver)
    user.set("alice")
    check = await run(guard, "check_call", "pay", GOOD, approver=lambda request: approver(request))
    assert check and check.report["decisions"][0]["by"] == "alice"


async def test_async_approvers_wait_on_the_callers_loop_and_are_cancelled_with_their_callers(guard):
    all_asked, all_cancelled = asyncio.Barrier(MANY + 1), asyncio.Barrier(MANY + 1)

    async def approver(request):
        try:
            await all_asked.wait()
            await asyncio.Event().wait()
        finally:
            await all_cancelled.wait()

    checks = [asyncio.create_task(guard.acheck_call("pay", GOOD, approver=approver)) for _ in range(MANY)]
    async with asyncio.timeout(60):
        await all_asked.wait()
        wait_for_no_approver_thread()
        for check in checks:
            check.cancel()
        await all_cancelled.wait()
    assert all(check.cancelled() for check in checks)


async def test_blocking_approvers_learn_that_their_callers_were_cancelled(guard):
    all_asked = threading.Barrier(MANY + 1)

    def approver(request):
        all_asked.wait(60)
        request.abandoned.wait()
        return Approval(True)

    checks = asyncio.gather(*(guard.acheck_call("pay", GOOD, approver=approver) for _ in range(MANY)))
    await asyncio.to_thread(all_asked.wait, 60)
    checks.cancel()
    with pytest.raises(asyncio.CancelledError):
        await checks
    await asyncio.to_thread(wait_for_no_approver_thread)


def says_yes_too_late(request):
    request.abandoned.wait()
    return Approval(True)


async def never_answers(request):
    await asyncio.Event().wait()


@pytest.mark.parametrize("approver", [says_yes_too_late, never_answers])
async def test_the_policys_timeout_ends_the_wait(impatient, run, approver):
    check = await run(impatient, "check_call", "pay", GOOD, approver=approver)
    assert not check and "in time" in check.refusal["message"]
    wait_for_no_approver_thread()


def test_the_timeout_ends_a_streams_wait_too(impatient):
    scenario = Scenario(calls=[Call("pay", GOOD)])
    with impatient.exchange("openai-chat", approver=says_yes_too_late) as exchange:
        exchange.pre_call(openai_chat.request(scenario, True))
        answer = openai_chat.read_stream("".join(exchange.stream(openai_chat.stream(scenario))))
    assert answer.calls == [] and "in time" in answer.error


def test_a_request_is_plain_data():
    request = ApprovalRequest("pay", "c1", "{}", "Pay.", ["It needs a person."])
    assert json.loads(json.dumps(vars(request))) == dataclasses.asdict(request)
    assert pickle.loads(pickle.dumps(request)) == request
