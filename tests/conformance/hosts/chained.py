"""Hosts that take chained trials grouped by policy, and yield a `SeenChain` for each in order."""

import itertools
import tempfile
from contextlib import ExitStack

import support.envoy
import support.process
from conformance import chains
from conformance.hosts.gateways import reports_in_turn
from support.mocks import ChainingProvider
from support.process import SUBMIT_TOKEN, approvals, valkey


def _through(gateways, provider, trials):
    """The gateways take turns."""
    rota = itertools.cycle(gateways)
    seen = [chains.run(trial, chains.client_of(trial), provider, rota) for trial in trials]
    reports = iter(reports_in_turn(gateways, sum(len(each.answers) for each in seen)))
    for each in seen:
        each.reports = [next(reports) for _ in each.answers]
    return seen


def _replicas(groups, count, *flags):
    with ChainingProvider() as provider:
        for policy, trials in groups.items():
            with ExitStack() as stack:
                started = [
                    support.process.serve(chains.policy_text(policy), provider.url, *flags)
                    for _ in range(count)
                ]
                yield from _through(list(map(stack.enter_context, started)), provider, trials)


def serve(groups):
    return _replicas(groups, 1)


def replicas_on_valkey(groups):
    with tempfile.TemporaryDirectory(prefix="toolrail-") as folder, valkey(folder) as store:
        yield from _replicas(groups, 2, "--store", store.url)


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
