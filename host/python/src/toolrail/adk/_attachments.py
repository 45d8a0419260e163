"""Artifacts, MCP resources and memories, which ADK adds to one model request and not to a tool's result."""

import re

from google.adk.agents.invocation_context import InvocationContext
from google.adk.models.llm_request import LlmRequest
from google.adk.sessions import Session
from google.genai import types

from .._guard import Guard
from . import _fields, _notes, _results
from ._memory import GuardedMemoryService

# Only this first part tells one from a user's message.
_LABEL = re.compile(r"(Artifact|Resource) .* is:", re.DOTALL)
_TOOLS = {"Artifact": "load_artifacts", "Resource": "load_mcp_resource"}
_MEMORIES = re.compile(r"<PAST_CONVERSATIONS>\n(.*)\n</PAST_CONVERSATIONS>", re.DOTALL)


async def scan(guard: Guard, session: Session, request: LlmRequest) -> None:
    for index, content in enumerate(request.contents):
        if content.role != "user" or len(parts := content.parts or []) != 2:
            continue
        if not (label := _LABEL.fullmatch(parts[0].text or "")) or not (text := _text_of(parts[1])):
            continue
        tool = _TOOLS[label[1]]
        shown = await _results.scan_text(guard, session, tool, _latest_call_id(session, tool), text)
        if shown != text:
            # A new part, since the old one may be the store's own.
            request.contents[index] = types.Content(role="user", parts=[parts[0], types.Part(text=shown)])


def note_shared_memories(invocation: InvocationContext, request: LlmRequest) -> None:
    """The memory service has scanned them, but they must also count as outside text."""
    service = invocation.memory_service
    if not (isinstance(service, GuardedMemoryService) and service.shared):
        return
    for content in request.contents:
        for part in content.parts or ():
            if memories := _MEMORIES.search(part.text or ""):
                _notes.keep(invocation.session, "preload_memory", None, {"content": memories[1]})


def _text_of(part: types.Part) -> str | None:
    files = _fields.text_files(part)
    return files[0].read() if files else part.text


def _latest_call_id(session: Session, tool: str) -> str | None:
    results = (each for event in reversed(session.events) for each in event.get_function_responses())
    return next((each.id for each in results if each.name == tool), None)
