"""Scans what LiteLLM's MCP gateway sends without showing it to a guardrail.

LiteLLM calls a guardrail for a tool's call, result, description and input schema. A server also sends
resources, prompts, instructions, errors and progress, and a tool's definition has more members. For the
messages, the gateway's MCP server takes middleware. For the definitions there is no hook, so the function
that scans one is wrapped. If a version of LiteLLM lacks either, the proxy doesn't start.
"""

import dataclasses
import functools
import json
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from litellm.proxy._experimental.mcp_server import server as gateway
from litellm.proxy._experimental.mcp_server import tool_catalog_guard as catalog
from mcp.server import MCPMessage, OutgoingMiddleware, SendNext
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_REQUEST, Tool
from pydantic import BaseModel

from .._events import audit
from .._guard import Guard
from .._json import data_to_json
from ._principal import principal_of

GuardsFor = Callable[[Any], list[Guard]]
"""The guards that apply to a caller's key."""


@dataclasses.dataclass(frozen=True)
class Caller:
    principal: str | None = None
    session: str | None = None
    """The `Mcp-Session-Id` that the gateway gave the client."""


_scanned_by: ContextVar[list[Guard]] = ContextVar("toolrail_scanned_by")
_caller: ContextVar[Caller] = ContextVar("toolrail_caller")


@functools.cache
def install(guards_for: GuardsFor) -> None:
    """Once in a process, however many guardrails there are."""
    gateway.server.middleware.append(functools.partial(_scan_answer, guards_for))
    catalog._scan_tool = functools.partial(_scan_definition, guards_for, catalog._scan_tool)


def caller() -> Caller:
    """Of the MCP request that is being answered. The gateway's REST routes have no session."""
    return _caller.get(Caller())


def note_scanned(guard: Guard) -> None:
    """The guardrail's own hook scanned this request's result. It knows the tool, which a policy may trust."""
    _scanned_by.get([]).append(guard)


async def _scan_answer(
    guards_for: GuardsFor, context: ServerRequestContext[Any, Any], call_next: CallNext
) -> HandlerResult:
    key, *_ = await gateway.get_or_extract_auth_context()
    guards = guards_for(key)
    if not guards:
        return await call_next(context)
    session = context.request.headers.get("mcp-session-id") if context.request else None
    token = _caller.set(Caller(principal_of(key), session))
    try:
        return await _scanned_answer(guards, context, call_next)
    finally:
        _caller.reset(token)


async def _scanned_answer(
    guards: list[Guard], context: ServerRequestContext[Any, Any], call_next: CallNext
) -> HandlerResult:
    scanned_by: list[Guard] = []
    token = _scanned_by.set(scanned_by)
    try:
        result = await OutgoingMiddleware(functools.partial(_scan_outgoing, guards))(context, call_next)
    except MCPError as error:
        raise MCPError(**await _scanned(guards, "error", error.error.model_dump(mode="json"))) from None
    except Exception as error:
        # The SDK may send any exception's text to the client.
        failure = {"code": 0, "message": str(error)}
        if (shown := await _scanned(guards, "error", failure)) is not failure:
            raise MCPError(**shown) from None
        raise
    finally:
        _scanned_by.reset(token)
    # Each definition in a list of tools was scanned under its server's own name for it.
    if result is None or context.method == "tools/list":
        return result
    if isinstance(result, BaseModel):
        result = result.model_dump(by_alias=True, mode="json", exclude_none=True)
    return await _scanned([guard for guard in guards if guard not in scanned_by], "result", result)


async def _scan_outgoing(guards: list[Guard], message: MCPMessage, send: SendNext) -> HandlerResult:
    params = await _scanned(guards, "params", dict(message.params), method=message.method)
    return await send(dataclasses.replace(message, params=params))


async def _scanned(guards: list[Guard], member: str, value: dict[str, Any], **others: str) -> dict[str, Any]:
    """What to send as one member of a JSON-RPC message. Raises `MCPError` if the guest refuses it."""
    for guard in guards:
        with guard.exchange("mcp", principal=caller().principal, session=caller().session) as exchange:
            if caller().session:
                # It takes a request to open the session, and an empty one will do.
                await exchange.apre_call("")
            verdict = await exchange.apost_call(data_to_json({"id": 1, member: value, **others}))
        audit(verdict)
        if verdict.action == "replace":
            value = json.loads(verdict.body)[member]
        elif verdict.action == "respond":
            raise MCPError(code=INVALID_REQUEST, message=_reason_in(json.loads(verdict.body)))
    return value


def _reason_in(refusal: dict[str, Any]) -> str:
    """With `on_deny: message` the guest words a refusal as a tool's result, which fits no other method."""
    return str(refusal["error"]["message"] if "error" in refusal else refusal["result"]["content"][0]["text"])


async def _scan_definition(
    guards_for: GuardsFor, scan_tool: Any, tool: Tool, server: Any, hooks: Any, key: Any, headers: Any
) -> Tool | catalog.BlockedTool:
    """Every list of tools comes through here: MCP's, the REST route's, and those that a model gets."""
    served: Tool | catalog.BlockedTool = await scan_tool(tool, server, hooks, key, headers)
    for guard in guards_for(key):
        if isinstance(served, catalog.BlockedTool):
            break
        rest = served.model_dump(by_alias=True, mode="json", exclude_none=True)
        seen = {name: rest.pop(name) for name in ("description", "inputSchema") if name in rest}
        check = await guard.ascan_description(tool.name, rest)
        if check.refusal:
            served = catalog.BlockedTool(name=tool.name, reason=check.refusal["message"])
        elif check.value is not rest:
            served = Tool.model_validate(check.value | seen)
    return served
