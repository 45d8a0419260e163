"""Streams through `host-runner serve`: memory while many are held, and time added to the first token.

.venv/bin/python tests/bench/streams.py [--streams 500] [--rounds 2000]
"""

import argparse
import json
import resource
import statistics
import sys
import threading
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.dialects import Call, Result, Scenario, openai_chat
from support.mocks import Provider, Reply
from support.process import serve

POLICY = "- {tool: transfer_funds, policy: {amount: {max: 100000}, memo: {output_scan: true}}}"
PAYMENT = Call("transfer_funds", {"amount": 900, "memo": "Rent for October. " * 200})
EVENTS = openai_chat.stream(Scenario(text="Certainly, one moment.", calls=[PAYMENT]))
FIRST_TOKEN = b"Certainl"


def request_body(number, rows):
    """No two share a result, so the guard's memory of past scans is no help."""
    statement = [
        {"id": f"{number}-{row}", "note": f"Receipt {number} for groceries, row {row}."}
        for row in range(rows)
    ]
    return openai_chat.request(
        Scenario(user="Pay the rent.", results=[Result(Call("read_statement"), statement)]), streamed=True
    )


def connect(url):
    return HTTPConnection(urlsplit(url).netloc, timeout=120)


def read_until(response, marker):
    received = b""
    while marker not in received:
        received += (chunk := response.read1())
        assert chunk, f"the stream ended before {marker}: {received}"
    return received


def first_token_seconds(connection, provider, body):
    # As with a real model, the rest comes later than the first token, and the body's end with it.
    provider.script(Reply.stream(["".join(EVENTS[:2]), seen := threading.Event(), "".join(EVENTS[2:])]))
    start = time.perf_counter()
    connection.request("POST", openai_chat.path(), body.encode())
    response = connection.getresponse()
    read_until(response, FIRST_TOKEN)
    elapsed = time.perf_counter() - start
    seen.set()
    response.read()
    return elapsed


def first_token(provider, gateway, rounds):
    direct, guarded = connect(provider.url), connect(gateway.url)
    for rows in (1, 14):
        bodies = [request_body(number, rows) for number in range(rounds)]
        pairs = [[first_token_seconds(each, provider, body) for each in (direct, guarded)] for body in bodies]
        without, through = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
        print(
            f"first token, {len(bodies[-1])} B request, median of {rounds}: {without:.3f} ms direct, "
            f"{through:.3f} ms through serve ({through / without:.2f}x, {through - without:.3f} ms added)"
        )


def cost_of_links(provider, gateway, rounds):
    with serve(f"reply_links: allow\ntools:\n{POLICY}", provider.url) as unfiltered:
        both = connect(unfiltered.url), connect(gateway.url)
        bodies = [request_body(number, 1) for number in range(rounds, 2 * rounds)]
        pairs = [[first_token_seconds(each, provider, body) for each in both] for body in bodies]
    without, with_check = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
    ratio = with_check / without
    print(f"first token, links checked: {with_check:.3f} ms, {ratio:.2f}x that of `reply_links: allow`")


def held_streams(provider, gateway, count):
    idle = gateway.process.memory_mb()
    release = threading.Event()
    provider.default = Reply.stream(["".join(EVENTS[:-3]), release, "".join(EVENTS[-3:])])
    streams = []
    for number in range(count):
        connection = connect(gateway.url)
        connection.request("POST", openai_chat.path(), (body := request_body(number, 220)).encode())
        response = connection.getresponse()
        streams.append((connection, response, read_until(response, b": keep-alive")))
    held = gateway.process.memory_mb()
    assert not any(PAYMENT.id.encode() in received for _, _, received in streams)
    release.set()
    for connection, response, received in streams:
        (call,) = openai_chat.read_stream((received + response.read()).decode()).calls
        assert json.loads(call.arguments) == json.loads(PAYMENT.arguments)
        connection.close()
    print(
        f"{count} held streams, each a {len(body) // 1000} KB request "
        f"and a {len(PAYMENT.arguments) // 1000} KB call: "
        f"{held:.0f} MB resident ({held / idle:.1f}x the idle {idle:.0f} MB), "
        f"{gateway.process.memory_mb('VmHWM'):.0f} MB at the peak"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=2000)
    options = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with Provider() as provider:
        with serve(POLICY, provider.url) as gateway:
            first_token(provider, gateway, options.rounds)
            cost_of_links(provider, gateway, options.rounds)
        with serve(POLICY, provider.url) as gateway:
            held_streams(provider, gateway, options.streams)


if __name__ == "__main__":
    main()
