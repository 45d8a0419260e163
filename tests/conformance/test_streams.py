"""Where the network cuts a stream changes nothing, and only calls are held."""

import random
from dataclasses import replace
from itertools import pairwise

import pytest

from conformance.cases import CASES, policy_named
from conformance.hosts.lines import converse
from conformance.trials import Traffic, trials_of
from support.dialects import DIALECTS, MODEL_DIALECTS, Call, Scenario, event
from support.dialects.text import pieces
from toolrail import Guard

MAIN = policy_named("main")
STREAMED = [trial for case in CASES for trial in trials_of(case) if trial.is_streamed]
each_model_dialect = pytest.mark.parametrize("dialect", MODEL_DIALECTS.values(), ids=MODEL_DIALECTS)


def cut(stream, points):
    return [stream[start:end] for start, end in pairwise([0, *sorted(points), len(stream)])]


def gist(result):
    return result["report"], "".join(step["emit"] for step in result["steps"])


@pytest.mark.parametrize("name", [name for name in DIALECTS if name != event.NAME])
def test_random_cuts_change_neither_the_verdict_nor_the_output(name):
    chance = random.Random(name)
    trials = [trial for trial in STREAMED if name == trial.dialect.NAME and len(trial.sent.reply) < 20_000]
    exchanges = []
    for trial in trials:
        size = len(trial.sent.reply)
        for count in (0, chance.randint(1, 5), chance.randint(6, 60)):
            chunks = cut(trial.sent.reply, chance.choices(range(size + 1), k=count))
            exchanges.append((trial.case.policy, trial.dialect, replace(trial.sent, chunks=chunks)))
    results = [gist(result) for result in converse(exchanges)]
    assert trials
    for number, trial in enumerate(trials):
        whole, *others = results[3 * number : 3 * number + 3]
        assert others == [whole, whole], trial.case.id


@each_model_dialect
@pytest.mark.parametrize(("body", "outcome"), [("證號A123456789已核對", "deny"), ("證號已核對😀", "allow")])
def test_a_cut_after_every_byte_changes_nothing(dialect, body, outcome):
    scenario = Scenario(text="請稍候", calls=[Call("post", {"body": body})])
    stream, guard = "".join(dialect.stream(scenario)).encode(), Guard(MAIN.file)

    def run(chunks):
        with guard.exchange(dialect.NAME) as exchange:
            exchange.pre_call(dialect.request(scenario, streamed=True))
            return "".join(exchange.stream(chunks)), exchange.verdict.outcome

    emitted, found = run(cut(stream, range(1, len(stream))))
    assert (emitted, found) == (run([stream])[0], outcome)
    assert dialect.read_stream(emitted).text == scenario.text


@each_model_dialect
def test_text_flows_at_once_and_held_events_keep_the_stream_alive(dialect):
    scenario = Scenario(text="alpha bravo charlie", calls=[Call("transfer_funds", {"amount": 5})])
    chunks = dialect.stream(scenario)
    (result,) = converse([(MAIN, dialect, Traffic(dialect.request(scenario, streamed=True), chunks=chunks))])
    *early, last = (step["emit"] for step in result["steps"][1:])
    for piece in pieces(scenario.text):
        assert piece in early[next(at for at, chunk in enumerate(chunks) if piece in chunk)]
    assert all(early)
    assert "transfer_funds" not in "".join(early)
    assert "transfer_funds" in last


@each_model_dialect
def test_a_stream_that_stops_anywhere_releases_no_denied_or_partial_call(dialect):
    scenario = Scenario(calls=[Call("transfer_funds", {"amount": 900000})])
    request, stream = dialect.request(scenario, streamed=True), "".join(dialect.stream(scenario))
    line_ends = [at + 1 for at, character in enumerate(stream) if character == "\n"]
    ends = line_ends + random.Random(1).sample(range(len(stream)), 150)
    results = converse((MAIN, dialect, Traffic(request, chunks=[stream[:end]])) for end in ends)
    for end, (_, emitted) in zip(ends, map(gist, results), strict=True):
        assert dialect.read_stream(emitted).calls == [], end
        assert "call_1" not in emitted, end
