"""Who may approve: two people, someone other than the principal, and those whom a sign-on proxy names."""

import subprocess

import pytest
import yaml

from e2e.approver import REQUEST, Approver, bearer
from e2e.scenario import APPROVED, SMALL, http, model_says, post, read, report_on, transfer
from support.mocks import Reply
from support.paths import HOST_RUNNER
from support.process import SUBMIT_TOKEN, approvals, serve

SECRET = "secret-of-the-sign-on-proxy"
SIGN_ON = {"TOOLRAIL_SIGN_ON_SECRET": SECRET}
PEOPLE = {"TOOLRAIL_DECIDE_TOKENS": "ann:1,Ann:2,bob:3,mei:4"}
INSIDE = ["--approvals", "127.0.0.1:0"]
NAMED = ["--principal-header", "x-user"]


def policy(**settings):
    tools = [
        {
            "tool": "transfer_funds",
            "policy": {"require_human": True},
            "approval": {"exclude_principal": True},
        },
        {"tool": "transfer_*", "when": "args.amount > 50000", "approval": {"approvers": 2}},
    ]
    return yaml.safe_dump({"tools": tools} | settings)


def test_two_people_other_than_the_principal_must_approve(provider, background):
    with serve(policy(), provider.url, *INSIDE, *NAMED, env=PEOPLE) as gateway:
        ann, ann_again, bob, mei = (Approver(gateway.inbox_url.rstrip("/"), token) for token in "1234")
        provider.script(model_says(payment := transfer(APPROVED)))
        response = background(post, gateway, headers={"x-user": "MEI"})
        (request,) = ann.await_pending()
        assert (request["approvers"], request["excludes_principal"]) == (2, True)
        assert ann.decide(request["id"], "approve").json()["status"] == "pending"
        assert [each.decide(request["id"], "approve").status_code for each in (ann_again, mei)] == [409, 403]
        assert not response.done()
        bob.decide(request["id"], "approve").raise_for_status()
        assert len(read(response.result()).calls) == 1
        assert report_on(gateway, payment)["decisions"][0]["approved_by"] == ["ann", "bob"]

        provider.script(model_says(transfer(SMALL)))
        response = background(post, gateway, headers={"x-user": "mei"})
        (request,) = ann.await_pending()
        assert request["approvers"] == 1
        mei.decide(request["id"], "deny").raise_for_status()
        assert "a person denied" in read(response.result()).error

        provider.script(model_says(transfer(SMALL)))
        assert "names no principal" in read(post(gateway)).error


def test_a_service_that_ignores_the_policy_releases_nothing(provider, mocks):
    with serve(policy(services={"approver": {"url": mocks.approver.url}}), provider.url, *NAMED) as gateway:
        for names, released in [
            ({"decided_by": "ann"}, 0),
            ({"approved_by": ["ann", "ANN"]}, 0),
            ({"approved_by": ["ann", "mei"]}, 0),
            ({"approved_by": ["ann", "bob"]}, 1),
        ]:
            provider.script(model_says(transfer(APPROVED)))
            mocks.approver.script(Reply.json({"id": "a1", "status": "approved"} | names))
            assert len(read(post(gateway, headers={"x-user": "mei"})).calls) == released


def test_a_service_with_too_few_people_refuses_the_call_at_once(approval_service):
    needs = {"approvers": 2, "excludes_principal": True, "principal": "Day-Shift"}
    assert approval_service.post("/requests", REQUEST | needs).status_code == 422


@pytest.mark.parametrize(
    "flags, env, cause",
    [
        (INSIDE + NAMED, {}, "other than its principal, but the approval service can name 0"),
        (INSIDE + NAMED, {"TOOLRAIL_DECIDE_TOKENS": "ann:1,ANN:2"}, "2 approvers, but .* can name 1"),
        (INSIDE, PEOPLE, "names no principal"),
        ([*INSIDE, *NAMED, "--approver-header", "x-email"], {}, "TOOLRAIL_SIGN_ON_SECRET"),
    ],
)
def test_a_proxy_that_cannot_provide_them_does_not_start(provider, flags, env, cause):
    with (
        pytest.raises(TimeoutError, match=f"(?s)exited with 2.*{cause}"),
        serve(policy(), provider.url, *flags, env=env),
    ):
        pass


def test_a_case_that_is_approved_stands_for_enough_people(tmp_path):
    case = {"name": "big", "event": "tool_call", "tool": "transfer_funds", "arguments": {"amount": APPROVED}}
    (tmp_path / "policy.yaml").write_text(policy())
    cases = [case | {"principal": "mei", "approved": True, "expect": "allow"}]
    (tmp_path / "policy.test.yaml").write_text(yaml.safe_dump(cases))
    ran = subprocess.run([HOST_RUNNER, "test", tmp_path / "policy.yaml"], capture_output=True, text=True)
    assert ran.returncode == 0 and "1 passed" in ran.stdout, ran


@pytest.fixture(scope="module")
def behind_proxy():
    flags = ["--approver-header", "x-email", "--approver-names", "ann@bank.example,美玲"]
    with approvals(*flags, "--inbox-url", "https://inbox.example/calls", env=SIGN_ON) as server:
        yield Approver(server.url)


def signed_on(name="Ann@bank.example"):
    return [("x-toolrail-sign-on", SECRET), ("x-email", name.encode())]


def approve(service, id, headers, kind="application/json"):
    url, body = f"{service.url}/v1/requests/{id}/decision", '{"decision": "approve"}'
    return http.post(url, content=body, headers=[*headers, ("content-type", kind)])


def test_the_proxy_names_the_approver(behind_proxy):
    submitted = behind_proxy.post(
        "/requests", REQUEST | {"retry": {"keys": ["k"], "lifetime_ms": 60_000}}
    ).json()
    assert submitted["inbox_url"] == "https://inbox.example/calls/"
    assert http.get(f"{behind_proxy.url}/v1/requests", headers=signed_on("美玲")).json()["you"] == "美玲"
    from_the_page = [*signed_on(), ("origin", "https://inbox.example")]
    assert approve(behind_proxy, submitted["id"], from_the_page).json()["decided_by"] == "Ann@bank.example"


def test_nobody_but_the_proxy_does(behind_proxy):
    id, (secret, name) = behind_proxy.submit(), signed_on()
    for headers, status in [
        ([name], 401),
        ([name, *bearer(SUBMIT_TOKEN).items()], 403),
        ([name, (secret[0], SUBMIT_TOKEN)], 401),
        ([secret], 401),
        ([secret, name, name], 401),
        (signed_on("eve@bank.example, ann@bank.example"), 401),
        (signed_on("eve@bank.example"), 403),
        ([secret, name, ("origin", "https://other.example")], 403),
        ([secret, name, ("sec-fetch-site", "same-site")], 403),
    ]:
        assert approve(behind_proxy, id, headers).status_code == status, headers
    assert approve(behind_proxy, id, signed_on(), "text/plain").status_code == 415
    assert behind_proxy.find(id)["status"] == "pending"
