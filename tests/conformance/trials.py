"""A trial is one case in one dialect, streamed or not."""

import os
import zlib
from dataclasses import dataclass, field
from functools import cache
from types import ModuleType

from conformance.cases import Case
from support.dialects import DIALECTS, Call, Parts, Result, Scenario, Tool, event, mcp, openai_chat
from support.dialects.text import dumps, sse

# `make test-all` sets this.
IS_EXHAUSTIVE = bool(os.environ.get("TOOLRAIL_TEST_ALL"))


@dataclass
class Traffic:
    request: str
    response: str | None = None
    chunks: list[str] | None = None
    caller: dict = field(default_factory=dict)
    """What the host vouches for: `principal`, `claims` and `session`."""

    @property
    def reply(self):
        return self.response if self.chunks is None else "".join(self.chunks)


@dataclass(eq=False)
class Trial:
    case: Case
    dialect: ModuleType
    sent: Traffic
    edited: Traffic
    """What must come out, where the guard passes the traffic on."""
    scenario: Scenario | None = None
    """None for raw bodies."""

    @property
    def is_streamed(self):
        return self.sent.chunks is not None

    def __str__(self):
        return f"{self.case.id}, as {self.dialect.NAME}" + (", streamed" if self.is_streamed else "")


def _result(number, written):
    call = Call(written.get("tool", "lookup"), written.get("arguments", "{}"), f"past_{number}")
    return Result(
        call, Parts(written["parts"]) if "parts" in written else written["result"], written.get("said", "")
    )


def scenario_of(written):
    results = [written] if written.keys() & {"result", "parts"} else written.get("results", [])
    calls = written.get("calls", [written["call"]] if "call" in written else [])
    return Scenario(
        **{key: written[key] for key in ("user", "system", "later") if key in written},
        tools=[Tool(**tool) for tool in written.get("tools", [])],
        results=[_result(number, result) for number, result in enumerate(results, 1)],
        text=written.get("text", "" if calls else "Done."),
        calls=[Call(name, arguments, f"call_{number}") for number, (name, arguments) in enumerate(calls, 1)],
    )


def _rendered(dialect, scenario, streamed):
    request = dialect.request(scenario, streamed)
    if dialect is event:
        return Traffic(request)
    return (
        Traffic(request, chunks=dialect.stream(scenario))
        if streamed
        else Traffic(request, dialect.response(scenario))
    )


def _text(body):
    return body if isinstance(body, str) else dumps(body)


def _raw(dialect, written):
    if dialect is event:
        return Traffic(_text(written["request"]))
    plain = Scenario(
        text="Done.", results=[Result(Call("lookup", id="past_1"), "Done.")] if dialect is mcp else []
    )
    streamed = bool(written.keys() & {"stream", "deltas"})
    request = _text(written.get("request") or dialect.request(plain, streamed))
    if "deltas" in written:
        chunks = [openai_chat.chunk({"tool_calls": [delta]}) for delta in written["deltas"]]
        return Traffic(request, chunks=[*chunks, openai_chat.chunk({}, "tool_calls"), sse("[DONE]")])
    if "stream" in written:
        events = [
            each if isinstance(each, str) else sse(each, each.get("type", each.get("event_type")))
            for each in written["stream"]
        ]
        return Traffic(request, chunks=events)
    return Traffic(request, _text(written.get("response") or dialect.response(plain)))


@cache
def trials_of(case):
    if "dialect" in case.written:
        dialect = DIALECTS[case.written["dialect"]]
        return [Trial(case, dialect, _raw(dialect, case.given), _raw(dialect, case.edited))]
    given, edited = scenario_of(case.given), scenario_of(case.edited)
    dialects = [DIALECTS[name] for name in case.written.get("dialects", DIALECTS)]
    trials = []
    for dialect in (dialect for dialect in dialects if dialect.can_express(given)):
        for streamed in (False,) if dialect is event else (False, True):
            sent = _rendered(dialect, given, streamed)
            passed = sent if edited == given else _rendered(dialect, edited, streamed)
            trials.append(Trial(case, dialect, sent, passed, given))
    assert trials, f"no dialect can express {case.id}"
    return trials


def in_one_dialect(trials):
    """The trials of one case that a host runs. Hosts hold no guard logic, so one dialect is enough."""
    if IS_EXHAUSTIVE or not trials:
        return trials
    # The case's name picks it, so that all dialects are used, and every run is the same.
    picked = trials[zlib.crc32(trials[0].case.id.encode()) % len(trials)].dialect
    return [trial for trial in trials if trial.dialect is picked]
