"""Hosts that take a trial a line on standard input. guest/engine/examples/native.rs has the protocol."""

import json
import subprocess

from conformance.checks import Seen, event_payload
from support.dialects import event
from support.paths import COMPONENT, NATIVE, ROOT, built


def seen_in(trial, report, steps, is_live):
    """What a host that obeys these steps would pass on."""
    first, last = steps[0], steps[-1]
    if first["action"] == "respond":
        return Seen(report, None, first["body"], first["status"], is_live)
    if trial.dialect is event:
        return Seen(report, first.get("body") or event_payload(trial.sent.request), None, is_live=is_live)
    passed_on = first.get("body", trial.sent.request)
    if trial.is_streamed:
        return Seen(report, passed_on, "".join(step["emit"] for step in steps), is_live=is_live)
    return Seen(report, passed_on, last.get("body", trial.sent.response), last.get("status", 200), is_live)


def _run(argv, policy, trials):
    shared = {"policy": policy.text, "lists": policy.lists, "live": policy.can_go_live}
    lines = "".join(
        json.dumps(shared | {"dialect": each.dialect.NAME} | vars(each.sent)) + "\n" for each in trials
    )
    done = subprocess.run(argv, input=lines.encode(), capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode()
    for trial, line in zip(trials, done.stdout.splitlines(), strict=True):
        result = json.loads(line)
        assert "error" not in result, result["error"]
        yield seen_in(trial, result["report"], result["steps"], policy.can_go_live)


def native(policy, trials):
    return _run([built(NATIVE)], policy, trials)


def node(policy, trials):
    built(COMPONENT)
    return _run(["node", ROOT / "examples/node/conformance.mjs"], policy, trials)
