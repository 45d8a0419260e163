"""`serve` at its limits, and with clients, upstreams and logs that go silent."""

import gzip
import json
import socket
import threading
import time
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from e2e.approver import Approver
from e2e.scenario import (
    APPROVED,
    LIMIT,
    SMALL,
    assert_withheld,
    http,
    meaning,
    metric,
    model_says,
    policy,
    post,
    posting,
    read,
    result,
    transfer,
)
from support.dialects import Scenario, openai_chat
from support.mocks import Provider, Reply
from support.paths import HOST_RUNNER
from support.pipe import Pipe
from support.process import DECIDE_TOKENS, Process, Server, free_port, serve, valkey, wait_until

NEEDS_A_PERSON = policy(LIMIT | {"require_human": True})
INBOX = ["--approvals", "127.0.0.1:0"]
DECIDER = {"TOOLRAIL_DECIDE_TOKENS": f"day-shift:{DECIDE_TOKENS['day-shift']}"}
HEAD = b"POST /v1/chat/completions HTTP/1.1\r\nhost: a\r\ncontent-length: %d\r\n\r\n"


def connect(gateway):
    return socket.create_connection(("127.0.0.1", urlsplit(gateway.url).port), timeout=20)


def health(gateway):
    return http.get(f"{gateway.url}/healthz")


def paused_stream(call, go_on):
    events = openai_chat.stream(Scenario(text="One moment.", calls=[call]))
    return Reply.stream([*events[:2], go_on, *events[2:]])


@pytest.mark.parametrize("open_files", ["256:", "256:256"], ids=["soft", "hard"])
def test_idle_connections_keep_nobody_out(provider, open_files):
    provider.script(model_says())
    with serve(policy(), provider.url, open_files=open_files) as gateway, ExitStack() as idle:
        first = idle.enter_context(connect(gateway))
        for number in range(400):
            idle.enter_context(connect(gateway)).sendall(b"POST /v1/ch" if number % 2 else b"")
        assert post(gateway).status_code == 200
        if open_files == "256:256":
            assert b"limit of 64 connections" in first.recv(1000)
        assert ("at most 64 connections" in gateway.process.stderr) == (open_files == "256:256")


def test_a_request_past_the_limit_of_connections_is_told_so(provider, background):
    go_on = threading.Event()
    provider.script(*(paused_stream(transfer(SMALL), go_on) for _ in range(3)), model_says())
    with serve(policy(), provider.url, "--max-connections", 3) as gateway:
        streams = [background(post, gateway, streamed=True) for _ in range(3)]
        wait_until(lambda: len(provider.requests) == 3, "three streams")
        refusal = post(gateway)
        assert refusal.status_code == 503 and "limit of 3 connections" in refusal.text
        assert health(gateway).raise_for_status().json()["full"] == ["connections"]
        assert metric(gateway, 'toolrail_overloads_total{limit="connections"}') == 1
        go_on.set()
        assert all(read(stream.result()).calls for stream in streams)
        assert post(gateway).status_code == 200
        assert gateway.reports()[0]["id"] == refusal.headers["x-toolrail-request-id"]


def test_a_call_past_the_limit_of_held_calls_is_told_so(provider, background, streamed):
    first, second = transfer(APPROVED), transfer(APPROVED + 1)
    provider.script(model_says(first), model_says(second, streamed=streamed))
    with serve(NEEDS_A_PERSON, provider.url, *INBOX, "--max-held-calls", 1, env=DECIDER) as gateway:
        person, held = Approver(gateway.inbox_url.rstrip("/")), background(post, gateway)
        (request,) = person.await_pending()
        refusal = post(gateway, streamed=streamed)
        assert_withheld(refusal, second)
        assert refusal.status_code == (200 if streamed else 429) and "1 held calls" in read(refusal).error
        assert "x-should-retry" not in refusal.headers and len(person.pending()) == 1
        person.decide(request["id"], "approve")
        assert meaning(read(held.result()).calls) == meaning([first])
        assert metric(gateway, "toolrail_held_calls") == 0


@pytest.mark.parametrize("is_packed", [False, True], ids=["plain", "gzip"])
def test_large_bodies_are_refused_before_memory_runs_out(background, is_packed):
    go_on, record = threading.Event(), ["--record", "/dev/null"] if is_packed else []
    with Provider() as provider, serve(policy(), provider.url, "--max-memory-mib", 200, *record) as gateway:
        provider.default = lambda request: Reply.json(
            openai_chat.response(Scenario()), before=[go_on] if len(request.body) > 1 << 20 else []
        )
        request = posting(gateway, user="Sum up the minutes. " * 400_000)
        if is_packed:
            request["content"] = gzip.compress(request["content"].encode())
            request["headers"]["content-encoding"] = "gzip"
        replies = [background(http.request, **request) for _ in range(16)]
        wait_until(lambda: len(provider.requests) + sum(reply.done() for reply in replies) == 16, "all")
        assert post(gateway).status_code == 200
        go_on.set()
        replies = [reply.result() for reply in replies]
        assert {reply.status_code for reply in replies} == {200, 503}
        assert all("200 MiB of memory" in reply.text for reply in replies if reply.status_code == 503)
        assert gateway.process.memory_mb("VmHWM") < 200
        wait_until(lambda: http.request(**request).status_code == 200, "room again")


def test_a_trap_ends_no_other_stream(background):
    go_on, payment, count = threading.Event(), transfer(SMALL), 80
    with (
        Provider() as provider,
        serve(policy(), provider.url, "--deadline-ms", 200) as gateway,
        ExitStack() as stack,
    ):
        provider.default = lambda _: paused_stream(payment, go_on)
        streams = [stack.enter_context(http.stream(**posting(gateway, streamed=True))) for _ in range(count)]
        notes = " ".join(f"Receipt {number} was for groceries." for number in range(700_000))
        assert "deadline" in post(gateway, results=[result({"note": notes})]).text
        go_on.set()
        assert sum(payment.id in stream.read().decode() for stream in streams) == count


def test_silent_clients_time_out(provider):
    with serve(policy(), provider.url, "--client-timeout", "300ms") as gateway, ExitStack() as stack:
        idle, in_head, in_body = (stack.enter_context(connect(gateway)) for _ in range(3))
        in_head.sendall(HEAD[:20])
        in_body.sendall(HEAD % 100 + b"{")
        assert idle.recv(100) == in_head.recv(100) == b""
        assert in_body.recv(1000).startswith(b"HTTP/1.1 408")
        assert "--client-timeout" in gateway.await_reports(1)[0]["error"]


def test_a_client_that_stops_reading_is_dropped(provider):
    events = openai_chat.stream(Scenario(text="One moment."))
    padding = ": " + "." * 60_000 + "\n\n"
    provider.script(Reply.stream([*events[:2], *[padding] * 400, threading.Event()]))
    body = posting(Server("", None), streamed=True)["content"].encode()
    monitored = policy(mode="monitor")
    with serve(monitored, provider.url, "--client-timeout", "300ms") as gateway, connect(gateway) as client:
        client.sendall(HEAD % len(body) + body)
        assert gateway.await_reports(1)[0]["status"] == 499
        assert provider.requests[0].abandoned.wait(20)


def test_a_client_may_wait_for_longer_than_it_may_be_silent(provider, streamed):
    reply = model_says(payment := transfer(SMALL), streamed=streamed)
    reply.before = [0.5]
    provider.script(reply)
    with serve(policy(), provider.url, "--client-timeout", "200ms") as gateway:
        assert meaning(read(post(gateway, streamed=streamed)).calls) == meaning([payment])


def test_a_stop_lets_a_slow_client_read_its_reply(provider):
    provider.script(Reply.json(body := openai_chat.response(Scenario(text="a " * 4_000_000))))
    with serve(policy(), provider.url) as gateway, http.stream(**posting(gateway)) as reply:
        gateway.process.popen.terminate()
        time.sleep(1.5)
        assert len(reply.read()) == len(body)


def test_silent_upstreams_time_out(provider):
    never, payment = threading.Event(), transfer(SMALL)
    in_body = Reply(['{"choices": ', never], headers={"content-type": "application/json"})
    provider.script(Reply(before=[never]), in_body, paused_stream(payment, never))
    with serve(policy(), provider.url, "--upstream-timeout", "300ms") as gateway:
        replies = [post(gateway), post(gateway), post(gateway, streamed=True)]
    assert [reply.status_code for reply in replies] == [504, 504, 200]
    assert all("--upstream-timeout" in read(reply).error for reply in replies)
    assert all(request.abandoned.wait(20) for request in provider.requests)


def fill(gateway):
    """Makes requests until one is refused."""
    replies = [post(gateway)]
    while replies[-1].status_code == 200:
        replies.append(post(gateway))
    return replies


def test_a_blocked_log_refuses_traffic_and_recovers_by_itself(provider, tmp_path):
    provider.script(*(model_says(transfer(SMALL)) for _ in range(100)))
    with Pipe(tmp_path / "audit") as pipe, serve(policy(), provider.url, "--audit", pipe.path) as gateway:
        replies = fill(gateway)
        forwarded = len(provider.requests)
        replies.append(post(gateway))
        assert all(reply.status_code == 503 and "audit log" in reply.text for reply in replies[-2:])
        assert len(provider.requests) == forwarded
        assert health(gateway).status_code == 503
        gateway.process.wait_for_line("audit log: it is blocked")
        wait_until(lambda: pipe.read() and health(gateway).is_success, "health")
        replies.append(post(gateway).raise_for_status())
        statuses = {line["id"]: line["status"] for line in map(json.loads, pipe.read())}
    assert statuses == {reply.headers["x-toolrail-request-id"]: reply.status_code for reply in replies}


def test_it_stops_although_nobody_reads_its_output(provider, tmp_path):
    provider.script(*(model_says() for _ in range(100)))
    port = free_port()
    command = [HOST_RUNNER, "serve", "--listen", f"127.0.0.1:{port}", "--upstream", provider.url]
    with (
        Pipe(tmp_path / "output") as pipe,
        Process("sh", "-c", f'exec "$@" >{pipe.path} 2>&1', "sh", *command) as process,
    ):
        process.wait_for_port(port)
        gateway = Server(f"http://127.0.0.1:{port}", process)
        assert fill(gateway)[-1].status_code == health(gateway).status_code == 503
        assert process.stop() == 0


def test_health_recovers_with_no_traffic_when_the_log_can_be_written_again(provider, tmp_path):
    log = tmp_path / "audit.jsonl"
    log.symlink_to("/dev/full")
    provider.script(model_says())
    with serve(policy(), provider.url, "--audit", log) as gateway:
        assert post(gateway).status_code == health(gateway).status_code == 503
        log.unlink()
        wait_until(lambda: health(gateway).is_success, "health")
    assert json.loads(log.read_text())["status"] == 503


def test_a_stop_tells_a_held_call_to_come_again(provider, background):
    provider.script(model_says(payment := transfer(APPROVED)))
    with serve(NEEDS_A_PERSON, provider.url, *INBOX, env=DECIDER) as gateway:
        held = background(post, gateway)
        Approver(gateway.inbox_url.rstrip("/")).await_pending()
        assert gateway.process.stop() == 0
        (line,) = gateway.reports()
    assert_withheld(held.result(), payment)
    assert held.result().status_code == line["status"] == 503 and "is stopping" in line["error"]
    assert [call["outcome"] for call in line["calls"]] == ["review"]


def test_health_follows_the_store_and_the_policy(provider, tmp_path):
    port = free_port()
    with ExitStack() as stack:
        store = stack.enter_context(valkey(tmp_path, port))
        gateway = stack.enter_context(serve(policy(), provider.url, "--store", store.url))
        store.process.kill()
        wait_until(lambda: "the store" in health(gateway).json()["status"], "the failure")
        assert health(gateway).status_code == 503
        stack.enter_context(valkey(tmp_path, port))
        gateway.policy_file.write_text("tools: [")
        wait_until(lambda: health(gateway).json().get("reload_failed"), "the refused edit")
        wait_until(lambda: health(gateway).is_success, "health")
