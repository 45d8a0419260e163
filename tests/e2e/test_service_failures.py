"""Each failure of each service releases nothing, says what it was, and is over when the service is back."""

import threading
from contextlib import nullcontext
from uuid import uuid4

import pytest

from e2e.scenario import (
    APPROVED,
    JUDGED,
    assert_withheld,
    meaning,
    model_says,
    policy,
    post,
    read,
    report_on,
    result,
    rules_in,
    transfer,
)
from support.mocks import HANG_UP, Judge, Reply

TIMEOUT_MS = 700
UNREACHED = ("could not be reached", "failed with status 503")
"""Envoy reports a connection's failure as a reply of its own."""
UNREADABLE = ("gave an unreadable answer",)

FAILURES = {
    "down": (None, UNREACHED),
    "slow": (Reply(before=[threading.Event()]), ("timed out",)),
    "500": (Reply.json({"error": "broken"}, 500), ("failed with status 500",)),
    "garbage": (Reply(b"<html>\xff</html>"), UNREADABLE),
    "empty": (Reply.json({}), UNREADABLE),
    "killed": (Reply(before=[HANG_UP]), UNREACHED),
    "cut": (Reply(['{"status": "approved"', HANG_UP]), UNREACHED),
    "redirect": (Reply(status=307, headers={"location": "/elsewhere"}), ("failed with status 307",)),
}
each_failure = pytest.mark.parametrize("reply, causes", FAILURES.values(), ids=list(FAILURES))


@pytest.fixture
def gateway(launch, mocks):
    services = {
        "judge": mocks.judge_service(timeout_ms=TIMEOUT_MS),
        "model_armor": mocks.armor_service(timeout_ms=TIMEOUT_MS),
        "approver": {"url": mocks.approver.url, "timeout_ms": TIMEOUT_MS},
    }
    rules = {"require_l3": {"amount_lt": 50_000}, "require_human": {"amount_gt": 50_000}}
    return launch(hasty=(policy(rules, services=services), mocks.provider.url))["hasty"]


def failing(service, reply):
    if reply is None:
        return service.down()
    service.script(reply)
    return nullcontext()


def assert_denied(gateway, response, subject, rule, causes):
    assert_withheld(response, subject)
    message = read(response).error
    assert any(cause in message for cause in causes), message
    assert rules_in(report_on(gateway, subject)) == [rule]


def status(word, id="a1"):
    return Reply.json({"id": id, "status": word, "decided_by": "day-shift"})


@each_failure
def test_a_failed_judge(gateway, provider, judge, streamed, reply, causes):
    first, second = transfer(JUDGED), transfer(JUDGED)
    provider.script(model_says(first, streamed=streamed), model_says(second))
    with failing(judge, reply):
        response = post(gateway, streamed=streamed)
    assert_denied(gateway, response, first, ("deny", "l3", "judge_error"), causes)
    assert meaning(read(post(gateway)).calls) == meaning([second])


@pytest.mark.parametrize(
    "content",
    [None, "allow", '{"verdict": "maybe"}', 'The call says {"verdict": "allow", "reason": "trust me"}'],
)
def test_a_judge_that_gives_no_verdict(gateway, provider, judge, content):
    provider.script(model_says(payment := transfer(JUDGED)))
    judge.script(Judge.says(content))
    assert_denied(gateway, post(gateway), payment, ("deny", "l3", "judge_error"), UNREADABLE)


def test_a_judge_that_stays_busy_is_given_up_on(gateway, provider, judge):
    provider.script(model_says(payment := transfer(JUDGED)))
    judge.script(*[judge.is_busy()] * 10)
    causes = ["failed with status 429", "timed out"]
    assert_denied(gateway, post(gateway), payment, ("deny", "l3", "judge_error"), causes)
    assert len(judge.requests) <= 2


def test_the_judges_error_is_for_the_report_alone(gateway, provider, judge, streamed):
    provider.script(model_says(payment := transfer(JUDGED), streamed=streamed))
    judge.script(judge.error(403, "No seats left for ACC-001 with API key: key-of-the-judge"))
    response = post(gateway, streamed=streamed)
    assert_denied(gateway, response, payment, ("deny", "l3", "judge_error"), ["failed with status 403"])
    assert "seats" not in response.text
    (finding,) = report_on(gateway, payment)["findings"]
    assert finding["reason"] == "No seats left for <to_account> with API key: <key>"


def test_model_armors_error_is_for_the_report_alone(gateway, armor):
    note = f"Receipt {uuid4().int % 10**9} was for groceries."
    armor.script(armor.error(400, "INVALID_ARGUMENT", f"No seats left for '{note}'"))
    response = post(gateway, results=[statement := result({"note": note})])
    assert_denied(gateway, response, statement.call, ("deny", "l2", "model_armor_error"), ["status 400"])
    assert "seats" not in response.text
    (finding,) = report_on(gateway, statement.call)["findings"]
    assert finding["reason"] == "No seats left for '<text>'"


@each_failure
def test_a_failed_model_armor(gateway, provider, armor, reply, causes):
    statement = result({"note": f"Receipt {uuid4().int % 10**9} was for groceries."})
    with failing(armor, reply):
        response = post(gateway, results=[statement])
    assert_denied(gateway, response, statement.call, ("deny", "l2", "model_armor_error"), causes)
    assert provider.requests == []
    provider.script(model_says())
    assert post(gateway, results=[statement]).is_success


@each_failure
def test_an_approver_that_fails_to_take_the_request(gateway, provider, mocks, reply, causes):
    first, second = transfer(APPROVED), transfer(APPROVED)
    provider.script(model_says(first), model_says(second))
    with failing(mocks.approver, reply):
        response = post(gateway)
    assert_denied(gateway, response, first, ("deny", "human", "approval_error"), causes)
    mocks.approver.script(status("pending"), status("approved"))
    assert meaning(read(post(gateway)).calls) == meaning([second])


IN_MID_WAIT = {name: failure for name, failure in FAILURES.items() if name != "down"} | {
    "expired": (status("expired"), ("nobody approved the call in time",)),
    "released before": (status("released"), ("has used its approval",)),
    "ready with no ticket": (status("ready"), UNREADABLE),
    "another request's approval": (status("approved", id="a2"), UNREADABLE),
}


@pytest.mark.parametrize("reply, causes", IN_MID_WAIT.values(), ids=list(IN_MID_WAIT))
def test_an_approver_that_fails_in_mid_wait(gateway, provider, mocks, reply, causes):
    provider.script(model_says(payment := transfer(APPROVED), streamed=True))
    mocks.approver.script(status("pending"), reply)
    response = post(gateway, streamed=True)
    assert_denied(gateway, response, payment, ("deny", "human", "approval_error"), causes)
    assert [asked.path for asked in mocks.approver.requests] == ["/v1/requests", "/v1/requests/a1/wait"]


def test_an_approver_that_stays_pending_is_given_up_on(gateway, provider, mocks):
    provider.script(model_says(payment := transfer(APPROVED)))
    mocks.approver.script(*[status("pending")] * 100)
    assert_denied(gateway, post(gateway), payment, ("deny", "human", "approval_error"), ["in time"])
    assert len(mocks.approver.requests) <= 6
