"""The last look at a request before the model gets it."""

import json
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from google.adk.agents.invocation_context import InvocationContext
from google.adk.models.llm_request import LlmRequest
from google.adk.sessions import Session
from google.genai import types

from .._guard import Guard
from . import _attachments, _descriptions, _instructions
from ._results import as_text
from ._templates import Templates

# Shorter values are found by chance in any text, and have no room for an order.
_SHORTEST_COPY = 6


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

    async def scan_text(text: str) -> str:
        if text in known:
            return text
        return await _scan_copied_state(
            templates, session, await _descriptions.scan_listings(guard, text), known
        )

    request.config.system_instruction = await _rewrite(request.config.system_instruction, scan_text)
    request.contents = await _rewrite(request.contents, scan_text)


async def _scan_copied_state(templates: Templates, session: Session, text: str, known: set[str]) -> str:
    """A callback, a plugin or a tool can copy state into a request without any template."""
    for key, value in list(session.state.items()):
        for string in _strings(value, set()):
            spellings = [string, repr(string)[1:-1], json.dumps(string)[1:-1], as_text([string])[2:-2]]
            if not any(each in text for each in spellings) or any(string in each for each in known):
                continue
            if (shown := await templates.scan(session, key, string)) is not None:
                for spelling in spellings:
                    text = text.replace(spelling, as_text(shown.get(key, "")))
    return text


def _strings(value: object, seen: set[int]) -> Iterator[str]:
    if isinstance(value, str):
        if len(value.strip()) >= _SHORTEST_COPY:
            yield value.strip()
    elif isinstance(value, dict | list | tuple) and id(value) not in seen:
        seen.add(id(value))
        for member in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings(member, seen)


async def _rewrite(content: Any, rewrite: Callable[[str], Awaitable[str]]) -> Any:
    """Makes copies, since a request shares its parts with the session's events."""
    match content:
        case str():
            return await rewrite(content)
        case list():
            return [await _rewrite(each, rewrite) for each in content]
        case types.Content() if content.parts:
            parts = await _rewrite(content.parts, rewrite)
            return content if parts == content.parts else content.model_copy(update={"parts": parts})
        case types.Part() if content.text:
            text = await rewrite(content.text)
            return content if text == content.text else content.model_copy(update={"text": text})
    return content
