"""64 clients race for each of several totals. What reaches them never adds up to more than the limit."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from decimal import Decimal
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

import pytest

from e2e.scenario import call, model_says
from support.dialects import Scenario, openai_chat
from support.mocks import MockServer
from support.process import serve, valkey

CLIENTS, FUNDS, LIMIT, AMOUNT = 64, 12, Decimal(1000), Decimal("33.35")
POLICY = f"""
- tool: pay
  policy: {{amount: {{type: decimal}}}}
  limits: [{{sum: amount, max: {LIMIT}, within: 24h, per: args.fund}}]
"""


class Race:
    """With `kills`, the first replica is killed in the race for every third fund, and then replaced."""

    def __init__(self, stack, store, replicas, kills):
        provider = stack.enter_context(MockServer(self.model))
        self.start = lambda: stack.enter_context(serve(POLICY, provider.url, "--store", store))
        self.gateways = [self.start() for _ in range(replicas)]
        self.kills, self.killed = kills, 0
        self.released, self.broken = [[] for _ in range(FUNDS)], []
        self.lock, self.line = threading.Lock(), threading.Barrier(CLIENTS, self.replace_the_dead)

    def model(self, request):
        fund = int(request.json["messages"][-1]["content"])
        return model_says(call("pay", amount=str(AMOUNT), fund=fund), streamed=request.json.get("stream"))

    def replace_the_dead(self):
        if self.gateways[0].process.popen.poll() is not None:
            self.gateways[0] = self.start()

    def pay(self, client, fund):
        gateway, streamed = self.gateways[client % len(self.gateways)], client % 4 < 2
        with closing(HTTPConnection(urlsplit(gateway.url).netloc, timeout=60)) as connection:
            try:
                connection.request(
                    "POST", openai_chat.path(), openai_chat.request(Scenario(str(fund)), streamed)
                )
                reply = connection.getresponse().read().decode()
            except (OSError, HTTPException) as error:
                self.broken.append(error)
                # A stream may have brought the call before it broke.
                if b'"pay"' in getattr(error, "partial", b""):
                    self.note(fund, AMOUNT)
                return
        answer = (openai_chat.read_stream if streamed else openai_chat.read_response)(reply)
        assert answer.calls or "limit of 1000" in answer.error, reply
        for each in answer.calls:
            self.note(fund, Decimal(json.loads(each.arguments)["amount"]))

    def note(self, fund, amount):
        with self.lock:
            self.released[fund].append(amount)
            if self.kills and fund % 3 == 0 and len(self.released[fund]) == 1 + fund:
                self.gateways[0].process.kill()
                self.killed += 1

    def client(self, number):
        try:
            # The second round finds any room that a killed replica forgot.
            for fund in sorted([*range(FUNDS)] * 2):
                self.line.wait(120)
                self.pay(number, fund)
        except BaseException:
            self.line.abort()
            raise

    def run(self):
        with ThreadPoolExecutor(CLIENTS) as pool:
            errors = [each.exception() for each in [pool.submit(self.client, n) for n in range(CLIENTS)]]
        assert [error for error in errors if not isinstance(error, threading.BrokenBarrierError | None)] == []
        assert not any(errors)
        return [sum(amounts) for amounts in self.released]


@pytest.mark.parametrize("kills", [False, True], ids=["calm", "killed"])
@pytest.mark.parametrize(("store", "replicas"), [("valkey", 2), ("sqlite", 1), ("sqlite", 2)])
def test_the_released_sum_never_passes_the_limit(tmp_path, store, replicas, kills):
    with ExitStack() as stack:
        address = stack.enter_context(valkey(tmp_path)).url if store == "valkey" else tmp_path / "store.db"
        race = Race(stack, address, replicas, kills)
        sums = race.run()
    assert max(sums) <= LIMIT
    # Where nothing failed, nothing is overcounted either.
    undisturbed = [total for fund, total in enumerate(sums) if not (kills and fund % 3 == 0)]
    assert set(undisturbed) == {LIMIT // AMOUNT * AMOUNT}
    assert (race.killed, bool(race.broken)) == ((FUNDS // 3, True) if kills else (0, False))
