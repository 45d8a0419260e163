"""What the guard returns and raises."""

import json
import threading
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

Dialect = Literal[
    "openai-chat", "openai-responses", "anthropic", "gemini", "gemini-interactions", "mcp", "event"
]
Outcome = Literal["allow", "redact", "review", "deny", "error"]

Answer = tuple[int, int | None, str, int]
"""A service's answer to the guest: the need's id, the status, the body and the elapsed milliseconds."""


# Not a ValueError: on one of those, LiteLLM starts without the guardrail.
class PolicyError(Exception):
    """The policy can't be loaded, or this host can't serve it."""


class GuardError(RuntimeError):
    """The component stopped, and gave no verdict."""


class MemoryRefused(Exception):
    """The policy refused a write to memory, or a read of it. Its text is fit to show to the model."""

    def __init__(self, message: str, report: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.report = report or {}
        """The audit record, which holds no values."""


class UncheckedRoute(Exception):
    """The guard can't check this route, and the policy doesn't exempt it."""


@dataclass(frozen=True)
class Verdict:
    """What to do with a request or a response."""

    outcome: Outcome
    """Of this phase alone."""
    action: Literal["forward", "replace", "respond"]
    report_json: str
    """The audit record of the exchange so far."""
    body: str = ""
    """For `replace`, what to pass on. For `respond`, the reply to the client."""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)

    @cached_property
    def report(self) -> dict[str, Any]:
        report: dict[str, Any] = json.loads(self.report_json)
        return report


@dataclass(frozen=True)
class Check:
    """The verdict on one call, result or memory access."""

    allowed: bool
    outcome: Outcome
    value: Any
    """What to pass on: the object that was checked, or a redacted copy. `None` unless allowed."""
    refusal: dict[str, str] | None
    """`error` and `message`, fit to show to the model. `None` if allowed."""
    report: dict[str, Any]
    notice: str | None = None
    """For a held call that the user can release: the assistant's reply to show them. It holds values."""

    def __bool__(self) -> bool:
        return self.allowed


class _Abandonable:
    """The event is no field and is not in `vars()`, so a request can be compared, stored or sent as data."""

    __slots__ = ("abandoned",)
    abandoned: threading.Event
    """It is set once nobody waits for the answer: the check was cancelled, or its time ran out."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "abandoned", threading.Event())

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), tuple(vars(self).values())


@dataclass(frozen=True)
class ApprovalRequest(_Abandonable):
    """A call that waits for a person."""

    tool: str
    call_id: str
    arguments: str
    """As JSON text, exactly as the tool would get them."""
    task: str
    reasons: list[str]


@dataclass(frozen=True)
class Approval:
    approved: bool
    by: str = ""


Approver = Callable[[ApprovalRequest], Approval | Awaitable[Approval]]
