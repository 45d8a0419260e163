"""A session as a Gemini request, from which the guest learns the user's task and each value's origin."""

from collections.abc import Iterator
from typing import Any

from google.adk.agents.callback_context import CallbackContext
from google.adk.agents.invocation_context import InvocationContext
from google.adk.events import Event
from google.adk.sessions import Session
from google.adk.tools.base_tool import BaseTool

from .._conversation import Evidence
from . import _callers, _instructions, _notes, _provider_tools, _remote, _user_files
from ._built_in import is_built_in
from ._results import ADK_OWN_CALLS

Json = dict[str, Any]


async def evidence_for(context: CallbackContext, tool: BaseTool | None = None) -> Evidence:
    invocation = context.get_invocation_context()
    callers = _callers.of(context.session)
    contents: list[Json] = []
    for depth, session in enumerate([*callers, context.session]):
        if session:
            events = await _all_events(invocation) if not callers else session.events
            contents += _contents(events, _notes.unsaved(session), is_outermost=depth == 0)
    declared = (
        [{"name": tool.name, "description": "" if is_built_in(tool) else tool.description}] if tool else []
    )
    provider_run: list[Json] = [{kind: {}} for kind in _provider_tools.offered(context)]
    request: Json = {
        "contents": contents,
        "tools": [{"functionDeclarations": declared}, *provider_run],
        "systemInstruction": {"parts": [{"text": text} for text in _instructions.as_written(invocation)]},
    }
    if callers and (None in callers or _loads_part_of_session(invocation)):
        # This is how a Gemini request says that earlier turns are missing.
        request["cachedContent"] = "missing"
    return {"request": request, "dialect": "gemini"}


async def _all_events(invocation: InvocationContext) -> list[Event]:
    """A run may load only the latest events, but what came before still counts."""
    session = invocation.session
    if not _loads_part_of_session(invocation):
        return session.events
    stored = await stored_session(invocation)
    loaded = {event.id for event in session.events}
    return [*(event for event in stored.events if event.id not in loaded), *session.events]


async def stored_session(invocation: InvocationContext) -> Session:
    session = invocation.session
    stored = await invocation.session_service.get_session(
        app_name=session.app_name, user_id=session.user_id, session_id=session.id
    )
    if stored is None:
        raise LookupError(f"the session `{session.id}` is no longer stored")
    return stored


def _loads_part_of_session(invocation: InvocationContext) -> bool:
    return bool(invocation.run_config and invocation.run_config.get_session_config)


def _contents(events: list[Event], unsaved: dict[str, str], *, is_outermost: bool) -> Iterator[Json]:
    notes = {name: _notes.read(packed) for event in events for name, packed in _notes.saved_in(event).items()}
    notes |= {name: _notes.read(packed) for name, packed in unsaved.items()}
    replaced = {(note.call_id, note.replaces) for note in notes.values() if note.replaces}
    replaced_calls = {call_id for call_id, _ in replaced}

    def is_replaced(part: Json) -> bool:
        result = part.get("functionResponse")
        if not result or result["id"] not in replaced_calls:
            return False
        return (result["id"], _notes.fingerprint(result["id"], result["response"])) in replaced

    def noted(names: dict[str, str]) -> Iterator[Json]:
        for name in names:
            if (note := notes.pop(name, None)) and note.result is not None:
                yield {"role": "model", "parts": [_result(note.tool, note.call_id, note.result)]}

    for event in events:
        # A note is saved with its result, or with the first event after it.
        yield from noted(_notes.saved_in(event))
        # In a sub-agent's session, or as a node's input, the "user" is the model that called it.
        is_user = event.author == "user" and is_outermost and not (event.branch or event.node_info.path)
        if parts := [part for part in _parts(event, is_user) if not is_replaced(part)]:
            yield {"role": "user" if is_user else "model", "parts": parts}
    yield from noted(unsaved)


def _parts(event: Event, is_user: bool) -> Iterator[Json]:
    if _remote.is_remote(event):
        # It can send parts that look like any tool's result, so all of them are its own one result.
        if output := _remote.output_of(event):
            yield _result(event.author, event.id, output)
        return
    if is_user and event.input_transcription and event.input_transcription.text:
        yield {"text": event.input_transcription.text}
    for part in (event.content.parts or ()) if event.content else ():
        call, result = part.function_call, part.function_response
        if part.text and is_user:
            yield {"text": part.text}
        elif is_user and (attachment := _user_files.without_payload(part)):
            yield attachment
        elif part.code_execution_result:
            yield _result(_remote.CODE_TOOL, event.id, {"output": part.code_execution_result.output})
        elif call and call.name not in ADK_OWN_CALLS:
            yield {"functionCall": {"id": call.id, "name": call.name, "args": call.args or {}}}
        elif result and result.name not in ADK_OWN_CALLS:
            if result.id in event.actions.requested_tool_confirmations:
                continue
            # A hand-off brings in no text, so it mustn't count for `after_untrusted`.
            if event.actions.transfer_to_agent and result.response == {"result": None}:
                continue
            yield _result(result.name, result.id, result.response or {})


def _result(tool: str | None, call_id: str | None, response: Json) -> Json:
    return {"functionResponse": {"id": call_id, "name": tool, "response": response}}
