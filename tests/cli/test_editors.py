"""`host-runner schema` and `completions`."""

import json
import subprocess

import pytest
import yaml
from jsonschema import Draft7Validator

from support.cli import STARTERS, host_runner
from support.paths import ROOT

SCHEMA = ROOT / "docs/policy.schema.json"


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(SCHEMA.read_text())
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


def test_the_committed_schema_is_fresh():
    assert SCHEMA.read_text() == host_runner("schema").stdout, (
        "run `host-runner schema > docs/policy.schema.json`"
    )


def test_the_schema_accepts_every_shipped_policy(validator):
    examples = [*ROOT.glob("examples/*/policy.yaml"), *ROOT.glob("tests/cases/policies/*.yaml")]
    for policy in STARTERS + examples:
        validator.validate(yaml.safe_load(policy.read_text()))
        validator.validate(json.loads(host_runner("bundle", policy).stdout))


@pytest.mark.parametrize(
    "policy",
    [
        "mode: monitr",
        "unknown_tool: deny",
        "[{tool: a, policy: {query: {max_length: 5}}}]",
        "[{tool: a, policy: {require_human: {amount_over: 5}}}]",
    ],
)
def test_the_schema_rejects_a_typo(validator, policy):
    assert not validator.is_valid(yaml.safe_load(policy))


@pytest.mark.parametrize("shell", ["bash", "elvish", "fish", "powershell", "zsh"])
def test_each_shell_gets_the_options(shell):
    assert "fail-on" in host_runner("completions", shell).stdout


def test_bash_completes_an_option():
    ask = """
        COMP_WORDS=(host-runner replay --fai) COMP_CWORD=2
        "$(complete -p host-runner | sed 's/.*-F \\([^ ]*\\).*/\\1/')" host-runner --fai replay
        echo "${COMPREPLY[@]}"
    """
    script = host_runner("completions", "bash").stdout + ask
    assert subprocess.run(["bash"], input=script, capture_output=True, text=True).stdout == "--fail-on\n"
