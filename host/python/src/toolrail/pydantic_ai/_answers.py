"""Makes a person's answer count for one exact call, once."""

import threading
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.messages import ModelResponse, ToolCallPart

from .._adapters import call_digest
from ._ledger import Ledger

_REMEMBERED_ANSWERS = 10_000


class SpentAnswers:
    """An app can resume one stored pause twice, and the history that it gives doesn't show that."""

    def __init__(self) -> None:
        self._questions: dict[str, None] = {}
        self._lock = threading.Lock()

    def take(self, question: str) -> bool:
        with self._lock:
            is_new = question not in self._questions
            self._questions[question] = None
            if len(self._questions) > _REMEMBERED_ANSWERS:
                del self._questions[next(iter(self._questions))]
            return is_new

    def deny(self, ledger: Ledger, call_id: str) -> None:
        """After a no, a yes to the same question counts for nothing."""
        for mark, question in list(ledger.marks.items()):
            if mark.startswith(f"asked {call_id} "):
                self.take(question)


def mark(step: str, ctx: RunContext[Any], call: ToolCallPart, arguments: object) -> str:
    """Some models use a call's id again, so the response's time is a part of it."""
    made = next((each.timestamp for each in reversed(ctx.messages) if isinstance(each, ModelResponse)), None)
    return f"{step} {call.tool_call_id} {made} {call_digest(call.tool_name, arguments)}"
