"""`host-runner test`, and the starter policies."""

import json

import pytest
import yaml

from support.cli import POLICIES, STARTERS, host_runner, transfer, write


@pytest.fixture
def run(tmp_path):
    policy = write(tmp_path / "pay.yaml", "[{tool: transfer_funds, policy: {amount: {min: 1, max: 100}}}]")

    def run(*cases, status):
        write(tmp_path / "pay.test.yaml", json.dumps(cases))
        return host_runner("test", policy, status=status)

    return run


def test_each_starter_passes_its_cases_once():
    assert [policy.stem for policy in STARTERS] == ["bank", "coding", "github", "office"]
    cases = sum(len(yaml.safe_load(policy.with_suffix(".test.yaml").read_text())) for policy in STARTERS)
    tools = yaml.safe_load((POLICIES / "coding.yaml").read_text())["tools"]
    (shell,) = (
        entry["policy"]["command"]["shell"] for entry in tools if "command" in entry.get("policy", {})
    )
    for rule in shell["rules"]:
        assert rule["message"] and rule["examples"]
        for examples in (rule["examples"], rule.get("counterexamples", [])):
            cases += len(examples) if isinstance(examples, list) else 1
    done = host_runner("test", *POLICIES.glob("*.yaml"))
    assert done.stdout == f"{cases} cases: {cases} passed, 0 failed\n"


def test_the_examples_of_shell_rules_are_cases(tmp_path):
    rule = {
        "name": "push",
        "command": "git push",
        "examples": ["git push", "git pull"],
        "counterexamples": "env git push",
    }
    policy = write(
        tmp_path / "p.yaml", json.dumps([{"tool": "sh", "policy": {"line": {"shell": {"rules": [rule]}}}}])
    )
    output = host_runner("test", policy, status=1).stdout
    assert "`push` doesn't match its example\n  git pull" in output
    assert "`push` matches its counterexample\n  env git push" in output
    assert "3 cases: 1 passed, 2 failed" in output


def test_no_starter_has_a_warning():
    assert host_runner("validate", *STARTERS).stdout.count(", 0 warnings\n") == len(STARTERS)


@pytest.mark.parametrize(
    ("expectation", "says"),
    [
        ({"expect": "allow"}, "expected allow, got deny"),
        ({"expect": "deny", "rule": "min"}, "expected deny with rule `min`"),
        ({"expect": "deny", "rule": "max", "path": "memo"}, "with path `memo`"),
    ],
)
def test_a_failure_shows_what_was_expected_and_found(run, expectation, says):
    output = run(
        transfer(900, name="large", **expectation), transfer(5, name="small", expect="allow"), status=1
    ).stdout
    assert "pay.test.yaml: large" in output
    assert says in output
    assert "`amount` is above the limit of 100" in output
    assert "2 cases: 1 passed, 1 failed" in output


@pytest.mark.parametrize(
    ("cases", "says"),
    [
        ([], "has no cases"),
        ([transfer(900, name="large", expect="deny", rules="min")], "unknown key `rules`"),
        ([transfer(900, name="large", expect="denied")], "denied"),
        ([transfer(900, name="large")], "expect"),
    ],
)
def test_a_mistake_in_the_cases_is_no_pass(run, cases, says):
    assert says in run(*cases, status=2).stderr


def test_a_policy_without_cases_says_where_they_belong(tmp_path):
    assert "lone.test.yaml" in host_runner("test", write(tmp_path / "lone.yaml", "[]"), status=2).stderr
