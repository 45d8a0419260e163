"""The capability, which connects Pydantic AI's hooks to the checks."""

import copy
import os
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from pydantic import ValidationError
from pydantic_ai import (
    AgentRunResult,
    ApprovalRequired,
    DeferredToolRequests,
    DeferredToolResults,
    ModelRetry,
    RunContext,
    ToolDenied,
    UserError,
    UserPromptNode,
)
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering, WrapperCapability
from pydantic_ai.messages import ModelResponse, ToolCallPart
from pydantic_ai.models import Model, ModelRequestContext
from pydantic_ai.output import OutputContext
from pydantic_ai.tools import ToolDefinition

from .._adapters import Claims, guard_for, setting_for
from .._guard import Caller, Guard
from . import _calls, _history, _internals, _offer, _outputs, _replies, _results, _validation
from ._answers import SpentAnswers
from ._content import Content
from ._ledger import Ledger
from ._run import Refused, Run
from ._streams import DefusingModel
from ._validation import RawArguments

Context = RunContext[Any]
Arguments = dict[str, Any]

_making_output: ContextVar[Context | None] = ContextVar("toolrail_making_output", default=None)


class Toolrail(AbstractCapability[Any]):
    """Checks an agent's tool calls, results, tool descriptions and replies. Agents may share one."""

    _run: Run
    """Only the copy that serves a run has it."""

    def __init__(
        self,
        policy_file: str | os.PathLike[str] | None = None,
        *,
        guard: Guard | None = None,
        principal: str | Callable[[Context], str | None] | None = None,
        claims: Claims | Callable[[Context], Claims | None] | None = None,
    ) -> None:
        """`principal` and `claims` are values, or functions of the run's context.

        Without them, a run has those of the run that started it, or else its own `user_id`.
        """
        self.guard = guard_for(policy_file, guard)
        self._principal, self._claims = principal, claims
        self._spent = SpentAnswers()
        self._before_processing: set[str] = set()

    # The base is a dataclass, for which two of these with different policies would be equal.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def get_ordering(self) -> CapabilityOrdering:
        """So the rules see what other capabilities made of a call, and traces get results with stand-ins."""
        return CapabilityOrdering(position="innermost")

    async def for_run(self, ctx: Context) -> "Toolrail":
        outer = _internals.caller_of(ctx) or _making_output.get()
        parent = next((each._run for each in _among(outer) if hasattr(each, "_run")), None) if outer else None
        own = copy.copy(self)
        own._run = Run(
            self.guard, self._caller(ctx, parent), Ledger(), self._spent, is_nested=outer is not None
        )
        if outer and parent:
            own._run.parent, own._run.parent_call_id = parent, outer.tool_call_id
            own._run.ledger, own._run.first_entry = parent.ledger, len(parent.ledger.entries)
        return own

    def _caller(self, ctx: Context, parent: Run | None) -> Caller:
        inherited: Caller = parent.caller if parent else {}
        principal = setting_for(self._principal, ctx)
        claims = setting_for(self._claims, ctx)
        # The ledger keeps the history, so only a limit per session needs a name.
        needs_session = "session" in self.guard.description["reads"]
        return {
            "principal": principal or inherited.get("principal") or ctx.user_id,
            "claims": inherited.get("claims") if claims is None else claims,
            "session": inherited.get("session") or ctx.conversation_id if needs_session else None,
        }

    async def before_run(self, ctx: Context) -> None:
        if len(_among(ctx)) > 1:
            raise UserError("A run takes one `Toolrail`. Put all of its rules into one policy.")
        await _history.take_in_given(self._run, ctx)

    async def before_node_run(self, ctx: Context, *, node: Any) -> Any:
        if isinstance(node, UserPromptNode):
            self._run.prompt, self._run.system_prompts = node.user_prompt, node.system_prompts
        return node

    async def after_run(self, ctx: Context, *, result: AgentRunResult[Any]) -> AgentRunResult[Any]:
        run, messages = self._run, result.all_messages()
        await _history.take_in(run, ctx, messages, "outside")
        _history.store(run, ctx, messages)
        if run.parent and run.parent_call_id:
            run.parent.answers.setdefault(run.parent_call_id, []).append(Content(result.output).plain)
        return result

    async def prepare_tools(self, ctx: Context, tool_defs: list[ToolDefinition]) -> list[ToolDefinition]:
        return await _offer.scan_tools(self._run, tool_defs)

    async def wrap_model_request(
        self,
        ctx: Context,
        *,
        request_context: ModelRequestContext,
        handler: Callable[[ModelRequestContext], Awaitable[ModelResponse]],
    ) -> ModelResponse:
        """This comes before the history processors, which may show the messages to a summariser."""
        await _history.take_in(self._run, ctx, request_context.messages, "outside")
        for pending in ctx.pending_messages or ():
            await _history.take_in(self._run, ctx, pending.messages, "outside")
        self._before_processing = _history.marks(request_context.messages)
        return await handler(request_context)

    async def before_model_request(
        self, ctx: Context, request_context: ModelRequestContext
    ) -> ModelRequestContext:
        # Text that took the place of messages is a summary of them. Any other comes from outside.
        has_shrunk = self._before_processing - _history.marks(request_context.messages)
        request_context.messages = list(request_context.messages)
        await _history.take_in(self._run, ctx, request_context.messages, "model" if has_shrunk else "outside")
        await _offer.check_request(self._run, ctx, request_context)
        # A streamed run keeps its last response as it arrived, so the request has to carry the notes.
        _history.store(self._run, ctx, ctx.messages)
        return request_context

    def get_wrapper_model(self, model: Model) -> Model | None:
        return None if self._run.is_monitor else DefusingModel(model, self._run)

    async def after_model_request(
        self, ctx: Context, *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        run = self._run
        response = await _replies.clean_response(run, response)
        _history.record_response(run, response)
        response.metadata = run.ledger.note_for([*ctx.messages, response], start=run.first_entry)
        return response

    async def before_tool_validate(
        self, ctx: Context, *, call: ToolCallPart, tool_def: ToolDefinition, args: RawArguments
    ) -> RawArguments:
        try:
            return await _validation.restored(self._run, call.tool_name, args)
        except Refused:
            self._run.answered.add(call.tool_call_id)
            raise

    async def on_tool_validate_error(
        self,
        ctx: Context,
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: RawArguments,
        error: ValidationError | ModelRetry,
    ) -> Arguments:
        raise await _validation.masked_error(self._run, call, args, error) from None

    async def wrap_tool_validate(
        self,
        ctx: Context,
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: RawArguments,
        handler: Callable[[RawArguments], Awaitable[Arguments]],
    ) -> Arguments:
        """Checks the calls that the app will run, since they reach no later hook."""
        try:
            validated = await handler(args)
        except Exception as error:
            if (handed_out := _internals.handed_out_arguments(error)) is not None:
                await _calls.check_external(self._run, ctx, call, handed_out)
            raise
        if tool_def.kind == "external":
            await _calls.check_external(self._run, ctx, call, validated)
        return validated

    async def before_tool_execute(
        self, ctx: Context, *, call: ToolCallPart, tool_def: ToolDefinition, args: Arguments
    ) -> Arguments:
        return await _calls.check_tool(self._run, ctx, call, args)

    async def wrap_tool_execute(
        self,
        ctx: Context,
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: Arguments,
        handler: Callable[[Arguments], Awaitable[Any]],
    ) -> Any:
        run = self._run
        run.held.pop(call.tool_call_id, None)
        try:
            return await _results.scan_outcome(run, call, handler(args))
        except ApprovalRequired:
            _calls.note_tools_own_question(run, call)
            raise
        finally:
            run.answers.pop(call.tool_call_id, None)
            run.passed.pop(call.tool_call_id, None)

    async def handle_deferred_tool_calls(
        self, ctx: Context, *, requests: DeferredToolRequests
    ) -> DeferredToolResults | None:
        """Refuses the held calls that no other handler took, if a pause would end the run with an error."""
        held = self._run.held
        waiting = [call.tool_call_id for call in requests.approvals if call.tool_call_id in held]
        if not waiting or _internals.can_pause(ctx):
            return None
        return DeferredToolResults(
            approvals={id: ToolDenied(held.pop(id) + _calls.NOBODY_TO_ASK) for id in waiting}
        )

    async def wrap_output_validate(
        self,
        ctx: Context,
        *,
        output_context: OutputContext,
        output: RawArguments,
        handler: Callable[[RawArguments], Awaitable[Any]],
    ) -> Any:
        return await _outputs.validate(self._run, ctx, output_context, output, handler)

    async def wrap_output_process(
        self,
        ctx: Context,
        *,
        output_context: OutputContext,
        output: Any,
        handler: Callable[[Any], Awaitable[Any]],
    ) -> Any:
        """An output function may hand off to another agent, and Pydantic AI doesn't note that."""
        token = _making_output.set(ctx)
        try:
            return await handler(self._run.restored_outputs.pop(ctx.tool_call_id, output))
        finally:
            _making_output.reset(token)

    async def before_output_process(self, ctx: Context, *, output_context: OutputContext, output: Any) -> Any:
        await _outputs.check(self._run, ctx, output_context, output)
        return output


def _among(ctx: Context) -> list[Toolrail]:
    found = []

    def visit(capability: AbstractCapability[Any]) -> None:
        while isinstance(capability, WrapperCapability):
            capability = capability.wrapped
        if isinstance(capability, Toolrail) and capability not in found:
            found.append(capability)

    if ctx.root_capability:
        ctx.root_capability.apply(visit)
    return found
