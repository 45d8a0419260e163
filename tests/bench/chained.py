"""A chained turn through `host-runner serve`, against the same history sent whole.

.venv/bin/python tests/bench/chained.py [--conversations 5] [--store ADDRESS]
"""

import argparse
import json
import statistics
import sys
import time
from collections import defaultdict
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.chains import MESSAGES_KEY, Chain
from support.dialects import Call, Result, Scenario, openai_responses
from support.mocks import MockServer, Reply
from support.process import serve

# Each reply's call is checked against the first turn.
POLICY = "- {tool: read_statement, policy: {account: {origin: user}}}"
ACCOUNT = "700-0001234"
TASK = f"Go through the statements of account {ACCOUNT}."
SIZES = (5, 25, 100, 400)
"""Results in the history. The turns within `SPREAD` of a size count for it."""
SPREAD = 4


def new_call():
    return Call("read_statement", {"account": ACCOUNT}, f"call_{uuid4().hex}")


def new_statement():
    """About 2 KB. No two are alike, so each is scanned when it first comes."""
    name = uuid4().hex[:8]
    return json.dumps(
        [{"id": f"{name}-{row}", "note": f"Receipt {name} for groceries, row {row}."} for row in range(28)]
    )


def whole_turns(dialect):
    """Each request of a conversation, with its reply. The guard remembers the scans of the older results."""
    results = []
    while True:
        request = dialect.request(Scenario(user=TASK, results=results))
        if dialect is openai_responses:
            request = json.dumps(json.loads(request) | {"store": False})
        yield request, dialect.response(Scenario(calls=[call := new_call()]))
        results.append(Result(call, new_statement()))


def chained_turns(dialect):
    chain, message = Chain(dialect), {"role": "user", "content": TASK}
    while True:
        request = json.dumps(chain.request([message]))
        chain.previous = f"reply_{uuid4().hex}"
        yield request, dialect.response(Scenario(calls=[call := new_call()], reply_id=chain.previous))
        message = chain.result(call, new_statement())


def seconds(connection, provider, dialect, request, reply):
    provider.reset()
    provider.script(Reply.json(reply))
    body, start = request.encode(), time.perf_counter()
    connection.request("POST", dialect.path(), body)
    received = connection.getresponse().read()
    elapsed = time.perf_counter() - start
    assert received.decode() == reply, received
    return elapsed


def compare(dialect, provider, gateway, conversations):
    direct, guarded = (HTTPConnection(urlsplit(each.url).netloc, timeout=120) for each in (provider, gateway))
    times, kilobytes = defaultdict(list), {}
    for _ in range(conversations):
        forms = {"whole": whole_turns(dialect), "chained": chained_turns(dialect)}
        for turn in range(max(SIZES) + SPREAD + 1):
            size = next((size for size in SIZES if abs(turn - size) <= SPREAD), None)
            for form, turns in forms.items():
                request, reply = next(turns)
                times[size, form].append(seconds(guarded, provider, dialect, request, reply))
                times[size, form, "direct"].append(seconds(direct, provider, dialect, request, reply))
                if (turn, form) == (size, "whole"):
                    kilobytes[size] = len(request) // 1000
    ms = {key: statistics.median(each) * 1000 for key, each in times.items()}
    for size in SIZES:
        whole, chained = ms[size, "whole"], ms[size, "chained"]
        added = (chained - ms[size, "chained", "direct"]) / (whole - ms[size, "whole", "direct"])
        print(
            f"{dialect.NAME}, {size} results ({kilobytes[size]} KB): {whole:.2f} ms whole, "
            f"{chained:.2f} ms chained ({chained / whole:.2f}x; {added:.2f}x in the time that serve adds)"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=5)
    parser.add_argument("--store", default="memory")
    options = parser.parse_args()
    with MockServer() as provider, serve(POLICY, provider.url, "--store", options.store) as gateway:
        for dialect in MESSAGES_KEY:
            compare(dialect, provider, gateway, options.conversations)


if __name__ == "__main__":
    main()
