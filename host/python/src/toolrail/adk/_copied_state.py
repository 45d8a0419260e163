"""State that a callback, a plugin or a tool has copied into a model's request, with no template."""

import dataclasses
import json
from collections.abc import Iterator

from google.adk.sessions import Session
from pydantic import BaseModel

from ._per_run import PerRun
from ._results import as_text
from ._templates import Templates

# Shorter values are found by chance in any text, and have no room for an order.
_SHORTEST_COPY = 6

# Each string that the state has held in this run, with its key.
_held: PerRun[set[tuple[str, str]]] = PerRun(set)


def remember(session: Session) -> None:
    """Code that copies a value may clear it at once, as ADK's `MultimodalToolResultsPlugin` does."""
    for key, value in session.state.items():
        _held.of(session).update((key, string) for string in _strings(value, set()))


async def scan(templates: Templates, session: Session, text: str, known: set[str]) -> str:
    """`known` has the texts that the model may read as they are."""
    # The longest come first, since an edit to a part of one would hide the whole.
    for key, string in sorted(_held.of(session), key=lambda held: len(held[1]), reverse=True):
        spellings = [string, repr(string)[1:-1], json.dumps(string)[1:-1], as_text([string])[2:-2]]
        if not any(each in text for each in spellings) or any(string in each for each in known):
            continue
        if (shown := await templates.scan(session, key, string)) is not None:
            for spelling in spellings:
                text = text.replace(spelling, as_text(shown.get(key, "")))
    return text


def _strings(value: object, seen: set[int]) -> Iterator[str]:
    if isinstance(value, str):
        if len(value.strip()) >= _SHORTEST_COPY:
            yield value.strip()
    elif id(value) not in seen:
        seen.add(id(value))
        for member in _members(value):
            yield from _strings(member, seen)


def _members(value: object) -> list[object]:
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, list | tuple | set | frozenset):
        return list(value)
    if isinstance(value, BaseModel):
        return [*vars(value).values(), value.model_extra]
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name, None) for field in dataclasses.fields(value)]
    return []
