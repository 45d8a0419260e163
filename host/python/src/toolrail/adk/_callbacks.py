"""The checks before and after a tool runs."""

import os
from typing import Any

from google.adk.sessions import Session
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext

from .._guard import Guard
from . import _confirmation, _conversation
from ._originals import Originals, Result

_DECLINED = {"error": "blocked_by_policy", "message": "Toolrail blocked the call: a person denied it."}


def guard_for(policy_file: str | os.PathLike[str] | None, guard: Guard | None) -> Guard:
    if guard and policy_file:
        raise TypeError("give `policy_file` or `guard`, not both")
    return guard or Guard(policy_file, local_approval=True)


class ToolrailCallbacks:
    """For one agent's `before_tool_callback` and `after_tool_callback`. `ToolrailPlugin` sees more."""

    def __init__(
        self, policy_file: str | os.PathLike[str] | None = None, *, guard: Guard | None = None
    ) -> None:
        self.guard = guard_for(policy_file, guard)
        self._originals = Originals()

    async def before_tool_callback(
        self, tool: BaseTool, args: dict[str, Any], tool_context: ToolContext
    ) -> Result | None:
        answer = _confirmation.take_answer(tool_context, tool.name, args)
        check = await self.guard.acheck_call(
            tool.name,
            args,
            call_id=tool_context.function_call_id or "",
            request=_conversation.request_for(tool, tool_context, self._originals),
            dialect="gemini",
            principal=tool_context.user_id,
            approver=(lambda _: answer) if answer else None,
        )
        if check.refusal:
            # An `AgentTool` throws its session away, so nobody could answer there.
            can_ask = tool_context.function_call_id and not _conversation.is_nested(tool_context)
            if check.outcome == "review" and can_ask:
                _confirmation.ask(tool_context, tool.name, args, check.refusal["message"])
                return self._reply(tool_context, check.refusal | {"error": "awaiting_confirmation"})
            return self._reply(tool_context, check.refusal)
        # A refusal stands even if, this time, the guard would have asked nobody.
        if answer and not answer.approved:
            return self._reply(tool_context, dict(_DECLINED))
        if check.value is not args:
            args.clear()
            args.update(check.value)
        if isinstance(tool, AgentTool):
            _conversation.hand_down(tool_context)
        return None

    async def after_tool_callback(
        self, tool: BaseTool, args: dict[str, Any], tool_context: ToolContext, tool_response: object
    ) -> Result | None:
        session, call_id = tool_context.session, tool_context.function_call_id
        if tool_response is None or self._originals.is_own_reply(session, call_id, tool_response):
            return None
        # As ADK will show it to the model, so that paths are the same here and in the history.
        result = tool_response if isinstance(tool_response, dict) else {"result": tool_response}
        return await self._scan_result(session, tool.name, call_id, result)

    async def _scan_result(
        self, session: Session, tool: str, call_id: str | None, result: Result
    ) -> Result | None:
        """What to show in the result's place, if anything."""
        check = await self.guard.ascan_result(tool, result, call_id=call_id or "")
        if check.value is result:
            return None
        shown = check.refusal or check.value
        shown = shown if isinstance(shown, dict) else {"result": shown}
        if check.outcome != "error":
            self._originals.keep(session, call_id, shown, result)
        return shown

    def _reply(self, context: ToolContext, reply: Result) -> Result:
        self._originals.keep(context.session, context.function_call_id, reply, None)
        return reply
