"""The checks before and after a tool runs."""

import json
import os
from typing import Any

from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext

from .._adapters import DECLINED, guard_for, is_for_the_app
from .._guard import Guard
from . import _callers, _confirmation, _conversation, _notes, _results
from ._notes import Result


class ToolrailCallbacks:
    """For one agent's `before_tool_callback` and `after_tool_callback`. `ToolrailPlugin` sees more."""

    def __init__(
        self, policy_file: str | os.PathLike[str] | None = None, *, guard: Guard | None = None
    ) -> None:
        self.guard = guard_for(policy_file, guard)

    async def before_tool_callback(
        self, tool: BaseTool, args: dict[str, Any], tool_context: ToolContext
    ) -> Result | None:
        reply = await check_call(self.guard, tool, args, tool_context)
        _notes.save_in_state(tool_context.session, tool_context.actions)
        return reply

    async def after_tool_callback(
        self, tool: BaseTool, args: dict[str, Any], tool_context: ToolContext, tool_response: object
    ) -> Any:
        shown = await check_result(self.guard, tool, tool_context, tool_response)
        _notes.save_in_state(tool_context.session, tool_context.actions)
        return shown


class _OwnReply(dict[str, Any]):
    """Toolrail's answer to a call that didn't run. It has a type so that no result can pass for one."""


async def check_call(
    guard: Guard, tool: BaseTool, args: dict[str, Any], context: ToolContext
) -> Result | None:
    """Returns the reply to a call that must not run. Redacts `args` in place."""
    answer = await _confirmation.take_answer(context, tool.name, args)
    check = await guard.acheck_call(
        tool.name,
        args,
        call_id=context.function_call_id or "",
        principal=context.user_id,
        session=_session_name(guard, context),
        approver=(lambda _: answer) if answer else None,
        **await _conversation.evidence_for(context, tool),
    )
    if check.refusal:
        # An `AgentTool` throws its session away, so nobody could answer there.
        can_ask = context.function_call_id and not _callers.of(context.session)
        if is_for_the_app(check) and can_ask:
            _confirmation.ask(context, tool.name, args, check.refusal["message"])
            return _reply(tool, context, check.refusal | {"error": "awaiting_confirmation"})
        return _reply(tool, context, check.refusal)
    # A refusal stands even if, this time, the guard would have asked nobody.
    if answer and not answer.approved:
        return _reply(tool, context, DECLINED)
    if check.value is not args:
        args.clear()
        args.update(check.value)
    if isinstance(tool, AgentTool):
        _callers.hand_down(context)
    return None


def _session_name(guard: Guard, context: ToolContext) -> str | None:
    """ADK keeps the history, so only a limit per session needs a name. A sub-agent has its caller's."""
    outermost = [*_callers.of(context.session), context.session][0]
    if outermost is None or "session" not in guard.description["reads"]:
        return None
    return json.dumps([outermost.app_name, outermost.id])


async def check_result(guard: Guard, tool: BaseTool, context: ToolContext, returned: object) -> Any:
    """Returns what to show in the result's place, if anything."""
    if returned is None or isinstance(returned, _OwnReply):
        return None
    # A tool that is a workflow's node leaves its output in the session, but not as a tool's result.
    has_event = context.node is None
    # A result may echo a value that another tool's result had masked.
    evidence = await _conversation.evidence_for(context) if guard.description["has_masks"] else None
    return await _results.scan_returned(
        guard,
        context.session,
        tool.name,
        context.function_call_id,
        returned,
        has_event=has_event,
        evidence=evidence,
    )


def _reply(tool: BaseTool, context: ToolContext, reply: Result) -> Result:
    _notes.keep(context.session, tool.name, context.function_call_id, None, reply)
    return _OwnReply(reply)
