"""Gateways that take each caller from a token, and keep the totals of limits."""

import support.envoy
from conformance.chains import policy_text
from conformance.hosts.gateways import with_reports
from support import tokens
from support.mocks import MockServer
from support.process import SUBMIT_TOKEN, approvals, replicas


def serve(groups, count=1):
    with MockServer() as provider, tokens.serve_flags() as identity:
        for policy, trials in groups.items():
            with replicas(count, policy.text, provider.url, *identity) as gateways:
                yield from with_reports(gateways, provider, trials)


def envoy(groups):
    with MockServer() as provider, approvals() as store:
        services = {"store": {"url": store.url, "api_key_env": "STORE_KEY"}}
        with support.envoy.serve_each(
            {policy.name: policy_text(policy, services=services) for policy in groups},
            provider.url,
            *("--session-header", tokens.SESSION_HEADER),
            env=support.envoy.JWT_ENV | {"STORE_KEY": SUBMIT_TOKEN},
            edit=support.envoy.verify_tokens,
            workers=1,
        ) as gateways:
            for policy, trials in groups.items():
                yield from with_reports([gateways[policy.name]], provider, trials)
