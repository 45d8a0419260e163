"""Hosts that stand between an HTTP client and a provider."""

import itertools
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from urllib.parse import urlsplit

import support.envoy
import support.process
import support.smg
from conformance.checks import Seen
from support.dialects import event, openai_chat
from support.mocks import MockServer, Reply
from support.tokens import headers_of

# The route decides what is inspected, so no media type may change a verdict.
_MEDIA_TYPES = ["application/json", "Application/JSON; charset=utf-8", "text/plain", None]


def is_live_http(trial):
    return trial.dialect is not event and trial.case.policy.can_go_live


def fits_smg(trial):
    """SMG shows a plugin no stream, no body over 2 MB and no request beside its response.

    It takes only requests that fit its own types, and it compiles the plugin anew for each policy.
    """
    scenario = trial.scenario
    return (
        (trial.case.policy.name, trial.dialect, trial.is_streamed) == ("main", openai_chat, False)
        and not (scenario.calls and scenario.results if scenario else "request" in trial.case.written)
        and trial.case.written.get("says", "").isascii()
        and len(trial.sent.response) < 2_000_000
        and "\\ud83d" not in trial.sent.request
    )


def _exchange(connection, provider, trial, media_type):
    provider.reset()
    provider.script(Reply.stream(trial.sent.chunks) if trial.is_streamed else Reply.json(trial.sent.response))
    headers = ({"content-type": media_type} if media_type else {}) | headers_of(**trial.sent.caller)
    # An oversize body is refused before all of it is sent.
    with suppress(BrokenPipeError, ConnectionResetError):
        connection.request(
            "POST", trial.dialect.path(trial.is_streamed), trial.sent.request.encode(), headers
        )
    response = connection.getresponse()
    reply = response.read().decode()
    if response.status == 413:
        connection.close()
    return Seen(None, next((each.body.decode() for each in provider.requests), None), reply, response.status)


def _through(gateways, provider, trials, media_types):
    """The gateways take turns."""
    with ExitStack() as stack:
        opened = (closing(HTTPConnection(urlsplit(each.url).netloc, timeout=120)) for each in gateways)
        connections = list(map(stack.enter_context, opened))
        turns = zip(trials, itertools.cycle(connections), itertools.cycle(media_types))
        return [_exchange(connection, provider, trial, media_type) for trial, connection, media_type in turns]


def reports_in_turn(gateways, count):
    """The reports of `count` requests that went to each of the gateways in turn."""
    reports = [None] * count
    for at, gateway in enumerate(gateways):
        reports[at :: len(gateways)] = gateway.await_reports(len(reports[at :: len(gateways)]))
    return reports


def with_reports(gateways, provider, trials):
    seen = _through(gateways, provider, trials, _MEDIA_TYPES)
    for each, report in zip(seen, reports_in_turn(gateways, len(seen)), strict=True):
        each.report = report
    return seen


def serve(groups):
    with MockServer() as provider:
        for policy, trials in groups.items():
            with support.process.serve(policy.text, provider.url) as gateway:
                yield from with_reports([gateway], provider, trials)


def envoy(groups):
    texts = {policy.name: policy.text for policy in groups}
    # One worker logs the reports in the order of their requests.
    with MockServer() as provider, support.envoy.serve_each(texts, provider.url, workers=1) as gateways:
        for policy, trials in groups.items():
            yield from with_reports([gateways[policy.name]], provider, trials)


def smg(groups):
    ((policy, trials),) = groups.items()
    with MockServer() as provider, support.smg.serve(policy.text, provider.url) as gateway:
        for seen in _through([gateway], provider, trials, ["application/json"]):
            seen.is_rebuilt = True
            yield seen
