"""LiteLLM's MCP gateway, which hands over a tool's parts and not the JSON-RPC messages."""

import json
from typing import Any

from mcp.types import CallToolResult, TextContent

from .._json import to_json

UNKNOWN_CALL = {"name": "", "arguments": "{}"}


def definition_in(data: dict[str, Any]) -> dict[str, Any]:
    return {"description": data.get("mcp_tool_description"), "inputSchema": data.get("mcp_input_schema")}


def put_definition(data: dict[str, Any], definition: dict[str, Any]) -> None:
    data["mcp_tool_description"] = definition.get("description")
    data["mcp_input_schema"] = definition.get("inputSchema") or {}


def result_as_request(call: dict[str, str], result: CallToolResult) -> str:
    """As a model would get it, so that the guest knows the tool, joins the parts and skips the images.

    `call` has its `name` and its `arguments`, since a result that only echoes a value is no source of it.
    """
    parts = [part.model_dump(mode="json", by_alias=True, exclude_none=True) for part in result.content]
    contents = (parts, to_json(result.structured_content), to_json(result.meta))
    asked = {"role": "assistant", "tool_calls": [{"id": "", "function": call}]}
    answers = [{"role": "tool", "name": call["name"], "content": content} for content in contents]
    return to_json({"messages": [asked, *answers]})


def put_result(result: CallToolResult, request: str) -> None:
    parts, structured, meta = (message["content"] for message in json.loads(request)["messages"][1:])
    edited = CallToolResult.model_validate({"content": parts, "structuredContent": json.loads(structured)})
    result.content[:] = edited.content
    result.structured_content = edited.structured_content
    result.meta = json.loads(meta)


def withhold_result(result: CallToolResult, message: str) -> None:
    result.content[:] = [TextContent(type="text", text=message)]
    result.structured_content = result.meta = None
    result.is_error = True
