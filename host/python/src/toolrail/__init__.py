"""A guard for LLM agents: it checks tool calls, tool results and memory writes against one policy."""

from ._exchange import Exchange
from ._guard import Guard
from ._types import (
    Approval,
    ApprovalRequest,
    Check,
    Dialect,
    GuardError,
    MemoryRefused,
    Outcome,
    PolicyError,
    UncheckedRoute,
    Verdict,
)

__all__ = [
    "Approval",
    "ApprovalRequest",
    "Check",
    "Dialect",
    "Exchange",
    "Guard",
    "GuardError",
    "MemoryRefused",
    "Outcome",
    "PolicyError",
    "UncheckedRoute",
    "Verdict",
]
