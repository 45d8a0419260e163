"""Mocks and gateways start once a session. A test that takes a gateway runs through `serve` and Envoy."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial

import pytest

from e2e.approver import Approver
from e2e.mcp_server import bank
from e2e.scenario import LIMIT, REVIEWS, policy
from support import envoy
from support.mocks import Judge, MockServer, Provider
from support.mocks.model_armor import ModelArmor
from support.process import SUBMIT_TOKEN, approvals, serve

KEYS = {"JUDGE_KEY": "key-of-the-judge", "ARMOR_KEY": "key-of-model-armor", "APPROVER_KEY": SUBMIT_TOKEN}


@dataclass
class Mocks:
    provider: Provider
    judge: Judge
    armor: ModelArmor
    approver: MockServer

    def judge_service(self, **settings):
        return {"url": self.judge.base_url, "model": "judge-model", "api_key_env": "JUDGE_KEY"} | settings

    def armor_service(self, **settings):
        return {"url": self.armor.template_url, "api_key_env": "ARMOR_KEY"} | settings


@pytest.fixture(scope="session")
def mocks():
    with (
        Provider(strict=True) as provider,
        Judge() as judge,
        ModelArmor(token=KEYS["ARMOR_KEY"]) as armor,
        MockServer() as approver,
    ):
        yield Mocks(provider, judge, armor, approver)


@pytest.fixture(autouse=True)
def fresh_mocks(mocks):
    for mock in vars(mocks).values():
        mock.reset()
    yield
    assert mocks.provider.faults == []


@pytest.fixture
def provider(mocks):
    return mocks.provider


@pytest.fixture
def judge(mocks):
    return mocks.judge


@pytest.fixture
def armor(mocks):
    return mocks.armor


@pytest.fixture(scope="session")
def approval_service():
    with approvals() as server:
        yield Approver(server.url)


@pytest.fixture
def person(approval_service):
    """Whoever decides in the real approval service. What a test leaves open is denied."""
    yield approval_service
    approval_service.clear()


@pytest.fixture
def background():
    """Runs a function on another thread, and gives its future."""
    pool = ThreadPoolExecutor(16)
    yield pool.submit
    pool.shutdown(wait=False)


@pytest.fixture(scope="session")
def running_bank():
    with bank() as server:
        yield server


def one_envoy(setups):
    """A listener and an upstream cluster for each setup."""

    def give_each_its_upstream(config):
        for name, listener in envoy.listeners(config).items():
            envoy.route(listener)["cluster"] = name
            config["static_resources"]["clusters"].append(envoy.cluster(name, setups[name][1]))

    policies, upstreams = zip(*setups.values(), strict=True)
    policies = dict(zip(setups, policies, strict=True))
    return envoy.serve_each(policies, upstreams[0], env=KEYS, workers=2, edit=give_each_its_upstream)


@pytest.fixture(scope="session")
def started():
    with ExitStack() as stack:

        @cache
        def start(host, **setups):
            if host == "envoy":
                return stack.enter_context(one_envoy(setups))
            return {name: stack.enter_context(serve(*setup, env=KEYS)) for name, setup in setups.items()}

        yield start


@pytest.fixture(params=["serve", "envoy"])
def launch(request, started):
    """The session's gateways, for `name=(policy, upstream)`. Envoy is slow to start, so tests share them."""
    return partial(started, request.param)


@pytest.fixture
def gateways(launch, mocks, approval_service, running_bank):
    approver = {"approver": {"url": approval_service.url, "api_key_env": "APPROVER_KEY"}}
    plain = policy(LIMIT | REVIEWS, services=approver | {"judge": mocks.judge_service()})
    gentle = policy(
        LIMIT | REVIEWS,
        on_deny="message",
        exempt_routes=["POST /v1/files"],
        services=approver | {"judge": mocks.judge_service(on_error="review")},
    )
    screening = policy(
        LIMIT | {"require_l3": REVIEWS["require_l3"]},
        scan_arguments=True,
        services={"judge": mocks.judge_service(on_error="allow"), "model_armor": mocks.armor_service()},
    )
    return launch(
        plain=(plain, mocks.provider.url),
        gentle=(gentle, mocks.provider.url),
        screening=(screening, mocks.provider.url),
        plain_mcp=(plain, running_bank.url),
        gentle_mcp=(gentle, running_bank.url),
    )


@pytest.fixture
def gateway(gateways):
    return gateways["plain"]


@pytest.fixture
def gentle_gateway(gateways):
    return gateways["gentle"]


@pytest.fixture
def screening_gateway(gateways):
    return gateways["screening"]


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def streamed(request):
    return request.param
