"""A wrapper for any memory service, since plugins have no hook for memory."""

import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from google.adk.events import Event
from google.adk.memory.base_memory_service import BaseMemoryService, SearchMemoryResponse
from google.adk.memory.memory_entry import MemoryEntry
from google.adk.sessions import Session
from google.genai import types

from .._adapters import guard_for
from .._guard import Guard
from .._types import Check, GuardError
from . import _fields, _notes
from ._fields import Field
from ._results import is_changed

_Item = TypeVar("_Item", Event, MemoryEntry)
_Checker = Callable[[object], Awaitable[Check]]

# Why writes of the running tool were left out. The plugin tells the model.
_refusals: ContextVar[list[str] | None] = ContextVar("toolrail_memory_refusals", default=None)


class GuardedMemoryService(BaseMemoryService):
    """Leaves out of a write each event or entry that the policy denies. With `shared`, scans reads too."""

    def __init__(
        self,
        service: BaseMemoryService,
        policy_file: str | os.PathLike[str] | None = None,
        *,
        guard: Guard | None = None,
        shared: bool = False,
    ) -> None:
        self._service, self.shared = service, shared
        self.guard = guard_for(policy_file, guard)

    async def add_session_to_memory(self, session: Session) -> None:
        events = await _screen(session.events, self._check_write)
        await self._service.add_session_to_memory(session.model_copy(update={"events": events}))

    async def add_events_to_memory(
        self, *, events: Sequence[Event], custom_metadata: Mapping[str, object] | None = None, **scope: Any
    ) -> None:
        if kept := await _screen(events, self._check_write):
            metadata = await self._screen_metadata(custom_metadata)
            await self._service.add_events_to_memory(events=kept, custom_metadata=metadata, **scope)

    async def add_memory(
        self,
        *,
        memories: Sequence[MemoryEntry],
        custom_metadata: Mapping[str, object] | None = None,
        **scope: Any,
    ) -> None:
        if kept := await _screen(memories, self._check_write):
            metadata = await self._screen_metadata(custom_metadata)
            await self._service.add_memory(memories=kept, custom_metadata=metadata, **scope)

    async def search_memory(self, **search: Any) -> SearchMemoryResponse:
        found = await self._service.search_memory(**search)
        memories = await _screen(found.memories, partial(self.guard.ascan_memory_read, shared=self.shared))
        return found.model_copy(update={"memories": memories})

    async def delete_memory(self, **which: Any) -> None:
        await self._service.delete_memory(**which)

    async def _screen_metadata(self, metadata: Mapping[str, object] | None) -> Mapping[str, object] | None:
        return (await self._check_write(metadata)).value if metadata else metadata

    async def _check_write(self, content: object) -> Check:
        check = await self.guard.acheck_memory_write(content)
        if check.refusal and check.outcome == "error":
            # The policy has not objected, so leaving the content out would lose it for no reason.
            raise GuardError(check.refusal["message"])
        if check.refusal and (refusals := _refusals.get()) is not None:
            refusals.append(check.refusal["message"])
        return check


def start_collecting_refusals() -> None:
    """For the tool that is about to run in this task."""
    _refusals.set([])


def take_refusals() -> list[str]:
    refusals = _refusals.get() or []
    _refusals.set(None)
    return refusals


async def _screen(items: Sequence[_Item], checker: _Checker) -> list[_Item]:
    kept = []
    for item in map(_without_notes, items):
        written = [field.read() for field in _fields_of(item)]
        check = await checker(written) if written else None
        if check is None or not is_changed(check, written):
            kept.append(item)
            continue
        copy = item.model_copy(deep=True)
        if _fields.write_all(_fields_of(copy), check.value):
            kept.append(copy)
    return kept


def _without_notes(item: _Item) -> _Item:
    """Notes hold results as they were before redaction, which must not get into memory."""
    if not isinstance(item, Event) or not _notes.saved_in(item):
        return item
    item = item.model_copy(deep=True)
    (item.custom_metadata or {}).pop(_notes.METADATA_KEY, None)
    item.actions.state_delta.pop(_notes.STATE_KEY, None)
    return item


def _fields_of(item: Event | MemoryEntry) -> list[Field]:
    fields = [Field(item, "custom_metadata"), Field(item, "author")]
    if isinstance(item, Event):
        fields += [Field(item.input_transcription, "text"), Field(item.output_transcription, "text")]
    return _fields.filled(fields) + _fields.of_parts((item.content or types.Content()).parts or [])
