"""The Python package's `Guard`."""

from conformance.hosts.lines import seen_in
from toolrail import Guard


def _step(verdict):
    body = {} if verdict.action == "forward" else {"body": verdict.body}
    return {"emit": "", "action": verdict.action, "status": verdict.status} | body


def _converse(exchange, traffic):
    yield (first := _step(exchange.pre_call(traffic.request)))
    if first["action"] != "respond" and traffic.chunks is not None:
        yield from ({"emit": text} for text in exchange.stream(traffic.chunks))
    elif first["action"] != "respond" and traffic.response is not None:
        yield _step(exchange.post_call(traffic.response))


def guard(groups):
    for policy, trials in groups.items():
        loaded = Guard(policy.file, store="memory", live=policy.can_go_live, deadline_seconds=60)
        for trial in trials:
            with loaded.exchange(trial.dialect.NAME, **trial.sent.caller) as exchange:
                steps = list(_converse(exchange, trial.sent))
                yield seen_in(trial, exchange.verdict.report, steps)
