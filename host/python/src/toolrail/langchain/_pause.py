"""Approval by LangGraph's `interrupt`, for one exact call, once.

A resumed task runs again from its start, and LangGraph matches answers to questions only by their order.
So each check puts a note of its own among those answers. From it the next attempt learns which call an
answer is for, and that a call has passed already and must not count against a limit again.
"""

from typing import Any

from langgraph.types import interrupt

from .._adapters import call_digest
from .._conversation import Json
from .._types import Approval
from . import _internals
from ._ledger import pack, unpack
from ._run import Run


class Pause:
    def __init__(self, run: Run, tool: str, arguments: Json, *, is_alone: bool) -> None:
        self._run = run
        # Calls that share a task run at once, so their order isn't the same on each attempt.
        self._pad = _internals.scratchpad(run.config) if is_alone and not run.is_monitor else None
        self._note = self._own_note(call_digest(tool, arguments))
        self.answer = self._answer() if "question" in self._note else None
        self.passed: Json | None = unpack(self._note["passed"]) if "passed" in self._note else None
        """The arguments with which the call passed, before its tool paused the run."""

    @property
    def is_possible(self) -> bool:
        return self._pad is not None

    def ask(self, tool: str, arguments: object, reasons: str) -> None:
        """Pauses the run, with a request in the form that `HumanInTheLoopMiddleware` has."""
        assert self._pad
        self._note["question"] = {
            "action_requests": [{"name": tool, "args": arguments, "description": reasons}],
            "review_configs": [{"action_name": tool, "allowed_decisions": ["approve", "reject"]}],
        }
        # An answer that is here before the question was meant for another call.
        self._pad.get_null_resume(True)
        interrupt(self._note["question"])

    def note_pass(self, arguments: Json) -> None:
        if self._pad:
            self._note["passed"] = pack(arguments, is_secret=False)

    def note_failure(self) -> None:
        """The tool ran, so a retry is a new call."""
        self._note["toolrail_call"] = None

    def _own_note(self, digest: str) -> Json:
        note = {"toolrail_call": digest}
        if self._pad:
            while (index := self._pad.interrupt_counter()) < len(self._pad.resume):
                found = self._pad.resume[index]
                if isinstance(found, dict) and found.get("toolrail_call") == digest:
                    return found
            self._pad.resume.append(note)
        return note

    def _answer(self) -> Approval:
        return Approval(_is_yes(interrupt(self._note["question"])), self._run.caller.get("principal") or "")


def _is_yes(answer: Any) -> bool:
    match answer:
        case True | "yes" | "approve" | {"approved": True} | {"type": "approve"}:
            return True
        case {"decisions": [{"type": "approve"}]}:
            return True
    return False
