"""`Guard`: its checks, and how it loads a policy."""

import asyncio
import contextvars
import json
import threading

import pytest

from python.samples import BAD, GOOD, HIJACKED, INJECTION, LIMIT, PLACEHOLDER, TAIWAN_ID, TASK
from support.dialects import MODEL_DIALECTS, Scenario
from toolrail import Approval, Guard, PolicyError, UncheckedRoute

HUMAN = "- {tool: pay, policy: {require_human: true}}"


async def test_a_call(guard_with, run):
    guard = guard_with(LIMIT)
    allowed = await run(guard, "check_call", "transfer_funds", GOOD)
    assert allowed and allowed.value is GOOD and allowed.refusal is None
    denied = await run(guard, "check_call", "transfer_funds", json.dumps(BAD), call_id="c7")
    assert not denied and (denied.outcome, denied.value) == ("deny", None)
    assert denied.refusal["error"] == "blocked_by_policy"
    assert [(each["rule"], each["call_id"]) for each in denied.report["findings"]] == [("max", "c7")]


@pytest.mark.parametrize(
    "arguments", [{"amount": float("nan")}, {"amount": 1, "note": "\ud83d"}, '{"amount":900000,"amount":1}']
)
def test_arguments_that_parsers_read_differently_are_denied(guard_with, arguments):
    check = guard_with(LIMIT).check_call("transfer_funds", arguments)
    assert [finding["rule"] for finding in check.report["findings"]] == ["malformed_arguments"] and not check


@pytest.mark.parametrize("encode", [dict, json.dumps])
def test_redacted_arguments_keep_their_form(guard_with, encode):
    guard = guard_with(
        "{output_rails: {action: redact}, tools: [{tool: f, policy: {a: {output_scan: true}}}]}"
    )
    value = guard.check_call("f", encode({"a": TAIWAN_ID, "n": 2**70})).value
    assert type(value) is type(encode({})) and TAIWAN_ID not in str(value) and str(2**70) in str(value)


@pytest.mark.parametrize("dialect", MODEL_DIALECTS)
def test_a_call_with_its_conversation(guard_with, dialect):
    guard = guard_with("- {tool: pay, policy: {to_account: {origin: [user]}}}")
    history = {
        "request": json.loads(MODEL_DIALECTS[dialect].request(Scenario(user=TASK))),
        "dialect": dialect,
    }
    assert guard.check_call("pay", GOOD, **history)
    assert not guard.check_call("pay", HIJACKED, **history)
    assert "unknown origin" in guard.check_call("pay", GOOD).refusal["message"]


async def test_results_descriptions_and_memory(run):
    guard = Guard()
    assert (await run(guard, "scan_result", "f", {"n": 1, "a": INJECTION})).value == {
        "n": 1,
        "a": PLACEHOLDER,
    }
    assert (await run(guard, "scan_description", "f", INJECTION)).value == PLACEHOLDER
    assert await run(guard, "check_memory_write", "Prefers tea.")
    assert not await run(guard, "check_memory_write", INJECTION)
    assert not await run(guard, "check_memory_write", f"客戶證號{TAIWAN_ID}已核對")
    assert (await run(guard, "scan_memory_read", INJECTION)).value == PLACEHOLDER
    private = await run(guard, "scan_memory_read", INJECTION, shared=False)
    assert private.value == INJECTION and private.report["skipped"][0]["kind"] == "private_memory"


async def test_a_local_approver_gets_the_exact_call(guard_with, run):
    guard, asked = guard_with(HUMAN, local_approval=True), []

    def approver(request):
        asked.append(request)
        return Approval(len(asked) == 1, "night-shift")

    approved = await run(guard, "check_call", "pay", GOOD, approver=approver)
    assert approved and approved.report["decisions"][0]["by"] == "night-shift"
    assert (await run(guard, "check_call", "pay", GOOD, approver=approver)).outcome == "deny"
    assert (asked[0].tool, json.loads(asked[0].arguments)) == ("pay", GOOD)
    unasked = await run(guard, "check_call", "pay", GOOD)
    assert not unasked and unasked.outcome == "review"


async def test_a_local_approver_has_the_callers_context_and_its_exception_is_raised(guard_with, run):
    user = contextvars.ContextVar("user")
    user.set("alice")

    def approver(request):
        raise LookupError(f"{user.get()} is away")

    with pytest.raises(LookupError, match="alice is away"):
        await run(guard_with(HUMAN, local_approval=True), "check_call", "pay", GOOD, approver=approver)


async def test_many_local_approvals_wait_at_once(guard_with):
    guard, all_asked = guard_with(HUMAN, local_approval=True), threading.Barrier(40)

    def approver(request):
        all_asked.wait(60)
        return Approval(True, by="alice")

    assert all(await asyncio.gather(*(guard.acheck_call("pay", GOOD, approver=approver) for _ in range(40))))


@pytest.mark.parametrize("approval", ["approvers: 2", "exclude_principal: true"])
def test_a_local_approver_cannot_stand_for_named_people(guard_with, approval):
    with pytest.raises(PolicyError, match="this host can only ask its own user"):
        guard_with(f"- {{tool: pay, action: review, approval: {{{approval}}}}}", local_approval=True)


def test_a_replay_reports_review_and_passes(guard_with):
    check = guard_with(HUMAN, live=False).check_call("pay", GOOD)
    assert check and check.outcome == "review"


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ("- {tool: f, policy: {q: {max_length: 5}}}", r"(?s)policy-0.yaml:1.*did you mean `max_len`"),
        ("- {tool: f, policy: {q: {allowlist_ref: payees}}}", "there is no list `payees`"),
        (HUMAN, "no `approver` service"),
        (
            "services: {judge: {url: 'http://127.0.0.1:1/v1', model: j, api_key_env: NO_SUCH_KEY}}",
            "NO_SUCH_KEY",
        ),
    ],
)
def test_a_policy_mistake_raises_its_diagnostic(guard_with, policy, words):
    with pytest.raises(PolicyError, match=words):
        guard_with(policy)


def test_a_missing_policy_is_named(tmp_path):
    with pytest.raises(PolicyError, match="can't read .*absent.yaml"):
        Guard(tmp_path / "absent.yaml")


def test_lists_are_read_beside_the_policy(guard_with, tmp_path):
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists/payees.txt").write_text("台北分行\n")
    guard = guard_with("- {tool: f, policy: {to: {allowlist_ref: payees}}}")
    assert guard.check_call("f", {"to": "台北分行"}) and not guard.check_call("f", {"to": "other"})


def test_routes():
    guard = Guard()
    assert guard.route("POST", "/v1/messages") == "anthropic"
    assert guard.route("GET", "/v1/models") is None
    with pytest.raises(UncheckedRoute, match="exempt_routes"):
        guard.route("POST", "/v1/batches")
    with pytest.raises(ValueError, match="unknown dialect"):
        guard.exchange("openai")


def test_a_store_is_opened_at_once(tmp_path):
    Guard(store=tmp_path / "sessions.db")
    assert (tmp_path / "sessions.db").read_bytes().startswith(b"SQLite format 3")
    with pytest.raises(PolicyError, match="can't open the store"):
        Guard(store=tmp_path / "absent/sessions.db")
