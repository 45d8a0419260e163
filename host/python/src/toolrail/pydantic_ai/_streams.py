"""Defuses links in a stream, holding back only an unfinished one.

It wraps the model, since `stream_text` and a streamed run's messages are made from the model's own stream,
and not from the events that a capability may change.
"""

import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, replace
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

from .._json import data_to_json
from ._replies import clean_text
from ._run import Run

_DELTA = "response.output_text.delta"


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


@dataclass
class _Text:
    written: str = ""
    shown: str = ""
    has_ended: bool = False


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
        async with aclosing(_Filter(run)) as links:
            async for event in self._stream:
                if isinstance(event, PartStartEvent) and isinstance(event.part, TextPart):
                    # A part that starts again may continue what the filter holds, so it waits for its end.
                    self._texts[event.index] = _Text(has_ended=event.index in self._texts)
                    ready = await self._add(links, event.index, event.part.content)
                    event = replace(event, part=replace(event.part, content=ready))
                elif isinstance(event, PartDeltaEvent) and isinstance(event.delta, TextPartDelta):
                    ready = await self._add(links, event.index, event.delta.content_delta)
                    event = replace(event, delta=replace(event.delta, content_delta=ready))
                elif isinstance(event, PartEndEvent) and isinstance(event.part, TextPart):
                    if rest := await self._finish(run, event.index):
                        yield rest
                    event = replace(event, part=replace(event.part, content=self._texts[event.index].shown))
                yield event
        for index, text in self._texts.items():
            if text.shown != text.written and (rest := await self._finish(run, index)):
                yield rest

    async def _add(self, links: "_Filter", index: int, piece: str) -> str:
        text = self._texts[index]
        ready = "" if text.has_ended else await links.add(index, piece)
        text.written += piece
        text.shown += ready
        return ready

    async def _finish(self, run: Run, index: int) -> PartDeltaEvent | None:
        """Releases what was held back, going by the check of the whole text."""
        text = self._texts[index]
        clean = await clean_text(run, text.written)
        rest = clean[len(commonprefix([clean, text.shown])) :]
        text.shown, text.has_ended = clean, True
        return PartDeltaEvent(index=index, delta=TextPartDelta(rest)) if rest else None


class _Filter:
    """The guard's stream, fed one piece at a time. After any failure it holds all text back."""

    def __init__(self, run: Run) -> None:
        self._run, self._piece = run, ""
        self._steps = self._take_steps()

    async def add(self, index: int, piece: str) -> str:
        event = {"type": _DELTA, "output_index": index, "content_index": 0, "delta": piece}
        self._piece = f"data: {json.dumps(event)}\n\n"
        lines = (await anext(self._steps, b"")).splitlines()
        events = [json.loads(line[5:]) for line in lines if line.startswith(b"data:")]
        return "".join(
            it["delta"] for it in events if (it["type"], it.get("output_index")) == (_DELTA, index)
        )

    async def aclose(self) -> None:
        await self._steps.aclose()

    async def _take_steps(self) -> AsyncGenerator[bytes, None]:
        evidence, caller = self._run.conversation().evidence(), self._run.caller
        guard, dialect = self._run.guard, evidence["dialect"]
        with guard.exchange(dialect, principal=caller["principal"], claims=caller["claims"]) as exchange:
            if (await exchange.apre_call(data_to_json(evidence["request"]))).action == "respond":
                return
            # Unlike `astream`, this takes one step for each piece, also when it has nothing to give.
            async with aclosing(exchange._astream_bytes(self._pieces())) as steps:
                async for step in steps:
                    yield step

    async def _pieces(self) -> AsyncIterator[str]:
        while True:
            yield self._piece
