"""Python values as JSON for the guest."""

import dataclasses
import enum
import json
from collections.abc import Mapping, Set


def to_json(value: object) -> str:
    """`NaN` stays as it is, so the guest refuses a call that holds one."""
    return _as_unicode(_encode(value))


def data_to_json(value: object) -> str:
    """For results, which are never refused for their shape: `NaN` becomes a string."""
    try:
        return _as_unicode(_encode(value, allow_nan=False))
    except ValueError:
        return to_json(json.loads(_encode(value), parse_constant=str))


def _encode(value: object, *, allow_nan: bool = True) -> str:
    return json.dumps(
        value, ensure_ascii=False, allow_nan=allow_nan, separators=(",", ":"), default=_simplify
    )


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
