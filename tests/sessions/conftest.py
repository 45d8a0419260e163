"""Servers start once a session. A test that takes `gateways` runs through `serve` and through Envoy."""

from contextlib import ExitStack

import pytest
import yaml

from e2e.scenario import http
from sessions.mail import mailbox
from support import envoy
from support.chains import MESSAGES_KEY, Chain
from support.mocks import ChainingProvider, MockServer, Reply
from support.process import SUBMIT_TOKEN, approvals, serve, valkey

FLAGS = ("--principal-header", "x-user", "--session-header", "x-session")
KEYS = {"STORE_KEY": SUBMIT_TOKEN}
POLICIES = {
    "default": {"version": 1},
    "origin": {"tools": [{"tool": "send_email", "policy": {"to": {"origin": "user"}}}]},
    "declared": {"suspect_origin": "review"},
    "monitor": {"mode": "monitor"},
    "mcp": {"version": 1},
}


@pytest.fixture(scope="session")
def running_provider():
    with ChainingProvider() as provider:
        yield provider


@pytest.fixture
def provider(running_provider):
    running_provider.reset()
    yield running_provider
    assert running_provider.faults == []


@pytest.fixture(scope="session")
def running_mailbox():
    with mailbox() as server:
        yield server


@pytest.fixture(scope="session")
def shared_valkey(tmp_path_factory):
    with valkey(tmp_path_factory.mktemp("valkey")) as server:
        yield server


@pytest.fixture(scope="session")
def store_relay(shared_valkey):
    """Stands before the real store service, so that a test can count its requests or cut it off."""
    with approvals("--store", shared_valkey.url) as service:

        def forward(request):
            headers = {name: request.headers[name] for name in ("authorization", "content-type")}
            answer = http.post(service.url + request.path, content=request.body, headers=headers)
            return Reply.json(answer.content, answer.status_code)

        with MockServer(default=forward) as relay:
            yield relay


@pytest.fixture(scope="session", params=["serve", "envoy"])
def host(request):
    return request.param


@pytest.fixture(scope="session")
def gateways(host, running_provider, running_mailbox, store_relay):
    """By the name of their policy. Each keeps its sessions in the store service."""
    # A full session takes a while to pass through the relay.
    services = {"store": {"url": store_relay.url, "api_key_env": "STORE_KEY", "timeout_ms": 60_000}}
    policies = {name: yaml.safe_dump(policy | {"services": services}) for name, policy in POLICIES.items()}

    def route_to_the_mailbox(config):
        envoy.route(envoy.listeners(config)["mcp"])["cluster"] = "mailbox"
        config["static_resources"]["clusters"].append(envoy.cluster("mailbox", running_mailbox.url))

    with ExitStack() as stack:
        if host == "envoy":
            started = envoy.serve_each(
                policies, running_provider.url, *FLAGS, env=KEYS, edit=route_to_the_mailbox
            )
            yield stack.enter_context(started)
            return
        upstreams = dict.fromkeys(policies, running_provider.url) | {"mcp": running_mailbox.url}
        yield {
            name: stack.enter_context(serve(policies[name], upstreams[name], *FLAGS, env=KEYS))
            for name in policies
        }


@pytest.fixture
def gateway(gateways):
    return gateways["default"]


@pytest.fixture(scope="session")
def replica(running_provider, shared_valkey):
    """A `serve` that has the other gateways' sessions, straight from their Valkey."""
    with serve("version: 1", running_provider.url, *FLAGS, "--store", shared_valkey.url) as gateway:
        yield gateway


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def streamed(request):
    return request.param


@pytest.fixture(params=MESSAGES_KEY, ids=lambda dialect: dialect.NAME)
def chain(request, streamed):
    return Chain(request.param, streamed)
