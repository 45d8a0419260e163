"""Results that the session's events don't show as they really were.

A redacted result still counts as a suspect source, and some outside text reaches the model with no event
at all. A note holds such a result. Notes are stored with the session, so a restart or another worker
reaches the same verdict. They are compressed, so code that shows a session to a model shows no injection.
"""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from google.adk.events import Event, EventActions
from google.adk.sessions import Session

from .._adapters import compressed, decompressed
from .._json import data_to_json
from ._per_run import PerRun

# ADK's servers keep metadata with this prefix from their clients.
METADATA_KEY = "__adk_internal_toolrail_notes"
# An agent's own callbacks can't reach an event's metadata, so they use its state delta.
STATE_KEY = "toolrail:notes"

Result = dict[str, Any]

_unsaved: PerRun[dict[str, str]] = PerRun(dict)


@dataclass(frozen=True)
class Note:
    tool: str
    call_id: str | None
    result: Result | None
    """`None` where no tool ran."""
    replaces: str | None
    """The `fingerprint` of what the session holds in the result's place, if it holds anything."""


def keep(
    session: Session, tool: str, call_id: str | None, result: Result | None, shown: Result | None = None
) -> None:
    replaces = None if shown is None else fingerprint(call_id, shown)
    text = data_to_json([tool, call_id, result, replaces])
    name = hashlib.sha256(text.encode()).hexdigest()[:32]
    if not any(name in saved_in(event) for event in session.events):
        _unsaved.of(session)[name] = compressed(text)


def fingerprint(call_id: str | None, shown: Result) -> str:
    # A database may give an object's members back in another order.
    text = json.dumps(json.loads(data_to_json([call_id, shown])), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def save_in_event(session: Session, event: Event) -> None:
    parts = (event.content.parts or []) if event.content else []
    # ADK stores no partial event, and in live mode none with sound or pictures.
    if event.partial or any(part.inline_data for part in parts):
        return
    if notes := _take_unsaved(session):
        event.custom_metadata = {**(event.custom_metadata or {}), METADATA_KEY: notes}


def save_in_state(session: Session, actions: EventActions) -> None:
    if notes := _take_unsaved(session):
        actions.state_delta[STATE_KEY] = {**actions.state_delta.get(STATE_KEY, {}), **notes}


def saved_in(event: Event) -> dict[str, str]:
    in_metadata = (event.custom_metadata or {}).get(METADATA_KEY) or {}
    return {**in_metadata, **(event.actions.state_delta.get(STATE_KEY) or {})}


def unsaved(session: Session) -> dict[str, str]:
    return dict(_unsaved.of(session))


def read(packed: str) -> Note:
    return Note(*decompressed(packed))


def _take_unsaved(session: Session) -> dict[str, str]:
    notes = _unsaved.of(session)
    return {name: notes.pop(name) for name in list(notes)}
