"""The route alone decides what is checked, and what can't be checked is refused."""

import gzip
import os

import pytest

from e2e.scenario import (
    INJECTION,
    PLACEHOLDER,
    REFUSED,
    SMALL,
    STATEMENT,
    assert_withheld,
    http,
    model_says,
    policy,
    post,
    posting,
    read,
    result,
    transfer,
)
from support.dialects import Scenario, openai_chat
from support.mocks import Reply
from support.process import serve


def test_allowed_traffic_is_forwarded_byte_for_byte(gateway, provider):
    request = '{ "model":"m",\n"x":1.0e0, "messages":[{"role":"user","content":"\\u0061 好"}] }'.encode()
    reply = openai_chat.response(Scenario(calls=[transfer(SMALL)])).replace('"choices": ', '"choices"\t:')
    provider.script(Reply.json(reply, headers={"x-request-id": "from-the-provider"}))
    path = "/openai/deployments/d/chat/completions?api-version=2024-10-21"
    response = http.post(gateway.url + path, content=request, headers={"openai-organization": "org"})
    (seen,) = provider.requests
    assert (seen.path, seen.body, seen.headers["openai-organization"]) == (path, request, "org")
    assert (response.text, response.headers["x-request-id"]) == (reply, "from-the-provider")


@pytest.mark.parametrize(
    "method, path",
    [
        ("GET", "/v1/models"),
        ("POST", "/v1/embeddings"),
        ("POST", "/v1/messages/count_tokens"),
        ("GET", "/.well-known/oauth-protected-resource/mcp"),
    ],
)
def test_routes_without_model_output_pass(gateway, provider, method, path):
    body = b'{"input": "anything"}' if method == "POST" else b""
    provider.script(Reply.json({"data": []}))
    assert http.request(method, gateway.url + path, content=body).json() == {"data": []}
    assert [(seen.method, seen.path, seen.body) for seen in provider.requests] == [(method, path, body)]


@pytest.mark.parametrize(
    "method, path",
    [
        ("POST", "/v1/completions"),
        ("POST", "/v1/token"),
        ("POST", "/v1/projects/p/locations/l/endpoints/7:rawPredict"),
        ("POST", "/v1/messages/batches"),
        ("GET", "/v1/responses/resp_1"),
        ("POST", "/v1/chat/completions;/embeddings"),
        ("POST", "/v1/chat/completions%3F/embeddings"),
    ],
)
def test_other_routes_are_refused(gateway, provider, method, path):
    response = http.request(method, gateway.url + path, json={})
    assert (response.status_code, response.json()["error"]["code"]) == (403, "unchecked_route")
    assert provider.requests == []


def test_a_websocket_is_refused(gateway, provider):
    upgrade = {"connection": "upgrade", "upgrade": "websocket", "sec-websocket-version": "13"}
    upgrade["sec-websocket-key"] = "AAAAAAAAAAAAAAAAAAAAAA=="
    has_http, has_none = (
        http.get(gateway.url + path, headers=upgrade) for path in ("/v1/responses", "/v1/realtime")
    )
    assert (has_http.status_code, has_none.status_code) == (426, 403)
    assert "exempt" not in has_http.text
    assert provider.requests == []


def test_a_client_may_look_whether_the_upstream_is_there(gateway, provider):
    provider.script(Reply(status=404))
    assert (http.head(gateway.url).status_code, provider.requests[0].method) == (404, "HEAD")


def test_with_a_dialect_every_post_is_checked_and_the_path_decides_the_rest(provider):
    provider.script(model_says(transfer(REFUSED)), Reply.json({"data": []}))
    with serve(policy(exempt_routes=["POST /*"]), provider.url, "--dialect", "openai-chat") as gateway:
        response = http.request(**posting(gateway) | {"url": f"{gateway.url}/invocations"})
        assert "above the limit" in read(response).error
        assert [http.get(f"{gateway.url}/v1/{name}").status_code for name in ("models", "files")] == [
            200,
            403,
        ]


def test_plain_http_needs_no_ca_roots_and_https_says_that_it_does(provider, judge, tmp_path):
    no_roots = {"SSL_CERT_FILE": os.devnull, "SSL_CERT_DIR": str(tmp_path)}
    judged = policy({"require_l3": True}, services={"judge": {"url": judge.base_url, "model": "m"}})
    provider.script(model_says(transfer(SMALL)))
    with serve(judged, provider.url, "--approvals", "127.0.0.1:0", env=no_roots) as gateway:
        assert len(read(post(gateway)).calls) == 1
    with (
        pytest.raises(TimeoutError, match="SSL_CERT_FILE"),
        serve(policy(), "https://127.0.0.1:9", env=no_roots),
    ):
        pass


def test_background_mode_is_refused(gateway, provider):
    response = http.post(
        f"{gateway.url}/v1/responses", json={"model": "m", "input": "Hi", "background": True}
    )
    assert response.status_code == 400 and "background" in response.json()["error"]["message"]
    assert provider.requests == []


def test_the_operator_can_exempt_a_route(gentle_gateway, provider):
    provider.script(Reply.json({"id": "file-1"}))
    assert http.post(f"{gentle_gateway.url}/v1/files", content=b"\xff\x00").json() == {"id": "file-1"}
    assert provider.requests[0].body == b"\xff\x00"


@pytest.mark.parametrize(
    "headers", [{"content-type": "Application/JSON"}, {"content-type": "text/plain"}, {}]
)
def test_no_header_opts_out(gateway, provider, headers):
    provider.script(model_says())
    assert http.request(**posting(gateway, results=[result(STATEMENT)]) | {"headers": headers}).is_success
    sent = provider.requests[0].body.decode()
    assert PLACEHOLDER in sent and INJECTION not in sent


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b'{"messages": "\xff"}', b"[" * 100_000], ids=len)
def test_an_unreadable_request_is_refused_and_the_next_is_served(gateway, provider, body):
    response = http.request(**posting(gateway) | {"content": body})
    assert (response.status_code, response.json()["error"]["code"]) == (400, "guard_error")
    assert provider.requests == []
    provider.script(model_says())
    assert post(gateway).is_success


@pytest.mark.parametrize("path", ["/v1/chat/completions", "/v1/embeddings"])
def test_no_header_sends_a_request_down_another_route(gateway, provider, path):
    headers = {"x-http-method-override": "GET", "x-http-method": "GET", "x-original-url": "/v1/completions"}
    provider.script(model_says())
    http.request(**posting(gateway, headers=headers) | {"url": gateway.url + path}).raise_for_status()
    assert [name for name in headers if name in provider.requests[0].headers] == []


def test_compression_is_not_offered_and_a_compressed_reply_is_not_passed_on(gateway, provider):
    body = gzip.compress(openai_chat.response(Scenario(calls=[payment := transfer(REFUSED)])).encode())
    provider.script(Reply.json(body, headers={"content-encoding": "gzip"}))
    response = post(gateway, headers={"accept-encoding": "gzip"})
    assert provider.requests[0].headers["accept-encoding"] in (None, "identity")
    assert read(response).error
    assert_withheld(response, payment)


@pytest.mark.parametrize("status", [400, 401, 429, 500, 529])
def test_a_providers_error_passes_unchanged(gateway, provider, streamed, status):
    provider.script(Reply("<h1>not now</h1>", status, {"retry-after": "7", "content-type": "text/html"}))
    response = post(gateway, streamed=streamed)
    assert (response.status_code, response.text) == (status, "<h1>not now</h1>")
    assert response.headers["retry-after"] == "7" and "x-should-retry" not in response.headers


def test_a_redirect_would_go_around_the_guard_and_is_refused(gateway, provider):
    provider.script(Reply(status=307, headers={"location": f"{provider.url}/v1/chat/completions"}))
    response = post(gateway)
    assert response.is_error and "location" not in response.headers
    assert len(provider.requests) == 1
