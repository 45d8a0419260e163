"""What happened in a conversation, as the evidence for its checks.

The messages can't serve as that. They hold results as the model saw them, their roles don't tell who wrote
a text, and a summary replaces them. So the agent's private state has an entry for each message. Only the
messages outlive a hand-off or a run with no checkpointer, so they carry the entries that they don't show.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from langchain_core.messages import BaseMessage
from pydantic import SecretStr

from .._adapters import compressed, decompressed
from .._conversation import Conversation, Json

KEY = "toolrail"

Message = TypeVar("Message", bound=BaseMessage)
Packed = str | SecretStr


@dataclass
class Entry:
    keys: list[str]
    """Those of its message as it came and, if that differs, as it is shown."""
    items: list[Json] = field(default_factory=list)
    tools: list[Json] = field(default_factory=list)
    message_id: str | None = None
    shown: Any = None
    """The content that the model gets instead, if any."""
    is_evident: bool = False
    """Its message alone would give the same entry again."""
    position: int = 0


class Ledger:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.by_key: dict[str, Entry] = {}
        self.message_ids: set[str] = set()

    def add(self, *entries: Entry) -> None:
        for entry in entries:
            if entry.keys[0] not in self.by_key:
                entry.position = len(self.entries)
                self.entries.append(entry)
                self.by_key.update(dict.fromkeys(entry.keys, entry))
                if entry.message_id:
                    self.message_ids.add(entry.message_id)


def key_of(message: BaseMessage) -> str:
    """Covers the content, since any middleware can put other text under a message's id."""
    fields = [message.id, message.type, getattr(message, "tool_call_id", None), message.content]
    return hashlib.sha256(json.dumps(fields, sort_keys=True, default=str).encode()).hexdigest()[:32]


def entry_for(message: BaseMessage, facts: Conversation, shown: Any, *, is_evident: bool = False) -> Entry:
    if shown == message.content:
        return Entry([key_of(message)], facts.items, facts.tools, message.id, None, is_evident)
    keys = [key_of(message), key_of(message.model_copy(update={"content": shown}))]
    return Entry(keys, facts.items, facts.tools, message.id, shown)


def as_shown(message: Message, entry: Entry) -> Message:
    if entry.shown is None or entry.shown == message.content:
        return message
    return message.model_copy(update={"content": entry.shown})


def carried_by(messages: Iterable[BaseMessage]) -> list[Entry]:
    return entries_in(
        message.response_metadata[KEY] for message in messages if KEY in message.response_metadata
    )


def missing_from(messages: Sequence[BaseMessage], entries: Iterable[Entry]) -> list[Entry]:
    """The entries that a later run couldn't get from these messages."""
    present = set(map(key_of, messages))
    carried = {entry.keys[0] for entry in carried_by(messages)}
    return [
        entry
        for entry in entries
        if entry.keys[0] not in carried and not (entry.is_evident and entry.keys[0] in present)
    ]


def carrying(message: Message, entries: list[Entry], *, is_secret: bool) -> Message:
    """No provider is sent a message's `response_metadata`."""
    if not entries:
        return message
    note = pack([vars(entry) for entry in [*carried_by([message]), *entries]], is_secret=is_secret)
    return message.model_copy(update={"response_metadata": {**message.response_metadata, KEY: note}})


def entries_in(notes: Iterable[Packed]) -> list[Entry]:
    return [Entry(**fields) for note in notes for fields in unpack(note) or []]


def pack(value: object, *, is_secret: bool) -> Packed:
    """A checkpointer stores a `SecretStr`, and a trace doesn't."""
    text = compressed(json.dumps(value, default=str))
    return SecretStr(text) if is_secret else text


def unpack(packed: Packed) -> Any:
    """`None` for the asterisks that a secret leaves in JSON."""
    text = packed.get_secret_value() if isinstance(packed, SecretStr) else packed
    return None if "*" in text else decompressed(text)
