"""The scan of a tool's result, whichever way it arrives."""

from typing import Any

from google.adk.sessions import Session
from google.genai import types

from .._conversation import Evidence
from .._guard import Guard
from .._json import to_json
from .._types import Check
from . import _fields, _notes
from ._notes import Result

ADK_OWN_CALLS = ("adk_request_confirmation", "adk_request_credential")


async def scan(
    guard: Guard,
    session: Session,
    tool: str,
    call_id: str | None,
    result: Result,
    *,
    has_event: bool = True,
    evidence: Evidence | None = None,
) -> Result:
    """Returns what to show, which is `result` itself if that may pass.

    `has_event` is false for a result that ADK won't store in the session.
    """
    known = evidence or Evidence(request=None, dialect="gemini")
    check = await guard.ascan_result(tool, result, call_id=call_id or "", **known)
    shown = check.refusal or check.value
    if not isinstance(shown, dict):
        shown = {"result": shown}
    # After an error the model reads none of the result, so it can be the source of nothing.
    if check.outcome != "error" and (is_changed(check, result) or not has_event):
        _notes.keep(session, tool, call_id, result, shown if has_event else None)
    return shown


def is_changed(check: Check, checked: object) -> bool:
    """Whether the policy stopped or edited a value. An allowed value may come back as an equal copy."""
    return check.outcome != "allow" and check.value is not checked


async def scan_text(guard: Guard, session: Session, tool: str, call_id: str | None, text: str) -> str:
    """For text that goes into a model's request and not into the session."""
    shown = await scan(guard, session, tool, call_id, {"content": text}, has_event=False)
    return as_text(shown.get("content", shown))


async def scan_returned(
    guard: Guard,
    session: Session,
    tool: str,
    call_id: str | None,
    returned: object,
    *,
    has_event: bool,
    evidence: Evidence | None,
) -> Any:
    """Scans what a tool's code returned. Returns what to use in its place, or `None` to keep it."""
    files: list[types.Part] = []
    rest = _without_files(returned, files, depth=0)
    # As ADK will show it to the model, so that paths are the same here and in the history.
    result = rest if isinstance(rest, dict) else {"result": rest}
    shown = await scan(guard, session, tool, call_id, result, has_event=has_event, evidence=evidence)
    shown_files = [await scan_files(guard, session, tool, call_id, each) for each in files]
    if shown is result and shown_files == files:
        return None
    if files:
        # ADK takes the files out again, and drops the emptied member.
        return {**shown, "toolrail_files": shown_files}
    if result is not rest and list(shown) == ["result"] and not isinstance(shown["result"], dict):
        return shown["result"]
    return shown


async def scan_sent(guard: Guard, session: Session, part: types.Part, *, has_event: bool) -> types.Part:
    """Scans a result that comes as part of a message, and so passes no tool callback."""
    result = part.function_response
    if not result or result.name in ADK_OWN_CALLS:
        return part
    tool, response = result.name or "", result.response or {}
    shown = await scan(guard, session, tool, result.id, response, has_event=has_event)
    if shown is not response:
        part = part.model_copy(update={"function_response": result.model_copy(update={"response": shown})})
    return await scan_files(guard, session, tool, result.id, part)


def as_text(value: object) -> str:
    return value if isinstance(value, str) else to_json(value)


async def scan_files(
    guard: Guard, session: Session, tool: str, call_id: str | None, part: types.Part
) -> types.Part:
    if not _fields.text_files(part):
        return part
    # A copy, since the part may be the tool's or a store's own.
    part = part.model_copy(deep=True)
    for file in _fields.text_files(part):
        file.write(await scan_text(guard, session, tool, call_id, file.read()))
    return part


def _without_files(value: object, files: list[types.Part], depth: int) -> object:
    """Moves out the parts that ADK sends beside a result as files. It looks two levels deep."""
    if isinstance(value, types.Part) and _is_file(value):
        files.append(value)
        return {}
    if depth == 2 or not isinstance(value, dict | list | tuple):
        return value
    found_before, kept = len(files), {}
    for key, member in value.items() if isinstance(value, dict) else enumerate(value):
        count = len(files)
        rest = _without_files(member, files, depth + 1)
        if len(files) == count or rest:
            kept[key] = rest
    if len(files) == found_before:
        return value
    return kept if isinstance(value, dict) or not kept else list(kept.values())


def _is_file(part: types.Part) -> bool:
    blob, file = part.inline_data, part.file_data
    return bool(
        (blob and blob.data is not None and blob.mime_type) or (file and file.file_uri and file.mime_type)
    )
