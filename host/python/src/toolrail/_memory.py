"""What the wrappers of memory libraries share.

The checks here block, so a wrapper's async methods run them in a thread.
"""

from collections.abc import Iterable
from typing import Any

from . import _events
from ._guard import Guard
from ._types import Check, GuardError, MemoryRefused


def check_write(guard: Guard, content: object, ids: Iterable[object] = (), replaces: object = None) -> Check:
    """`ids` say where it goes, such as a key or a user's id. `replaces` is the stored value, or `True`."""
    return guard._check(_events.content("memory_write", content, ids=list(ids), replaces=replaces))


def checked_write(
    guard: Guard, fields: dict[str, Any], ids: Iterable[object] = (), replaces: object = None
) -> dict[str, Any]:
    """Gives `fields` as they may be stored."""
    return dict(passed(check_write(guard, fields, ids, replaces), dict))


def scanned_read(guard: Guard, found: Any, *, shared: bool) -> Any:
    """Gives a dict or a list as it may be read."""
    return found and passed(guard.scan_memory_read(found, shared=shared), type(found))


def passed(check: Check, kind: type) -> Any:
    if check.refusal and check.outcome == "error":
        raise GuardError(check.refusal["message"])
    if check.refusal:
        raise MemoryRefused(check.refusal["message"], check.report)
    if isinstance(check.value, str) and kind is not str:
        raise MemoryRefused("Toolrail blocked a memory access: all of it was redacted.", check.report)
    return check.value
