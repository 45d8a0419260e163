"""Files that a user attaches to a message. Somebody else may have written them, so they are outside text."""

from typing import Any

from google.adk.sessions import Session
from google.genai import types

from .._guard import Guard
from . import _notes, _results

# As in a Gemini request, so that a policy has one name for them in every host.
_INLINE, _BY_URI = "inlineData", "fileData"


def without_payload(part: types.Part) -> dict[str, Any] | None:
    """An attachment as a part of a Gemini request. The text of a text file is in the note of its scan."""
    if part.inline_data:
        return {_INLINE: {"mimeType": part.inline_data.mime_type}}
    if part.file_data:
        return {_BY_URI: {"mimeType": part.file_data.mime_type}}
    return None


def payloads_in(session: Session) -> set[bytes]:
    contents = (event.content for event in session.events if event.author == "user" and event.content)
    blobs = (part.inline_data for content in contents for part in content.parts or ())
    return {blob.data for blob in blobs if blob and blob.data}


async def scan(guard: Guard, session: Session, part: types.Part) -> types.Part:
    return await _results.scan_files(guard, session, _INLINE, None, part) if part.inline_data else part


def note(session: Session, part: types.Part) -> None:
    """Makes an attachment count although no event holds it."""
    for kind, details in (without_payload(part) or {}).items():
        _notes.keep(session, kind, None, details)
