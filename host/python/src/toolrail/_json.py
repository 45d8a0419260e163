"""Python values as JSON for the guest."""

import dataclasses
import enum
import json
from collections.abc import Mapping, Set


def to_json(value: object) -> str:
    text = _encoder.encode(value)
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


_encoder = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_simplify)
