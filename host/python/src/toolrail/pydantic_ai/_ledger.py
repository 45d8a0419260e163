"""What happened in a conversation, kept in the metadata of its messages.

The messages can't serve as evidence themselves. They hold results as the model saw them, their roles don't
tell who wrote a text, and a history processor may drop any of them.
"""

import json
import secrets
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic_ai.messages import ModelMessage

from .._adapters import compressed, decompressed
from .._conversation import Conversation, Json

_KEY = "toolrail"


@dataclass
class Entry:
    id: str
    position: int
    previous: str | None
    """The entry before it, so that a loss shows."""
    items: list[Json] = field(default_factory=list)
    tools: list[Json] = field(default_factory=list)
    mark: str = ""
    """Names a part of the history that needs no more checks, or a step of an approval."""


class _Packed(str):
    """A summariser's prompt may be made with `str(messages)`, and must not get the originals that way."""

    def __repr__(self) -> str:
        return "'...'"


def has_notes(message: ModelMessage) -> bool:
    return _KEY in (message.metadata or {})


class Ledger:
    """A run shares it with the runs that it starts."""

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.marks: dict[str, str] = {}
        """The id of the latest entry with each mark."""
        self._has_gap = False

    def add(self, facts: Conversation | None = None, *, mark: str = "", id: str = "") -> None:
        """Does nothing if it has an entry with that `id`."""
        last = next(reversed(self.entries.values()), None)
        position, previous = (last.position + 1, last.id) if last else (0, None)
        facts = facts or Conversation()
        self._put(Entry(id or secrets.token_hex(8), position, previous, facts.items, facts.tools, mark))

    def conversation(self) -> Conversation:
        whole = Conversation()
        if self._has_gap:
            whole.add_gap()
        for entry in list(self.entries.values()):
            whole.items += entry.items
            whole.tools += entry.tools
        return whole

    def load(self, messages: Sequence[ModelMessage]) -> None:
        stored = []
        for note in _notes(messages):
            note["entries"] = _Packed(note["entries"])
            stored += [Entry(**each) for each in decompressed(note["entries"])]
        for entry in sorted(stored, key=lambda entry: entry.position):
            self._has_gap |= entry.previous is not None and entry.previous not in self.entries
            self._put(entry)

    def note_for(self, messages: Sequence[ModelMessage], *, start: int) -> dict[str, Any] | None:
        """The metadata with which the last message carries the entries from `start` on that no other does."""
        carried = {id for note in _notes(messages[:-1]) for id in note["ids"]}
        missing = [entry for entry in list(self.entries.values())[start:] if entry.id not in carried]
        metadata = messages[-1].metadata
        if not missing:
            return metadata
        packed = compressed(json.dumps([vars(entry) for entry in missing]))
        note = {"ids": [entry.id for entry in missing], "entries": _Packed(packed)}
        return {**(metadata or {}), _KEY: note}

    def _put(self, entry: Entry) -> None:
        if self.entries.setdefault(entry.id, entry) is entry and entry.mark:
            self.marks[entry.mark] = entry.id


def _notes(messages: Iterable[ModelMessage]) -> Iterator[Json]:
    return (message.metadata[_KEY] for message in messages if message.metadata and has_notes(message))
