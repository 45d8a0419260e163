"""What the wrappers of memory libraries share.

The checks here block, so a wrapper's async methods run them in a thread.
"""

import logging
import re
from collections.abc import Iterable
from typing import Any, NoReturn

from ._guard import Guard
from ._types import Check, GuardError, MemoryRefused
from ._values import Reading, Unreadable

# An id may start with its kind, as in `user_42` or `line:42`.
_KIND = r"([a-z]{2,16}[:_|-])?"
_NUMBER_OR_UUID = re.compile(_KIND + r"([+-]?\d+|[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12})", re.I)
_EMAIL = re.compile(_KIND + r"[\w.+'-]{1,64}@[\w.-]{1,255}", re.I)
_PLACEHOLDER = re.compile(r"\[removed by Toolrail:(\s|\\n)*suspected")

_log = logging.getLogger("toolrail")


def checked_write(guard: Guard, fields: dict[str, Any], ids: Iterable[object] = ()) -> dict[str, Any]:
    """Gives `fields` as they may be stored. `ids` say where they go, such as a key or a user's id."""
    shown = [_id_to_check(name) for name in ids]
    check = guard.check_memory_write({"ids": shown, **fields})
    passed = dict(_passed(check, dict))
    # Two redacted ids would be the same, and one user's memory would replace another's.
    if passed.pop("ids", None) != shown or passed.keys() != fields.keys():
        raise MemoryRefused(
            "Toolrail blocked a memory write: a key or an id holds something that may not be stored.",
            check.report,
        )
    return passed


def scanned_read(guard: Guard, found: Any, *, shared: bool) -> Any:
    """Gives a dict or a list as it may be read."""
    return found and _passed(guard.scan_memory_read(found, shared=shared), type(found))


def holds_placeholder(guard: Guard, value: object) -> bool:
    """Whether a value shows that an injection was cut from it. Never in monitor mode, which cuts nothing."""
    try:
        text = repr(Reading(value, "content").plain)
    except Unreadable:
        # The check of the write fails on this too, and says why.
        return False
    return guard.description["mode"] != "monitor" and bool(_PLACEHOLDER.search(text))


def refuse_write_back() -> NoReturn:
    message = (
        "Toolrail blocked a memory write: it holds the placeholder for text that was hidden from a read, "
        "and would replace that text for good. Store what is new as a memory of its own."
    )
    # No check refused this, so the audit log doesn't show it.
    _log.warning("%s", message)
    raise MemoryRefused(message)


def _id_to_check(name: object) -> object:
    """An ordinary id is no leak, even if it passes a card's checksum or the policy looks for addresses."""
    if _NUMBER_OR_UUID.fullmatch(str(name)):
        return ""
    if isinstance(name, str) and _EMAIL.fullmatch(name):
        # Its words could still speak to a model.
        return re.sub(r"[\W\d_]+", " ", name)
    return name


def _passed(check: Check, kind: type) -> Any:
    if check.refusal and check.outcome == "error":
        raise GuardError(check.refusal["message"])
    if check.refusal:
        raise MemoryRefused(check.refusal["message"], check.report)
    if isinstance(check.value, str) and kind is not str:
        raise MemoryRefused("Toolrail blocked a memory access: all of it was redacted.", check.report)
    return check.value
