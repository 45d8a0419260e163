"""Defuses links in a stream, holding back only an unfinished one.

It wraps the model, since `stream_text` and a streamed run's messages are made from the model's own stream,
and not from the events that a capability may change.
"""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from os.path import commonprefix
from typing import Any, cast

from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    ModelResponseStreamEvent,
    PartDeltaEvent,
    PartEndEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
)
from pydantic_ai.models import Model, StreamedResponse
from pydantic_ai.models.wrapper import WrapperModel

from .._reply_stream import ReplyStream
from .._types import GuardError
from ._replies import clean_text
from ._run import Run


class DefusingModel(WrapperModel):
    def __init__(self, wrapped: Model, run: Run) -> None:
        super().__init__(wrapped)
        self._run = run

    @asynccontextmanager
    async def request_stream(
        self, messages: list[ModelMessage], *args: Any, **kwargs: Any
    ) -> AsyncGenerator[StreamedResponse]:
        # No hook can add notes to a streamed run's last response, and compaction may just have dropped some.
        notes = self._run.ledger.note_for([*messages, ModelResponse([])], start=self._run.first_entry)
        async with self.wrapped.request_stream(messages, *args, **kwargs) as stream:
            defused = _DefusedStream(stream, self._run, notes)
            async with aclosing(defused.events):
                yield cast(StreamedResponse, defused)


class _Text:
    """One text part. After its end or a failure, it holds all further pieces back for `finish`."""

    def __init__(self, run: Run) -> None:
        self.written = self.shown = ""
        self._run = run
        self._links: ReplyStream | None = ReplyStream(run.guard, run.conversation().evidence())

    async def add(self, piece: str) -> str:
        """Returns what may be shown now."""
        self.written += piece
        try:
            ready = await self._links.apush(piece) if self._links else ""
        except GuardError:
            self.close()
            return ""
        self.shown += ready
        return ready

    async def finish(self) -> str:
        """Returns what was held back, going by the check of the whole text."""
        self.close()
        before, self.shown = self.shown, await clean_text(self._run, self.written)
        return self.shown[len(commonprefix([before, self.shown])) :]

    def close(self) -> None:
        if self._links:
            self._links.close()
        self._links = None


class _DefusedStream:
    """It is the model's stream in all but its text."""

    events: AsyncGenerator[ModelResponseStreamEvent, None]
    _stream: StreamedResponse
    _notes: dict[str, Any] | None
    _texts: dict[int, _Text]

    def __init__(self, stream: StreamedResponse, run: Run, notes: dict[str, Any] | None) -> None:
        vars(self).update(_stream=stream, _notes=notes, _texts={}, events=self._defused(run))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._stream, name, value)

    def __aiter__(self) -> AsyncIterator[ModelResponseStreamEvent]:
        return self.events

    def get(self) -> ModelResponse:
        response = self._stream.get()
        shown = (self._texts[index].shown for index in sorted(self._texts))
        parts = [
            replace(part, content=next(shown, "")) if isinstance(part, TextPart) else part
            for part in response.parts
        ]
        metadata = {**(response.metadata or {}), **self._notes} if self._notes else response.metadata
        return replace(response, parts=parts, metadata=metadata)

    async def _defused(self, run: Run) -> AsyncGenerator[ModelResponseStreamEvent, None]:
        texts = self._texts
        try:
            async for event in self._stream:
                if isinstance(event, PartStartEvent) and isinstance(event.part, TextPart):
                    texts[event.index] = _Text(run)
                    ready = await texts[event.index].add(event.part.content)
                    event = replace(event, part=replace(event.part, content=ready))
                elif isinstance(event, PartDeltaEvent) and isinstance(event.delta, TextPartDelta):
                    ready = await texts[event.index].add(event.delta.content_delta)
                    event = replace(event, delta=replace(event.delta, content_delta=ready))
                elif isinstance(event, PartEndEvent) and isinstance(event.part, TextPart):
                    if rest := await texts[event.index].finish():
                        yield PartDeltaEvent(index=event.index, delta=TextPartDelta(rest))
                    event = replace(event, part=replace(event.part, content=texts[event.index].shown))
                yield event
            for index, text in texts.items():
                if text.shown != text.written and (rest := await text.finish()):
                    yield PartDeltaEvent(index=index, delta=TextPartDelta(rest))
        finally:
            for text in texts.values():
                text.close()
