"""Defuses the links in a model's text."""

import json
from typing import Any

from openai.types.responses import ResponseOutputMessage, ResponseOutputText

from .._events import value_or_error
from . import _items
from ._run import Run


async def defuse(run: Run, output: list[Any], *, is_json: bool) -> None:
    """It changes the messages in place, since the SDK has made the run's items of them already."""
    for message in output:
        if isinstance(message, ResponseOutputMessage):
            for part in message.content:
                if isinstance(part, ResponseOutputText):
                    part.text = await _defused(run, part.text, is_json=is_json)


async def _defused(run: Run, text: str, *, is_json: bool) -> str:
    evidence, caller = run.evidence(), run.caller()

    async def check(text: str) -> str:
        return str(value_or_error(await run.guard.acheck_reply(text, **evidence, **caller)))

    try:
        value = json.loads(text) if is_json else text
    except ValueError:
        value = text
    checked = await _items.map_strings(value, check)
    if checked == value:
        return text
    return str(checked) if value is text else json.dumps(checked, ensure_ascii=False)
