"""A model's text in pieces, for an adapter that gets tokens and not a provider's stream."""

import json

from . import _events
from ._conversation import Evidence
from ._guard import Guard
from ._json import data_to_json
from ._types import GuardError, Verdict


class ReplyStream:
    """Defuses links as `Guard.check_reply` does, and holds back only an unfinished one."""

    def __init__(self, guard: Guard, evidence: Evidence) -> None:
        self._exchange = guard.exchange("event")
        self._opening: str | None = data_to_json({"event": "assistant_message", "content": "", **evidence})

    async def push(self, piece: str, *, is_last: bool = False) -> str:
        """Returns the text that may be shown now. The last piece brings all that was held back."""
        if self._opening:
            opening, self._opening = self._opening, None
            if (verdict := await self._exchange.apre_call(opening)).action == "respond":
                self._end(verdict)
                raise GuardError(json.loads(verdict.body)["message"])
        step = await self._exchange._apush(piece, is_last)
        if step.verdict:
            self._end(step.verdict)
            if not is_last:
                raise GuardError(step.verdict.report.get("error", "the reply has ended"))
        return step.emit.decode(errors="replace")

    def close(self) -> None:
        self._exchange.close()

    def _end(self, verdict: Verdict) -> None:
        self.close()
        # The whole text is checked and reported too, when the model has finished.
        if verdict.outcome == "error":
            _events.audit(verdict)
