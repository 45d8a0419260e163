"""The places where a message holds words."""

import codecs
import re
from dataclasses import dataclass
from typing import Any

from google.genai import types

_TEXT_TYPE = re.compile(r"text/|.*(json|xml|yaml|javascript|rfc822)\b", re.IGNORECASE)
# As in the guest, code points that no text uses stand for the bytes that are not UTF-8, so that a redaction
# leaves the rest of a Big5 file as it was. Python's own stand-ins are not Unicode, and would not come back.
_TO_STAND_INS = {0xDC00 + byte: 0x10FF00 + byte for byte in range(0x80, 0x100)}
_FROM_STAND_INS = {stand_in: escape for escape, stand_in in _TO_STAND_INS.items()}


@dataclass(frozen=True)
class Field:
    holder: object
    name: str

    def read(self) -> Any:
        value = getattr(self.holder, self.name, None)
        if not isinstance(value, bytes):
            return value
        if value.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return value.decode("utf-16", errors="replace")
        return value.decode(errors="surrogateescape").translate(_TO_STAND_INS)

    def write(self, value: Any) -> None:
        if value == self.read():
            return
        if isinstance(getattr(self.holder, self.name), bytes):
            value = value.translate(_FROM_STAND_INS).encode(errors="surrogateescape")
        setattr(self.holder, self.name, value)


def of_parts(parts: list[types.Part]) -> list[Field]:
    fields = []
    for part in parts:
        fields += [
            Field(part, "text"),
            Field(part.function_call, "name"),
            Field(part.function_call, "args"),
            Field(part.function_response, "name"),
            Field(part.function_response, "response"),
            Field(part.executable_code, "code"),
            Field(part.code_execution_result, "output"),
            *text_files(part),
        ]
    return filled(fields)


def text_files(part: types.Part) -> list[Field]:
    """The files in a part, or attached to its result, that a model reads as text."""
    attached = (part.function_response.parts or []) if part.function_response else []
    blobs = [part.inline_data, *(each.inline_data for each in attached)]
    return filled([Field(blob, "data") for blob in blobs if blob and _TEXT_TYPE.match(blob.mime_type or "")])


def filled(fields: list[Field]) -> list[Field]:
    return [field for field in fields if getattr(field.holder, field.name, None)]


def write_all(fields: list[Field], values: object) -> bool:
    """False if the guard replaced the whole list, so that nothing can be put back."""
    if not isinstance(values, list) or len(values) != len(fields):
        return False
    for field, value in zip(fields, values, strict=True):
        field.write(value)
    return True
