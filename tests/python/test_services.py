"""The HTTP calls that the host makes for the guest."""

import asyncio
import json
import ssl
import subprocess
import sys
import threading

import pytest

from support.dialects import Call, Scenario, openai_chat
from support.mocks import HANG_UP, Judge, MockServer, Reply
from toolrail import PolicyError


@pytest.fixture
def judge():
    with Judge() as judge:
        yield judge


@pytest.fixture
def judged(guard_with, judge):
    def load(threads=None, **settings):
        services = {"judge": {"url": judge.base_url, "model": "j", **settings}}
        policy = {"services": services, "tools": [{"tool": "pay", "policy": {"require_l3": True}}]}
        return guard_with(json.dumps(policy), threads=threads)

    return load


def tokens(judge):
    return [request.headers["authorization"] for request in judge.requests]


def test_the_key_comes_from_the_environment(judged, judge, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", "first")
    assert judged(api_key_env="JUDGE_KEY").check_call("pay", {})
    assert tokens(judge) == ["Bearer first"]


@pytest.mark.parametrize("source", ["token_file", "token_command"])
def test_a_refused_token_is_fetched_again(judged, judge, tmp_path, source):
    path = tmp_path / "token"
    command = [sys.executable, "-c", f"print(open({str(path)!r}).read())"]
    guard = judged(**{source: str(path) if source == "token_file" else command})
    path.write_text("first\n")
    assert guard.check_call("pay", {"n": 1})
    path.write_text("second\n")
    judge.script(Reply.json({}, 401))
    assert guard.check_call("pay", {"n": 2})
    assert tokens(judge) == ["Bearer first", "Bearer first", "Bearer second"]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply.json({}, 500), "status 500"),
        (Reply(before=(HANG_UP,)), "could not be reached"),
        (Reply(b"\xff"), "unreadable"),
        (Reply(b" " * 5 * 2**20), "unreadable"),
    ],
)
def test_a_failed_service_denies(judged, judge, reply, words):
    judge.script(reply)
    assert words in judged().check_call("pay", {}).refusal["message"]


def test_a_failed_call_is_logged_without_its_token(judged, judge, tmp_path, caplog):
    (path := tmp_path / "token").write_text("hunter2\nsecond line")
    assert not judged(token_file=str(path)).check_call("pay", {})
    assert not judged(token_file=str(tmp_path / "absent")).check_call("pay", {})
    with judge.down():
        assert not judged().check_call("pay", {})
    warnings = [each for each in caplog.messages if each.startswith("the call to the `judge` service failed")]
    assert "absent" in warnings[1] and "refused" in warnings[2] and "hunter2" not in caplog.text


def test_an_empty_key_is_a_policy_error(judged, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", " ")
    with pytest.raises(PolicyError, match="JUDGE_KEY"):
        judged(api_key_env="JUDGE_KEY")


def test_ssl_cert_file_names_the_certificates_to_trust(judged, judge, tmp_path, monkeypatch):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=judge -addext subjectAltName=IP:127.0.0.1"
    files = ["-addext", "basicConstraints=CA:FALSE", "-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), *files], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    judge._server.socket = context.wrap_socket(judge._server.socket, server_side=True)
    url = judge.base_url.replace("http:", "https:")
    assert not judged(url=url).check_call("pay", {})
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert judged(url=url).check_call("pay", {})


def test_the_timeout_covers_an_answer_that_trickles(judged, judge):
    judge.script(Reply.stream([" "] * 1000, delay=0.05))
    assert "timed out after 300 ms" in judged(timeout_ms=300).check_call("pay", {}).refusal["message"]


def test_a_redirect_is_not_followed(judged, judge):
    with MockServer(Judge.allows()) as elsewhere:
        judge.script(Reply(status=307, headers={"location": elsewhere.url}))
        assert not judged().check_call("pay", {})
    assert elsewhere.requests == []


def test_a_batchs_needs_are_made_at_once(judged, judge):
    both = threading.Barrier(2, timeout=5)
    judge.default = lambda request: (both.wait(), Judge.allows())[1]
    scenario = Scenario(calls=[Call("pay", {"n": number}, f"c{number}") for number in (1, 2)])
    with judged().exchange("openai-chat") as exchange:
        assert exchange.post_call(openai_chat.response(scenario)).action == "forward"


async def test_one_instance_serves_others_while_a_call_waits(judged, judge):
    guard, decided = judged(threads=1), threading.Event()
    judge.script(Judge.allows(before=(decided,)))
    waiting = asyncio.create_task(guard.acheck_call("pay", {}))
    while not judge.requests:
        await asyncio.sleep(0.01)
    assert await guard.ascan_result("read", "Sunny.") and not waiting.done()
    decided.set()
    assert await waiting


def test_one_guard_serves_loop_after_loop(judged):
    guard = judged()
    assert all(asyncio.run(guard.acheck_call("pay", {"n": number})) for number in range(3))


async def test_a_cancelled_check_hangs_up_on_the_service(judged, judge):
    judge.script(Judge.allows(before=(threading.Event(),)))
    waiting = asyncio.create_task(judged(timeout_ms=60000).acheck_call("pay", {}))
    while not judge.requests:
        await asyncio.sleep(0.01)
    waiting.cancel()
    assert await asyncio.to_thread(judge.requests[0].abandoned.wait, 10)


@pytest.mark.parametrize("form", ["plain", "async"])
async def test_a_waiting_stream_is_kept_alive(judged, judge, form):
    decided, sent = threading.Event(), []
    judge.script(Judge.allows(before=(decided,)))
    events = openai_chat.stream(Scenario(calls=[Call("pay")]))

    def note(text):
        sent.append(text)
        if judge.requests and text == ": keep-alive\n\n":
            decided.set()

    async def upstream():
        for event in events:
            yield event

    with judged().exchange("openai-chat") as exchange:
        if form == "plain":
            for text in exchange.stream(events):
                note(text)
        else:
            async for text in exchange.astream(upstream()):
                note(text)
    assert [call.name for call in openai_chat.read_stream("".join(sent)).calls] == ["pay"]


def test_the_judge_gets_the_stand_in_and_the_tool_the_value(guard_with, judge):
    services = {"judge": {"url": judge.base_url, "model": "j"}}
    tools = [{"tool": "pay", "policy": {"require_l3": True}}]
    guard = guard_with(json.dumps({"mask": ["card"], "services": services, "tools": tools}))
    record = {"card": "4111111111111111"}
    shown = guard.scan_result("get_customer", record, session="one").value
    assert guard.check_call("pay", shown, session="one").value == record
    (asked,) = (request.body.decode() for request in judge.requests)
    assert shown["card"] in asked and record["card"] not in asked
