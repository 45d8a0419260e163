"""Artifacts and MCP resources, which ADK adds to one model request and not to the tool's result."""

import re

from google.adk.models.llm_request import LlmRequest
from google.adk.sessions import Session
from google.genai import types

from .._guard import Guard
from .._json import to_json
from ._originals import Originals

# Only this first part tells one from a user's message.
_LABEL = re.compile(r"(Artifact|Resource) .* is:", re.DOTALL)
_TOOLS = {"Artifact": "load_artifacts", "Resource": "load_mcp_resource"}


async def scan(request: LlmRequest, session: Session, guard: Guard, originals: Originals) -> None:
    for index, content in enumerate(request.contents):
        if content.role != "user" or len(parts := content.parts or []) != 2:
            continue
        if not (label := _LABEL.fullmatch(parts[0].text or "")) or not (text := _text_of(parts[1])):
            continue
        tool, result = _TOOLS[label[1]], {"content": text}
        loaded = _latest_result(session, tool)
        check = await guard.ascan_result(tool, result, call_id=loaded.id or "")
        if check.outcome != "error":
            originals.keep(session, loaded.id, loaded.response or {}, {**(loaded.response or {}), **result})
        if check.value is not result:
            shown = check.refusal or check.value["content"]
            # A new part, since the old one may be the store's own.
            part = types.Part(text=shown if isinstance(shown, str) else to_json(shown))
            request.contents[index] = types.Content(role="user", parts=[parts[0], part])


def _text_of(part: types.Part) -> str | None:
    blob = part.inline_data
    if blob and blob.data and re.match(r"text/|.*(json|xml)\b", blob.mime_type or "", re.IGNORECASE):
        return blob.data.decode(errors="replace")
    return part.text


def _latest_result(session: Session, tool: str) -> types.FunctionResponse:
    results = (each for event in reversed(session.events) for each in event.get_function_responses())
    return next((each for each in results if each.name == tool), types.FunctionResponse())
