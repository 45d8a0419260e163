"""`HTTP_PROXY` is for remote hosts. Whatever is on this machine is reached directly."""

from e2e.approver import Approver
from e2e.scenario import APPROVED, REVIEWS, meaning, model_says, policy, post, read, transfer
from support.mocks import Judge, MockServer
from support.process import DECIDE_TOKENS, serve


def through(proxy):
    names = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"]
    return dict.fromkeys(names, proxy.url) | {"NO_PROXY": "", "no_proxy": ""}


def test_loopback_services_and_the_approver_inside_use_no_proxy(provider, judge, background):
    services = {"judge": {"url": judge.base_url, "model": "m"}}
    env = {"TOOLRAIL_DECIDE_TOKENS": f"day-shift:{DECIDE_TOKENS['day-shift']}"}
    provider.script(model_says(payment := transfer(APPROVED)))
    with (
        MockServer() as proxy,
        serve(
            policy(REVIEWS, services=services),
            provider.url,
            "--approvals",
            "127.0.0.1:0",
            env=env | through(proxy),
        ) as gateway,
    ):
        response, person = background(post, gateway), Approver(gateway.inbox_url.rstrip("/"))
        gateway.process.wait_until(lambda: proxy.requests or person.pending(), "request for approval")
        assert proxy.requests == []
        person.decide(person.pending()[0]["id"], "approve")
        assert meaning(read(response.result()).calls) == meaning([payment])
    assert (len(judge.requests), proxy.requests) == (1, [])


def test_a_remote_service_still_uses_the_proxy(provider):
    services = {"judge": {"url": "http://judge.invalid/v1", "model": "m"}}
    provider.script(model_says(transfer(APPROVED)))
    with (
        MockServer(lambda _: Judge.allows()) as proxy,
        serve(policy({"require_l3": True}, services=services), provider.url, env=through(proxy)) as gateway,
    ):
        assert post(gateway).is_success
    assert [request.path for request in proxy.requests] == ["http://judge.invalid/v1/chat/completions"]
