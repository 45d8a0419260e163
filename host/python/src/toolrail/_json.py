"""JSON text for the guest, and from it."""

import json
from typing import Any

from ._values import Reading


def encode(plain: object, *, allow_nan: bool = True) -> str:
    """For JSON values. `NaN` stays as it is, so the guest refuses a call that holds one."""
    text = json.dumps(plain, ensure_ascii=False, allow_nan=allow_nan, separators=(",", ":"))
    # The guest takes only Unicode. This writes half a surrogate pair as JSON's own escape.
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def to_json(value: object) -> str:
    """For a body, which seldom holds anything but JSON values. Raises `Unreadable`."""
    try:
        return encode(value)
    except (TypeError, ValueError, RecursionError):
        return encode(Reading(value, "evidence").plain)


def data_to_json(value: object) -> str:
    """As `to_json`, but `NaN` becomes a string."""
    try:
        return encode(value, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        return encode(Reading(value, "evidence").plain)


def decode(text: str, media: dict[str, bytes]) -> Any:
    """The copy to pass on. Pictures and sounds that the guest left alone get their bytes back."""
    plain = json.loads(text, object_pairs_hook=_keeping_every_member)
    return _with_media(plain, media) if media else plain


def _keeping_every_member(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """`1` and `"1"` are one key in JSON, and so are two redacted keys. The later ones get a number."""
    members = dict(pairs)
    if len(members) == len(pairs):
        return members
    taken, members, number = set(members), {}, 1
    for key, value in pairs:
        name = key
        while name in members or (name != key and name in taken):
            number += 1
            name = f"{key} ({number})"
        members[name] = value
    return members


def _with_media(plain: Any, media: dict[str, bytes]) -> Any:
    if isinstance(plain, dict):
        return {key: _with_media(value, media) for key, value in plain.items()}
    if isinstance(plain, list):
        return [_with_media(item, media) for item in plain]
    return media.get(plain, plain)
