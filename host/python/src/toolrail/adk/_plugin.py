"""The plugin, which ties the checks to ADK's hooks."""

import os
from collections.abc import Iterable
from typing import Any

from google.adk.agents import BaseAgent, LlmAgent, ManagedAgent
from google.adk.agents.callback_context import CallbackContext
from google.adk.agents.invocation_context import InvocationContext
from google.adk.events import Event
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.adk.plugins.base_plugin import BasePlugin
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext
from google.genai import types

from .._adapters import guard_for
from .._guard import Guard
from . import _copied_state, _model_text, _notes, _refused, _remote, _results
from ._checks import Checks
from ._last_word import AgentViews, GuardedPlugins
from ._state import RefusedStateError

_INSTRUCTION_REFUSED = "Toolrail blocked this agent: its instruction reads text that the policy refuses."


class ToolrailPlugin(BasePlugin):
    """Put it first among an app's plugins: ADK stops at the first that returns something."""

    def __init__(
        self,
        policy_file: str | os.PathLike[str] | None = None,
        *,
        guard: Guard | None = None,
        unchecked_state: Iterable[str] = (),
        name: str = "toolrail",
    ) -> None:
        """`unchecked_state` has globs for state keys that aren't scanned, when written or when read."""
        super().__init__(name)
        if isinstance(unchecked_state, str):
            raise TypeError("`unchecked_state` is a list of globs")
        self.guard = guard_for(policy_file, guard)
        self._checks = Checks(self, self.guard, unchecked_state)
        self._views = AgentViews(self._checks)

    async def on_user_message_callback(
        self, *, invocation_context: InvocationContext, user_message: types.Content
    ) -> types.Content | None:
        """A long-running tool's last result comes as a message, and passes no tool callback."""
        session, sent = invocation_context.session, user_message.parts or []
        parts = [await _results.scan_sent(self.guard, session, part, has_event=True) for part in sent]
        return None if parts == sent else user_message.model_copy(update={"parts": parts})

    async def before_run_callback(self, *, invocation_context: InvocationContext) -> None:
        invocation_context.plugin_manager = GuardedPlugins(invocation_context.plugin_manager, self._checks)
        _refused.hide_stale_values(invocation_context.session)

    async def before_agent_callback(
        self, *, agent: BaseAgent, callback_context: CallbackContext
    ) -> types.Content | None:
        # ADK made this context for this one run of the agent, and takes the agent from it at each step.
        invocation = callback_context._invocation_context
        if isinstance(invocation.agent, LlmAgent):
            invocation.agent = self._views.of(invocation.agent)
        _remote.note_agent(invocation.session, agent)
        # It makes its instruction with no hook on the way, so it can only be stopped.
        if isinstance(agent, ManagedAgent) and await self._checks.templates.needs_redaction(
            agent.instruction, callback_context
        ):
            return types.ModelContent(_INSTRUCTION_REFUSED)
        return None

    async def before_model_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest
    ) -> None:
        _copied_state.remember(callback_context.session)
        if not self._views.will_check(callback_context):
            await self._checks.before_model(callback_context, llm_request)

    async def after_model_callback(
        self, *, callback_context: CallbackContext, llm_response: LlmResponse
    ) -> None:
        await _model_text.defuse_links(self.guard, callback_context, llm_response)

    async def before_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext
    ) -> Any:
        if self._views.will_check(tool_context):
            return None
        return await self._checks.before_tool(tool, tool_args, tool_context)

    async def after_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext, result: dict[str, Any]
    ) -> Any:
        if self._views.will_check(tool_context):
            return None
        return await self._checks.after_tool(tool, tool_context, result)

    async def on_tool_error_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext, error: Exception
    ) -> dict[str, Any] | None:
        if isinstance(error, RefusedStateError):
            return {"error": "blocked_by_policy", "message": str(error)}
        return None

    async def on_event_callback(self, *, invocation_context: InvocationContext, event: Event) -> None:
        session = invocation_context.session
        await _remote.scan(self.guard, session, event)
        # These are the writes of callbacks, nodes and `output_key`, which have no result to fail in.
        if problems := await self._checks.writes.check(session, event.actions.state_delta):
            event.error_code = event.error_code or "blocked_by_policy"
            event.error_message = " ".join(filter(None, [event.error_message, *problems]))
        _notes.save_in_event(session, event)
