"""Model-written audit lines, as docs/reports.md describes them."""

from datetime import UTC, datetime, timedelta

START = datetime(2027, 1, 4, 9, tzinfo=UTC)
TOO_MUCH = {
    "stage": "tool_call",
    "tool": "transfer_funds",
    "call_id": "c1",
    "action": "deny",
    "layer": "l1",
    "rule": "max",
    "path": "amount",
    "message": "`amount` is above the limit of 100000",
    "message_zh": "`amount` 超過上限 100000",
}
INJECTED = {
    "stage": "tool_result",
    "tool": "search_documents",
    "call_id": "c0",
    "action": "redact",
    "layer": "l1",
    "rule": "override",
    "path": "hits[0].text",
    "score": 1,
    "message": "`hits[0].text` holds a suspected prompt injection",
    "message_zh": "`hits[0].text` 含有疑似提示詞注入的內容",
}


def call(tool, effect, outcome="allow"):
    names = {"stage": "tool_call", "tool": tool, "call_id": "c1"}
    return names | {"effects": [effect], "declared": False, "outcome": outcome}


def line(number, outcome="allow", **members):
    """A line of `serve`, `number` seconds after the start."""
    time = (START + timedelta(seconds=number)).isoformat().replace("+00:00", "Z")
    report = {"id": f"req-{number}", "outcome": outcome, "fields_scanned": 1, "skipped": [], "findings": []}
    route = {"method": "POST", "path": "/v1/chat/completions", "policy": "ab" * 32, "status": 200}
    return report | {"time": time} | route | members


def allowed(number, **members):
    return line(number, calls=[call("get_balance", "read")], **members)


def denied(number, **members):
    fired = [{"tool": "transfer_funds", "path": "amount", "rule": "max"}]
    calls = [call("transfer_funds", "spend", "deny")]
    return line(number, "deny", **{"findings": [TOO_MUCH], "fired": fired, "calls": calls} | members)


def redacted(number, **members):
    return line(number, "redact", findings=[INJECTED], **members)


def approved(number, by, **members):
    names = {"stage": "tool_call", "tool": "transfer_funds", "call_id": "c1"}
    decision = names | {"layer": "human", "allowed": True, "by": by}
    return line(number, calls=[call("transfer_funds", "spend")], decisions=[decision], **members)


def overloaded(number):
    bare = {key: value for key, value in line(number, "error", status=503).items() if value != []}
    return bare | {"proxy_error": "too many calls are held"}
