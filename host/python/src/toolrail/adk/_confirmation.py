"""Approval by ADK's own confirmation, for one exact call, once."""

import threading
from typing import Any

from google.adk.events import Event
from google.adk.tools.tool_context import ToolContext

from .._adapters import call_digest
from .._types import Approval
from ._conversation import stored_session

# The session records a use only when the tool has returned. This covers the time until then.
_used: set[tuple[str, str]] = set()
_using = threading.Lock()


def ask(context: ToolContext, tool: str, arguments: dict[str, Any], hint: str) -> None:
    context.request_confirmation(hint=hint, payload=_payload(tool, arguments))
    context.actions.skip_summarization = True


async def take_answer(context: ToolContext, tool: str, arguments: dict[str, Any]) -> Approval | None:
    """The person's answer, if Toolrail asked about this very call."""
    call_id, answer = context.function_call_id, context.tool_confirmation
    if answer is None or call_id is None:
        return None
    # The payload in the answer is the client's word. The one in the session is ours.
    question = _open_question(context.session.events, call_id)
    if not question or question.actions.requested_tool_confirmations[call_id].payload != _payload(
        tool, arguments
    ):
        return None
    # Two processes can be handed an answer at once. The store puts them in order, and the first one counts.
    stored = await stored_session(context.get_invocation_context())
    own_answers = _answers(context.session.events, question, call_id)
    if _answers(stored.events, question, call_id)[:1] != own_answers[-1:]:
        return Approval(False, context.user_id)
    with _using:
        is_spent = (question.id, call_id) in _used
        _used.add((question.id, call_id))
    return Approval(answer.confirmed is True and not is_spent, context.user_id)


def _answers(events: list[Event], question: Event, call_id: str) -> list[str]:
    """The ids of the events that answer a question."""
    requests: set[str | None] = set()
    answers: list[str] = []
    for event in events:
        if event.id == question.id:
            # Some models use a call's id again, so earlier answers were to other questions.
            answers.clear()
        for call in event.get_function_calls():
            original = (call.args or {}).get("originalFunctionCall")
            if isinstance(original, dict) and original.get("id") == call_id:
                requests.add(call.id)
        if any(response.id in requests for response in event.get_function_responses()):
            answers.append(event.id)
    return answers


def _open_question(events: list[Event], call_id: str) -> Event | None:
    for event in reversed(events):
        if call_id in event.actions.requested_tool_confirmations:
            return event
        if any(response.id == call_id for response in event.get_function_responses()):
            break
    return None


def _payload(tool: str, arguments: dict[str, Any]) -> dict[str, str]:
    return {"toolrail_call": call_digest(tool, arguments)}
