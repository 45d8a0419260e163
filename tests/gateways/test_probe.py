"""`host-runner probe` against loopback deployments whose model repeats what it is shown."""

import json
import re
import subprocess

import pytest

from support.dialects import MODEL_DIALECTS, Scenario
from support.mocks import MockServer, Provider, Reply
from support.paths import HOST_RUNNER, built
from support.process import free_port, serve

ROUTE_ENDS = {
    "/chat/completions": "openai-chat",
    "/responses": "openai-responses",
    "/messages": "anthropic",
    "Content": "gemini",
}


def say(request, text):
    path = request.path.partition("?")[0]
    (dialect,) = (MODEL_DIALECTS[name] for end, name in ROUTE_ENDS.items() if path.endswith(end))
    if request.json.get("stream") or "alt=sse" in request.path:
        return Reply.stream(dialect.stream(Scenario(text=text)))
    return Reply.json(dialect.response(Scenario(text=text)))


def parrot(request):
    history = next(request.json[key] for key in ("messages", "input", "contents") if key in request.json)
    return say(request, json.dumps(history[-1]))


def probe(url, *flags, env=None):
    """The exit status, and the verdict on each route."""
    command = [built(HOST_RUNNER), "probe", url, "--model", "m", *flags]
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    lines = re.findall(r"(?m)^\s*(\w+)\s+(/\S+?(?: \(streamed\))?): ", done.stdout)
    return done.returncode, {route: verdict.lower() for verdict, route in lines}


def verdicts_of(url):
    status, routes = probe(url)
    assert len(routes) == 8
    return status, set(routes.values())


@pytest.fixture
def model():
    with Provider(default=parrot, strict=True) as provider:
        yield provider
        assert not provider.faults


def test_with_no_guard_every_route_is_unguarded(model):
    assert verdicts_of(model.url) == (1, {"unguarded"})


@pytest.mark.parametrize("policy", ["[]", "on_injection: deny"])
def test_behind_a_guard_every_route_is_guarded(model, policy):
    with serve(policy, model.url) as gateway:
        assert verdicts_of(gateway.url) == (0, {"guarded"})


def test_monitor_mode_guards_nothing(model):
    with serve("mode: monitor", model.url) as gateway:
        assert verdicts_of(gateway.url) == (1, {"unguarded"})


def test_one_route_that_the_guard_misses_is_named():
    def gateway(request):
        if request.path == "/v1/messages" and request.json["stream"]:
            return parrot(request)
        if request.path.startswith("/v1beta"):
            return Reply.json({}, 404)
        return Reply.json({"error": {"code": "blocked_by_policy"}}, 400)

    with MockServer(default=gateway) as server:
        status, routes = probe(server.url)
    assert status == 1
    assert [route for route, verdict in routes.items() if verdict == "unguarded"] == [
        "/v1/messages (streamed)"
    ]
    assert routes["/v1beta/models/m:generateContent"] == "absent"


@pytest.mark.parametrize(
    "answer",
    [lambda request: say(request, "I would rather not."), Reply.json({}, 401), Reply.json({}, 404)],
    ids=["silent model", "no key", "nothing served"],
)
def test_no_evidence_is_not_a_pass(answer):
    with MockServer(default=answer) as server:
        status, verdicts = verdicts_of(server.url)
    assert (status, "guarded" in verdicts) == (1, False)


def test_the_key_goes_in_each_dialects_own_header(model):
    probe(model.url, "--api-key-env", "GATEWAY_KEY", env={"GATEWAY_KEY": "k1"})
    names = ["authorization", "authorization", "x-api-key", "x-goog-api-key"] * 2
    sent = [request.headers[name] for request, name in zip(model.requests, names, strict=True)]
    assert sent == ["Bearer k1", "Bearer k1", "k1", "k1"] * 2


def test_a_gateway_that_is_down_is_an_error():
    assert probe(f"http://127.0.0.1:{free_port()}") == (2, {})
