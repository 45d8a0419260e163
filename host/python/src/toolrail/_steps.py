"""The component's records, as Python values."""

from dataclasses import dataclass
from typing import Any

from ._types import Dialect, Outcome, Verdict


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


def read_step(step: dict[str, Any]) -> Step:
    case, payload = step["next"]
    if case == "wait":
        return Step(step["emit"], needs=tuple(Need(**need) for need in payload))
    return Step(step["emit"], verdict=_read_verdict(**payload) if case == "done" else None)


def _read_verdict(outcome: Outcome, action: tuple[Any, Any], report: str) -> Verdict:
    case, payload = action
    if case == "respond":
        return Verdict(outcome, case, report, payload["body"], payload["status"], dict(payload["headers"]))
    return Verdict(outcome, case, report, payload or "")
