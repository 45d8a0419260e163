"""Approvals in the hosts that run beside an agent. Each holds only for its own caller and place."""

import json
import re

import pytest

from stdio.wrapper import Wrapper
from support.cli import write
from support.hooks import Hook
from support.process import SUBMIT_TOKEN
from toolrail import Guard


@pytest.fixture
def policy_with(approval_service, tmp_path):
    def policy_with(**timing):
        approver = {"url": approval_service.url, "token_file": str(write(tmp_path / "token", SUBMIT_TOKEN))}
        tools = [{"tool": "*", "policy": {"require_human": True}}]
        return json.dumps({"tools": tools, "services": {"approver": approver | timing}})

    return policy_with


def approve(person, refusal):
    person.decide(re.search(r"is pending, as request (\w+)", refusal)[1], "approve").raise_for_status()


def test_the_hook_says_where_a_call_is_pending_and_an_approval_is_for_one_folder(
    policy_with, person, tmp_path
):
    hook = Hook(
        "codex", tmp_path, "--policy", write(tmp_path / "guard.yaml", policy_with()), "--deadline-ms", "2500"
    )
    (hook.workspace / "other").mkdir()
    approve(person, hook.shell("make clean").text)
    assert hook.shell("make clean", cwd=str(hook.workspace / "other")).decision == "deny"
    assert hook.shell("make clean").decision == "pass"


def test_an_approval_is_for_one_wrapped_server(policy_with, person, tmp_path):
    def wrapper(name):
        (tmp_path / name).mkdir(exist_ok=True)
        return Wrapper(tmp_path / name, policy_with(wait_ms=0), "--session", "shared", home=tmp_path)

    with wrapper("test") as test, wrapper("live") as live:
        approve(person, test.call()[0])
        assert "is pending" in live.call()[0]
    with wrapper("test") as restarted:
        assert restarted.call()[1] is False


def test_an_approval_is_for_the_subject_of_the_claims(policy_with, person, tmp_path):
    guard = Guard(write(tmp_path / "guard.yaml", policy_with(wait_ms=0)))
    approve(person, json.dumps(guard.check_call("pay", {}, claims={"sub": "ann", "exp": 1}).report))
    assert guard.check_call("pay", {}, claims={"sub": "bob", "exp": 1}).outcome == "review"
    assert guard.check_call("pay", {}, claims={"sub": "ann", "exp": 2}).outcome == "allow"
