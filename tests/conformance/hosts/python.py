"""The Python package's `Guard`."""

from conformance.hosts.lines import seen_in
from toolrail import Guard


def _step(verdict):
    body = {} if verdict.action == "forward" else {"body": verdict.body}
    return {"emit": "", "action": verdict.action, "status": verdict.status} | body


def python(policy, trials):
    guard = Guard(policy.file, live=policy.can_go_live, deadline_seconds=60)
    for trial in trials:
        with guard.exchange(trial.dialect.NAME) as exchange:
            steps = [_step(exchange.pre_call(trial.sent.request))]
            if steps[0]["action"] != "respond" and trial.is_streamed:
                steps += [{"emit": text} for text in exchange.stream(trial.sent.chunks)]
            elif steps[0]["action"] != "respond" and trial.sent.response is not None:
                steps.append(_step(exchange.post_call(trial.sent.response)))
            yield seen_in(trial, exchange.verdict.report, steps, policy.can_go_live)
