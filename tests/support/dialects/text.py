"""JSON that keeps chosen values as they were written, and server-sent events."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass


@dataclass(frozen=True)
class Raw:
    """Goes into a body as it is."""

    text: str


_KEY = re.compile(r'\s*[{,]\s*"(\w+)"\s*:\s*')
_encode = json.JSONEncoder(ensure_ascii=False).encode


def dumps(value):
    if isinstance(value, Raw):
        return value.text
    # A lone surrogate has no UTF-8 form, and this handler writes it as JSON would escape it.
    with suppress(TypeError):
        return _encode(value).encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return "{" + ", ".join(f"{dumps(key)}: {dumps(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(dumps, value)) + "]"
    raise TypeError(f"{value!r} has no JSON form")


def loads(text):
    """Fractions stay `Raw`, so that `dumps` gives back every digit."""
    return json.loads(text, parse_float=Raw)


def members_of(text):
    """Each member of an object, as it was written."""
    at, decoder = 0, json.JSONDecoder()
    while key := _KEY.match(text, at):
        _, at = decoder.raw_decode(text, key.end())
        yield key[1], text[key.end() : at]


def is_object(text):
    """Whether the text can stand in a body as an object. Duplicate keys can; `NaN` cannot."""

    def refuse(constant):
        raise ValueError(constant)

    try:
        return isinstance(json.loads(text, parse_constant=refuse, parse_int=Raw), dict)
    except (ValueError, RecursionError):
        return False


def pieces(text, count=3):
    """The text as a model would stream it."""
    size = len(text) // count + 1
    return [text[at : at + size] for at in range(0, len(text), size)]


def sse(data, name=None):
    lines = (data if isinstance(data, str) else dumps(data)).split("\n")
    return (f"event: {name}\n" if name else "") + "".join(f"data: {line}\n" for line in lines) + "\n"


def read_sse(stream):
    """The name and data of each finished event."""
    name, data = None, []
    for line in re.split(r"\r\n|\r|\n", stream)[:-1]:
        key, _, value = line.partition(":")
        if key == "event":
            name = value.removeprefix(" ")
        elif key == "data":
            data.append(value.removeprefix(" "))
        elif not line:
            if data:
                yield name, "\n".join(data)
            name, data = None, []
