"""A session as a Gemini request, from which the guest learns the user's task and each value's origin."""

import secrets
from collections.abc import Iterator
from typing import Any
from weakref import WeakValueDictionary

from google.adk.events import Event
from google.adk.sessions import Session
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext

from . import _instructions, _provider_tools
from ._built_in import is_built_in
from ._originals import Originals

# An `AgentTool` runs its agent in a new session, and copies the state into it. `temp:` is never stored.
_CALLERS = "temp:toolrail_callers"
ADK_OWN_CALLS = ("adk_request_confirmation", "adk_request_credential")
_sessions: WeakValueDictionary[str, Session] = WeakValueDictionary()


def hand_down(context: ToolContext) -> None:
    """Lets the calls of the agent that is about to run be checked against this conversation."""
    token = secrets.token_hex(16)
    _sessions[token] = context.session
    context.state[_CALLERS] = [*_caller_tokens(context), token]


def is_nested(context: ToolContext) -> bool:
    return bool(_caller_tokens(context))


def request_for(tool: BaseTool, context: ToolContext, originals: Originals) -> dict[str, Any]:
    contents: list[dict[str, Any]] = []
    sessions = [*map(_sessions.get, _caller_tokens(context)), context.session]
    for depth, session in enumerate(sessions):
        for event in session.events if session else ():
            # In a sub-agent's session, or as a node's input, the "user" is the model that called it.
            is_user = event.author == "user" and depth == 0 and not (event.branch or event.node_info.path)
            if session and (parts := list(_parts(event, is_user, session, originals))):
                contents.append({"role": "user" if is_user else "model", "parts": parts})
    declaration = {"name": tool.name, "description": "" if is_built_in(tool) else tool.description}
    provider_run: list[dict[str, Any]] = [{kind: {}} for kind in _provider_tools.offered(context)]
    system = [{"text": text} for text in _instructions.as_written(context.get_invocation_context())]
    return {
        "contents": contents,
        "tools": [{"functionDeclarations": [declaration]}, *provider_run],
        "systemInstruction": {"parts": system},
    }


def _caller_tokens(context: ToolContext) -> list[str]:
    tokens: list[str] = []
    for token in context.state.get(_CALLERS, ()):
        if (session := _sessions.get(token)) and session.id == context.session.id:
            break
        tokens.append(token)
    return tokens


def _parts(event: Event, is_user: bool, session: Session, originals: Originals) -> Iterator[dict[str, Any]]:
    if is_user and event.input_transcription and event.input_transcription.text:
        yield {"text": event.input_transcription.text}
    for part in (event.content.parts or ()) if event.content else ():
        call, result = part.function_call, part.function_response
        if part.text and is_user:
            yield {"text": part.text}
        elif part.code_execution_result:
            yield {"codeExecutionResult": {"output": part.code_execution_result.output}}
        elif call and call.name not in ADK_OWN_CALLS:
            yield {"functionCall": {"id": call.id, "name": call.name, "args": call.args or {}}}
        elif result and result.name not in ADK_OWN_CALLS:
            if result.id in event.actions.requested_tool_confirmations:
                continue
            # A hand-off brings in no text, so it mustn't count for `after_untrusted`.
            if event.actions.transfer_to_agent and result.response == {"result": None}:
                continue
            for response in originals.behind(session, result.id, result.response or {}):
                yield {"functionResponse": {"id": result.id, "name": result.name, "response": response}}
