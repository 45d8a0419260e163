"""A person's approval, through each gateway and the real approval service."""

from e2e.scenario import (
    APPROVED,
    REFUSED,
    TASK,
    assert_withheld,
    http,
    meaning,
    model_says,
    post,
    posting,
    read,
    report_on,
    rules_in,
    transfer,
)
from support.dialects import Call


def test_the_person_sees_the_exact_call_and_releases_it(gateway, provider, person, background, streamed):
    payment = transfer(APPROVED)
    payment = Call(payment.name, '{"amount": 60000.10, "ref": 9007199254740993}', payment.id)
    provider.script(model_says(payment, streamed=streamed))
    response = background(post, gateway, streamed=streamed)
    (request,) = person.await_pending()
    assert (request["tool"], request["arguments"], request["task"]) == (payment.name, payment.arguments, TASK)
    assert "50000" in request["reasons"][0] and "the judge allowed it" in request["reasons"][1]
    assert not response.done()
    person.decide(request["id"], "approve").raise_for_status()
    assert read(response.result()).calls == [payment]
    assert (person.find(request["id"])["status"], len(provider.requests)) == ("released", 1)
    report = report_on(gateway, payment)
    assert (report["outcome"], report["id"]) == ("allow", request["request_id"])
    assert [(each["layer"], each.get("by")) for each in report["decisions"]] == [
        ("l3", None),
        ("human", "day-shift"),
    ]


def test_a_denial_withholds_the_call(gateway, provider, person, background, streamed):
    provider.script(model_says(payment := transfer(APPROVED), streamed=streamed))
    response = background(post, gateway, streamed=streamed)
    person.decide(person.await_pending()[0]["id"], "deny").raise_for_status()
    assert_withheld(response.result(), payment)
    assert "a person denied the call" in read(response.result()).error
    assert rules_in(report_on(gateway, payment)) == [("deny", "human", "approval")]


def test_one_denial_withholds_an_approved_call_of_the_same_turn(gateway, provider, person, background):
    calls = [transfer(APPROVED), transfer(APPROVED + 1)]
    provider.script(model_says(*calls))
    response = background(post, gateway)
    for request, decision in zip(person.await_pending(2), ["approve", "deny"], strict=True):
        person.decide(request["id"], decision).raise_for_status()
    assert response.result().status_code == 400
    assert_withheld(response.result(), *calls)


def test_a_client_that_leaves_has_its_held_call_in_the_report(gateway, provider, person):
    provider.script(model_says(payment := transfer(APPROVED), streamed=True))
    with http.stream(**posting(gateway, streamed=True)):
        person.await_pending()
    report = report_on(gateway, payment)
    assert report["outcome"] == "error"
    assert ("review", "human", "require_human") in rules_in(report)


def test_an_approval_does_not_cover_the_same_call_again(gateway, provider, person, background):
    payment = transfer(APPROVED)
    for decision, released in [("approve", [payment]), ("deny", [])]:
        provider.script(model_says(payment))
        response = background(post, gateway, headers={"x-request-id": "the-same-both-times"})
        person.decide(person.await_pending()[0]["id"], decision).raise_for_status()
        assert meaning(read(response.result()).calls) == meaning(released)


def test_nobody_is_asked_about_what_the_rules_or_the_judge_refuse(gateway, provider, judge, person):
    calls = [transfer(REFUSED), transfer(APPROVED)]
    judge.script(judge.blocks())
    for payment in calls:
        provider.script(model_says(payment))
        assert post(gateway).status_code == 400
    assert len(judge.requests) == 1
    assert not {payment.id for payment in calls} & {request["call_id"] for request in person.requests()}


def test_other_requests_are_served_during_the_wait(gateway, provider, person, background):
    provider.script(model_says(transfer(APPROVED)), model_says())
    held = background(post, gateway)
    (request,) = person.await_pending()
    assert post(gateway).is_success and not held.done()
    person.decide(request["id"], "approve").raise_for_status()
    assert held.result().is_success
