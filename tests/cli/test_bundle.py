"""`host-runner bundle`. The gateways' tests run what it makes."""

import json

import pytest

from support.cli import BANK, STARTERS, host_runner, lines, reports, transfer, write


@pytest.mark.parametrize("policy", STARTERS, ids=lambda path: path.stem)
def test_a_bundle_passes_its_policys_cases_without_the_list_files(tmp_path, policy):
    bundled = write(tmp_path / "bundled.yaml", host_runner("bundle", policy).stdout)
    write(tmp_path / "bundled.test.yaml", policy.with_suffix(".test.yaml").read_text())
    assert " 0 failed" in host_runner("test", bundled).stdout
    assert host_runner("bundle", bundled).stdout == bundled.read_text()


def test_out_writes_the_same_text(tmp_path):
    assert host_runner("bundle", BANK, "--out", tmp_path / "bank.json").stdout == ""
    assert (tmp_path / "bank.json").read_text() == host_runner("bundle", BANK).stdout
    assert json.loads((tmp_path / "bank.json").read_text())["lists"] == {
        "verified_accounts": ["ACC-1001", "ACC-1002"]
    }


def test_no_digit_of_a_limit_or_an_entry_is_lost(tmp_path):
    limit = 2**53 + 1
    rules = f"{{amount: {{min: 0, max: {limit}}}, to_account: {{allowlist_ref: accounts}}}}"
    policy = write(tmp_path / "policy.yaml", f"[{{tool: transfer_funds, policy: {rules}}}]")
    write(tmp_path / "lists/accounts.txt", "007\n1e3\n")
    bundled = write(tmp_path / "elsewhere/policy.yaml", host_runner("bundle", policy).stdout)
    calls = [transfer(limit, "007"), transfer(1, "1e3"), transfer(limit + 1, "007"), transfer(1, "7")]
    found = reports("--policy", bundled, "-", stdin=lines(*calls))
    assert [report["outcome"] for report in found] == ["allow", "allow", "deny", "deny"]


def test_a_broken_policy_leaves_the_old_bundle(tmp_path):
    policy, out = write(tmp_path / "policy.yaml", "mode: of"), write(tmp_path / "bundle.json", "[]")
    assert "unknown value `of`" in host_runner("bundle", policy, "--out", out, status=2).stderr
    assert out.read_text() == "[]"
