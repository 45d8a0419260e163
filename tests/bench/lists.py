"""What a list of a million entries costs a request through `serve`, beside one of a thousand.

.venv/bin/python tests/bench/lists.py

Twenty-five rules use each list. The two proxies take turns, so that both meet the same machine.
"""

import json
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.dialects import Call, Scenario, openai_chat
from support.mocks import Provider, Reply
from support.process import serve_in

SIZES = (1000, 1_000_000)
ROUNDS, REQUESTS = 10, 160
BODY = openai_chat.request(Scenario(user="Pay the rent.")).encode()
ACCOUNTS = {"allowlist_ref": "812-20881000000007", "denylist_ref": "822-30991000000007"}


def start(stack, provider, rule, size):
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    (folder / "lists").mkdir()
    accounts = (f"812-20881{number:09}\n" for number in range(size))
    (folder / "lists/accounts.txt").write_text("".join(accounts))
    tools = [{"tool": f"pay_{number}", "policy": {"to": {rule: "accounts"}}} for number in range(25)]
    (folder / "policy.yaml").write_text(json.dumps(tools))
    began = time.perf_counter()
    return stack.enter_context(serve_in(folder, provider.url)), time.perf_counter() - began


def seconds_each(gateway, clients):
    def client(_):
        connection = HTTPConnection(urlsplit(gateway.url).netloc)
        for _ in range(REQUESTS // clients):
            connection.request("POST", openai_chat.path(), BODY)
            assert b"pay_7" in (reply := connection.getresponse()).read() and reply.status == 200

    began = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(client, range(clients)))
    return (time.perf_counter() - began) / REQUESTS


def main():
    for rule, account in ACCOUNTS.items():
        reply = Reply.json(openai_chat.response(Scenario(calls=[Call("pay_7", {"to": account})])))
        with ExitStack() as stack:
            provider = stack.enter_context(Provider())
            provider.default = reply
            (short, _), (long, start_seconds) = (start(stack, provider, rule, size) for size in SIZES)
            for clients in (1, 32):
                ratios = [seconds_each(long, clients) / seconds_each(short, clients) for _ in range(ROUNDS)]
                print(f"{rule}, {clients} at once: {statistics.median(ratios):.2f} times the cost")
            now, peak = long.process.memory_mb(), long.process.memory_mb("VmHWM")
            print(f"  ready in {start_seconds:.1f} s, with a peak of {peak:.0f} MiB, and now {now:.0f} MiB")


if __name__ == "__main__":
    main()
