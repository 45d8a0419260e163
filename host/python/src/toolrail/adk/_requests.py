"""The last look at a request before the model gets it."""

from collections.abc import Awaitable, Callable
from typing import Any

from google.adk.agents.invocation_context import InvocationContext
from google.adk.models.llm_request import LlmRequest
from google.genai import types

from .._guard import Guard
from . import _attachments, _copied_state, _descriptions, _instructions, _user_files
from ._templates import Templates


async def scan(
    guard: Guard, templates: Templates, invocation: InvocationContext, request: LlmRequest
) -> None:
    session = invocation.session
    await _attachments.scan(guard, session, request)
    _attachments.note_shared_memories(invocation, request)
    await _descriptions.scan_tools(guard, request)

    parts = (part for event in session.events if event.content for part in event.content.parts or ())
    # The model may read these texts as they are: they are the conversation, or have been scanned.
    known = {part.text for part in parts if part.text}
    known |= {*_instructions.as_written(invocation), *templates.rendered.of(session)}

    _copied_state.remember(session)
    attached = _user_files.payloads_in(session)

    async def scan_part(part: types.Part) -> types.Part:
        if part.inline_data and part.inline_data.data in attached:
            return await _user_files.scan(guard, session, part)
        if not part.text or part.text in known:
            return part
        text = await _descriptions.scan_listings(guard, part.text)
        text = await _copied_state.scan(templates, session, text, known)
        return part if text == part.text else part.model_copy(update={"text": text})

    request.config.system_instruction = await _rewrite(request.config.system_instruction, scan_part)
    request.contents = await _rewrite(request.contents, scan_part)


async def _rewrite(content: Any, rewrite: Callable[[types.Part], Awaitable[types.Part]]) -> Any:
    """Makes copies, since a request shares its parts with the session's events."""
    match content:
        case str():
            return (await rewrite(types.Part(text=content))).text
        case list():
            return [await _rewrite(each, rewrite) for each in content]
        case types.Content() if content.parts:
            parts = await _rewrite(content.parts, rewrite)
            return content if parts == content.parts else content.model_copy(update={"parts": parts})
        case types.Part():
            return await rewrite(content)
    return content
