"""What is on the wire while a stream is under way."""

import threading
from itertools import pairwise

import httpx
import pytest

from e2e.scenario import (
    REFUSED,
    SAID,
    SMALL,
    assert_withheld,
    http,
    meaning,
    model_says,
    post,
    posting,
    read,
    transfer,
)
from support.dialects import MODEL_DIALECTS, Scenario, openai_chat
from support.mocks import HANG_UP, Reply


@pytest.fixture(params=MODEL_DIALECTS.values(), ids=list(MODEL_DIALECTS))
def dialect(request):
    return request.param


def around_the_call(dialect, call):
    """A stream's events: those before the call's first, and the rest."""
    events = dialect.stream(Scenario(text=SAID, calls=[call]))
    first = next(at for at, event in enumerate(events) if call.id in event)
    return events[:first], events[first:]


def test_text_flows_at_once_and_each_held_event_sends_a_keep_alive(gateway, provider, dialect):
    payment = transfer(SMALL)
    text, rest = around_the_call(dialect, payment)
    held, end = rest[:3][: len(rest) - 1], rest[min(3, len(rest) - 1) :]
    gates = [threading.Event() for _ in range(len(held) + 1)]
    gated = [step for gate, event in zip(gates, [*held, "".join(end)], strict=True) for step in (gate, event)]
    provider.script(Reply.stream([*text, *gated]))
    with http.stream(**posting(gateway, dialect, streamed=True)) as response:
        chunks, received = response.iter_text(), ""
        while not received.endswith(("\n\n", "\r\n\r\n")) or dialect.read_stream(received).text != SAID:
            received += next(chunks)
        # The provider sends nothing more until the client has had bytes for its last event.
        for gate in gates[:-1]:
            gate.set()
            received += next(chunks)
        assert payment.id not in received
        gates[-1].set()
        received += "".join(chunks)
    assert meaning(dialect.read_stream(received).calls) == meaning([payment])
    keep_alive = {"anthropic": "event: ping", "gemini": "\n\n\n"}.get(dialect.NAME, ": keep-alive")
    assert received.replace("\r\n", "\n").count(keep_alive) >= len(held)


def test_no_byte_of_a_denied_batch_arrives(gateway, provider, dialect, streamed):
    calls = [transfer(SMALL), transfer(REFUSED)]
    provider.script(model_says(*calls, dialect=dialect, streamed=streamed))
    response = post(gateway, dialect, streamed)
    assert_withheld(response, *calls)
    assert "above the limit" in read(response, dialect).error
    if not streamed:
        assert (response.status_code, response.headers["x-should-retry"]) == (400, "false")


def test_a_stream_that_ends_inside_a_call_is_an_error(gateway, provider, dialect):
    text, rest = around_the_call(dialect, payment := transfer(SMALL))
    provider.script(Reply.stream([*text, *rest[:2][: len(rest) - 1]]))
    response = post(gateway, dialect, streamed=True)
    assert_withheld(response, payment)
    assert "ended before a tool call was finished" in read(response, dialect).error


def test_a_provider_that_dies_inside_a_call_releases_nothing(gateway, provider):
    text, rest = around_the_call(openai_chat, payment := transfer(SMALL))
    provider.script(Reply.stream([*text, *rest[:4], gate := threading.Event(), HANG_UP]))
    received = []
    with http.stream(**posting(gateway, streamed=True)) as response:
        gate.set()
        try:
            received.extend(response.iter_text())
        except httpx.TransportError:
            pass  # Envoy resets the client's stream; `serve` ends it with an error event.
        else:
            assert openai_chat.read_stream("".join(received)).error
    assert payment.id not in "".join(received)


def test_a_cut_inside_a_character_changes_nothing(gateway, provider, dialect):
    payment = transfer(SMALL, memo="十月房租")
    body = "".join(dialect.stream(Scenario(text="好的，請稍候。", calls=[payment]))).encode()
    cuts = [0, body.index("好".encode()) + 1, body.index("房".encode()) + 2, len(body)]
    provider.script(Reply.stream([body[start:end] for start, end in pairwise(cuts)], delay=0.02))
    answer = read(post(gateway, dialect, streamed=True), dialect)
    assert (answer.text, meaning(answer.calls)) == ("好的，請稍候。", meaning([payment]))


@pytest.mark.parametrize("media_type", ["application/json", "text/plain", "Text/Event-Stream; charset=utf-8"])
def test_a_mislabelled_reply_is_still_checked(gateway, provider, streamed, media_type):
    reply = model_says(payment := transfer(REFUSED), streamed=streamed)
    reply.headers["content-type"] = media_type
    provider.script(reply)
    assert_withheld(post(gateway, streamed=streamed), payment)
    assert len(provider.requests) == 1
