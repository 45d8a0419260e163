"""A chained trial is a case whose history the provider keeps. It must end as it does when sent whole."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

import yaml

from conformance.checks import check_report, expected_outcome, strongest
from conformance.trials import Trial, scenario_of, trials_of
from support.chains import MESSAGES_KEY, Chain
from support.dialects import Answer, Scenario
from support.mocks import Reply

_HISTORY_KEYS = {"user", "system", "tools", "result", "parts", "results", "later", "request"}
_LINKS = {"previous_response_id", "previous_interaction_id", "conversation", "thread"}
_PAUSE = Scenario(text="One moment.", is_paused=True)


@dataclass
class Turn:
    messages: list
    reply: Scenario | Reply


@dataclass
class SeenChain:
    """What came of the turns, up to the first that was refused."""

    answers: list[Answer] = field(default_factory=list)
    reports: list[dict] = field(default_factory=list)
    read: list = field(default_factory=list)
    """The client's messages, as the model read them for its last reply."""
    faults: list[str] = field(default_factory=list)


@cache
def chained_trials_of(case):
    if not case.written.keys() & _HISTORY_KEYS:
        return []
    return [trial for trial in trials_of(case) if trial.dialect in MESSAGES_KEY and _can_be_chained(trial)]


def _can_be_chained(trial):
    """A raw request may have no messages to spread over turns, or be a link of some chain already."""
    with suppress(ValueError):
        body = json.loads(trial.sent.request)
        return MESSAGES_KEY[trial.dialect] in body and not body.keys() & _LINKS
    return False


def policy_text(policy, **settings):
    """The policy with its lists inside. One that can't go live still gives its verdicts in monitor mode."""
    written = yaml.safe_load(policy.text)
    written = {"tools": written} if isinstance(written, list) else written
    for name, text in policy.lists.items():
        written.setdefault("lists", {})[name] = [line for line in text.splitlines() if line[0] != "#"]
    if not policy.can_go_live:
        written["mode"] = "monitor"
    return yaml.safe_dump(written | settings, sort_keys=False)


def _is_from_model(message):
    return message.get("role") == "assistant" or message.get("type") in ("function_call", "model_output")


def _past_replies(trial: Trial):
    """What the model said before its last reply, where that can be played again through a guard."""
    if trial.scenario is None or trial.case.written.get("past_call") == "refused":
        return []
    replies = [Scenario(text=result.said, calls=[result.call]) for result in trial.scenario.results]
    return replies + [Scenario(text=said) for said, _ in trial.scenario.later]


def turns_of(trial, traffic):
    """Each message is a turn. Or else the history comes at once, and the model pauses before its reply."""
    messages = json.loads(traffic.request)[MESSAGES_KEY[trial.dialect]]
    last = trial.scenario or (
        Reply.stream(traffic.chunks) if trial.is_streamed else Reply.json(traffic.response)
    )
    if replies := _past_replies(trial):
        sent = [message for message in messages if not _is_from_model(message)]
        return [Turn([message], reply) for message, reply in zip(sent, [*replies, last], strict=True)]
    return [Turn(messages, _PAUSE), Turn([], last)]


def client_of(trial, **settings):
    return Chain(trial.dialect, trial.is_streamed, json.loads(trial.sent.request) | settings)


def run(trial, client, provider, gateways):
    """Sends each turn through the next of `gateways`. The reports are left for the caller to add."""
    seen = SeenChain()
    for turn in turns_of(trial, trial.sent):
        provider.reset()
        provider.script(turn.reply)
        seen.answers.append(answer := client.send(next(gateways), turn.messages))
        seen.faults += provider.faults
        if provider.requests:
            seen.read = provider.read
        if answer.error:
            break
    return seen


def _joined(reports):
    """As one report. Responses repeats its tools in each request, and so what is found in them."""
    joined = {"outcome": strongest(report["outcome"] for report in reports)}
    for key in ("findings", "skipped", "fields"):
        joined[key] = []
        for report in reports:
            joined[key] += [entry for entry in report.get(key, []) if entry not in joined[key]]
    if "error" in reports[-1]:
        joined["error"] = reports[-1]["error"]
    return joined


def _meaning(calls):
    return [(call.name, _parsed(call.arguments)) for call in calls]


def _parsed(arguments):
    with suppress(ValueError, RecursionError):
        return json.loads(arguments or "{}")
    return arguments


def check(trial, seen):
    case, outcome = trial.case.given, expected_outcome(trial)
    assert seen.faults == []
    for report in seen.reports[: len(turns_of(trial, trial.sent)) - 1]:
        stages = [finding["stage"] for finding in report["findings"] if finding["rule"] != "mask"]
        assert "tool_call" not in stages, "a past call was stopped, so the case needs `past_call`"
    check_report(trial, _joined(seen.reports))
    assert [report.get("history") for report in seen.reports] == [None] * len(seen.reports)
    assert [report.get("earlier_turns", 0) for report in seen.reports] == list(range(len(seen.reports)))

    is_monitor = trial.case.policy.is_monitor or not trial.case.policy.can_go_live
    turns = turns_of(trial, trial.sent if is_monitor else trial.edited)
    last = seen.answers[-1]
    if outcome in ("review", "deny", "error") and not is_monitor:
        assert last.calls == []
        assert case.get("says", "Toolrail") in (last.text if case.get("refusal") == "message" else last.error)
        return
    assert (len(seen.answers), last.error) == (len(turns), None)
    if "gone" in case:
        assert not [text for text in case["gone"] if text in f"{seen.read}{last}"]
        return
    assert seen.read == _all_messages(turns)
    if trial.scenario:
        expected = trial.scenario if is_monitor else scenario_of(trial.case.edited)
        assert _meaning(last.calls) == _meaning(expected.calls)


def _all_messages(turns):
    first = turns[0].messages
    if isinstance(first, str):
        return [{"role": "user", "content": first}]
    return [message for turn in turns for message in turn.messages]
