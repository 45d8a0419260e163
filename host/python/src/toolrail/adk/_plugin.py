"""The plugin: tool calls and results in every agent of an app, tool descriptions, and state writes."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

from google.adk.agents.callback_context import CallbackContext
from google.adk.agents.invocation_context import InvocationContext
from google.adk.events import Event
from google.adk.models.llm_request import LlmRequest
from google.adk.plugins.base_plugin import BasePlugin
from google.adk.sessions import Session
from google.adk.sessions.base_session_service import GetSessionConfig
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext
from google.genai import types

from .._guard import Guard
from . import _attachments, _provider_tools
from ._built_in import is_built_in
from ._callbacks import ToolrailCallbacks
from ._conversation import ADK_OWN_CALLS

# `temp:` is never stored, and is where ADK keeps credentials. `_adk` is its bookkeeping.
_UNCHECKED_STATE = ("temp:*", "_adk*", _provider_tools.STATE_KEY)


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
        """`unchecked_state` has globs for state keys whose writes aren't scanned."""
        super().__init__(name)
        if isinstance(unchecked_state, str):
            raise TypeError("`unchecked_state` is a list of globs")
        self._callbacks = ToolrailCallbacks(policy_file, guard=guard)
        self._unchecked_state = (*_UNCHECKED_STATE, *unchecked_state)
        self.guard = self._callbacks.guard

    async def before_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext
    ) -> dict[str, Any] | None:
        return await self._callbacks.before_tool_callback(tool, tool_args, tool_context)

    async def after_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext, result: dict[str, Any]
    ) -> dict[str, Any] | None:
        return await self._callbacks.after_tool_callback(tool, tool_args, tool_context, result)

    async def on_user_message_callback(
        self, *, invocation_context: InvocationContext, user_message: types.Content
    ) -> types.Content | None:
        """A long-running tool's last result comes as a message, and passes no tool callback."""
        parts = [await self._scan_part(invocation_context.session, each) for each in user_message.parts or ()]
        is_changed = parts != (user_message.parts or [])
        return user_message.model_copy(update={"parts": parts}) if is_changed else None

    async def before_model_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest
    ) -> None:
        _provider_tools.note(callback_context, llm_request)
        await _attachments.scan(llm_request, callback_context.session, self.guard, self._callbacks._originals)
        own = {tool.description for tool in llm_request.tools_dict.values() if is_built_in(tool)}
        for tool in llm_request.config.tools or ():
            if isinstance(tool, types.Tool) and tool.function_declarations:
                scanned = [await self._scan_declaration(each, own) for each in tool.function_declarations]
                tool.function_declarations = [each for each in scanned if each]

    async def on_event_callback(self, *, invocation_context: InvocationContext, event: Event) -> None:
        delta, state = event.actions.state_delta, invocation_context.session.state
        for key, value in list(delta.items()):
            if any(fnmatchcase(key, pattern) for pattern in self._unchecked_state):
                continue
            write = {key: value}
            check = await self.guard.acheck_memory_write(write)
            if check.value is write:
                continue
            if isinstance(check.value, dict) and key in check.value:
                delta[key] = state[key] = check.value[key]
            else:
                del delta[key]
                await _restore(invocation_context, key)

    async def _scan_part(self, session: Session, part: types.Part) -> types.Part:
        result = part.function_response
        if not result or not result.response or result.name in ADK_OWN_CALLS:
            return part
        shown = await self._callbacks._scan_result(session, result.name or "", result.id, result.response)
        if shown is None:
            return part
        return part.model_copy(update={"function_response": result.model_copy(update={"response": shown})})

    async def _scan_declaration(
        self, declared: types.FunctionDeclaration, own_descriptions: set[str]
    ) -> types.FunctionDeclaration | None:
        definition = declared.model_dump(mode="json", by_alias=True, exclude_none=True)
        # By its text, since two tools can share a name. The schema may be someone else's, and is scanned.
        own = (
            {"description": definition.pop("description")} if declared.description in own_descriptions else {}
        )
        check = await self.guard.ascan_description(declared.name or "", definition)
        if check.value is definition:
            return declared
        return types.FunctionDeclaration.model_validate(check.value | own) if check.allowed else None


async def _restore(context: InvocationContext, key: str) -> None:
    """A write reaches the running session at once, where the next instruction would read it."""
    session = context.session
    session.state.pop(key, None)
    stored = await context.session_service.get_session(
        app_name=session.app_name,
        user_id=session.user_id,
        session_id=session.id,
        config=GetSessionConfig(num_recent_events=1),
    )
    if stored and key in stored.state:
        session.state[key] = stored.state[key]
