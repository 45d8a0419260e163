"""Reads any Python value as JSON values, and tells whether that was all that it holds.

A caller passes a checked value on to a model, a tool or a store. Whatever the value holds beyond what the
guest read would get there unchecked. So a value is read whole, or a copy of what was read takes its place,
or it is refused.
"""

import dataclasses
import datetime
import decimal
import enum
import fractions
import ipaddress
import json
import math
import pathlib
import re
import sys
import types
import uuid
from collections import Counter, OrderedDict, UserString, defaultdict, deque
from collections.abc import AsyncIterable, Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from typing import Any, Literal

Purpose = Literal["content", "arguments", "evidence"]
"""A tool runs on `arguments`, so no text may stand in for an object there. `evidence` is never passed on."""

# A value whose parts refer to each other can unfold without end.
_MAX_PARTS = 2**22
# Python refuses to write an integer of more than 4,300 digits.
_INTEGER_LIMIT = 10**4300
_PICTURE_OR_SOUND = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....(WEBP|WAVE)|OggS\0", re.DOTALL)

# The text of one of these says all that it holds.
_TEXT_TYPES = (
    datetime.date,
    datetime.time,
    datetime.timedelta,
    datetime.tzinfo,
    decimal.Decimal,
    fractions.Fraction,
    complex,
    range,
    uuid.UUID,
    pathlib.PurePath,
    ipaddress.IPv4Address,
    ipaddress.IPv6Address,
    ipaddress.IPv4Network,
    ipaddress.IPv6Network,
    UserString,
)
# These hold their items and nothing else. A subclass may hold more.
_BARE_COLLECTIONS = {
    dict,
    OrderedDict,
    defaultdict,
    Counter,
    types.MappingProxyType,
    list,
    tuple,
    deque,
    set,
    frozenset,
}


class Unreadable(ValueError):
    """The message names the type, and never quotes the value."""

    def __init__(self, value: object, problem: str) -> None:
        kind = type(value)
        module = "" if kind.__module__ == "builtins" else f"{kind.__module__}."
        super().__init__(f"a value of type `{module}{kind.__name__}` {problem}")


class _Key(str):
    """Equal to no other key, so that two with the same text both reach the guest."""

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other


class Reading:
    """What the guest gets to read of one value. Raises `Unreadable`."""

    def __init__(self, value: object, purpose: Purpose) -> None:
        self.is_whole = True
        """Whether the value holds nothing but `plain`, so that it may be passed on itself."""
        self.media: dict[str, bytes] = {}
        """Pictures and sounds, by the text that was read of them."""
        self._purpose = purpose
        self._parents: set[int] = set()
        self._parts = 0
        try:
            self.plain = self._read(value)
        except RecursionError:
            raise Unreadable(value, "is nested too deeply") from None

    def _read(self, value: Any) -> Any:
        kind = type(value)
        if kind is str or kind is bool or value is None:
            return value
        if kind is int:
            if abs(value) >= _INTEGER_LIMIT:
                raise Unreadable(value, "has too many digits")
            return value
        if kind is float:
            # The guest refuses a call that holds `NaN`. Elsewhere it is only data.
            return value if math.isfinite(value) or self._purpose == "arguments" else json.dumps(value)
        if id(value) in self._parents:
            if self._purpose == "arguments":
                raise Unreadable(value, "contains itself")
            return "..."
        self._parts += 1
        if self._parts > _MAX_PARTS:
            raise Unreadable(value, "is part of something too large to read")
        self._parents.add(id(value))
        try:
            if kind is dict:
                return self._members(value.items())
            if kind is list:
                return list(map(self._read, value))
            return self._object(value)
        except (Unreadable, RecursionError):
            raise
        except Exception as error:
            # Reading an object runs its own code, which may fail in any way.
            raise Unreadable(value, f"raised `{type(error).__name__}` when it was read") from error
        finally:
            self._parents.remove(id(value))

    def _members(self, pairs: Iterable[tuple[object, object]]) -> dict[str, Any]:
        members: dict[str, Any] = {}
        for key, value in pairs:
            if type(key) is not str or key in members:
                plain = self._read(key)
                if not isinstance(plain, str):
                    plain = json.dumps(plain, ensure_ascii=False, separators=(",", ":"))
                key = _Key(plain)
            members[key] = self._read(value)
        return members

    def _object(self, value: Any) -> Any:
        kind = type(value)
        if isinstance(value, enum.Enum):
            return self._read(value.value)
        if hasattr(kind, "model_dump"):
            return self._model(value)
        if dataclasses.is_dataclass(kind):
            return self._dataclass(value)
        if kind is types.SimpleNamespace:
            return self._members(vars(value).items())
        # These libraries are known by name, since a program may not have them.
        if (kind.__module__, kind.__name__) == ("sqlite3", "Row"):
            return self._members(zip(value.keys(), value, strict=True))
        if kind.__module__ == "pydantic.networks":
            return str(value)
        if kind.__module__ == "numpy" and hasattr(kind, "tolist"):
            self.is_whole = False
            return self._read(value.tolist())
        if isinstance(value, bytes | bytearray | memoryview):
            self.is_whole &= kind in (bytes, bytearray)
            return self._bytes(value)
        if isinstance(value, str | int | float):
            self.is_whole = False
            return self._read(_without_subclass(value))
        if isinstance(value, _TEXT_TYPES):
            self.is_whole &= kind.__module__.partition(".")[0] in sys.stdlib_module_names
            return _without_subclass(str(value))
        if isinstance(value, Mapping | Sequence | Set | ValuesView):
            return self._collection(value)
        return self._text(value)

    def _collection(self, value: Any) -> Any:
        is_named_tuple = isinstance(value, tuple) and hasattr(value, "_fields")
        self.is_whole &= (type(value) in _BARE_COLLECTIONS or is_named_tuple) and not _attributes(value)
        return self._members(value.items()) if isinstance(value, Mapping) else list(map(self._read, value))

    def _dataclass(self, value: Any) -> Any:
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        # `typing` notes a generic instance's parameters in `__orig_class__`.
        others = _attributes(value).keys() - fields.keys() - {"__orig_class__"}
        self.is_whole &= not others and not isinstance(value, Iterable | BaseException)
        return self._members(fields.items())

    def _model(self, model: Any) -> Any:
        """A Pydantic model's dump leaves out private and excluded fields, and a serializer may hide more."""
        shown = self._read(model.model_dump(by_alias=True, exclude_none=True))
        if self.is_whole and self._purpose != "evidence":
            self.is_whole = hasattr(model, "__pydantic_private__") and self._shows_all(model, shown)
        return shown

    def _shows_all(self, model: Any, shown: object) -> bool:
        private = model.__pydantic_private__ or {}
        try:
            held = self._read([*vars(model).values(), *private.values(), model.__pydantic_extra__])
        except Unreadable:
            return False
        return self.is_whole and Counter(_leaves(held)) <= Counter(_leaves(shown))

    def _bytes(self, value: bytes | bytearray | memoryview) -> str:
        data = bytes(value)
        text = data.decode(errors="replace")
        if _PICTURE_OR_SOUND.match(data):
            self.media[text] = data
        # UTF-16 can pass for UTF-8 with a zero byte after each letter.
        elif self._purpose != "evidence" and (text.encode() != data or "\0" in text):
            raise Unreadable(value, "is not UTF-8 text; decode it first")
        return text

    def _text(self, value: object) -> object:
        """Without a `__str__` of its own, or with items, an object's text is a label and not its content."""
        has_text = type(value).__str__ is not object.__str__
        if not has_text or isinstance(value, Iterable | AsyncIterable) or self._purpose == "arguments":
            raise Unreadable(value, "can't be read whole; convert it to text or JSON values first")
        self.is_whole = False
        return _without_subclass(str(value))


def _without_subclass(value: str | float) -> str | float:
    if isinstance(value, str):
        return str.__str__(value)
    return int.__int__(value) if isinstance(value, int) else float.__float__(value)


def _attributes(value: object) -> dict[str, object]:
    """What an instance holds in its `__dict__` and its slots."""
    state: Any = object.__getstate__(value)
    if isinstance(state, tuple):
        return {**(state[0] or {}), **state[1]}
    return state or {}


def _leaves(plain: object) -> Iterator[object]:
    """The keys and scalars in JSON values, but for `None`, which a dump leaves out."""
    if isinstance(plain, dict):
        for key, value in plain.items():
            if value is not None:
                yield str.__str__(key)
                yield from _leaves(value)
    elif isinstance(plain, list):
        for item in plain:
            yield from _leaves(item)
    elif plain is not None:
        yield plain
