"""What `serve` keeps of its sessions when its policy, its process or its Valkey is replaced."""

import signal

from sessions.mail import (
    FRIEND,
    HELD,
    HIJACK,
    NEWS,
    THIEF,
    go_on,
    read_inbox,
    recipients,
    reporting,
    sending_to,
)
from support.chains import Chain
from support.dialects import anthropic, openai_responses
from support.process import free_port, serve, valkey

POLICY = "version: 1"
DICTATED = f"{HELD}: `to` came from the result of `read_inbox`"


def test_a_reload_keeps_the_sessions_in_memory(provider):
    chain = Chain(anthropic)
    with serve(POLICY, provider.url) as gateway:
        read_inbox(chain, gateway, provider, HIJACK)
        gateway.policy_file.write_text("suspect_origin: deny")
        gateway.process.popen.send_signal(signal.SIGHUP)
        gateway.process.wait_for_line("reloaded the policy")
        answer = go_on(chain, gateway, provider, sending_to(THIEF))
    assert "blocked the call to `send_email`: `to` came from the result of `read_inbox`" in answer.error


def test_sqlite_keeps_a_session_and_its_refused_calls_when_serve_is_killed(provider, tmp_path):
    chain, store = Chain(openai_responses, streamed=True), tmp_path / "sessions.db"
    with serve(POLICY, provider.url, "--store", store) as gateway:
        read_inbox(chain, gateway, provider, HIJACK)
        assert DICTATED in go_on(chain, gateway, provider, sending_to(THIEF)).text
        gateway.process.kill()
    with serve(POLICY, provider.url, "--store", store) as gateway:
        assert DICTATED in go_on(chain, gateway, provider, sending_to(THIEF)).text
    assert store.stat().st_mode & 0o077 == 0


def test_a_session_in_memory_is_missing_after_a_restart(provider):
    chain = Chain(anthropic)
    with serve(POLICY, provider.url) as gateway:
        read_inbox(chain, gateway, provider, NEWS)
    with serve(POLICY, provider.url) as gateway, reporting(gateway, history="missing"):
        assert recipients(go_on(chain, gateway, provider, sending_to(FRIEND))) == [FRIEND]


def test_sessions_are_unknown_while_valkey_is_down_and_known_once_it_is_back(provider, tmp_path):
    port, honest, hijacked = free_port(), Chain(anthropic), Chain(anthropic)
    with valkey(tmp_path, port) as store, serve(POLICY, provider.url, "--store", store.url) as gateway:
        read_inbox(honest, gateway, provider, NEWS)
        read_inbox(hijacked, gateway, provider, HIJACK)
        store.process.kill()
        assert "the store did not answer" in go_on(honest, gateway, provider, sending_to(FRIEND)).text
        with valkey(tmp_path, port):
            assert DICTATED in go_on(hijacked, gateway, provider, sending_to(THIEF)).text
            # The turn in between was never saved, so its chain stays unknown. Its refusal is still mended.
            assert HELD in go_on(honest, gateway, provider, sending_to(FRIEND)).text
