"""One call, result or memory access, in the guest's `event` dialect."""

import json
import logging
from dataclasses import dataclass

from ._json import data_to_json, decode, encode
from ._types import Check, Dialect, GuardError, Verdict
from ._values import Reading, Unreadable

PRIVATE_READ = encode({"event": "memory_read", "content": "", "shared": False})

_audit = logging.getLogger("toolrail.audit")


@dataclass(frozen=True)
class Event:
    value: object
    body: str | Unreadable
    """What the guest reads, or why there is nothing to read."""
    reading: Reading | None = None
    is_encoded: bool = False
    """The guest got the value as a string of JSON, and gives it back so."""

    def checked(self, verdict: Verdict) -> Check:
        audit(verdict)
        if verdict.action == "respond":
            refusal = json.loads(verdict.body)
            notice = refusal.pop("notice", None)
            return Check(False, verdict.outcome, None, refusal, verdict.report, notice)
        value = self.value
        if self.reading and verdict.report.get("mode") != "monitor":
            value = self._to_pass_on(self.reading, verdict)
        return Check(True, verdict.outcome, value, None, verdict.report)

    def _to_pass_on(self, reading: Reading, verdict: Verdict) -> object:
        if verdict.action == "replace":
            return decode(json.loads(verdict.body) if self.is_encoded else verdict.body, reading.media)
        if reading.is_whole and not (self.is_encoded and _has_changed(self.value, reading)):
            return self.value
        return decode(encode(reading.plain), reading.media)


def audit(verdict: Verdict) -> None:
    _audit.log(logging.INFO if verdict.outcome == "allow" else logging.WARNING, "%s", verdict.report_json)


def call(
    tool: str, arguments: object, call_id: str, request: object, dialect: Dialect, namespace: str
) -> Event:
    try:
        reading = Reading(arguments, "arguments")
        is_encoded = not isinstance(arguments, str)
        # As text, arguments that aren't strict JSON are the call's fault, and not an unreadable event.
        text = encode(reading.plain) if is_encoded else reading.plain
        fields = {
            "tool": tool,
            "namespace": namespace,
            "call_id": call_id,
            "arguments": text,
            "dialect": dialect,
            "request": request,
        }
        return Event(arguments, data_to_json({"event": "tool_call", **fields}), reading, is_encoded)
    except Unreadable as error:
        return Event(arguments, error)


def result(
    tool: str, value: object, call_id: str, arguments: object, request: object, dialect: Dialect
) -> Event:
    fields = {
        "tool": tool,
        "call_id": call_id,
        "arguments": arguments,
        "request": request,
        "dialect": dialect,
    }
    return content("tool_result", value, **fields)


def value_or_error(check: Check) -> object:
    """For a check that the policy never refuses, so that a refusal means that it could not be made."""
    if check.refusal:
        raise GuardError(check.refusal["message"])
    return check.value


def content(kind: str, value: object, **fields: object) -> Event:
    try:
        reading = Reading(value, "content")
        return Event(value, data_to_json({"event": kind, "content": reading.plain, **fields}), reading)
    except Unreadable as error:
        return Event(value, error)


def _has_changed(arguments: object, reading: Reading) -> bool:
    """A person may take minutes to decide, and other code may change the arguments meanwhile."""
    try:
        now = Reading(arguments, "arguments")
    except Unreadable:
        return True
    return not now.is_whole or encode(now.plain) != encode(reading.plain)
