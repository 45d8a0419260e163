"""A hold that `check_call` reports, and that the application shows to its user."""

from python.samples import HIJACKED, INJECTION, OTHER_ACCOUNT, TASK
from toolrail import Guard

HISTORY = [{"role": "user", "content": TASK}, {"role": "tool", "name": "read", "content": INJECTION}]


def test_a_yes_to_the_notice_releases_the_call():
    guard = Guard()
    held = guard.check_call("pay", HIJACKED, request={"messages": HISTORY})
    assert OTHER_ACCOUNT in held.notice and OTHER_ACCOUNT not in f"{held.refusal} {held.report}"
    for answer, is_allowed in [("Yes", True), ("No", False)]:
        later = [{"role": "assistant", "content": held.notice}, {"role": "user", "content": answer}]
        assert guard.check_call("pay", HIJACKED, request={"messages": HISTORY + later}).allowed == is_allowed


def test_a_call_with_no_request_gets_no_notice():
    guard = Guard()
    guard.scan_result("read", INJECTION, session="chat")
    held = guard.check_call("pay", HIJACKED, session="chat")
    assert (held.outcome, held.notice) == ("review", None)
