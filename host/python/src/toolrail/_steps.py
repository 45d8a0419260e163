"""The component's records, as Python values."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from ._types import Dialect, Verdict


@dataclass(frozen=True)
class Context:
    dialect: Dialect
    request_id: str
    principal: str | None
    services: list[str]
    live: bool
    explain: bool


@dataclass(frozen=True)
class Need:
    id: int
    service: str
    path: str
    body: str
    delay_ms: int
    timeout_ms: int


@dataclass(frozen=True)
class Answer:
    id: int
    status: int | None
    body: str
    elapsed_ms: int


@dataclass(frozen=True)
class Step:
    """With neither needs nor a verdict, a stream wants its next chunk."""

    emit: str = ""
    needs: tuple[Need, ...] = ()
    verdict: Verdict | None = None


def to_record(value: Context | Answer) -> object:
    return SimpleNamespace(**{name.replace("_", "-"): field for name, field in vars(value).items()})


def read_step(step: Any) -> Step:
    # The binding tags a variant only where the payloads' types don't tell its cases apart.
    match step.next:
        case None:
            return Step(step.emit)
        case list(needs):
            return Step(step.emit, needs=tuple(map(_read_need, needs)))
        case verdict:
            return Step(step.emit, verdict=_read_verdict(verdict))


def _read_need(need: Any) -> Need:
    return Need(**{name.replace("-", "_"): field for name, field in vars(need).items()})


def _read_verdict(verdict: Any) -> Verdict:
    match verdict.action:
        case None:
            return Verdict(verdict.outcome, "forward", verdict.report)
        case str(body):
            return Verdict(verdict.outcome, "replace", verdict.report, body)
        case reply:
            return Verdict(
                verdict.outcome, "respond", verdict.report, reply.body, reply.status, dict(reply.headers)
            )
