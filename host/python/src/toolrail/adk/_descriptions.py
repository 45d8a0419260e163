"""What a model request says about the tools, agents and files on offer."""

import json
import re

from google.adk.models.llm_request import LlmRequest
from google.genai import types

from .._guard import Guard
from ._built_in import is_built_in
from ._results import as_text, is_changed

# ADK writes these into the instructions. The text in them comes from servers and from files' authors.
_NAMES = re.compile(r"You have a list of (?P<kind>artifacts|MCP resources):\s*(?P<text>\[.*\])")
_LISTED_BY = {"artifacts": "load_artifacts", "MCP resources": "load_mcp_resource"}
_AGENT_CARD = re.compile(
    r"Agent name: (?P<agent>\S+)\nAgent description: <<<BEGIN_QUOTED_AGENT_CONTENT>>>\n"
    r"(?P<text>.*?)\n<<<END_QUOTED_AGENT_CONTENT>>>",
    re.DOTALL,
)


async def scan_tools(guard: Guard, request: LlmRequest) -> None:
    own = {tool.description for tool in request.tools_dict.values() if is_built_in(tool)}
    for tool in request.config.tools or ():
        if isinstance(tool, types.Tool) and tool.function_declarations:
            scanned = [await _scan_declaration(guard, each, own) for each in tool.function_declarations]
            tool.function_declarations = [each for each in scanned if each]


async def scan_listings(guard: Guard, text: str) -> str:
    """Scans the names of artifacts and resources, and the descriptions in remote agents' cards."""
    # From the end, so that a replacement doesn't move the matches that are still to come.
    for match in reversed(list(_NAMES.finditer(text))):
        names = _parse(match["text"])
        check = await guard.ascan_description(_LISTED_BY[match["kind"]], names)
        if is_changed(check, names):
            text = _replace(text, match, as_text(check.value or []))
    for match in reversed(list(_AGENT_CARD.finditer(text))):
        description = match["text"]
        check = await guard.ascan_description(match["agent"], description)
        if is_changed(check, description):
            text = _replace(text, match, check.value or "")
    return text


def _parse(names: str) -> object:
    try:
        return json.loads(names)
    except ValueError:
        return names


def _replace(text: str, match: re.Match[str], shown: str) -> str:
    return text[: match.start("text")] + shown + text[match.end("text") :]


async def _scan_declaration(
    guard: Guard, declared: types.FunctionDeclaration, own_descriptions: set[str]
) -> types.FunctionDeclaration | None:
    definition = declared.model_dump(mode="json", by_alias=True, exclude_none=True)
    # By its text, since two tools can share a name. The schema may be someone else's, and is scanned.
    own = {"description": definition.pop("description")} if declared.description in own_descriptions else {}
    check = await guard.ascan_description(declared.name or "", definition)
    if not is_changed(check, definition):
        return declared
    return types.FunctionDeclaration.model_validate(check.value | own) if check.allowed else None
