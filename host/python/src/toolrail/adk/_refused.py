"""The marks, in a conversation's own state, of the long-term keys whose last write was refused."""

from collections.abc import Mapping
from typing import Any

from google.adk.sessions import Session

_PREFIX = "toolrail_refused:"


def mark_of(key: str) -> str:
    return _PREFIX + key


def marks_in(state: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """By the refused key."""
    return {
        key.removeprefix(_PREFIX): mark for key, mark in state.items() if key.startswith(_PREFIX) and mark
    }


def hide_stale_values(session: Session) -> None:
    """A run starts with the stored values, including those that a refused write should have replaced."""
    lift_marks_of_rewritten_keys(session)
    for key in marks_in(session.state):
        session.state.pop(key, None)


def lift_marks_of_rewritten_keys(session: Session) -> None:
    """The app's own writes, such as the `state_delta` of a run or of a live request, pass no plugin."""
    for key in marks_in(session.state):
        if key in session.state and _was_written_since(session, key):
            session.state[mark_of(key)] = None


def _was_written_since(session: Session, key: str) -> bool:
    for event in reversed(session.events):
        if event.actions.state_delta.get(mark_of(key)):
            return False
        if key in event.actions.state_delta:
            return True
    return False
