"""A wrapper for any memory service, since plugins have no hook for memory."""

import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from google.adk.events import Event
from google.adk.memory.base_memory_service import BaseMemoryService, SearchMemoryResponse
from google.adk.memory.memory_entry import MemoryEntry
from google.adk.sessions import Session
from google.genai import types

from .._guard import Guard
from .._types import Check
from ._callbacks import guard_for

_Item = TypeVar("_Item", Event, MemoryEntry)
_Checker = Callable[[object], Awaitable[Check]]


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
        self._service, self._shared = service, shared
        self.guard = guard_for(policy_file, guard)

    async def add_session_to_memory(self, session: Session) -> None:
        events = await _screen(session.events, self.guard.acheck_memory_write)
        await self._service.add_session_to_memory(session.model_copy(update={"events": events}))

    async def add_events_to_memory(
        self, *, events: Sequence[Event], custom_metadata: Mapping[str, object] | None = None, **scope: Any
    ) -> None:
        if kept := await _screen(events, self.guard.acheck_memory_write):
            metadata = await self._screen_metadata(custom_metadata)
            await self._service.add_events_to_memory(events=kept, custom_metadata=metadata, **scope)

    async def add_memory(
        self,
        *,
        memories: Sequence[MemoryEntry],
        custom_metadata: Mapping[str, object] | None = None,
        **scope: Any,
    ) -> None:
        if kept := await _screen(memories, self.guard.acheck_memory_write):
            metadata = await self._screen_metadata(custom_metadata)
            await self._service.add_memory(memories=kept, custom_metadata=metadata, **scope)

    async def search_memory(self, **search: Any) -> SearchMemoryResponse:
        found = await self._service.search_memory(**search)
        memories = await _screen(found.memories, partial(self.guard.ascan_memory_read, shared=self._shared))
        return found.model_copy(update={"memories": memories})

    async def delete_memory(self, **which: Any) -> None:
        await self._service.delete_memory(**which)

    async def _screen_metadata(self, metadata: Mapping[str, object] | None) -> Mapping[str, object] | None:
        return (await self.guard.acheck_memory_write(metadata)).value if metadata else metadata


async def _screen(items: Sequence[_Item], checker: _Checker) -> list[_Item]:
    kept = []
    for item in items:
        written = [getattr(holder, name) for holder, name in _fields(item)]
        check = await checker(written) if written else None
        if check is None or check.value is written:
            kept.append(item)
        elif isinstance(check.value, list):
            copy = item.model_copy(deep=True)
            for (holder, name), value in zip(_fields(copy), check.value, strict=True):
                setattr(holder, name, value)
            kept.append(copy)
    return kept


def _fields(item: Event | MemoryEntry) -> list[tuple[object, str]]:
    """Each place where an event or an entry holds words."""
    fields: list[tuple[object, str]] = [(item, "custom_metadata"), (item, "author")]
    for part in (item.content or types.Content()).parts or ():
        fields += [
            (part, "text"),
            (part.function_call, "args"),
            (part.function_response, "response"),
            (part.executable_code, "code"),
            (part.code_execution_result, "output"),
        ]
    return [(holder, name) for holder, name in fields if getattr(holder, name, None)]
