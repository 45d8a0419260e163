"""What tools really returned, where the session holds something else."""

import threading
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

from google.adk.sessions import Session

_MAX_BYTES = 64 * 2**20
_ENTRY_BYTES = 500

Result = dict[str, Any]


@dataclass(frozen=True)
class _Entry:
    shown: Result
    original: Result | None
    size: int


class Originals:
    """In memory, since the session is where an injection must not go. The oldest are forgotten first."""

    def __init__(self) -> None:
        self._entries: OrderedDict[tuple[str, ...], list[_Entry]] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def keep(self, session: Session, call_id: str | None, shown: Result, original: Result | None) -> None:
        """`original` is `None` where the tool never ran."""
        entry = _Entry(shown, original, _ENTRY_BYTES + len(repr(shown)) + len(repr(original)))
        with self._lock:
            # Some models use the same id again.
            self._entries.setdefault(_key(session, call_id), []).append(entry)
            self._size += entry.size
            while self._size > _MAX_BYTES:
                self._size -= sum(old.size for old in self._entries.popitem(last=False)[1])

    def behind(self, session: Session, call_id: str | None, shown: Result) -> list[Result]:
        entries = [entry for entry in self._entries.get(_key(session, call_id), ()) if entry.shown == shown]
        return [entry.original for entry in entries if entry.original is not None] if entries else [shown]

    def is_own_reply(self, session: Session, call_id: str | None, result: object) -> bool:
        """By identity, so that a tool can't pass its result off as one."""
        return any(entry.shown is result for entry in self._entries.get(_key(session, call_id), ()))


def _key(session: Session, call_id: str | None) -> tuple[str, ...]:
    return session.app_name, session.user_id, session.id, call_id or ""
