"""Defuses the links in a model's whole text."""

import json
from collections.abc import Iterable, Iterator, Mapping

from openai.types.responses import ResponseOutputMessage, ResponseOutputText

from .._events import value_or_error
from . import _items
from ._run import Run


class Reply:
    """A structured output is checked string by string, so that it stays JSON."""

    def __init__(self, text: str, *, is_json: bool) -> None:
        self._text = text
        try:
            self._value = json.loads(text) if is_json else text
        except ValueError:
            self._value = text
        self.strings = _items.strings(self._value)

    def changed(self, checked: Mapping[str, object]) -> str:
        value = _items.with_strings(self._value, checked)
        if value == self._value:
            return self._text
        return str(value) if self._value is self._text else json.dumps(value, ensure_ascii=False)


def text_parts(output: Iterable[object]) -> Iterator[ResponseOutputText]:
    for message in output:
        if isinstance(message, ResponseOutputMessage):
            yield from (part for part in message.content if isinstance(part, ResponseOutputText))


async def defuse(run: Run, output: Iterable[object], *, is_json: bool) -> None:
    """It changes the messages in place, since the SDK has made the run's items of them already."""
    for part in text_parts(output):
        if run.marks.pop(run.mark("defused", part.text), None) is None:
            reply, evidence, caller = Reply(part.text, is_json=is_json), run.evidence(), run.caller()
            checks = {
                text: await run.guard.acheck_reply(text, **evidence, **caller) for text in reply.strings
            }
            part.text = reply.changed({text: value_or_error(check) for text, check in checks.items()})
