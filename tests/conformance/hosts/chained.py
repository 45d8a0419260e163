"""Hosts that take chained trials grouped by policy, and yield a `SeenChain` for each in order."""

import itertools

import support.envoy
from conformance import chains
from conformance.hosts.gateways import reports_in_turn
from support.mocks import ChainingProvider
from support.process import SUBMIT_TOKEN, approvals, replicas


def _through(gateways, provider, trials):
    """The gateways take turns."""
    rota = itertools.cycle(gateways)
    seen = [chains.run(trial, chains.client_of(trial), provider, rota) for trial in trials]
    reports = iter(reports_in_turn(gateways, sum(len(each.answers) for each in seen)))
    for each in seen:
        each.reports = [next(reports) for _ in each.answers]
    return seen


def serve(groups, count=1):
    with ChainingProvider() as provider:
        for policy, trials in groups.items():
            with replicas(count, chains.policy_text(policy), provider.url) as gateways:
                yield from _through(gateways, provider, trials)


def envoy(groups):
    with ChainingProvider() as provider, approvals("--store", "memory") as store:
        services = {"store": {"url": store.url, "api_key_env": "STORE_KEY"}}
        texts = {policy.name: chains.policy_text(policy, services=services) for policy in groups}
        # One worker logs the reports in the order of their requests.
        with support.envoy.serve_each(
            texts, provider.url, env={"STORE_KEY": SUBMIT_TOKEN}, workers=1
        ) as gateways:
            for policy, trials in groups.items():
                yield from _through([gateways[policy.name]], provider, trials)
