"""Conditions and limits in `check`, `test`, `replay` and `init`."""

import json

import pytest
import yaml

from support.cli import host_runner, lines, reports, transfer, write
from toolrail import Guard

POLICY = """
- tool: transfer_funds
  limits: [{sum: amount, max: 1000, within: 24h, per: principal}]
- tool: transfer_funds
  when: '!("treasury" in claims.roles)'
  policy: {amount: {max: 700}}
"""


@pytest.fixture
def policy(tmp_path):
    return write(tmp_path / "policy.yaml", POLICY)


def at(time, amount, principal="ann", **more):
    return transfer(amount, principal=principal, claims={"roles": []}, time=f"2027-01-{time}Z", **more)


def check(policy, amount, *options):
    call = ["--tool", "transfer_funds", "--arguments", json.dumps({"amount": amount}), "--principal", "ann"]
    return host_runner("check", "--policy", policy, *call, *options).stdout.rstrip()


@pytest.mark.parametrize(
    ("options", "says", "outcome"),
    [
        (["--claims", '{"roles": ["treasury"]}'], "is false, so it doesn't apply", "allow"),
        (["--claims", '{"roles": []}'], "is true, so it applies", "deny"),
        ([], "can't be evaluated, so it applies", "deny"),
    ],
)
def test_check_explains_a_condition(policy, options, says, outcome):
    output = check(policy, 800, *options)
    assert '!("treasury" in claims.roles)' in output and says in output
    assert output.endswith(f"outcome: {outcome}")


def test_check_shows_what_a_live_host_has_used_and_uses_nothing(policy, tmp_path):
    store = tmp_path / "limits.db"
    assert (
        not Guard(policy, store=store)
        .check_call("transfer_funds", {"amount": 600.5}, principal="ann")
        .refusal
    )
    for _ in range(2):
        assert "600.5 used so far, 900.5 with this call" in check(policy, 300, "--store", store)
    assert check(policy, 400, "--store", store).endswith("outcome: deny")
    assert "0 used so far, 400 with this call" in check(policy, 400)


@pytest.mark.parametrize("jobs", ["1", "4"])
def test_a_replay_takes_its_records_in_order_and_by_their_times(policy, jobs):
    day = [at("04T09:00:00", 600), at("04T20:00:00", 400), at("05T08:59:59", 1), at("05T09:00:01", 600)]
    records = [record | {"principal": f"user-{user}"} for record in day for user in range(100)]
    found = reports("--policy", policy, "--jobs", jobs, "-", stdin=lines(*records))
    assert [report["outcome"] for report in found] == ["allow"] * 200 + ["deny"] * 100 + ["allow"] * 100


def test_a_total_can_be_kept_for_a_claim_that_a_url_names(tmp_path):
    per = 'claims["https://example.com/org"]'
    limit = {"tool": "transfer_funds", "limits": [{"count": 1, "within": "1h", "per": per}]}
    records = lines(*(transfer(1, claims={"https://example.com/org": org}) for org in "aba"))
    found = reports("--policy", write(tmp_path / "policy.yaml", json.dumps([limit])), "-", stdin=records)
    assert [report["outcome"] for report in found] == ["allow", "allow", "deny"]


def test_a_time_that_is_none_is_an_error(policy):
    (report,) = reports("--policy", policy, "-", stdin=lines(at("04 at nine", 1)), status=2)
    assert "RFC 3339" in report["error"]


def test_each_run_of_test_starts_with_an_empty_store(policy):
    cases = [at("04T09:00:00", 600, name="first", expect="allow"), at("04T10:00:00", 600, name="second")]
    write(policy.with_suffix(".test.yaml"), json.dumps([{"expect": "deny"} | case for case in cases]))
    for _ in range(2):
        assert "2 passed" in host_runner("test", policy).stdout


def test_init_proposes_a_daily_total_that_its_own_traffic_passes(tmp_path):
    days = [f"{day:02}T1{hour}:00:00" for day in range(1, 11) for hour in range(3)]
    traffic = lines(*(at(time, "1,000.50", user) for time in days for user in ("ann", "bob")))
    draft = write(tmp_path / "draft.yaml", host_runner("init", "-", stdin=traffic).stdout)
    ((limit,),) = (entry["limits"] for entry in yaml.safe_load(draft.read_text())["tools"])
    assert (limit["sum"], limit["within"], limit["per"]) == ("amount", "24h", "principal")

    def rules(records):
        found = reports("--policy", draft, "-", stdin=records)
        return {finding["rule"] for report in found for finding in report["findings"]}

    assert "limit" not in rules(traffic)
    assert "limit" in rules(lines(*[at("20T09:00:00", "1,000.50")] * 20))
