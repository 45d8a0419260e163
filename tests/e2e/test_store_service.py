"""The store over HTTP, as `host-runner approvals` serves it. host/store tests the back ends."""

from contextlib import ExitStack

import pytest

from e2e.approver import Approver, bearer
from e2e.scenario import http
from support.process import DECIDE_TOKENS, SUBMIT_TOKEN, approvals, free_port, serve, valkey

EMPTY = {"dropped": 0, "entries": []}
LIMITS = {"max_bytes": 16 << 20, "ttl_ms": 3_600_000}


def post(server, route, **options):
    return http.post(f"{server.url}/v1/store/{route}", **{"headers": bearer(SUBMIT_TOKEN)} | options)


def read(server, key):
    return post(server, "read", json={"key": key}).raise_for_status().json()


def append(server, key, *entries, if_length=None):
    body = {"key": key, "entries": entries, "if_length": if_length} | LIMITS
    return post(server, "append", json=body).raise_for_status().json()["appended"]


@pytest.fixture(scope="module")
def server():
    with approvals("--store", "memory") as server:
        yield server


@pytest.fixture(params=["sqlite", "valkey"])
def lasting_store(request, tmp_path):
    if request.param == "sqlite":
        yield tmp_path / "store.db"
    else:
        with valkey(tmp_path) as server:
            yield server.url


def test_one_address_serves_logs_and_approvals_to_replicas_and_outlasts_them(lasting_store):
    with approvals("--store", lasting_store) as first, approvals("--store", lasting_store) as second:
        id = Approver(first.url).submit()
        assert append(first, "k", "one", if_length=0)
        assert not append(second, "k", "late", if_length=0)
        assert append(second, "k", {"two": 2}, if_length=1)
        first.process.kill()
        second.process.kill()
    with approvals(env={"TOOLRAIL_STORE": str(lasting_store)}) as third:
        assert read(third, "k") == {"dropped": 0, "entries": ["one", {"two": 2}]}
        assert Approver(third.url).find(id)["status"] == "pending"


def test_memory_holds_approvals_too(server):
    approver = Approver(server.url)
    id = approver.submit()
    approver.decide(id, "approve").raise_for_status()
    assert [approver.wait(id)["status"] for _ in range(2)] == ["approved", "released"]


@pytest.mark.parametrize(("route", "more"), [("read", {}), ("append", {"entries": [1]} | LIMITS)])
def test_only_the_submit_token_reaches_the_store(server, route, more):
    for headers, status in [
        ({}, 401),
        ({"authorization": "Bearer"}, 401),
        (bearer(SUBMIT_TOKEN[:-1]), 401),
        (bearer(DECIDE_TOKENS["day-shift"]), 403),
        (bearer(SUBMIT_TOKEN) | {"origin": "https://other.example"}, 403),
    ]:
        reply = post(server, route, json={"key": "guarded"} | more, headers=headers)
        assert (reply.status_code, list(reply.json())) == (status, ["error"])
    assert read(server, "guarded") == EMPTY


def test_there_is_no_service_without_a_token():
    with (
        pytest.raises(TimeoutError, match=r"(?s)exited with 2.*TOOLRAIL_SUBMIT_TOKEN"),
        approvals(env={"TOOLRAIL_SUBMIT_TOKEN": " "}),
    ):
        pass


def test_an_answer_is_json_that_no_cache_keeps(server):
    headers = post(server, "read", json={"key": "k"}).headers
    assert (headers["content-type"], headers["cache-control"]) == ("application/json", "no-store")


def test_a_full_log_fits_and_a_larger_body_is_refused(server):
    entry = "x" * (16 << 20)
    assert append(server, "full", entry)
    assert read(server, "full") == {"dropped": 0, "entries": [entry]}
    reply = post(server, "append", content=b" " * ((17 << 20) + 1))
    assert (reply.status_code, reply.json()) == (413, {"error": "the body is larger than 17825792 bytes"})


@pytest.mark.parametrize(
    ("body", "cause"), [(b"{}", "missing field `key`"), (b'{"key": ""}', "1 to 128"), (b"\xff", "UTF-8")]
)
def test_a_bad_body_gets_an_error_that_names_it(server, body, cause):
    reply = post(server, "read", content=body)
    assert reply.status_code == 400 and cause in reply.json()["error"]


def test_a_lost_valkey_is_an_error_and_never_an_empty_log(tmp_path):
    port = free_port()
    with ExitStack() as stack:
        backend = stack.enter_context(valkey(tmp_path, port))
        server = stack.enter_context(approvals("--store", backend.url))
        assert append(server, "k", 1)
        backend.process.kill()
        assert post(server, "read", json={"key": "k"}).status_code == 503
        server.process.wait_for_line("the store failed")
        stack.enter_context(valkey(tmp_path, port))
        assert read(server, "k") == {"dropped": 0, "entries": [1]}


def test_serve_writes_no_file_unless_it_is_given_a_store(server):
    with serve("version: 1", server.url) as gateway:
        assert list(gateway.policy_file.parent.iterdir()) == [gateway.policy_file]
    with serve("version: 1", server.url, "--store", "sessions.db") as gateway:
        assert gateway.policy_file.with_name("sessions.db").stat().st_mode & 0o777 == 0o600


def test_serve_keeps_its_approvals_on_disk_and_its_sessions_to_itself(server):
    tokens = {"TOOLRAIL_SUBMIT_TOKEN": SUBMIT_TOKEN}
    with serve("version: 1", server.url, "--approvals", "127.0.0.1:0", env=tokens) as gateway:
        assert gateway.policy_file.with_name("approvals.db").exists()
        url = gateway.inbox_url.partition("/#")[0] + "/v1/store/read"
        assert http.post(url, json={"key": "k"}, headers=bearer(SUBMIT_TOKEN)).status_code == 404


def test_serve_does_not_start_with_a_store_that_it_cannot_open(server):
    with (
        pytest.raises(TimeoutError, match=r"(?s)exited with 2.*can't open the store .*no/such.db"),
        serve("version: 1", server.url, env={"TOOLRAIL_STORE": "no/such.db"}),
    ):
        pass
