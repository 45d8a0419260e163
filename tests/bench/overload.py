"""The second half of the soak: everything at once, against `serve` with its default limits.

    .venv/bin/python tests/bench/overload.py

It starts under a soft limit of 1,024 open files. Streams flow and `/healthz` is asked throughout, while there
come 2,000 idle connections, forty bodies of 30 MB, a thousand held calls and forty more bodies. Then nobody
reads the audit log.
"""

import json
import multiprocessing
import resource
import socket
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

sys.path.insert(0, str(Path(__file__).parents[1]))

from e2e.approver import Approver
from e2e.scenario import metric
from support.dialects import Call, Result, Scenario, openai_chat
from support.mocks import Provider, Reply
from support.pipe import Pipe
from support.process import serve, wait_until

POLICY = "- {tool: transfer_funds, policy: {amount: {min: 1, max: 100000}, require_human: true}}"
IDLE, HELD, LARGE, STREAMS = 2000, 1000, 40, 50
LIMIT_MIB, HEALTH_MS = 1024, 100
TICK = 0.1
TOKEN = "the-soak-decides"


class Model(Provider):
    """The request's path says what to answer."""

    def __init__(self, over):
        super().__init__()
        self.over = over

    def unscripted(self, request):
        self.requests.clear()
        _, kind, number, *_ = request.path.split("/")
        if kind == "stream":
            return Reply.stream(self.endless())
        calls = [Call("transfer_funds", {"amount": int(number) + 1}, "call_held")] if kind == "held" else []
        return Reply.json(openai_chat.response(Scenario(text="Done.", calls=calls)))

    def endless(self):
        opening, word, *rest = openai_chat.stream(Scenario(text="Once upon a time."))
        yield opening
        while not self.over.is_set():
            yield from (word, TICK)
        yield from rest


def run_model(over, report):
    with Model(over) as model:
        report.put(model.url)
        threading.Event().wait()


def request_body(sentences, streamed=False):
    note = " ".join(f"Receipt {number} was for groceries last week." for number in range(sentences))
    scenario = Scenario(user="Pay the rent.", results=[Result(Call("read_statement"), {"note": note})])
    return openai_chat.request(scenario, streamed).encode()


def ask(address, kind, number, body):
    """The reply's id, status and text."""
    with closing(HTTPConnection(address, timeout=600)) as connection:
        connection.request("POST", f"/{kind}/{number}/v1/chat/completions", body)
        reply = connection.getresponse()
        return reply.headers["x-toolrail-request-id"], reply.status, reply.read().decode()


def watch_health(address, over, report):
    """On a new connection each time, as a load balancer would."""
    samples = []
    while not over.wait(0.02):
        start = time.perf_counter()
        with closing(HTTPConnection(address, timeout=60)) as connection:
            connection.request("GET", "/healthz")
            connection.getresponse().read()
        samples.append(1000 * (time.perf_counter() - start))
    report.put(sorted(samples))


def watch_streams(address, report):
    def watch(number):
        with closing(HTTPConnection(address, timeout=60)) as connection:
            connection.request(
                "POST", f"/stream/{number}/v1/chat/completions", request_body(100, streamed=True)
            )
            reply, text, pauses, last = connection.getresponse(), b"", [], time.perf_counter()
            while chunk := reply.read1():
                pauses.append(time.perf_counter() - last)
                text, last = chunk, last + pauses[-1]
        return reply.headers["x-toolrail-request-id"], text.endswith(b"[DONE]\n\n"), max(pauses)

    with ThreadPoolExecutor(STREAMS) as pool:
        report.put(list(pool.map(watch, range(STREAMS))))


def in_a_process(stack, work, *arguments):
    """So that this process's own load doesn't show in what is measured. Gives a way to get its result."""
    report = multiprocessing.Queue()
    process = multiprocessing.Process(target=work, args=(*arguments, report))
    process.start()
    stack.callback(process.kill)
    return report.get


def read_log(pipe, is_read):
    while is_read.wait():
        pipe.empty()
        time.sleep(0.001)


def statuses(replies):
    return dict(Counter(status for _, status, _ in replies))


def send_large_bodies(pool, address, body):
    replies = list(pool.map(lambda number: ask(address, "large", number, body), range(LARGE)))
    print(f"then {LARGE} bodies of {len(body) / 1e6:.0f} MB at once: {statuses(replies)}")
    return replies


def are_held(gateway, replies):
    assert not (ended := [reply.result() for reply in replies if reply.done()]), ended[0]
    return metric(gateway, "toolrail_held_calls") == len(replies)


def main():
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    small, large = request_body(100), request_body(685_000)
    with ExitStack() as stack:
        over, is_read = multiprocessing.Event(), threading.Event()
        pipe = stack.enter_context(Pipe(Path(stack.enter_context(tempfile.TemporaryDirectory()), "audit")))
        flags = ["--audit", pipe.path, "--approvals", "127.0.0.1:0"]
        env = {"TOOLRAIL_DECIDE_TOKENS": f"soak:{TOKEN}"}
        model_url = in_a_process(stack, run_model, over)()
        gateway = stack.enter_context(serve(POLICY, model_url, *flags, env=env, open_files="1024:"))
        address, memory = urlsplit(gateway.url), gateway.process.memory_mb
        health = in_a_process(stack, watch_health, address.netloc, over)
        streams = in_a_process(stack, watch_streams, address.netloc)
        is_read.set()
        stack.callback(is_read.clear)
        threading.Thread(target=read_log, args=(pipe, is_read), daemon=True).start()
        pool = ThreadPoolExecutor(HELD + LARGE)
        wait_until(lambda: metric(gateway, "toolrail_open_requests") == STREAMS, "the streams")

        for _ in range(IDLE):
            stack.enter_context(socket.create_connection((address.hostname, address.port)))
        print(f"{STREAMS} streams and {IDLE} idle connections: {memory():.0f} MiB")
        replies = send_large_bodies(pool, address.netloc, large)
        held = [pool.submit(ask, address.netloc, "held", number, small) for number in range(HELD)]
        person = Approver(gateway.inbox_url.rstrip("/"), TOKEN)
        wait_until(lambda: are_held(gateway, held), "the held calls", 120)
        requests = person.await_pending(HELD)
        print(f"and {HELD} held calls: {memory():.0f} MiB")
        replies += send_large_bodies(pool, address.netloc, large)

        is_read.clear()
        unread = list(pool.map(lambda number: ask(address.netloc, "small", number, small), range(300)))
        print(f"with the log unread: {statuses(unread)}")
        is_read.set()
        wait_until(lambda: ask(address.netloc, "small", 0, small)[1] == 200, "the log to recover")

        for request in requests:
            person.decide(request["id"], "approve").raise_for_status()
        held = [reply.result() for reply in held]
        over.set()
        health, streams, peak = health(), streams(), memory("VmHWM")
        time.sleep(1)
        is_read.clear()
        logged = {line["id"]: line["status"] for line in map(json.loads, pipe.read())}

    replies += unread + held + [(id, 200, "") for id, *_ in streams]
    slowest, p99 = max(pause for *_, pause in streams), health[len(health) * 99 // 100]
    print(f"memory at its peak: {peak:.0f} MiB of {LIMIT_MIB}")
    print(f"/healthz, {len(health)} times: {p99:.0f} ms at the 99th percentile, {health[-1]:.0f} ms at most")
    print(
        f"streams: the longest pause was {slowest / TICK:.1f} times the model's own, of {TICK * 1000:.0f} ms"
    )
    print(f"{len(replies)} replies and {len(logged)} audit lines")

    assert all(logged.get(id) == status for id, status, _ in replies), "a request has no audit line"
    assert all("memory" in text or "audit log" in text for _, status, text in replies if status != 200)
    assert all("call_held" in text for *_, text in held), "an approved call was not released"
    assert all(is_whole for _, is_whole, _ in streams), "a stream broke off"
    assert any(status == 503 for _, status, _ in unread), "the log never blocked, so the run shows nothing"
    assert peak < LIMIT_MIB and p99 < HEALTH_MS


if __name__ == "__main__":
    main()
