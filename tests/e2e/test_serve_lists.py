"""A list that changes under a running `serve`."""

import time

import pytest

from e2e.scenario import SMALL, metric, model_says, policy, post, transfer
from support.process import serve, wait_until

LISTED = "ACC-001\n"
OTHERS = [f"ACC-{number}\n" for number in range(100, 104)]


@pytest.fixture
def gateway(provider):
    with serve(policy(), provider.url) as gateway:
        yield gateway


def is_paid(gateway, provider):
    provider.script(model_says(transfer(SMALL)))
    return post(gateway).is_success


def reloads(gateway):
    return gateway.process.stderr.count("reloaded the policy")


def use_list(gateway, rule):
    accounts = gateway.policy_file.with_name("lists") / "accounts.txt"
    accounts.parent.mkdir()
    accounts.write_text("".join([*OTHERS, LISTED]))
    gateway.policy_file.write_text(policy({"to_account": {rule: "accounts"}}))
    wait_until(lambda: reloads(gateway) == 1, "the reload")
    return accounts


def test_a_denylist_holds_while_it_is_rewritten_in_place(gateway, provider):
    with use_list(gateway, "denylist_ref").open("w", buffering=1) as file:
        for line in [*OTHERS, "ACC-200\n", LISTED]:
            pause_ends = time.monotonic() + 0.6
            while time.monotonic() < pause_ends:
                assert not is_paid(gateway, provider)
                time.sleep(0.05)
            file.write(line)
    wait_until(lambda: reloads(gateway) == 2, "the new list")
    assert not is_paid(gateway, provider)


@pytest.mark.parametrize("left", ["", "# exported at 09:00\n", "account\n"])
def test_a_failed_export_leaves_the_denylist_in_force(gateway, provider, left):
    accounts = use_list(gateway, "denylist_ref")
    accounts.write_text(left)
    gateway.process.wait_for_line("stays in force", 10)
    assert "lists/accounts.txt" in gateway.process.stderr
    assert metric(gateway, 'toolrail_policy_reloads_total{result="failed"}') == 1
    assert not is_paid(gateway, provider)
    accounts.write_text(OTHERS[0])
    wait_until(lambda: is_paid(gateway, provider), "the shorter list")


def test_an_allowlist_is_revoked_by_a_comment_and_not_by_a_blank_file(gateway, provider):
    accounts = use_list(gateway, "allowlist_ref")
    accounts.write_text("")
    gateway.process.wait_for_line("has lost all of its entries", 10)
    assert is_paid(gateway, provider)
    accounts.write_text("# nobody\n")
    wait_until(lambda: not is_paid(gateway, provider), "the empty list")
