"""The conversations above an agent that runs as an `AgentTool`, which has a session of its own."""

import secrets
from weakref import WeakValueDictionary

from google.adk.sessions import Session
from google.adk.tools.tool_context import ToolContext

# An `AgentTool` copies the state into the new session. `temp:` is never stored.
STATE_KEY = "temp:toolrail_callers"
_sessions: WeakValueDictionary[str, Session] = WeakValueDictionary()


def hand_down(context: ToolContext) -> None:
    """Lets the calls of the agent that is about to run be checked against this conversation."""
    token = secrets.token_hex(16)
    _sessions[token] = context.session
    context.state[STATE_KEY] = [*_tokens(context.session), token]


def of(session: Session) -> list[Session | None]:
    """The outermost first, and `None` for one whose run has ended."""
    return [_sessions.get(token) for token in _tokens(session)]


def _tokens(session: Session) -> list[str]:
    tokens: list[str] = []
    for token in session.state.get(STATE_KEY, ()):
        if (caller := _sessions.get(token)) and caller.id == session.id:
            break
        tokens.append(token)
    return tokens
