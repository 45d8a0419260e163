"""Python values as JSON for the guest."""

import dataclasses
import enum
import json
import math
from collections.abc import Mapping, Set


def to_json(value: object) -> str:
    """`NaN` stays as it is, so the guest refuses a call that holds one."""
    return _encode(value, allow_nan=True)


def data_to_json(value: object) -> str:
    """For results, which are never refused for their shape: `NaN` becomes a string."""
    return _encode(value, allow_nan=False)


def _encode(value: object, *, allow_nan: bool) -> str:
    encoder = json.JSONEncoder(
        ensure_ascii=False, allow_nan=allow_nan, separators=(",", ":"), default=_simplify
    )
    try:
        return _as_unicode(encoder.encode(value))
    except (TypeError, ValueError):
        return _as_unicode(encoder.encode(_plain(value, allow_nan, ())))


class _Key(str):
    """Equal to no other key, so that two with the same text both reach the guest."""

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other


def _plain(value: object, allow_nan: bool, parents: tuple[int, ...]) -> object:
    """The slow way, for what JSON lacks: keys that aren't text, `NaN` and cycles."""
    if id(value) in parents:
        return "..."
    parents = (*parents, id(value))
    match value:
        case float() if not (allow_nan or math.isfinite(value)):
            return json.dumps(value)
        case None | str() | int() | float():
            return value
        case dict():
            return {_key(key): _plain(each, allow_nan, parents) for key, each in value.items()}
        case list() | tuple():
            return [_plain(each, allow_nan, parents) for each in value]
        case _:
            return _plain(_simplify(value), allow_nan, parents)


def _key(key: object) -> _Key:
    plain = _plain(key, False, ())
    return _Key(str.__str__(plain) if isinstance(plain, str) else data_to_json(plain))


def _as_unicode(text: str) -> str:
    # The guest takes only Unicode. This writes half a surrogate pair as JSON's own escape.
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _simplify(value: object) -> object:
    if model_dump := getattr(value, "model_dump", None):
        return model_dump(by_alias=True, exclude_none=True)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    match value:
        case enum.Enum():
            return value.value
        case Mapping():
            return dict(value)
        case Set():
            return list(value)
        case bytes() | bytearray():
            return value.decode(errors="replace")
        case _:
            return str(value)
