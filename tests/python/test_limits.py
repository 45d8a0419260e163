"""Past a limit the traffic stops with its cause named, and the next check works."""

import asyncio
import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from python.samples import BAD, GOOD, HIJACKED, INJECTION, LIMIT, PLACEHOLDER, SLOW_POLICY, SLOW_TEXT, TASK
from support.dialects import Call, Result, Scenario, openai_chat
from toolrail import Guard, GuardError

MIB = 2**20


def prose(size):
    """Every line differs, so that no cache shortens the scan."""
    return "".join(f"The river stood at {number} centimetres that day.\n" for number in range(size // 40))[
        :size
    ]


def request_of(size):
    return openai_chat.request(Scenario(results=[Result(Call("read"), prose(size))]))


def assert_stopped(verdict, status, words):
    assert (verdict.outcome, verdict.action, verdict.status) == ("error", "respond", status)
    assert words in json.loads(verdict.body)["error"]["message"]


def test_a_body_at_the_limit_is_read_to_its_end():
    body = openai_chat.request(Scenario(results=[Result(Call("read"), [prose(30 * MIB), INJECTION])]))
    with Guard(deadline_seconds=120).exchange("openai-chat") as exchange:
        verdict = exchange.pre_call(body.ljust(32 * MIB))
    assert verdict.action == "replace" and PLACEHOLDER in verdict.body.rstrip()[-200:]


@pytest.mark.parametrize("filler", [" ", "字"], ids=["ascii", "wide"])
def test_a_body_over_the_limit_is_refused(filler):
    body = openai_chat.request(Scenario(user=filler * (32 * MIB // len(filler.encode()))))
    with Guard().exchange("openai-chat") as exchange:
        assert_stopped(exchange.pre_call(body), 413, "32 MiB")


def test_the_deadline_stops_a_check(guard_with):
    guard = guard_with(SLOW_POLICY, deadline_seconds=2)
    with guard.exchange("openai-chat") as exchange:
        body = openai_chat.request(Scenario(results=[Result(Call("read"), SLOW_TEXT)]))
        assert_stopped(exchange.pre_call(body), 400, "deadline of 2000 ms")
    assert guard.scan_result("read", INJECTION).value == PLACEHOLDER


def test_the_memory_limit_stops_a_check():
    guard = Guard(memory_mib=16)
    with guard.exchange("openai-chat") as exchange:
        assert_stopped(exchange.pre_call(request_of(20 * MIB)), 400, "memory cap of 16 MiB")
    assert guard.scan_result("read", INJECTION).value == PLACEHOLDER


def test_an_exchange_keeps_its_history_when_another_is_stopped(guard_with):
    guard = guard_with(SLOW_POLICY, deadline_seconds=2)
    with guard.exchange("openai-chat") as first, guard.exchange("openai-chat") as second:
        for exchange in (first, second):
            exchange.pre_call(openai_chat.request(Scenario(user=TASK)))
        assert guard.scan_result("read", SLOW_TEXT).outcome == "error"
        assert first.post_call(openai_chat.response(Scenario(calls=[Call("pay", GOOD)]))).outcome == "allow"
        list(second.stream(openai_chat.stream(Scenario(calls=[Call("pay", HIJACKED)]))))
        assert "did not come from the user" in second.verdict.report["findings"][0]["message"]


def test_open_exchanges_dont_add_up_to_the_memory_limit():
    guard, body = Guard(memory_mib=8, threads=1), openai_chat.request(Scenario(user=prose(MIB // 2)))
    # So many must share the pool's instances, and one instance can't hold a 64th of them.
    exchanges = [guard.exchange("openai-chat") for _ in range(64 * 10)]
    assert {exchange.pre_call(body).outcome for exchange in exchanges} == {"allow"}


def test_forgotten_exchanges_are_freed():
    guard, body = Guard(memory_mib=32), openai_chat.request(Scenario(user=prose(MIB)))
    assert {guard.exchange("openai-chat").pre_call(body).outcome for _ in range(100)} == {"allow"}


def test_monitor_mode_forwards_what_it_cant_read(guard_with):
    with guard_with("mode: monitor").exchange("openai-chat") as exchange:
        verdict = exchange.pre_call(b"\xff")
    assert (verdict.outcome, verdict.action) == ("error", "forward")


@pytest.mark.parametrize("form", ["plain", "async"])
async def test_monitor_mode_doesnt_cut_a_stream_that_it_cant_read(guard_with, form):
    chunks = [b"data: \xe5\x8f", b"\xb0\xff\n\n", b"data: more\n\n\xe5"]

    async def upstream():
        for chunk in chunks:
            yield chunk

    with guard_with("mode: monitor").exchange("openai-chat") as exchange:
        sent = (
            list(exchange.stream(chunks))
            if form == "plain"
            else [t async for t in exchange.astream(upstream())]
        )
    assert "".join(sent) == "data: 台\ufffd\n\ndata: more\n\n\ufffd"
    assert (exchange.verdict.outcome, exchange.verdict.action) == ("error", "forward")


def test_invalid_utf8_is_refused():
    with Guard().exchange("openai-chat") as exchange:
        assert_stopped(exchange.pre_call('{"messages": ["\ud83d"]}'), 400, "UTF-8")
    with Guard().exchange("openai-chat") as exchange:
        assert_stopped(exchange.pre_call(b'{"messages": ["\xff"]}'), 400, "UTF-8")
    with Guard().exchange("openai-chat") as exchange:
        assert "UTF-8" in openai_chat.read_stream("".join(exchange.stream([b"data: \xe5"]))).error


def test_a_stream_may_be_cut_inside_a_character():
    stream = "".join(
        openai_chat.stream(Scenario(text="你好", calls=[Call("post", {"text": "台北"})]))
    ).encode()
    with Guard().exchange("openai-chat") as exchange:
        answer = openai_chat.read_stream("".join(exchange.stream(bytes([byte]) for byte in stream)))
    assert (answer.text, json.loads(answer.calls[0].arguments)) == ("你好", {"text": "台北"})


async def test_a_long_scan_leaves_the_event_loop_free():
    scan, turns = asyncio.create_task(Guard().ascan_result("read", prose(2 * MIB))), 0
    while not scan.done():
        turns += 1
        await asyncio.sleep(0)
    # A scan on the loop would be over in its first turn.
    assert scan.result() and turns > 2


async def test_a_short_check_doesnt_make_the_loop_wait_for_a_long_one(guard_with):
    guard = guard_with(SLOW_POLICY, deadline_seconds=2, threads=1)
    probe, long = guard.exchange("event"), asyncio.create_task(guard.ascan_result("read", SLOW_TEXT))
    while probe._guest.is_ready():
        await asyncio.sleep(0)
    short = asyncio.create_task(guard.ascan_result("read", "Sunny."))
    await asyncio.sleep(0)
    assert not short.done()
    assert await short and (await long).outcome == "error"


def test_a_closed_exchange_checks_nothing_more():
    with Guard().exchange("openai-chat") as exchange:
        exchange.pre_call(openai_chat.request(Scenario(user=TASK)))
    with pytest.raises(GuardError, match="closed"):
        exchange.post_call(openai_chat.response(Scenario(text="Done.")))


def test_threads_get_their_own_verdicts(guard_with):
    guard = guard_with(LIMIT, threads=2)

    def check(number):
        arguments = BAD if number % 2 else GOOD
        return guard.check_call("transfer_funds", arguments, principal=f"user-{number}").outcome

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(check, range(1000))) == ["allow", "deny"] * 500


async def test_cancelled_checks_dont_harm_a_stream_in_their_instance():
    guard, events = Guard(threads=1), openai_chat.stream(Scenario(text="Done, and all is well."))

    async def cancel_a_check(request):
        with guard.exchange("openai-chat") as exchange, contextlib.suppress(TimeoutError):
            await exchange.apre_call(request)
            await asyncio.wait_for(exchange.apost_call(openai_chat.response(Scenario(text=request))), 0.001)

    async def upstream():
        for number, event in enumerate(events):
            await asyncio.gather(*(cancel_a_check(request_of(100_000 + 9 * number + n)) for n in range(8)))
            yield event

    with guard.exchange("openai-chat") as exchange:
        sent = [text async for text in exchange.astream(upstream())]
    assert openai_chat.read_stream("".join(sent)).text == "Done, and all is well."
