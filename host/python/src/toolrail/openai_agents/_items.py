"""The texts in the items of the SDK's history."""

from collections.abc import Iterator, Mapping
from typing import Any

from .._adapters import digest
from .._conversation import Json

_TEXTS = ("text", "refusal", "stdout", "stderr")
_LOCAL_CALLS = (
    "function_call",
    "custom_tool_call",
    "shell_call",
    "local_shell_call",
    "apply_patch_call",
    "computer_call",
)


def plain(item: Any) -> Json:
    return item if isinstance(item, dict) else dict(item.model_dump(exclude_unset=True))


def is_call(item: Json) -> bool:
    return item.get("type") in _LOCAL_CALLS


def is_output(item: Json) -> bool:
    return str(item.get("type")).removesuffix("_output") in _LOCAL_CALLS and not is_call(item)


def key(item: Json) -> str:
    """It leaves out ids and statuses, which a `Session` or a `RunState` may drop."""
    if "role" in item:
        return digest(item["role"], texts(item), attachments(item))
    if is_output(item):
        return output_key(item.get("call_id", ""), texts(item))
    return digest(item.get("type"), item.get("call_id") or item.get("id"))


def call_key(call: Json) -> str:
    """Some providers number their calls, so an id alone may be another conversation's too."""
    return digest(call.get("name"), call.get("arguments"), call.get("input"))


def output_key(call_id: str, shown: list[str]) -> str:
    return digest("output", call_id, shown)


def texts(item: Json) -> list[str]:
    body = _body(item)
    if isinstance(body, str):
        return [body]
    return [part[name] for part in _parts(body) for name in _text_names(part)]


def attachments(item: Json) -> list[str]:
    return [str(part.get("type")) for part in _parts(_body(item)) if not _text_names(part) and "type" in part]


def with_texts(item: Json, new: list[str]) -> Json:
    remaining = iter(new)
    body = _body(item)
    if isinstance(body, str):
        return {**item, _body_name(item): next(remaining)}
    parts = [{**part, **{name: next(remaining) for name in _text_names(part)}} for part in _parts(body)]
    return {**item, _body_name(item): parts}


def as_result(found: list[str]) -> object:
    """One text is read as itself, so that the policy's paths apply to the JSON in it."""
    return found[0] if len(found) == 1 else found


def from_result(value: Any, count: int) -> list[str]:
    """The reverse, for what the guard gave back. That may be one text in the place of all."""
    return list(value) if isinstance(value, list) else [str(value), *[""] * count][:count]


def _body_name(item: Json) -> str:
    return "content" if "role" in item else "output"


def _body(item: Json) -> object:
    return item.get(_body_name(item)) if "role" in item or is_output(item) else None


def _parts(body: object) -> Iterator[Json]:
    return map(plain, body if isinstance(body, list | tuple) else [body] if isinstance(body, dict) else [])


def _text_names(part: Json) -> list[str]:
    return [name for name in _TEXTS if isinstance(part.get(name), str)]


def strings(value: Any) -> list[str]:
    """Those of a JSON value, whose escapes would hide things from a check of its text."""
    if isinstance(value, dict | list):
        members = value.values() if isinstance(value, dict) else value
        return list(dict.fromkeys(text for each in members for text in strings(each)))
    return [value] if isinstance(value, str) else []


def with_strings(value: Any, new: Mapping[str, object]) -> Any:
    if isinstance(value, dict):
        return {name: with_strings(each, new) for name, each in value.items()}
    if isinstance(value, list):
        return [with_strings(each, new) for each in value]
    return new[value] if isinstance(value, str) else value
