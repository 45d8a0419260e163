"""Writes to state that outlives the conversation.

Keys that start with `user:` or `app:` reach other conversations, so they are long-term memory. All other
keys are the conversation's own, and are stored as they were written.

A refused write leaves the stored value as it is. That value is now out of date, though, and a step that
used it could pay the previous payee. So the conversation loses sight of the key until it is written again.
"""

from collections.abc import Callable
from typing import Any

from google.adk.sessions import Session, State
from google.adk.tools.tool_context import ToolContext

from .._guard import Guard
from . import _callers, _refused
from ._conversation import stored_session
from ._per_run import PerRun
from ._results import is_changed


class RefusedStateError(RuntimeError):
    """A tool read a key whose last write was refused."""


class StateWrites:
    def __init__(self, guard: Guard, is_unchecked: Callable[[str], bool]) -> None:
        self._guard, self._is_unchecked = guard, is_unchecked
        # A tool's writes come by twice: when it returns, and in its event.
        self._accepted: PerRun[dict[str, str]] = PerRun(dict)

    async def check(self, session: Session, delta: dict[str, Any], tool: str | None = None) -> list[str]:
        """Takes refused writes out of `delta`. Returns a message for each write that it changed."""
        messages = []
        for key in list(delta):
            if not key.startswith((State.USER_PREFIX, State.APP_PREFIX)):
                continue
            # A parallel call, or a later step of an `AgentTool`, tried to replace this value and failed.
            if delta.get(_refused.mark_of(key)):
                del delta[key]
                session.state.pop(key, None)
                continue
            if message := await self._check_key(session, delta, key, tool):
                messages.append(message)
            if key in delta and session.state.get(_refused.mark_of(key)):
                _write(session, delta, _refused.mark_of(key), None)
        return messages

    async def check_tool(self, context: ToolContext, tool: str) -> list[str]:
        delta, state = context.actions.state_delta, context.state
        for key, lent in (state.lent if isinstance(state, _ToolState) else {}).items():
            if key in delta and repr(delta[key]) == lent:
                del delta[key]
        # The agent of an `AgentTool` hands its state up, and with it the marks of its refused writes.
        handed_up = _refused.marks_in(delta)
        for key in handed_up:
            context.session.state.pop(key, None)
        messages = await self.check(context.session, delta, tool)
        return [*(mark["message"] for mark in handed_up.values()), *messages]

    async def _check_key(
        self, session: Session, delta: dict[str, Any], key: str, tool: str | None
    ) -> str | None:
        value, accepted = delta[key], self._accepted.of(session)
        if self._is_unchecked(key) or (tool is None and accepted.pop(key, None) == repr(value)):
            return None
        write = {key: value}
        check = await self._guard.acheck_memory_write(write)
        if not is_changed(check, write):
            if tool:
                accepted[key] = repr(value)
            return None
        if isinstance(check.value, dict) and key in check.value:
            _write(session, delta, key, check.value[key])
            return "Toolrail masked part of a value before it was stored."
        message = (check.refusal or {}).get(
            "message", "Toolrail blocked a memory write: its key holds a leak."
        )
        del delta[key]
        session.state.pop(key, None)
        # A tool that adds to a list or a dict must read the stored one in order to try again.
        retry_by = tool if isinstance(value, list | dict) else None
        _write(session, delta, _refused.mark_of(key), {"message": message, "retry_by": retry_by})
        return message


async def guard_reads(context: ToolContext, tool: str) -> None:
    """Makes a tool stop at a refused key, where it might otherwise carry on with a default."""
    state = context.state
    if isinstance(state, _ToolState):
        return
    lent = {}
    for key, mark in _refused.marks_in(context.session.state).items():
        # The session of an `AgentTool` may lack the stored value, and a write would then replace it.
        if mark["retry_by"] == tool and not _callers.of(context.session):
            stored = (await stored_session(context.get_invocation_context())).state
            lent[key] = repr(stored.get(key))
            if key in stored:
                context.actions.state_delta[key] = stored[key]
    # ADK has made this object already, and it may hold a callback's writes.
    state.__class__ = _ToolState
    vars(state).update(lent=lent)


class _ToolState(State):
    lent: dict[str, str]
    """The refused keys that this tool may read, each with the `repr` of its stored value."""

    def __getitem__(self, key: str) -> Any:
        self._stop_if_refused(key)
        return super().__getitem__(key)

    def __contains__(self, key: object) -> bool:
        self._stop_if_refused(str(key))
        return super().__contains__(key)

    def _stop_if_refused(self, key: str) -> None:
        mark = self._value.get(_refused.mark_of(key))
        if mark and key not in self._delta and key not in self.lent:
            raise RefusedStateError(
                f"The tool stopped, because it reads a value whose last write failed. {mark['message']}"
            )


def _write(session: Session, delta: dict[str, Any], key: str, value: object) -> None:
    # As in ADK, a write reaches the running session at once.
    delta[key] = session.state[key] = value
