"""Hosts that stand between an HTTP client and a provider."""

import itertools
from contextlib import closing, suppress
from http.client import HTTPConnection
from urllib.parse import urlsplit

import support.envoy
import support.process
import support.smg
from conformance.checks import Seen
from support.dialects import event, openai_chat
from support.mocks import MockServer, Reply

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
        and len(trial.sent.response) < 2_000_000
        and "\\ud83d" not in trial.sent.request
    )


def _exchange(connection, provider, trial, media_type):
    provider.reset()
    provider.script(Reply.stream(trial.sent.chunks) if trial.is_streamed else Reply.json(trial.sent.response))
    headers = {"content-type": media_type} if media_type else {}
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


def _through(gateway, provider, trials, media_types):
    with closing(HTTPConnection(urlsplit(gateway.url).netloc, timeout=120)) as connection:
        pairs = zip(trials, itertools.cycle(media_types))
        return [_exchange(connection, provider, trial, media_type) for trial, media_type in pairs]


def _with_reports(gateway, provider, trials):
    seen = _through(gateway, provider, trials, _MEDIA_TYPES)
    gateway.process.wait_until(lambda: len(gateway.reports()) >= len(seen), "report for each request", 20)
    for each, report in zip(seen, gateway.reports(), strict=True):
        each.report = report
    return seen


def serve(groups):
    with MockServer() as provider:
        for policy, trials in groups.items():
            with support.process.serve(policy.text, provider.url) as gateway:
                yield from _with_reports(gateway, provider, trials)


def envoy(groups):
    texts = {policy.name: policy.text for policy in groups}
    # One worker logs the reports in the order of their requests.
    with MockServer() as provider, support.envoy.serve_each(texts, provider.url, workers=1) as gateways:
        for policy, trials in groups.items():
            yield from _with_reports(gateways[policy.name], provider, trials)


def smg(groups):
    ((policy, trials),) = groups.items()
    with MockServer() as provider, support.smg.serve(policy.text, provider.url) as gateway:
        for seen in _through(gateway, provider, trials, ["application/json"]):
            seen.is_rebuilt = True
            yield seen
