"""Hosts that take an exchange a line on standard input. guest/engine/examples/native.rs has the protocol."""

import json
import subprocess

from conformance.checks import Seen, event_payload
from support.dialects import event
from support.paths import NATIVE, ROOT, built


def needs_no_store(trial):
    return not trial.case.policy.has_limits


def converse(exchanges, argv=None):
    """The report and the steps of each (policy, dialect, traffic). With no `argv`, it runs natively."""
    lines = (
        {"policy": policy.text, "lists": policy.lists, "live": policy.can_go_live, "dialect": dialect.NAME}
        | {"request": traffic.request, "response": traffic.response, "chunks": traffic.chunks}
        | traffic.caller
        for policy, dialect, traffic in exchanges
    )
    text = "".join(json.dumps(line) + "\n" for line in lines)
    done = subprocess.run(argv or [built(NATIVE)], input=text.encode(), capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode()
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert not {result["error"] for result in results if "error" in result}, "a policy did not load"
    return results


def seen_in(trial, report, steps):
    """What a host that obeys these steps would pass on."""
    first, last, is_live = steps[0], steps[-1], trial.case.policy.can_go_live
    if first["action"] == "respond":
        return Seen(report, None, first["body"], first["status"], is_live)
    if trial.dialect is event:
        return Seen(report, first.get("body") or event_payload(trial.sent.request), None, is_live=is_live)
    passed_on = first.get("body", trial.sent.request)
    if trial.is_streamed:
        return Seen(report, passed_on, "".join(step["emit"] for step in steps), is_live=is_live)
    return Seen(report, passed_on, last.get("body", trial.sent.response), last.get("status", 200), is_live)


def _run(groups, argv):
    trials = [trial for group in groups.values() for trial in group]
    results = converse(((trial.case.policy, trial.dialect, trial.sent) for trial in trials), argv)
    return [seen_in(trial, **result) for trial, result in zip(trials, results, strict=True)]


def native(groups):
    return _run(groups, None)


def node(groups):
    return _run(groups, ["node", ROOT / "examples/node/conformance.mjs"])
