"""`host-runner serve` as a server: its start, its reloads, its limits and its end."""

import json
import signal
import socket
import threading
from itertools import chain, repeat
from urllib.parse import urlsplit

import pytest
from websockets.sync.client import connect
from websockets.sync.server import serve as serve_websocket

from e2e.approver import Approver
from e2e.scenario import (
    APPROVED,
    LIMIT,
    REFUSED,
    REVIEWS,
    SMALL,
    STATEMENT,
    assert_withheld,
    call,
    http,
    meaning,
    metric,
    model_says,
    policy,
    post,
    posting,
    read,
    report_on,
    result,
    transfer,
)
from e2e.sdks import SDKS
from support.dialects import Scenario, openai_chat
from support.mocks import Reply
from support.mocks.model_armor import ModelArmor
from support.process import SUBMIT_TOKEN, approvals, is_listening, serve, wait_until

MIB = 1 << 20


@pytest.fixture
def gateway(provider):
    with serve(policy(), provider.url) as gateway:
        yield gateway


def status_of(gateway, provider, amount):
    provider.script(model_says(transfer(amount)))
    return post(gateway).status_code


def digest(gateway):
    return http.get(f"{gateway.url}/healthz").raise_for_status().json()["policy"]


def paused_stream(payment):
    """A reply that stops inside its call until the event is set."""
    events, gate = openai_chat.stream(Scenario(calls=[payment])), threading.Event()
    return Reply.stream([*events[:3], gate, *events[3:]]), gate


@pytest.mark.parametrize(
    "policy_text, cause",
    [
        (policy({"amount": {"maximum": 1}}), "maximum"),
        (policy({"require_l3": True}), "no `judge` service"),
        (policy({"require_human": True}), "no `approver` service"),
        (
            policy(services={"approver": {"url": "http://127.0.0.1:1", "api_key_env": "UNSET_KEY"}}),
            "UNSET_KEY",
        ),
    ],
    ids=["unknown rule", "no judge", "no approver", "no key"],
)
def test_a_policy_that_cannot_be_served_stops_the_start(provider, policy_text, cause):
    with pytest.raises(TimeoutError, match=f"(?s)exited with 2.*{cause}"), serve(policy_text, provider.url):
        pass


def test_the_path_is_appended_to_the_upstreams(provider):
    provider.script(model_says())
    with serve(policy(), f"{provider.url}/team/a/") as gateway:
        post(gateway).raise_for_status()
    (seen,) = provider.requests
    assert (seen.path, seen.headers["host"]) == ("/team/a/v1/chat/completions", f"127.0.0.1:{provider.port}")


def test_monitor_mode_needs_no_services_and_changes_nothing(provider, streamed):
    provider.script(reply := model_says(payment := transfer(REFUSED), streamed=streamed))
    with serve(policy(LIMIT | REVIEWS, mode="monitor"), provider.url) as gateway:
        request = posting(gateway, streamed=streamed, results=[result(STATEMENT)])
        assert http.request(**request).text == "".join(reply.body)
        report = report_on(gateway, payment)
    assert provider.requests[0].body.decode() == request["content"]
    assert (report["mode"], report["outcome"]) == ("monitor", "deny")


def test_an_edit_takes_effect_and_a_broken_one_does_not(gateway, provider):
    first = digest(gateway)
    gateway.policy_file.write_text(policy({"amount": {"max": 100}}))
    wait_until(lambda: digest(gateway) != first, "the reload")
    assert status_of(gateway, provider, SMALL) == 400

    second = digest(gateway)
    breakages = [
        lambda: gateway.policy_file.write_text(policy({"amount": {"maximum": 1000}})),
        lambda: gateway.policy_file.write_text(policy({"require_l3": True})),
        lambda: gateway.policy_file.write_text(""),
        gateway.policy_file.unlink,
    ]
    for count, breakage in enumerate(breakages, 1):
        breakage()
        wait_until(
            lambda count=count: gateway.process.stderr.count("stays in force") >= count, "the error", 10
        )
        assert (digest(gateway), status_of(gateway, provider, SMALL)) == (second, 400)
    assert "maximum" in gateway.process.stderr

    gateway.policy_file.write_text(policy())
    wait_until(lambda: digest(gateway) == first, "the mended policy")
    assert status_of(gateway, provider, SMALL) == 200
    assert [report["policy"] for report in gateway.reports()] == [second] * 5 + [first]


def test_an_edit_to_a_list_takes_effect(gateway, provider):
    accounts = gateway.policy_file.with_name("lists") / "accounts.txt"
    accounts.parent.mkdir()
    accounts.write_text("ACC-002\n")
    gateway.policy_file.write_text(policy({"to_account": {"allowlist_ref": "accounts"}}))
    wait_until(lambda: status_of(gateway, provider, SMALL) == 400, "the reload")
    accounts.write_text("ACC-001\n")
    wait_until(lambda: status_of(gateway, provider, SMALL) == 200, "the list's reload")
    assert metric(gateway, 'toolrail_policy_reloads_total{result="loaded"}') == 2


def test_an_open_stream_keeps_the_policy_that_it_began_with(gateway, provider):
    first = digest(gateway)
    reply, gate = paused_stream(payment := transfer(SMALL))
    provider.script(reply)
    with http.stream(**posting(gateway, streamed=True)) as response:
        gateway.policy_file.write_text(policy({"amount": {"max": 100}}))
        wait_until(lambda: digest(gateway) != first, "the reload")
        gate.set()
        response.read()
    assert meaning(read(response).calls) == meaning([payment])
    assert last_report(gateway)["policy"] == first


def last_report(gateway):
    return wait_until(gateway.reports, "an audit line")[-1]


def test_shutdown_lets_an_open_stream_finish(gateway, provider):
    reply, gate = paused_stream(payment := transfer(SMALL))
    provider.script(reply)
    with http.stream(**posting(gateway, streamed=True)) as response:
        gateway.process.popen.send_signal(signal.SIGTERM)
        wait_until(lambda: not is_listening(urlsplit(gateway.url).port), "the listener to close")
        gate.set()
        response.read()
    assert meaning(read(response).calls) == meaning([payment])
    assert (gateway.process.popen.wait(10), last_report(gateway)["outcome"]) == (0, "allow")


def test_a_second_signal_ends_an_open_stream_with_nothing_released(gateway, provider):
    provider.script(paused_stream(transfer(SMALL))[0])
    with http.stream(**posting(gateway, streamed=True)):
        gateway.process.popen.send_signal(signal.SIGTERM)
        wait_until(lambda: not is_listening(urlsplit(gateway.url).port), "the listener to close")
        assert gateway.process.stop() == 0
    assert [(report["status"], report["proxy_error"]) for report in gateway.reports()] == [
        (503, "the proxy was stopped")
    ]


@pytest.mark.parametrize("moment", ["before the reply", "inside a call"])
def test_a_client_that_leaves_frees_its_request_and_the_upstream(gateway, provider, moment):
    reply, gate = paused_stream(transfer(SMALL))
    reply.before = [gate] if moment == "before the reply" else []
    provider.script(reply)
    body = openai_chat.request(Scenario(), streamed=True)
    head = f"POST {openai_chat.path()} HTTP/1.1\r\nhost: x\r\ncontent-length: {len(body)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", urlsplit(gateway.url).port)) as client:
        client.sendall((head + body).encode())
        (upstream,) = wait_until(lambda: provider.requests, "the upstream's request")
        if moment == "inside a call":
            assert client.recv(1024).startswith(b"HTTP/1.1 200")
        assert metric(gateway, "toolrail_open_requests") == 1
    assert upstream.abandoned.wait(10)
    assert last_report(gateway)["status"] == 499
    assert metric(gateway, "toolrail_open_requests") == 0


def test_an_upstream_that_is_down_gives_502_and_no_key(gateway, provider):
    with provider.down():
        response = http.request(**posting(gateway) | {"params": {"key": "key-in-the-query"}})
    assert response.status_code == 502 and "upstream" in response.json()["error"]["message"]
    assert "key-in-the-query" not in response.text + gateway.process.stdout + gateway.process.stderr
    assert status_of(gateway, provider, SMALL) == 200


def test_limits_are_named_and_the_next_request_is_served(gateway, provider):
    response = http.request(**posting(gateway) | {"content": b" " * (32 * MIB + 1)})
    assert response.status_code == 413 and "32 MiB" in read(response).error
    assert provider.requests == []

    deep = json.loads("[" * 65 + "]" * 65)
    for reply, limit in [
        (model_says(text="a" * 32 * MIB), "32 MiB"),
        (model_says(call("note", text="a" * 4 * MIB)), "4 MiB"),
        (model_says(call("note", text="a" * 4 * MIB), streamed=True), "4 MiB"),
        (model_says(call("note", rows=deep)), "64"),
    ]:
        provider.script(reply)
        answer = read(post(gateway))
        assert limit in answer.error and answer.calls == []
    assert status_of(gateway, provider, SMALL) == 200


def test_a_call_that_never_ends_is_cut_off(gateway, provider):
    opening = openai_chat.stream(Scenario(calls=[payment := transfer(SMALL)]))[:2]
    piece = openai_chat.chunk({"tool_calls": [{"index": 0, "function": {"arguments": " " * MIB}}]})
    provider.script(Reply.stream(chain(opening, repeat(piece))))
    response = post(gateway, streamed=True)
    assert_withheld(response, payment)
    assert "MiB" in read(response).error
    assert provider.requests[0].abandoned.wait(10)


def test_a_check_past_its_deadline_stops_the_request_and_nothing_else(provider):
    rows = [{"note": f"Receipt {number} was for groceries last week."} for number in range(60_000)]
    with serve(policy(), provider.url, "--deadline-ms", "1") as gateway:
        response = post(gateway, results=[result(rows)])
        assert response.status_code == 400 and "deadline" in read(response).error
        assert (provider.requests, last_report(gateway)["outcome"]) == ([], "error")
        # So short a deadline now and then stops a small check too.
        wait_until(lambda: status_of(gateway, provider, SMALL) == 200, "a small request to pass")


def test_an_exempt_websocket_is_tunnelled():
    with serve_websocket(lambda peer: peer.send(peer.recv().upper()), "127.0.0.1", 0) as echo:
        threading.Thread(target=echo.serve_forever, daemon=True).start()
        upstream = f"http://127.0.0.1:{echo.socket.getsockname()[1]}"
        with (
            serve(policy(exempt_routes=["WEBSOCKET /v1/realtime"]), upstream) as gateway,
            connect(f"{gateway.url.replace('http', 'ws')}/v1/realtime", proxy=None) as client,
        ):
            client.send("hello")
            assert client.recv(10) == "HELLO"


def test_the_inbox_in_the_same_process_holds_streams_alive_in_every_sdk(provider, background):
    payment = transfer(APPROVED)
    flags = ["--approvals", "127.0.0.1:0"]
    with serve(policy({"require_human": True}), provider.url, *flags) as gateway:
        url, token = gateway.inbox_url.split("/#token=")
        operator, answers = Approver(url, token), []
        for count, sdk in enumerate(SDKS, 1):
            provider.script(model_says(payment, dialect=sdk.dialect, streamed=True))
            answers.append(background(sdk(gateway, streamed=True).say, f"Pay bill {count}."))
            operator.await_pending(count)

        # It comes in one piece, so all that follows the first read is sent during the wait.
        provider.script(Reply.stream("".join(openai_chat.stream(Scenario(calls=[payment])))))
        with http.stream(**posting(gateway, streamed=True)) as response:
            chunks = response.iter_text()
            next(chunks)
            requests = operator.await_pending(len(SDKS) + 1)
            # The SDKs have waited longer, so each has had a keep-alive by now.
            assert next(chunks).startswith(": keep-alive\n\n")
        for request in requests:
            operator.decide(request["id"], "approve").raise_for_status()
        assert [meaning(answer.result().calls) for answer in answers] == [meaning([payment])] * len(SDKS)


@pytest.mark.parametrize("flags, principal", [([], None), (["--principal-header", "x-user"], "customer-17")])
def test_only_the_operators_header_names_the_principal(provider, background, flags, principal):
    provider.script(model_says(transfer(APPROVED)))
    with serve(
        policy({"require_human": True}), provider.url, "--approvals", "127.0.0.1:0", *flags
    ) as gateway:
        operator = Approver(*gateway.inbox_url.split("/#token="))
        response = background(post, gateway, headers={"x-user": "customer-17"})
        (request,) = operator.await_pending()
        operator.decide(request["id"], "deny")
        assert (request["principal"], response.result().status_code) == (principal, 400)


def test_an_approval_service_that_is_killed_in_mid_wait_releases_nothing(provider, background, streamed):
    provider.script(model_says(payment := transfer(APPROVED), streamed=streamed))
    with approvals() as service:
        approver = {"url": service.url, "api_key_env": "KEY", "wait_ms": 1000}
        policy_text = policy({"require_human": True}, services={"approver": approver})
        with serve(policy_text, provider.url, env={"KEY": SUBMIT_TOKEN}) as gateway:
            response = background(post, gateway, streamed=streamed)
            Approver(service.url).await_pending()
            service.process.kill()
            assert_withheld(response.result(), payment)
            assert "the approver could not be reached" in read(response.result()).error


@pytest.mark.parametrize("source", ["token_file", "token_command"])
def test_a_token_is_fetched_again_when_it_expires(provider, tmp_path, source):
    token = tmp_path / "token"
    setting = {"token_file": str(token), "token_command": ["cat", str(token)]}[source]
    with ModelArmor() as armor:
        service = {"url": armor.template_url, source: setting}
        with serve(policy(services={"model_armor": service}), provider.url) as gateway:
            assert "Model Armor" in read(post(gateway, results=[result("There is no token yet.")])).error
            for turn, armor.token in enumerate(["first", "first", "second"]):
                token.write_text(f"{armor.token}\n")
                provider.script(model_says())
                post(gateway, results=[result(f"This is result number {turn}.")]).raise_for_status()
    sent = [request.headers["authorization"].removeprefix("Bearer ") for request in armor.requests]
    assert sent == ["first", "first", "first", "second"]
