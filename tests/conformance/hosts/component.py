"""The component in wasmtime, through `host-runner replay`."""

import json
import subprocess

from conformance.checks import Seen
from support.dialects import event
from support.dialects.text import Raw, dumps, is_object, members_of
from support.paths import HOST_RUNNER, built


def can_record(trial):
    """A record is one line, and holds its bodies as JSON."""
    bodies = filter(None, (trial.sent.request, trial.sent.response))
    return all("\n" not in body and is_object(f'{{"body": {body}}}') for body in bodies)


def _record(trial):
    if trial.dialect is event:
        return (
            trial.sent.request[:-1]
            + "".join(f", {dumps(key)}: {dumps(value)}" for key, value in trial.sent.caller.items())
            + trial.sent.request[-1:]
        )
    response = trial.sent.reply if trial.is_streamed else Raw(trial.sent.response)
    bodies = {"request": Raw(trial.sent.request), "response": response}
    return dumps({"dialect": trial.dialect.NAME} | bodies | trial.sent.caller)


def _seen(line):
    members = dict(members_of(line))
    passed_on, arguments, content, reply = (
        members.pop(name, None) for name in ("request", "arguments", "content", "response")
    )
    report = {name: json.loads(text) for name, text in members.items()}
    reply = json.loads(reply) if reply and reply.startswith('"') else reply
    return Seen(report, passed_on or arguments or content, reply, status=None, is_live=False)


def replay(groups):
    for policy, trials in groups.items():
        argv = [built(HOST_RUNNER), "replay", "--policy", policy.file, "--emit", "--output", "jsonl", "-"]
        records = "".join(_record(trial) + "\n" for trial in trials)
        done = subprocess.run(argv, input=records.encode(), capture_output=True, timeout=300)
        seen = [_seen(line.decode()) for line in done.stdout.splitlines()]
        has_error = any(each.report["outcome"] == "error" for each in seen)
        assert (done.returncode, len(seen)) == (2 if has_error else 0, len(trials)), done.stderr.decode()
        yield from seen
