"""`host-runner approvals` by itself: its API, its command line and its stores."""

import json
import os
import resource
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing
from functools import partial
from uuid import uuid4

import pytest

from e2e.approver import REQUEST, Approver, bearer
from e2e.scenario import http
from support.mocks import MockServer, Reply
from support.paths import HOST_RUNNER
from support.process import (
    DECIDE_TOKENS,
    LISTENING,
    SUBMIT_TOKEN,
    Process,
    approvals,
    free_port,
    valkey,
    wait_until,
)

DAY, NIGHT = DECIDE_TOKENS["day-shift"], DECIDE_TOKENS["night-shift"]


@pytest.fixture(scope="module")
def valkey_url(tmp_path_factory):
    with valkey(tmp_path_factory.mktemp("valkey")) as server:
        yield server.url


@pytest.fixture(scope="module", params=["sqlite", "valkey"])
def store(request, tmp_path_factory):
    if request.param == "valkey":
        return request.getfixturevalue("valkey_url")
    return tmp_path_factory.mktemp("store") / "approvals.db"


@pytest.fixture(scope="module")
def service(store):
    with approvals("--store", store) as server:
        yield Approver(server.url)


@pytest.fixture(scope="module")
def replica(store):
    with approvals("--store", store) as server:
        yield Approver(server.url, NIGHT)


def health(service):
    return http.get(f"{service.url}/healthz")


def run(*words, **env):
    argv = [HOST_RUNNER, "approvals", *words]
    return subprocess.run(argv, env=os.environ | env, capture_output=True, text=True, timeout=30)


def test_an_approval_records_who_and_when_and_releases_once(service):
    id = service.submit()
    assert service.wait(id)["status"] == "pending"
    decided = service.decide(id, "approve").raise_for_status().json()
    assert (decided["status"], decided["decided_by"]) == ("approved", "day-shift")
    assert decided["created_ms"] <= decided["decided_ms"] <= decided["expires_ms"]
    assert service.wait(id) == {"id": id, "status": "approved", "decided_by": "day-shift"}
    assert service.wait(id)["status"] == "released"


def test_a_denial_and_a_release_are_final(service, replica):
    denied, released = service.submit(), service.submit()
    service.decide(denied, "deny").raise_for_status()
    service.decide(released, "approve").raise_for_status()
    assert service.wait(released)["status"] == "approved"
    for id, status in [(denied, "denied"), (released, "released")]:
        assert [replica.decide(id, second).status_code for second in ("approve", "deny")] == [409, 409]
        assert service.wait(id) == {"id": id, "status": status, "decided_by": "day-shift"}


def test_an_approval_can_be_withdrawn_until_it_is_collected(service, replica):
    attempt = service.attempt(uuid4().hex)
    service.decide(attempt["id"], "approve").raise_for_status()
    assert service.poll(attempt) == "ready"
    assert [replica.decide(attempt["id"], second).status_code for second in ("approve", "deny")] == [409, 200]
    assert service.collect(attempt) == ["denied"]


def test_an_expired_request_cannot_be_approved(service):
    id = service.submit(timeout_ms=50)
    assert service.wait(id, 20_000)["status"] == "expired"
    assert service.decide(id, "approve").status_code == 409
    assert service.find(id)["status"] == "expired"


def test_identical_calls_are_approved_separately(service):
    first, second = service.submit(), service.submit()
    service.decide(first, "approve").raise_for_status()
    assert service.wait(second)["status"] == "pending"


def test_recent_decisions_are_listed_by_when_they_were_made():
    with approvals("--store", "memory") as server:
        service = Approver(server.url)
        unused, oldest, *others = [service.submit() for _ in range(205)]
        service.decide(unused, "approve").raise_for_status()
        for id in [*others[:-1], oldest]:
            service.decide(id, "deny").raise_for_status()
        pending, *ended, collectable = [request["id"] for request in service.requests()]
    assert (pending, len(ended), collectable) == (others[-1], 200, unused)
    assert oldest in ended[:5]


def test_a_brief_list_cuts_what_the_others_give_whole(service):
    arguments = json.dumps({"memo": "租" * 400_000}, ensure_ascii=False)
    id = service.submit(arguments=arguments)
    listed = http.get(f"{service.url}/v1/requests?brief=true", headers=bearer(DAY)).json()["requests"]
    (brief,) = (request for request in listed if request["id"] == id)
    assert brief["is_cut"] and brief["arguments"] == arguments[:340]
    (whole,) = (request for request in service.requests() if request["id"] == id)
    assert whole == service.find(id) and whole["arguments"] == arguments and "is_cut" not in whole
    service.decide(id, "deny")


def test_arguments_stay_text(service):
    arguments = '{"amount": 9007199254740993.10,  "memo":"<b>\u202e租金\\u0000"}'
    assert service.find(service.submit(arguments=arguments))["arguments"] == arguments


def test_a_poll_hears_a_decision_made_on_another_replica(service, replica, background):
    id = service.submit()
    poll = background(service.wait, id, 20_000)
    replica.decide(id, "deny").raise_for_status()
    assert poll.result() == {"id": id, "status": "denied", "decided_by": "night-shift"}


def race(background, *runners):
    start = threading.Barrier(len(runners))

    def after_the_start(runner):
        start.wait(10)
        return runner()

    return [future.result() for future in [background(after_the_start, runner) for runner in runners]]


def test_a_denial_that_races_an_approval_stands(service, replica, background):
    for _ in range(10):
        id = service.submit()
        _, no = race(
            background, lambda id=id: service.decide(id, "approve"), lambda id=id: replica.decide(id, "deny")
        )
        assert no.status_code == 200
        for told in (service.find(id), replica.find(id)):
            assert (told["status"], told["decided_by"]) == ("denied", "night-shift")


def test_racing_retries_on_two_replicas_make_one_request_and_one_collects(service, replica, background):
    for _ in range(5):
        key, both = uuid4().hex, (service, replica) * 2
        attempts = race(background, *(partial(asked.attempt, key) for asked in both))
        (id,) = {attempt["id"] for attempt in attempts}
        assert service.decide(id, "approve").json()["attempts"] == 4
        collects = [partial(asked.collect, attempt) for asked, attempt in zip(both, attempts, strict=True)]
        told = race(background, *collects)
        assert sorted(told) == [["approved"], ["released"], ["released"], ["released"]]
        assert [collect() for collect in collects] == told
        assert service.attempt(key)["id"] != id


def test_a_waiter_on_one_replica_is_seen_and_preferred_on_the_other(service, replica, background):
    key = uuid4().hex
    older = service.attempt(key)
    replica.await_state(older["id"], is_waiting=True)
    newer = replica.attempt(key)
    newer_poll = background(replica.poll, newer, 20_000)
    # The older one leaves, so only the other replica's word can make this true.
    leaving = {"wait_ms": 0, "ticket": older["ticket"], "is_last": True}
    service.post(f"/requests/{older['id']}/wait", leaving).raise_for_status()
    service.await_state(older["id"], is_waiting=True)
    service.decide(older["id"], "approve").raise_for_status()
    assert (service.poll(older), newer_poll.result()) == ("pending", "ready")
    assert (replica.collect(newer), service.poll(older)) == (["approved"], "released")


def test_a_turn_is_collected_whole_or_not_at_all(service):
    first, second = service.attempt(uuid4().hex), service.attempt(uuid4().hex)
    service.decide(first["id"], "approve").raise_for_status()
    assert service.collect(first, second) == ["ready", "pending"]
    assert service.post("/collect", {"requests": [first, first]}).status_code == 400
    service.decide(second["id"], "approve").raise_for_status()
    assert service.collect(first, second) == ["approved", "approved"]


def test_an_approval_is_not_joined_after_it_expires():
    with approvals("--store", "memory") as server:
        service = Approver(server.url)
        key, keyless = uuid4().hex, service.submit(timeout_ms=1500)
        id = service.attempt(key, lifetime_ms=1500)["id"]
        for each in (id, keyless):
            service.decide(each, "approve").raise_for_status()
        expires_ms = service.find(id)["expires_ms"]
        wait_until(lambda: time.time() * 1000 > expires_ms, "the request's end")
        assert service.attempt(key)["id"] != id
        assert (service.wait(keyless)["status"], service.find(keyless)["status"]) == ("expired", "unused")


def test_racing_polls_on_two_replicas_release_once(service, replica, background):
    for _ in range(10):
        id = service.submit()
        service.decide(id, "approve").raise_for_status()
        polls = [lambda id=id, asked=asked: asked.wait(id)["status"] for asked in (service, replica) * 2]
        assert sorted(race(background, *polls)) == ["approved", "released", "released", "released"]


def test_decisions_survive_being_killed(store):
    with approvals("--store", store) as server:
        before = Approver(server.url)
        ids = pending, approved, released, denied = [before.submit() for _ in range(4)]
        for id, decision in [(approved, "approve"), (released, "approve"), (denied, "deny")]:
            before.decide(id, decision).raise_for_status()
        before.wait(released)
        server.process.kill()
    with approvals("--store", store) as server:
        after = Approver(server.url)
        assert [after.wait(id)["status"] for id in ids] == ["pending", "approved", "released", "denied"]
        assert after.find(denied)["decided_by"] == "day-shift"
        assert after.decide(pending, "approve").status_code == 200


def test_a_store_of_a_newer_format_is_refused(tmp_path):
    store = tmp_path / "approvals.db"
    with closing(sqlite3.connect(store)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(TimeoutError, match=r"(?s)exited with 2.*99"), approvals("--store", store):
        pass


def test_a_lost_store_approves_nothing_and_is_found_again(tmp_path):
    port = free_port()
    with ExitStack() as stack:
        backend = stack.enter_context(valkey(tmp_path, port))
        service = Approver(stack.enter_context(approvals("--store", backend.url)).url)
        id = service.submit()
        backend.process.kill()
        assert service.decide(id, "approve").is_server_error
        assert health(service).status_code == 503
        stack.enter_context(valkey(tmp_path, port))
        wait_until(lambda: service.decide(id, "deny").is_success, "the store to be reached again")
        assert service.wait(id)["status"] == "denied"
        assert health(service).text == "ok"


def test_a_full_disk_shows_in_the_health_until_it_has_room(tmp_path):
    # A write past a limit on a file's size fails as on a full disk. Python leaves its signal ignored.
    ignoring = "import os, sys; os.execv(sys.argv[1], sys.argv[1:])"
    argv = [sys.executable, "-c", ignoring, HOST_RUNNER, "approvals", "--listen", "127.0.0.1:0"]
    with Process(*argv, env={"TOOLRAIL_SUBMIT_TOKEN": SUBMIT_TOKEN}, cwd=tmp_path) as process:
        service = Approver(process.wait_for_line(LISTENING)[1])
        room = resource.prlimit(process.popen.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.popen.pid, resource.RLIMIT_FSIZE, (4096, room[1]))
        assert service.post("/requests", REQUEST).status_code == 503
        assert "the store failed" in health(service).json()["error"]
        resource.prlimit(process.popen.pid, resource.RLIMIT_FSIZE, room)
        assert health(service).text == "ok"
        assert service.wait(service.submit())["status"] == "pending"


def test_a_deleted_file_is_reported_and_a_new_one_is_kept(tmp_path):
    store = tmp_path / "approvals.db"
    with approvals("--store", store) as server:
        service = Approver(server.url)
        lost = service.submit()
        store.unlink()
        server.process.wait_for_line("approvals.db was deleted or replaced")
        assert service.decide(lost, "approve").status_code == 404
        kept = service.submit()
        server.process.kill()
    with approvals("--store", store) as server:
        assert [request["id"] for request in Approver(server.url).requests()] == [kept]


def test_only_ended_requests_are_deleted_and_only_on_request(store):
    with approvals("--store", store) as server:
        service, keys = Approver(server.url), [uuid4().hex, uuid4().hex]
        pending, (collectable, untold) = service.submit(), (service.attempt(key)["id"] for key in keys)
        released, expired = service.submit(), service.submit(timeout_ms=1)
        for id, decision in [(collectable, "approve"), (untold, "deny"), (released, "approve")]:
            service.decide(id, decision).raise_for_status()
        service.wait(released)
        assert [service.find(id)["status"] for id in (released, expired)] == ["released", "expired"]
    with approvals("--store", store, "--retention", "1s") as server:
        service = Approver(server.url)
        wait_until(lambda: not {released, expired} & {each["id"] for each in service.requests()}, "deletion")
        assert service.find(pending)["status"] == "pending"
        assert [service.attempt(key)["id"] for key in keys] == [collectable, untold]


@pytest.mark.parametrize(
    "option, value",
    [("--retention", "3m"), ("--retention", "0d"), ("--inbox-url", "https://inbox.example/#token=1")],
)
def test_a_bad_option_is_refused(option, value):
    refused = run(option, value)
    assert refused.returncode == 2 and option in refused.stderr


@pytest.mark.parametrize(
    "method, path, body, other_role",
    [
        ("POST", "", REQUEST, DAY),
        ("POST", "/{id}/wait", {"wait_ms": 0}, DAY),
        ("GET", "", None, SUBMIT_TOKEN),
        ("GET", "/{id}", None, SUBMIT_TOKEN),
        ("POST", "/{id}/decision", {"decision": "approve"}, SUBMIT_TOKEN),
    ],
    ids=["submit", "wait", "list", "show", "decide"],
)
def test_each_route_takes_only_its_own_credential(service, method, path, body, other_role):
    id = service.submit()
    url = f"{service.url}/v1/requests{path.format(id=id)}"
    for headers in ({}, bearer("wrong"), bearer(other_role), bearer(DAY[:-1])):
        reply = http.request(method, url, json=body, headers=headers)
        assert reply.status_code in (401, 403)
        assert list(reply.json()) == ["error"]
    assert service.find(id)["status"] == "pending"


def test_one_token_for_both_roles_is_refused():
    same = {"TOOLRAIL_DECIDE_TOKENS": f"agent:{SUBMIT_TOKEN}"}
    with pytest.raises(TimeoutError, match="exited with 2") as refusal, approvals(env=same):
        pass
    assert SUBMIT_TOKEN not in str(refusal.value)


def test_another_site_cannot_decide(service):
    id = service.submit()
    for origin in ("https://other.example", "null", f"{service.url}.other.example"):
        assert service.decide(id, "approve", {"origin": origin}).status_code == 403
    asking = {"origin": "https://other.example", "access-control-request-method": "POST"}
    preflight = http.options(f"{service.url}/v1/requests/{id}/decision", headers=asking)
    assert "access-control-allow-origin" not in preflight.headers
    assert service.find(id)["status"] == "pending"
    assert service.decide(id, "deny", {"origin": service.url}).status_code == 200


def test_bad_input_gets_an_error_that_names_it(service):
    id = service.submit()
    unknown = service.decide(id, "maybe")
    assert unknown.is_client_error and "maybe" in unknown.json()["error"]
    toolless = {key: value for key, value in REQUEST.items() if key != "tool"}
    incomplete = http.post(f"{service.url}/v1/requests", json=toolless, headers=bearer(SUBMIT_TOKEN))
    assert incomplete.is_client_error and "tool" in incomplete.json()["error"]
    assert service.decide("no-such-id", "approve").status_code == 404
    assert service.find(id)["status"] == "pending"


def test_the_command_line_lists_and_decides(service):
    def cli(*words, token=NIGHT):
        return run(*words, "--url", service.url, TOOLRAIL_DECIDE_TOKEN=token)

    first = service.submit(tool="pay\x1b[2J", arguments='{"memo":"rent\u202e\x1b[31m"}')
    second = service.submit()
    listed = cli("list").stdout
    assert all(
        text in listed for text in (first, second, "transfer_funds", "60000", "rent", "needs 1 approval")
    )
    assert "\x1b" not in listed and "\u202e" not in listed
    assert cli("approve", first, token=SUBMIT_TOKEN).returncode != 0
    assert [cli("approve", first).returncode, cli("deny", second).returncode] == [0, 0]
    assert service.wait(first) == {"id": first, "status": "approved", "decided_by": "night-shift"}
    assert service.wait(second)["status"] == "denied"
    again = cli("approve", second)
    assert again.returncode != 0 and "night-shift has already decided" in again.stderr


def test_the_webhook_hears_of_each_request_once_and_of_no_token():
    with MockServer(Reply()) as hook, approvals("--webhook", f"{hook.url}/hook") as server:
        service = Approver(server.url)
        (id,) = {service.attempt("retried")["id"] for _ in range(3)}
        last = service.submit()
        wait_until(lambda: len(hook.requests) >= 2, "the webhook")
    sent, other = sorted(hook.requests, key=lambda sent: sent.json["id"] == last)
    assert (sent.json["url"], other.json["id"]) == (f"{server.url}/#request={id}", last)
    assert (sent.method, sent.path) == ("POST", "/hook")
    assert id in json.dumps(sent.json) and "transfer_funds" in json.dumps(sent.json)
    assert not any(token in f"{sent.headers}{sent.body}" for token in (SUBMIT_TOKEN, DAY, NIGHT))


def test_a_webhook_that_hangs_holds_nothing_up():
    with MockServer(Reply(before=[threading.Event()])) as hook, approvals("--webhook", hook.url) as server:
        service = Approver(server.url)
        id = service.submit()
        (sent,) = wait_until(lambda: hook.requests, "the webhook")
        assert service.decide(id, "approve").status_code == 200
        assert not sent.abandoned.is_set()
