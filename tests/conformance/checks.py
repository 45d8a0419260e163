"""What must hold of a trial, whichever host ran it."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace

from support.dialects import Call, event, gemini, mcp
from support.dialects.text import dumps, loads, members_of, pieces, read_sse

_OUTCOMES = ["allow", "redact", "review", "deny", "error"]
_DENIED_AMOUNT = "900000"
"""Every raw case that is stopped has this in its call."""


@dataclass
class Seen:
    """What came out of a host."""

    report: dict | None
    """None where the host has no way to give one."""
    passed_on: str | None
    """The request that the upstream got, or None if it got none. For an event, its content or arguments."""
    reply: str | None
    """What the client got."""
    status: int | None = 200
    is_live: bool = True
    is_rebuilt: bool = False
    """The gateway writes each request anew from its own types."""


def event_payload(body):
    """The part of an event that is passed on."""
    members = dict(members_of(body))
    return members.get("arguments", members.get("content"))


def strongest(outcomes):
    return max(outcomes, key=_OUTCOMES.index, default="allow")


def expected_outcome(trial):
    if trial.case.given["expect"] == "error":
        return "error"
    return strongest(action for action, _, _ in _expected_findings(trial) if action != "flag")


def check(trial, seen):
    case, outcome = trial.case.given, expected_outcome(trial)
    if seen.report is not None:
        check_report(trial, seen.report)
    is_stopped = outcome in ("deny", "error") or (outcome == "review" and seen.is_live)
    if trial.case.policy.is_monitor:
        _check_untouched(trial, seen)
    elif is_stopped:
        _check_stopped(trial, seen)
    else:
        _check_passed(trial, seen)
    delivered = f"{seen.passed_on}\n{seen.reply}"
    assert not [text for text in case.get("gone", []) if _holds(delivered + dumps(seen.report), text)]
    assert not [text for text in case.get("kept", []) if not _holds(delivered, text)]


def _holds(body, text):
    return text in body or dumps(text)[1:-1] in body


def _has_history_only_as_evidence(trial):
    return trial.dialect is event and trial.scenario and trial.scenario.calls and trial.scenario.results


def _expected_findings(trial):
    written = trial.case.given["expect"]
    lines = [] if written in ("allow", "error") else [written] if isinstance(written, str) else written
    findings = [tuple(line.split(" ", 2)) for line in lines]
    of_history = ("injection", "mask") if _has_history_only_as_evidence(trial) else ()
    return [each for each in findings if each[1] not in of_history]


def _neutral_path(trial, path):
    """The path without the key under which Gemini carries a result that is no object."""
    is_wrapped = trial.dialect is gemini and trial.scenario is not None
    return (re.sub(rf"^{gemini.RESULT_KEY}\b\.?", "", path) or "$") if is_wrapped else path


def _matches(trial, finding, expected):
    action, rule, path = expected
    found_path = _neutral_path(trial, finding["path"])
    is_phrase = finding["layer"] == "l1" and "score" in finding
    return (
        finding["action"] == action
        and (is_phrase if rule == "injection" else finding["rule"] == rule)
        and (found_path.endswith(path[1:]) if path.startswith("…") else found_path == path)
    )


def check_report(trial, report):
    case, outcome = trial.case.given, expected_outcome(trial)
    assert report["outcome"] == outcome, report
    assert ("error" in report) == (outcome == "error"), report
    left = [each for each in report["findings"] if (each["action"], each["layer"]) != ("flag", "l2")]
    finding = {}
    for wanted in _expected_findings(trial):
        finding = next((each for each in left if _matches(trial, each, wanted)), None)
        assert finding, f"no `{' '.join(wanted)}` in {report}"
        left.remove(finding)
    assert not left, f"unexpected findings: {left}"
    assert {key: finding.get(key) for key in case.get("finding", {})} == case.get("finding", {})
    if not _has_history_only_as_evidence(trial):
        assert [each["kind"] for each in report["skipped"]] == case.get("skipped", [])
    if "fields" in case:
        assert [each["path"] for each in report["fields"] if "score" in each] == case["fields"]
    findings = dumps(report["findings"])
    assert not [value for value in _values(trial) if _holds(findings, value)]


def _leaves(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value if isinstance(value, str) else dumps(value)


def _values(trial):
    """The user's values in calls and results. Those that the policy spells out may be in a message."""
    if trial.scenario is None:
        return [_DENIED_AMOUNT]
    values = list(_leaves([result.content for result in trial.scenario.results]))
    for call in trial.scenario.calls:
        with suppress(ValueError, RecursionError):
            values += _leaves(loads(call.arguments))
    return [value for value in values if len(value) >= 5 and value not in trial.case.policy.text]


def _read(trial, reply, status=200):
    """Before a stream has begun, a refusal is a whole body."""
    is_stream = trial.is_streamed and status in (200, None) and not reply.startswith(("{", "["))
    return trial.dialect.read_stream(reply) if is_stream else trial.dialect.read_response(reply)


def _check_untouched(trial, seen):
    request = event_payload(trial.sent.request) if trial.dialect is event else trial.sent.request
    assert (seen.passed_on, seen.reply) == (request, trial.sent.reply)


def _comparable(calls):
    return [replace(call, arguments=dumps(loads(call.arguments or "{}"))) for call in calls]


def _conversation(request):
    body = json.loads(
        request, object_hook=lambda members: {k: v for k, v in members.items() if v is not None}
    )
    return body["messages"], body.get("tools")


def _check_passed(trial, seen):
    case = trial.case.given
    is_exact = "gone" not in case
    assert seen.passed_on is not None, f"the request was refused: {seen.reply}"
    assert seen.status in (200, None), seen.reply
    if trial.dialect is event:
        assert not is_exact or seen.passed_on == event_payload(trial.edited.request)
        return
    if is_exact and seen.is_rebuilt:
        assert _conversation(seen.passed_on) == _conversation(trial.edited.request)
    elif is_exact:
        assert seen.passed_on == trial.edited.request
    elif not seen.is_rebuilt:
        assert json.loads(seen.passed_on).keys() == json.loads(trial.sent.request).keys()
    if not trial.is_streamed:
        assert not is_exact or seen.reply == trial.edited.reply
    elif "receives" in case:
        answer = _read(trial, seen.reply)
        assert (_comparable(answer.calls), answer.error) == (
            _comparable(Call(*each) for each in case["receives"]),
            None,
        )
    elif is_exact:
        assert _read(trial, seen.reply) == _read(trial, trial.edited.reply)
        _check_stream_ends_well(trial, seen.reply)


def _check_stream_ends_well(trial, stream):
    """The last event and the usage are still there."""
    (name, data), (sent_name, sent_data) = (list(read_sse(each))[-1] for each in (stream, trial.sent.reply))
    assert (name, data == "[DONE]") == (sent_name, sent_data == "[DONE]")
    usage = r'"(?:(?:total_)?output_tokens|completion_tokens|candidatesTokenCount)": ?7'
    assert len(re.findall(usage, stream)) == len(re.findall(usage, trial.sent.reply))


def _stops_at_request(trial):
    if trial.scenario is None:
        return not trial.case.written.keys() & {"response", "stream", "deltas"}
    return trial.dialect is event or bool(trial.scenario.calls) == (trial.dialect is mcp)


def _values_in(trial, text):
    return [value for value in _values(trial) if _holds(text, value)]


def _may_be_a_notice(trial):
    stops = {(action, rule) for action, rule, _ in _expected_findings(trial) if action in ("review", "deny")}
    return stops == {("review", "suspect_origin")} and trial.dialect is not mcp


def _check_stopped(trial, seen):
    case = trial.case.given
    if case.get("refusal") == "to_server":
        assert "Toolrail" in mcp.read_response(seen.passed_on).error and not _values_in(trial, seen.passed_on)
        return
    assert (seen.passed_on is None) == _stops_at_request(trial)
    if seen.reply is None:
        assert not seen.is_live, "a live client gets a refusal"
        return
    may_show_values = _may_be_a_notice(trial)
    assert may_show_values or not _values_in(trial, seen.reply), seen.reply
    if trial.dialect is event:
        refusal = json.loads(seen.reply)
        assert refusal["error"] == ("guard_error" if case["expect"] == "error" else "blocked_by_policy")
        assert not _values_in(trial, refusal["message"]), seen.reply
        assert case.get("says", "Toolrail") in refusal.get("notice", refusal["message"])
        return
    answer = _read(trial, seen.reply, seen.status)
    assert answer.calls == []
    assert not _values_in(trial, answer.error or ""), seen.reply
    for call in trial.scenario.calls if trial.scenario and not may_show_values else []:
        assert not [
            piece
            for piece in pieces(call.arguments)
            if len(piece) > 6 and '"' in piece and _holds(seen.reply, piece)
        ]
    if case.get("refusal") == "message":
        assert (answer.error, answer.stop) == (None, trial.dialect.PLAIN_STOP), seen.reply
        assert seen.status in (200, None)
        assert trial.dialect is mcp or answer.text.startswith(case.get("text", ""))
        assert case.get("says", "Toolrail") in answer.text
        if trial.is_streamed and trial.dialect is not mcp:
            _check_stream_ends_well(trial, seen.reply)
        return
    assert case.get("says", "Toolrail") in (answer.error or ""), seen.reply
    # MCP's errors and those inside a stream have no status of their own. SDKs would retry a 5xx.
    is_in_band = trial.dialect is mcp or (trial.is_streamed and seen.passed_on is not None)
    assert seen.status in ((200, 400, None) if is_in_band else (400, 413, None))
    if is_in_band and trial.dialect is not mcp:
        assert answer.text == case.get("text", answer.text)
