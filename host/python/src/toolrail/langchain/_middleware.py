"""The hooks."""

import asyncio
import operator
import os
from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import BaseMessage, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolNode
from langgraph.runtime import Runtime
from langgraph.types import Command, TracePolicy, omit_payload

from .._adapters import Claims, guard_for, report_skipped, setting_for
from .._guard import Caller, Guard
from .._types import MemoryRefused
from . import _history, _internals
from ._calls import Call
from ._ledger import KEY, carrying, key_of, pack
from ._model import Descriptions, ModelCall
from ._run import Run

Result = ToolMessage | Command[Any]


class _State(AgentState[Any]):
    toolrail: NotRequired[Annotated[list[Any], PrivateStateAttr, operator.add]]


class ToolrailMiddleware(AgentMiddleware[_State, Any, Any]):
    """Checks an agent's tool calls, results, tool descriptions and links. Agents and runs may share one.

    `principal` is who the agent acts for, and `claims` is what you have verified about them. Each may be a
    function of the run's `context`.
    """

    state_schema = _State
    trace_policy = TracePolicy(process_inputs=omit_payload)

    def __init__(
        self,
        policy_file: str | os.PathLike[str] | None = None,
        *,
        guard: Guard | None = None,
        principal: str | Callable[[Any], str | None] | None = None,
        claims: Claims | Callable[[Any], Claims | None] | None = None,
    ) -> None:
        self.guard = guard_for(policy_file, guard)
        self._principal, self._claims = principal, claims
        self._descriptions = Descriptions(self.guard)

    def tool_node(self, tools: Sequence[BaseTool | Callable[..., Any]], **options: Any) -> ToolNode:
        """A `ToolNode` for a graph of your own. It checks calls and results, and sees no model request."""
        report_skipped(self.guard, "model_requests")
        return ToolNode(
            tools, wrap_tool_call=self.wrap_tool_call, awrap_tool_call=self.awrap_tool_call, **options
        )

    def before_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        run = self._run(state, runtime.context)
        if not run.has_ledger and _internals.is_first_hook(run.config):
            return _catch_up(run, state, lambda _: True)
        sent = {(message.id, message.text) for message in _internals.messages_of_input(run.config)}
        return _catch_up(run, state, lambda each: (each.id, each.text) in sent or (None, each.text) in sent)

    async def abefore_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    def before_model(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return _catch_up(self._run(state, runtime.context), state, lambda _: False)

    async def abefore_model(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return await asyncio.to_thread(self.before_model, state, runtime)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        call = self._model_call(request)
        return call.reply(request, handler(call.request(request)))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        call = await asyncio.to_thread(self._model_call, request)
        response = await handler(await asyncio.to_thread(call.request, request))
        return await asyncio.to_thread(call.reply, request, response)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]
    ) -> Result:
        call = self._call(request)
        try:
            with call.running():
                checked = call.check(request)
                result = (
                    checked if isinstance(checked, ToolMessage) else handler(call.handed_on(request, checked))
                )
        except GraphBubbleUp:
            raise
        except Exception as error:
            result = _reply_or_raise(call, error)
        return call.results.scan(result)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        call = await asyncio.to_thread(self._call, request)
        try:
            with call.running():
                checked = await call.acheck(request)
                result = (
                    checked
                    if isinstance(checked, ToolMessage)
                    else await handler(call.handed_on(request, checked))
                )
        except GraphBubbleUp:
            raise
        except Exception as error:
            result = await asyncio.to_thread(_reply_or_raise, call, error)
        return await asyncio.to_thread(call.results.scan, result)

    def _model_call(self, request: ModelRequest[Any]) -> ModelCall:
        return ModelCall(self._run(request.state, request.runtime.context), self._descriptions)

    def _call(self, request: ToolCallRequest) -> Call:
        return Call(self._run(request.state, request.runtime.context), request)

    def _run(self, state: object, context: object) -> Run:
        config, caller = get_config(), Caller()
        if principal := setting_for(self._principal, context):
            caller["principal"] = principal
        if claims := setting_for(self._claims, context):
            caller["claims"] = claims
        # The ledger has the history, so only a limit per session needs a name.
        thread = config.get("configurable", {}).get("thread_id")
        if thread is not None and "session" in self.guard.description["reads"]:
            caller["session"] = str(thread)
        return Run(self.guard, caller, state, config)


def _catch_up(run: Run, state: _State, is_input: Callable[[BaseMessage], bool]) -> dict[str, Any]:
    """Edits the state's own messages, since a summariser reads those."""
    shown = _history.admit(run, state["messages"], is_input=is_input)
    edited = [
        carrying(new, [run.ledger.by_key[key_of(new)]], is_secret=run.is_secret)
        for old, new in zip(state["messages"], shown, strict=True)
        if new is not old
    ]
    note = pack([vars(entry) for entry in run.new_entries], is_secret=run.is_secret)
    return {KEY: [note], "messages": edited} if edited else {KEY: [note]}


def _reply_or_raise(call: Call, error: Exception) -> ToolMessage:
    if isinstance(error, MemoryRefused):
        return call.results.refusal({"error": "blocked_by_policy", "message": str(error)})
    call.results.mask_error(error)
    raise error
