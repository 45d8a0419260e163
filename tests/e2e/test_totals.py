"""Limits in live gateways: with a person, a judge, a restart, and a store that is down."""

from uuid import uuid4

import pytest
import yaml

from e2e.conftest import KEYS
from e2e.scenario import assert_withheld, call, model_says, post, read, report_on, rules_in
from support import envoy
from support.process import serve, serve_in, valkey, wait_until

TOTAL = {"sum": "amount", "max": 1000, "within": "24h", "per": "args.fund"}
TOOLS = [
    {"tool": "pay", "limits": [TOTAL | {"max": 500, "action": "review"}, TOTAL]},
    {"tool": "wire", "policy": {"require_l3": True}, "limits": [TOTAL]},
    {"tool": "ping", "limits": [{"count": 1, "within": "2s", "per": "args.fund"}]},
]
PLAIN = yaml.safe_dump([{"tool": "pay", "limits": [TOTAL]}])


class Fund:
    """Calls that count towards one total, which no other test has."""

    def __init__(self, provider):
        self.provider, self.name = provider, uuid4().hex

    def send(self, gateway, amount, tool="pay", streamed=False):
        self.last = call(tool, amount=amount, fund=self.name)
        self.provider.script(model_says(self.last, streamed=streamed))
        return post(gateway, streamed=streamed)

    def releases(self, *arguments, **options):
        return bool(read(self.send(*arguments, **options)).calls)


@pytest.fixture
def fund(provider):
    return Fund(provider)


@pytest.fixture
def gateway(launch, mocks, approval_service):
    service = {"url": approval_service.url, "api_key_env": "APPROVER_KEY"}
    services = {"approver": service, "store": service, "judge": mocks.judge_service()}
    return launch(totals=(yaml.safe_dump({"tools": TOOLS, "services": services}), mocks.provider.url))[
        "totals"
    ]


def test_an_approved_call_counts_and_a_denied_one_does_not(gateway, fund, person, background, streamed):
    def decided(amount, decision):
        is_released = background(fund.releases, gateway, amount, streamed=streamed)
        (request,) = person.await_pending()
        assert "limit of 500" in request["reasons"][0]
        person.decide(request["id"], decision).raise_for_status()
        return is_released.result()

    assert fund.releases(gateway, 400)
    assert not decided(600, "deny")
    assert fund.releases(gateway, 100)
    assert decided(500, "approve")
    assert not fund.releases(gateway, 1)
    assert ("deny", "l1", "limit") in rules_in(report_on(gateway, fund.last))
    assert person.pending() == []


def test_a_call_that_waits_for_a_person_holds_its_amount(gateway, fund, person, background):
    is_released = background(fund.releases, gateway, 900)
    (request,) = person.await_pending()
    assert "limit of 1000" in read(fund.send(gateway, 200)).error
    person.decide(request["id"], "deny").raise_for_status()
    assert not is_released.result()
    assert fund.releases(gateway, 200)


def test_a_call_that_the_judge_refuses_uses_nothing(gateway, fund, judge):
    judge.script(judge.blocks())
    assert [fund.releases(gateway, amount, "wire") for amount in (1000, 1000, 1)] == [False, True, False]
    assert len(judge.requests) == 2


def test_the_window_slides_by_the_clock(gateway, fund):
    assert fund.releases(gateway, 0, "ping")
    wait_until(lambda: fund.releases(gateway, 0, "ping"), "room in the window")


def test_a_total_outlives_a_kill_and_a_new_maximum_by_default(tmp_path, provider, fund):
    (tmp_path / "policy.yaml").write_text(PLAIN)
    with serve_in(tmp_path, provider.url) as gateway:
        assert fund.releases(gateway, 900)
        gateway.process.kill()
    (tmp_path / "policy.yaml").write_text("- {tool: other}\n" + PLAIN.replace("1000", "1100"))
    with serve_in(tmp_path, provider.url) as gateway:
        assert [fund.releases(gateway, amount) for amount in (201, 200)] == [False, True]
    assert not [file for file in tmp_path.glob("limits.db*") if fund.name.encode() in file.read_bytes()]


def test_a_policy_without_limits_leaves_no_file(tmp_path, provider, fund):
    (tmp_path / "policy.yaml").write_text("version: 1")
    with serve_in(tmp_path, provider.url) as gateway:
        assert fund.releases(gateway, 900)
    assert [file.name for file in tmp_path.iterdir()] == ["policy.yaml"]


def test_serve_does_not_start_where_it_cannot_keep_totals(tmp_path, provider):
    (tmp_path / "policy.yaml").write_text(PLAIN)
    (tmp_path / "limits.db").mkdir()
    with (
        pytest.raises(TimeoutError, match=r"(?s)exited with 2.*limits\.db"),
        serve_in(tmp_path, provider.url),
    ):
        pass


def test_envoy_does_not_start_without_a_store(provider):
    with (
        pytest.raises(TimeoutError, match=r"(?s)exited with 1.*`store`"),
        envoy.serve(PLAIN, provider.url, env=KEYS),
    ):
        pass


def test_a_store_that_is_down_is_no_pass(tmp_path, provider, fund, streamed):
    with valkey(tmp_path) as store, serve(PLAIN, provider.url, "--store", store.url) as gateway:
        assert fund.releases(gateway, 900)
        store.process.kill()
        assert_withheld(fund.send(gateway, 1, streamed=streamed), fund.last)
        assert fund.releases(gateway, 1, "has_no_limit")
        with valkey(tmp_path, port=store.url.rpartition(":")[2]):
            wait_until(lambda: fund.releases(gateway, 100), "the store to be found again")
            assert not fund.releases(gateway, 1)


def test_monitor_mode_reports_what_enforcing_would_stop(provider, fund):
    with serve(f"mode: monitor\ntools:\n{PLAIN}", provider.url) as gateway:
        assert all(fund.releases(gateway, amount) for amount in (900, 200, 100, 1))
        assert [report["outcome"] for report in gateway.await_reports(4)] == [
            "allow",
            "deny",
            "allow",
            "deny",
        ]
