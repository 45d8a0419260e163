"""A process may fork, be interrupted or exit at any moment. Each test runs a program of its own."""

import json
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from python.samples import HIJACKED, INJECTION, SLOW_POLICY, SLOW_TEXT
from support.mocks import Judge
from support.paths import ROOT

PRELUDE = """
import asyncio, logging, os, sys, threading, time, toolrail

logging.disable(logging.WARNING)

def in_child(work):
    # The child exits as a program does, so that it also lets go of all that it inherited.
    if os.fork() == 0:
        work()
        sys.exit()
    assert os.wait()[1] == 0

def say(*words):
    print(*words, flush=True)
"""


@contextmanager
def started(program, *arguments):
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", PRELUDE + program, *arguments]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, cwd=ROOT / "host/python/src", text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def lines_of(process, text=""):
    """What a program prints from now on. It must end cleanly."""
    said, errors = process.communicate(text, timeout=120)
    assert (process.returncode, errors) == (0, "")
    return said.splitlines()


@pytest.fixture
def judge():
    with Judge() as judge:
        yield judge


@pytest.fixture
def judged(policy_file, judge):
    services = {"judge": {"url": judge.base_url, "model": "j", "timeout_ms": 600_000}}
    tools = [
        {"tool": "pay", "policy": {"require_l3": True}},
        {"tool": "wipe", "policy": {"require_human": True}},
    ]
    return policy_file(json.dumps({"services": services, "tools": tools}))


def hold_a_reply(judge):
    """The judge won't answer its next request. The event is set when that request has come."""
    asked = threading.Event()
    judge.script(lambda request: (asked.set(), Judge.allows(before=(threading.Event(),)))[1])
    return asked


def test_the_deadline_holds_after_a_fork(policy_file):
    program = """
guard, text = toolrail.Guard(sys.argv[1], deadline_seconds=2), sys.stdin.read()
guard.scan_result("read", "Sunny.")

def child():
    say(guard.scan_result("read", text).refusal["message"], guard.scan_result("read", "Sunny.").outcome)

in_child(child)
"""
    with started(program, policy_file(SLOW_POLICY)) as process:
        assert lines_of(process, SLOW_TEXT)[0].endswith("deadline of 2000 ms allow")


def test_each_process_has_its_own_connections(judged, judge):
    program = """
def pay(number):
    plain = guard.check_call("pay", {"n": number})
    say(plain.outcome, asyncio.run(guard.acheck_call("pay", {"m": number})).outcome)

in_child(lambda: say(toolrail.Guard().check_call("pay", {}).outcome))
guard = toolrail.Guard(sys.argv[1], local_approval=True)
in_child(lambda: pay(1))
pay(2)
in_child(lambda: (pay(3), in_child(lambda: pay(4))))
pay(5)
"""
    with started(program, judged) as process:
        assert lines_of(process) == ["allow"] + ["allow allow"] * 5
    first, parent, child, grandchild, parent_again = (each.client_port for each in judge.requests[::2])
    assert len({first, parent, child, grandchild}) == 4 and parent_again == parent


def test_a_fork_and_an_exit_while_another_thread_is_in_a_check(policy_file):
    program = """
guard = toolrail.Guard(sys.argv[1], deadline_seconds=600, threads=1)
exchange = guard.exchange("event")
threading.Thread(target=guard.scan_result, args=("read", sys.stdin.read()), daemon=True).start()
while exchange._guest.is_ready():
    time.sleep(0.01)
in_child(lambda: say(guard.scan_result("read", "Sunny.").outcome))
"""
    with started(program, policy_file(SLOW_POLICY)) as process:
        assert lines_of(process, SLOW_TEXT) == ["allow"]


def test_forks_among_busy_threads(judged):
    program = """
guard = toolrail.Guard(sys.argv[1], local_approval=True)

def pay():
    return guard.check_call("pay", {"at": time.time()}).outcome

def keep_paying():
    while pay() == "allow":
        pass
    say("a thread of the parent failed")

for _ in range(3):
    threading.Thread(target=keep_paying, daemon=True).start()
for _ in range(10):
    in_child(lambda: say(pay()))
"""
    with started(program, judged) as process:
        assert lines_of(process) == ["allow"] * 10


def test_a_child_keeps_the_policy_as_it_was_loaded_but_no_open_exchange(policy_file, tmp_path):
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists/payees.txt").write_text("alice\n")
    policy = policy_file("- {tool: pay, policy: {to: {allowlist_ref: payees}}}")
    program = """
guard = toolrail.Guard(sys.argv[1])
exchange = guard.exchange("openai-chat")
exchange.pre_call('{"messages": []}')
os.remove(sys.argv[1])
os.remove(sys.argv[2])

def child():
    say(*(guard.check_call("pay", {"to": name}).outcome for name in ("alice", "bob")))
    try:
        exchange.post_call('{"choices": []}')
    except toolrail.GuardError as error:
        say(error)

in_child(child)
say(exchange.post_call('{"choices": []}').outcome)
"""
    with started(program, policy, tmp_path / "lists/payees.txt") as process:
        calls, error, parent = lines_of(process)
    assert (calls, parent) == ("allow deny", "allow") and "forked process" in error


def test_a_child_catches_up_at_its_first_check_and_then_follows_the_file(policy_file):
    program = """
from pathlib import Path
path, guard = Path(sys.argv[1]), toolrail.Guard(sys.argv[1])

def allow_up_to(amount, guard):
    path.write_text(f"- {{tool: pay, policy: {{amount: {{max: {amount}}}}}}}")
    while guard.check_call("pay", {"amount": amount + 1}):
        time.sleep(0.02)

def child():
    allow_up_to(50, toolrail.Guard(path))
    say(guard.check_call("pay", {"amount": 51}).outcome)
    allow_up_to(10, guard)
    in_child(lambda: say(guard.check_call("pay", {"amount": 11}).outcome))

in_child(child)
"""
    with started(program, policy_file("- {tool: pay, policy: {amount: {max: 100}}}")) as process:
        assert lines_of(process) == ["deny", "deny"]


def test_all_guards_share_one_thread_that_ends_with_the_last(policy_file):
    program = """
def watchers():
    return [each for each in threading.enumerate() if each.name == "toolrail-reload"]

guards = [toolrail.Guard(sys.argv[1]) for _ in range(20)]
[watcher] = watchers()
del guards
watcher.join()
guard = toolrail.Guard(sys.argv[1])
say(len(watchers()))
"""
    with started(program, policy_file("[]")) as process:
        assert lines_of(process) == ["1"]


@pytest.mark.parametrize(("store", "in_parent"), [("memory", "allow"), ("{folder}/sessions.db", "review")])
def test_a_child_has_its_parents_sessions_and_a_file_shares_its_own(tmp_path, store, in_parent):
    program = f"""
guard = toolrail.Guard(store=sys.argv[1])
guard.scan_result("read", {INJECTION!r}, session="parent's")

def child():
    say(guard.check_call("pay", {HIJACKED}, session="parent's").outcome)
    guard.scan_result("read", {INJECTION!r}, session="child's")

in_child(child)
say(guard.check_call("pay", {HIJACKED}, session="child's").outcome)
"""
    with started(program, store.format(folder=tmp_path)) as process:
        assert lines_of(process) == ["review", in_parent]


def test_ctrl_c_hangs_up_on_the_service(judged, judge):
    program = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
guard = toolrail.Guard(sys.argv[1], local_approval=True)
try:
    guard.check_call("pay", {})
except KeyboardInterrupt:
    sys.stdin.read()
    say(guard.check_call("pay", {}).outcome)
"""
    asked = hold_a_reply(judge)
    with started(program, judged) as process:
        assert asked.wait(60)
        process.send_signal(signal.SIGINT)
        assert judge.requests[0].abandoned.wait(60)
        assert lines_of(process) == ["allow"]


def test_the_interpreter_exits_with_waits_in_flight(judged, judge):
    program = """
guard, is_asked = toolrail.Guard(sys.argv[1], local_approval=True), threading.Event()

def never_answer(request):
    is_asked.set()
    threading.Event().wait()

loop = asyncio.new_event_loop()
threading.Thread(target=loop.run_forever, daemon=True).start()
asyncio.run_coroutine_threadsafe(guard.acheck_call("pay", {}), loop)
threading.Thread(target=lambda: guard.check_call("wipe", {}, approver=never_answer), daemon=True).start()
is_asked.wait()
say(sys.stdin.read())
"""
    asked = hold_a_reply(judge)
    with started(program, judged) as process:
        assert asked.wait(60)
        assert lines_of(process, "done") == ["done"]
