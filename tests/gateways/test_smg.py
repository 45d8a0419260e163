"""SMG forwards whatever its plugin fails on or never sees, so the plugin must refuse all of that first."""

import gzip
import json
import zlib
from types import SimpleNamespace

import pytest
import wasmtime
from wasmtime import component

from gateways.traffic import CHAT, INJECTION, JSON, POLICY, paying, reading
from support import smg
from support.dialects import DIALECTS, Scenario
from support.mocks import Provider, Reply
from support.paths import SMG_WASM, built

SERVED = {name: DIALECTS[name] for name in ("openai-chat", "openai-responses", "anthropic")}
each_dialect = pytest.mark.parametrize("dialect", SERVED.values(), ids=SERVED)


@pytest.fixture(scope="module")
def servers():
    with Provider() as provider, smg.serve(POLICY, provider.url) as gateway:
        yield SimpleNamespace(provider=provider, client=gateway.client)


@pytest.fixture
def at(servers):
    """The servers. A failed execution is traffic that SMG let through."""
    servers.provider.reset()
    yield servers
    assert servers.client.get("/wasm").json()["metrics"]["failed_executions"] == 0


def exchange(at, scenario, reply=None, *, dialect=CHAT, streamed=False):
    at.provider.script(reply or Reply.json(dialect.response(scenario)))
    return at.client.post(dialect.path(), content=dialect.request(scenario, streamed), headers=JSON)


@each_dialect
def test_a_response_is_checked_in_its_own_dialect(at, dialect):
    text = "choices"
    allowed = exchange(at, paying(5, text=text), dialect=dialect)
    assert len(dialect.read_response(allowed.text).calls) == 1
    denied = exchange(at, paying(31337, text=text), dialect=dialect)
    assert (denied.status_code, denied.headers["x-should-retry"]) == (400, "false")
    assert "above the limit" in dialect.read_response(denied.text).error
    assert "31337" not in denied.text


def test_a_response_that_reads_as_two_dialects_gets_the_stricter_verdict(at):
    responses = SERVED["openai-responses"]
    body = json.loads(responses.response(paying(500))) | {"choices": []}
    assert exchange(at, paying(500), Reply.json(body), dialect=responses).status_code == 400


@each_dialect
def test_an_injected_result_is_redacted(at, dialect):
    assert exchange(at, reading(INJECTION), dialect=dialect).status_code == 200
    (request,) = at.provider.requests
    assert (b"removed by Toolrail" in request.body, INJECTION.encode() in request.body) == (True, False)


@each_dialect
def test_a_streamed_request_that_offers_tools_is_rejected(at, dialect):
    assert exchange(at, paying(5), dialect=dialect, streamed=True).status_code == 400
    assert not at.provider.requests


def test_a_streamed_request_that_offers_legacy_functions_is_rejected(at):
    body = json.loads(CHAT.request(Scenario(), True)) | {"functions": [{"name": "pay", "parameters": {}}]}
    assert at.client.post(CHAT.path(), json=body).status_code == 400
    assert not at.provider.requests


def test_a_streamed_request_with_no_tools_is_scanned_and_passes(at):
    scenario = reading(INJECTION)
    reply = exchange(at, scenario, Reply.stream(CHAT.stream(scenario)), streamed=True)
    assert CHAT.read_stream(reply.text).text == scenario.text
    assert INJECTION.encode() not in at.provider.requests[0].body


BAD_BODIES = {
    "malformed": (b'{"choices": [', {}, 400),
    "deep": (b'{"choices":' + b"[" * 100_000, {}, 400),
    "latin-1": (b'{"messages": [], "choices": [], "x": "\xe9"}', {}, 400),
    "deflate": (zlib.compress(b"{}"), {"content-encoding": "deflate"}, 415),
    "oversize": (b'{"messages": [], "choices": []}' + b" " * 2_000_000, {}, 413),
}


@pytest.mark.parametrize("name", BAD_BODIES)
def test_an_unreadable_request_is_rejected(at, name):
    body, headers, status = BAD_BODIES[name]
    reply = at.client.post(CHAT.path(), content=body, headers=JSON | headers)
    # SMG's own errors have a body, and a plugin's rejections have none.
    assert (reply.status_code, reply.text) == (status, "")
    assert not at.provider.requests


@pytest.mark.parametrize("name", BAD_BODIES)
def test_an_unreadable_response_is_replaced(at, name):
    body, headers, _ = BAD_BODIES[name]
    reply = exchange(at, paying(5), Reply.json(body, headers=headers))
    assert reply.json()["error"]["code"] == "guard_error"


def test_a_compressed_request_is_scanned(at):
    at.provider.script(Reply.json(CHAT.response(reading("Done."))))
    body = gzip.compress(CHAT.request(reading(INJECTION)).encode())
    at.client.post(CHAT.path(), content=body, headers=JSON | {"content-encoding": "gzip"}).raise_for_status()
    assert b"removed by Toolrail" in at.provider.requests[0].body


def test_routes_pass_or_are_refused_as_elsewhere(at):
    assert at.client.post("/v1/completions", json={"model": "mock-model", "prompt": "x"}).status_code == 403
    assert not at.provider.requests
    vectors = {
        "object": "list",
        "data": [{"object": "embedding", "index": 0, "embedding": [0.125] * 400_000}],
    }
    at.provider.script(Reply.json(vectors))
    assert at.client.post("/v1/embeddings", json={"model": "mock-model", "input": "x"}).json() == vectors


def test_an_upstream_error_passes(at):
    reply = exchange(at, paying(5), Reply.json({"error": {"message": "no such model"}}, 404))
    assert (reply.status_code, reply.json()["error"]["message"]) == (404, "no such model")


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ("[{tool: pay, policy: {require_human: true}}]", "approver"),
        ("[{tool: pay, policy: {account: {origin: [user]}}}]", "origin"),
        ("suspect_origin: deny", "origin"),
        ("[{tool: pay, limits: [{count: 1, within: 1h}]}]", "store|limits"),
        ("[{tool: pay, when: args.user != principal, action: deny}]", "principal"),
        ("[{tool: pay, when: size(history.calls) == 0, action: deny}]", "history"),
        (f"lists: {{long: {[f'account-{number}' for number in range(30_000)]}}}", "has room for"),
    ],
    ids=["service", "origin", "suspect_origin", "limits", "principal", "history", "too large"],
)
def test_a_policy_that_smg_cannot_enforce_is_not_bundled(policy, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        smg.bundle(policy, tmp_path)
    assert not list(tmp_path.glob("*.wasm"))


def test_a_plugin_with_no_policy_refuses_everything():
    """In wasmtime alone, since SMG would compile it three times."""
    store = wasmtime.Store()
    plugin = component.Component.from_file(store.engine, str(built(SMG_WASM)))
    instance = component.Linker(store.engine).instantiate(store, plugin)

    def call(hook, **fields):
        interface = instance.get_export_index(store, f"smg:gateway/middleware-{hook}")
        function = instance.get_func(store, instance.get_export_index(store, hook, interface))
        result = function(store, SimpleNamespace(headers=[], body=b"{}", **fields))
        function.post_return(store)
        return result

    request = {"method": "POST", "path": "/v1/embeddings", "query": "", "request-id": "r", "now-epoch-ms": 0}
    assert call("on-request", **request) == 503
    replaced = call("on-response", status=200)
    assert (replaced.status, getattr(replaced, "body-replace")) == (503, b"")
