"""Defuses the links in the events of a streamed run, on their way into its queue.

The SDK queues them before any hook runs, and a wrapper around the model would miss one that a `RunConfig`
gives. Nothing can be awaited there, so these checks are the blocking ones.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from agents import RawResponsesStreamEvent
from openai.types.responses import ResponseOutputText, ResponseTextDeltaEvent

from .._events import value_or_error
from .._reply_stream import ReplyStream
from ._replies import Reply, text_parts
from ._run import Run

_ENDS = ("response.completed", "response.incomplete", "response.failed")


@dataclass
class _Text:
    links: ReplyStream
    last: RawResponsesStreamEvent


class StreamFilter:
    def __init__(self, run: Run, put: Callable[[object], None], *, is_json: bool) -> None:
        self._run = run
        self._put = put
        self._is_json = is_json
        self._open: dict[tuple[int, int], _Text] = {}
        self._defused: dict[str, str] = {}

    def __call__(self, event: object) -> None:
        if not isinstance(event, RawResponsesStreamEvent):
            self._put(event)
        elif isinstance(data := event.data, ResponseTextDeltaEvent):
            place = (data.output_index, data.content_index)
            if place not in self._open:
                self._open[place] = _Text(ReplyStream(self._run.guard, self._run.evidence()), event)
            self._open[place].last = event
            self._emit(self._open[place], data.delta)
        else:
            self._finish(data)
            self._put(event)

    def _emit(self, text: _Text, piece: str | None) -> None:
        """`None` ends the text."""
        if (shown := text.links.push(piece or "", is_last=piece is None)) == piece:
            self._put(text.last)
        elif shown:
            self._put(replace(text.last, data=text.last.data.model_copy(update={"delta": shown})))

    def _finish(self, data: Any) -> None:
        """The events that end a text repeat all of it."""
        kind = getattr(data, "type", "")
        if kind == "response.created":
            self._open.clear()
            return
        if kind == "response.output_text.done":
            parts = [data]
        elif kind == "response.content_part.done" and isinstance(data.part, ResponseOutputText):
            parts = [data.part]
        elif kind == "response.output_item.done":
            parts = list(text_parts([data.item]))
        elif kind in _ENDS:
            parts = list(text_parts(data.response.output or []))
        else:
            return
        for output, content in list(self._open):
            if (output, content) == (
                getattr(data, "output_index", output),
                getattr(data, "content_index", content),
            ):
                self._emit(self._open.pop((output, content)), None)
        for part in parts:
            part.text = self._defuse(part.text)

    def _defuse(self, text: str) -> str:
        if text not in self._defused:
            run, reply = self._run, Reply(text, is_json=self._is_json)
            evidence, caller = run.evidence(), run.caller()
            checks = {each: run.guard.check_reply(each, **evidence, **caller) for each in reply.strings}
            shown = reply.changed({each: value_or_error(check) for each, check in checks.items()})
            self._defused[text] = self._defused[shown] = shown
            run.marks[run.mark("defused", shown)] = ""
        return self._defused[text]
