"""Pydantic AI's values as the JSON values that the guard reads."""

import dataclasses
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from pydantic import BaseModel, RootModel, Secret, SecretBytes, SecretStr
from pydantic_ai.messages import BinaryContent, CachePoint, FileUrl, TextContent, UploadedFile
from pydantic_core import to_jsonable_python

_TEXT_TYPES = ("text/", "application/json", "application/xml", "application/yaml", "application/x-yaml")


class Content:
    """A result or a prompt, as the model will read it."""

    def __init__(self, value: object) -> None:
        self._value = value
        self._unread: dict[str, object] = {}
        self._is_used_up = False
        self.plain = self._read(value)

    @property
    def has_files(self) -> bool:
        return any(not isinstance(each, CachePoint) for each in self._unread.values())

    def shown(self, checked: object) -> Any:
        """The value itself if the guard left it alone, or else the guard's copy with the files put back."""
        return self._value if checked == self.plain and not self._is_used_up else self._with_files(checked)

    def _read(self, value: object) -> Any:
        if isinstance(value, TextContent):
            return value.content
        if isinstance(value, BinaryContent) and value.media_type.startswith(_TEXT_TYPES):
            return value.data.decode(errors="replace")
        if isinstance(value, BinaryContent | FileUrl | UploadedFile | CachePoint):
            label = f"[attachment {len(self._unread) + 1}]"
            self._unread[label] = value
            return label
        if isinstance(value, bytes):
            return value.decode(errors="replace")
        if isinstance(value, dict):
            return _jsonable({key: self._read(each) for key, each in value.items()})
        if isinstance(value, list | tuple | Iterator):
            self._is_used_up |= isinstance(value, Iterator)
            return [self._read(each) for each in value]
        return _jsonable(value)

    def _with_files(self, plain: object) -> Any:
        if isinstance(plain, dict):
            return {key: self._with_files(each) for key, each in plain.items()}
        if isinstance(plain, list):
            return [self._with_files(each) for each in plain]
        return self._unread.get(plain, plain) if isinstance(plain, str) else plain


def plain_arguments(value: object) -> Any:
    """What a tool really gets. A dump would hide secrets and excluded fields, and make text of an amount."""
    if isinstance(value, RootModel):
        return plain_arguments(value.root)
    if isinstance(value, BaseModel):
        aliases = {name: each.validation_alias for name, each in type(value).model_fields.items()}
        value = {alias if isinstance(alias := aliases.get(name), str) else name: each for name, each in value}
    elif dataclasses.is_dataclass(value):
        value = {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return to_jsonable_python({key: plain_arguments(each) for key, each in value.items()})
    if isinstance(value, list | tuple | set | frozenset):
        return [plain_arguments(each) for each in value]
    if isinstance(value, Secret | SecretStr | SecretBytes):
        return plain_arguments(value.get_secret_value())
    if isinstance(value, Decimal):
        return (
            int(value)
            if value.is_finite() and value.adjusted() < 100 and value == int(value)
            else float(value)
        )
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, Iterator):
        raise ValueError("reading an iterator would use it up")
    return to_jsonable_python(value)


def _jsonable(value: object) -> Any:
    return to_jsonable_python(value, by_alias=True, bytes_mode="base64", inf_nan_mode="strings", fallback=str)
