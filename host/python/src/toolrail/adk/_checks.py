"""The plugin's checks on one step of an agent. `_last_word` makes sure that nothing runs after them."""

import copy
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

from google.adk.agents.callback_context import CallbackContext
from google.adk.models.llm_request import LlmRequest
from google.adk.plugins.base_plugin import BasePlugin
from google.adk.plugins.plugin_manager import PluginManager
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext

from .._guard import Guard
from . import _callbacks, _callers, _memory, _model_text, _notes, _provider_tools, _refused, _requests, _state
from ._templates import Templates

# The bookkeeping of ADK and of Toolrail.
_OWN_STATE = ("_adk*", "temp:_adk*", _callers.STATE_KEY, _notes.STATE_KEY, _provider_tools.STATE_KEY)


class Checks:
    def __init__(self, plugin: BasePlugin, guard: Guard, unchecked_state: Iterable[str]) -> None:
        self.plugin, self.guard = plugin, guard
        self._unchecked_state = (*_OWN_STATE, *unchecked_state)
        self.writes = _state.StateWrites(guard, self._is_unchecked)
        self.templates = Templates(guard, self._is_unchecked)

    async def before_model(self, callback_context: CallbackContext, llm_request: LlmRequest) -> None:
        invocation = callback_context.get_invocation_context()
        callback_context.state.update(_provider_tools.state_delta(invocation.session, llm_request))
        await _requests.scan(self.guard, self.templates, invocation, llm_request)
        await _model_text.mask_prompts(self.guard, callback_context, llm_request)

    async def before_tool(self, tool: BaseTool, args: dict[str, Any], tool_context: ToolContext) -> Any:
        if refusal := await _callbacks.check_call(self.guard, tool, args, tool_context):
            return refusal
        _refused.lift_marks_of_rewritten_keys(tool_context.session)
        await _state.guard_reads(tool_context, tool.name)
        _memory.start_collecting_refusals()
        # Its subclasses in ADK run their agent in the caller's own run.
        if isinstance(tool, AgentTool) and not tool.include_plugins and _starts_a_runner(tool):
            return await self._run_with_this_plugin(tool, args, tool_context)
        return None

    async def after_tool(self, tool: BaseTool, tool_context: ToolContext, returned: object) -> Any:
        """Returns what to show in the result's place, if anything."""
        shown = await _callbacks.check_result(self.guard, tool, tool_context, returned)
        problems = [*await self.writes.check_tool(tool_context, tool.name), *_memory.take_refusals()]
        if not problems:
            return shown
        # The tool believes that its write worked, so its own result would mislead the model.
        message = " ".join(["The tool ran, but not all that it wrote was stored.", *dict.fromkeys(problems)])
        return {
            "error": "blocked_by_policy",
            "message": message,
            "tool_result": returned if shown is None else shown,
        }

    async def _run_with_this_plugin(self, tool: AgentTool, args: dict[str, Any], context: ToolContext) -> Any:
        """`include_plugins=False` leaves out the app's other plugins, but not the guard."""
        tool, context = copy.copy(tool), copy.copy(context)
        tool.include_plugins = True
        update = {"plugin_manager": PluginManager([self.plugin])}
        context._invocation_context = context.get_invocation_context().model_copy(update=update)
        result = await tool.run_async(args=args, tool_context=context)
        # To ADK, `None` would mean that the tool has yet to run.
        return {"result": None} if result is None else result

    def _is_unchecked(self, key: str) -> bool:
        return any(fnmatchcase(key, pattern) for pattern in self._unchecked_state)


def _starts_a_runner(tool: AgentTool) -> bool:
    return type(tool).__name__ not in ("_SingleTurnAgentTool", "_TaskAgentTool")
