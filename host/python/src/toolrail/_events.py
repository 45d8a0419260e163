"""One call, result or memory access, in the guest's `event` dialect."""

import json
import logging
from dataclasses import dataclass

from ._json import data_to_json, to_json
from ._types import Check, Dialect, Verdict

_audit = logging.getLogger("toolrail.audit")


@dataclass(frozen=True)
class Event:
    body: str
    value: object
    is_encoded: bool = False
    """The guest got the value as a string of JSON, and gives it back so."""

    def checked(self, verdict: Verdict) -> Check:
        _audit.log(logging.INFO if verdict.outcome == "allow" else logging.WARNING, "%s", verdict.report_json)
        if verdict.action == "respond":
            return Check(False, verdict.outcome, None, json.loads(verdict.body), verdict.report)
        value = self.value
        if verdict.action == "replace":
            value = json.loads(verdict.body)
            value = json.loads(value) if self.is_encoded else value
        return Check(True, verdict.outcome, value, None, verdict.report)


def call(tool: str, arguments: object, call_id: str, request: object, dialect: Dialect) -> Event:
    # As text, arguments that aren't strict JSON are the call's fault, and not an unreadable event.
    text = arguments if isinstance(arguments, str) else to_json(arguments)
    fields = {"tool": tool, "call_id": call_id, "arguments": text, "dialect": dialect, "request": request}
    return Event(data_to_json({"event": "tool_call", **fields}), arguments, not isinstance(arguments, str))


def content(kind: str, value: object, **fields: object) -> Event:
    return Event(data_to_json({"event": kind, "content": value, **fields}), value)
