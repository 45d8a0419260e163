"""A model's text in pieces, for an adapter that gets tokens and not a provider's stream."""

import json

from . import _events
from ._conversation import Evidence
from ._guard import Guard
from ._json import data_to_json
from ._native import Step
from ._types import GuardError, Verdict


class ReplyStream:
    """Defuses links as `Guard.check_reply` does, and holds back only an unfinished one."""

    def __init__(self, guard: Guard, evidence: Evidence) -> None:
        self._exchange = guard.exchange("event")
        self._opening = data_to_json({"event": "assistant_message", "content": "", **evidence})

    def push(self, piece: str, *, is_last: bool = False) -> str:
        """Returns the text that may be shown now. The last piece brings all that was held back."""
        if self._exchange.verdict is None:
            self._require_open(self._exchange.pre_call(self._opening))
        return self._emitted(self._exchange._text_step(piece, is_last)(), is_last)

    async def apush(self, piece: str, *, is_last: bool = False) -> str:
        if self._exchange.verdict is None:
            self._require_open(await self._exchange.apre_call(self._opening))
        return self._emitted(
            await self._exchange._off_loop(self._exchange._text_step(piece, is_last)), is_last
        )

    def close(self) -> None:
        self._exchange.close()

    def _require_open(self, verdict: Verdict) -> None:
        if verdict.action == "respond":
            self._end(verdict)
            raise GuardError(json.loads(verdict.body)["message"])

    def _emitted(self, step: Step, is_last: bool) -> str:
        if step.verdict:
            self._end(step.verdict)
            if not is_last:
                raise GuardError(step.verdict.report.get("error", "the reply has ended"))
        return step.emit.decode(errors="replace")

    def _end(self, verdict: Verdict) -> None:
        self.close()
        # The whole text is checked and reported too, when the model has finished.
        if verdict.outcome == "error":
            _events.audit(verdict)
