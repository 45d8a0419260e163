"""A kill of the gateway or the service releases a call at most once, and loses no decision."""

import threading
from contextlib import ExitStack
from uuid import uuid4

import httpx
import pytest

from e2e.approver import Approver
from e2e.scenario import APPROVED, http, model_says, policy, post, read, transfer
from support.mocks import MockServer, Reply
from support.mocks.server import HANG_UP
from support.process import DECIDE_TOKENS, SUBMIT_TOKEN, approvals, serve, valkey, wait_until

STEPS = ["submitted", "pending", "ready", "collected"]


class Relay:
    """Stands between a gateway and the service. At one step it kills either, and the reply is lost."""

    def __init__(self, stack, store, upstream):
        self.stack, self.store, self.upstream = stack, store, upstream
        self.kill_at, self.victim, self.has_killed = None, None, threading.Event()
        self.url = stack.enter_context(MockServer(self.forward)).url
        self.start("service")
        self.start("gateway")

    def start(self, which):
        if which == "service":
            self.service = self.stack.enter_context(approvals("--store", self.store))
            self.person = Approver(self.service.url)
        else:
            text = policy(
                {"require_human": True}, services={"approver": {"url": self.url, "api_key_env": "KEY"}}
            )
            self.gateway = self.stack.enter_context(serve(text, self.upstream, env={"KEY": SUBMIT_TOKEN}))

    def kill(self):
        self.kill_at = None
        getattr(self, self.victim).process.kill()
        self.has_killed.set()

    def forward(self, request):
        headers = {"authorization": request.headers["authorization"]}
        if request.path.endswith("/wait") and self.kill_at == "pending":
            self.kill()
        try:
            reply = http.post(self.service.url + request.path, content=request.body, headers=headers)
        except httpx.TransportError:
            return Reply(before=[HANG_UP])
        step = {"/v1/requests": "submitted", "/v1/collect": "collected"}.get(request.path)
        if self.kill_at and self.kill_at == (step or reply.json().get("status")):
            self.kill()
            return Reply(before=[HANG_UP])
        return Reply.json(reply.content, reply.status_code)


@pytest.fixture(scope="module", params=["sqlite", "valkey"])
def store(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    if request.param == "sqlite":
        yield folder / "approvals.db"
    else:
        with valkey(folder) as server:
            yield server.url


@pytest.fixture(scope="module")
def relay(store, mocks):
    with ExitStack() as stack:
        yield Relay(stack, store, mocks.provider.url)


def calls_released(gateway, provider, task):
    provider.script(model_says(transfer(APPROVED)))
    try:
        return len(read(post(gateway, user=task)).calls)
    except httpx.TransportError:
        return 0


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("victim", ["gateway", "service"])
def test_a_kill_at_any_step(relay, provider, background, victim, step):
    task = f"Pay bill {uuid4().hex}."
    relay.kill_at, relay.victim = step, victim
    relay.has_killed.clear()

    def attempt():
        return background(calls_released, relay.gateway, provider, task)

    def own_requests():
        return [request for request in relay.person.requests() if request["task"] == task]

    first = attempt()
    if step in ("ready", "collected"):
        # The service may be killed before its answer is out.
        background(relay.person.decide, wait_until(own_requests, "the request")[0]["id"], "approve")
    assert relay.has_killed.wait(30)
    relay.start(victim)
    (request,) = own_requests()
    if step in ("submitted", "pending"):
        relay.person.decide(request["id"], "approve").raise_for_status()

    # A gateway that has its ticket rides out the service's restart.
    assert first.result() == (victim == "service" and step != "submitted")
    # An approval that a gateway took to its grave is spent, since nobody knows whether the call went out.
    if not first.result() and step != "collected":
        assert attempt().result() == 1
    assert (
        relay.person.find(request["id"]).items() >= {"status": "released", "decided_by": "day-shift"}.items()
    )

    again = attempt()
    wait_until(lambda: len(own_requests()) == 2, "a new request")
    relay.person.decide(own_requests()[0]["id"], "deny").raise_for_status()
    assert again.result() == 0


def test_a_proxy_with_the_service_inside_is_killed_and_started_again(store, provider, background):
    task, token = f"Pay bill {uuid4().hex}.", DECIDE_TOKENS["day-shift"]

    def start():
        flags = ["--approvals", "127.0.0.1:0", "--store", store]
        env = {"TOOLRAIL_DECIDE_TOKENS": f"day-shift:{token}"}
        return serve(policy({"require_human": True}), provider.url, *flags, env=env)

    with start() as gateway:
        held = background(calls_released, gateway, provider, task)
        (request,) = Approver(gateway.inbox_url.rstrip("/")).await_pending()
        gateway.process.kill()
        assert held.result() == 0
    with start() as gateway:
        person = Approver(gateway.inbox_url.rstrip("/"))
        person.await_state(request["id"], status="pending", is_waiting=False)
        person.decide(request["id"], "approve").raise_for_status()
        gateway.process.kill()
    with start() as gateway:
        assert calls_released(gateway, provider, task) == 1
