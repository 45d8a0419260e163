"""Puts the plugin's checks after everything else that can change a call, a result or a request.

ADK runs the plugins in order and then an agent's own callbacks, and stops at the first that returns
something. A check in a plugin's own hook would miss what later code changes, and could be skipped. So each
run gets its own plugin manager, and each agent's run a view of that agent. The app's objects aren't changed.
"""

import copy
from typing import Any

from google.adk.agents import BaseAgent, LlmAgent
from google.adk.agents.invocation_context import InvocationContext
from google.adk.agents.readonly_context import ReadonlyContext
from google.adk.models import BaseLlm
from google.adk.plugins.base_plugin import BasePlugin
from google.adk.plugins.global_instruction_plugin import GlobalInstructionPlugin
from google.adk.plugins.plugin_manager import PluginManager
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext
from google.adk.utils._callback_pipeline import _run_callbacks, _stop_on_non_none
from google.adk.utils.instructions_utils import inject_session_state

from . import _live
from ._checks import Checks
from ._templates import Screened

_OVERRIDDEN = (
    "canonical_before_model_callbacks",
    "canonical_before_tool_callbacks",
    "canonical_after_tool_callbacks",
    "canonical_instruction",
    "canonical_global_instruction",
    "canonical_live_model_async",
)
# If a release of ADK renamed one of these, the check that a view puts there would silently not run.
if _missing := [name for name in _OVERRIDDEN if not hasattr(LlmAgent, name)]:
    raise ImportError(f"Toolrail can't guard this version of ADK: `LlmAgent` has no `{_missing[0]}`")


class GuardedPlugins(PluginManager):
    """The app's plugins for one run."""

    def __init__(self, manager: PluginManager, checks: Checks) -> None:
        others = [_screened(each, checks) for each in manager.plugins if each is not checks.plugin]
        super().__init__([checks.plugin, *others])
        # An app may have two policies, each in its own plugin.
        self._checks: list[Checks] = [
            *(manager._checks if isinstance(manager, GuardedPlugins) else ()),
            checks,
        ]

    async def run_after_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext, result: dict[str, Any]
    ) -> Any:
        replaced = await super().run_after_tool_callback(
            tool=tool, tool_args=tool_args, tool_context=tool_context, result=result
        )
        # With a plugin's replacement, ADK skips the agent's callbacks and the check at their end.
        if replaced is not None and tool_context.node is None:
            for checks in self._checks:
                replaced = _first_given(await checks.after_tool(tool, tool_context, replaced), replaced)
        return replaced


class AgentViews:
    """A view is an object of a subclass that shares the agent's attributes, so it sees later changes."""

    def __init__(self, checks: Checks) -> None:
        self._checks = checks
        self._classes: dict[type, type[LlmAgent]] = {}

    def of(self, agent: LlmAgent) -> LlmAgent:
        if self.is_view(agent):
            return agent
        if type(agent) not in self._classes:
            self._classes[type(agent)] = _view_class(type(agent), self._checks, self)
        view = object.__new__(self._classes[type(agent)])
        for name in ("__dict__", "__pydantic_fields_set__", "__pydantic_extra__", "__pydantic_private__"):
            object.__setattr__(view, name, getattr(agent, name))
        return view

    def is_view(self, agent: object) -> bool:
        return isinstance(agent, tuple(self._classes.values()))

    def will_check(self, context: ToolContext) -> bool:
        """Whether a view's callbacks will run for this step. They don't for a tool that is a node."""
        return context.node is None and self.is_view(context._invocation_context.agent)


def _view_class(agent_class: Any, checks: Checks, views: AgentViews) -> type[LlmAgent]:
    class View(agent_class):  # type: ignore[misc]
        @property
        def canonical_before_model_callbacks(self) -> list[Any]:
            return [*super().canonical_before_model_callbacks, checks.before_model]

        @property
        def canonical_before_tool_callbacks(self) -> list[Any]:
            return [*super().canonical_before_tool_callbacks, checks.before_tool]

        @property
        def canonical_after_tool_callbacks(self) -> list[Any]:
            own = super().canonical_after_tool_callbacks

            async def own_then_check(
                tool: BaseTool, args: dict[str, Any], tool_context: ToolContext, tool_response: object
            ) -> Any:
                step = {
                    "tool": tool,
                    "args": args,
                    "tool_context": tool_context,
                    "tool_response": tool_response,
                }
                replaced: Any = await _run_callbacks(own, _stop_on_non_none, **step)  # type: ignore[arg-type]
                shown = await checks.after_tool(tool, tool_context, _first_given(replaced, tool_response))
                return _first_given(shown, replaced)

            return [own_then_check]

        async def canonical_instruction(self, ctx: ReadonlyContext) -> tuple[str, bool]:
            return await _render(super().canonical_instruction, self.instruction, checks, ctx), True

        async def canonical_global_instruction(self, ctx: ReadonlyContext) -> tuple[str, bool]:
            return await _render(
                super().canonical_global_instruction, self.global_instruction, checks, ctx
            ), True

        @property
        def root_agent(self) -> BaseAgent:
            root: BaseAgent = super().root_agent
            return views.of(root) if isinstance(root, LlmAgent) and root.global_instruction else root

        async def canonical_live_model_async(self, ctx: ReadonlyContext) -> BaseLlm:
            model = await super().canonical_live_model_async(ctx)
            invocation: InvocationContext = ctx._invocation_context
            return _live.guarded_model(model, checks.guard, checks.templates, invocation)

    View.__name__ = agent_class.__name__
    return View


async def _render(resolve: Any, written: object, checks: Checks, context: ReadonlyContext) -> str:
    """`resolve` is the agent's own method, which gives the text and says whether it is finished."""

    async def source(screened: ReadonlyContext) -> str:
        text, is_finished = await resolve(screened)
        return text if is_finished else await inject_session_state(text, screened)

    return await checks.templates.render(source, context, is_template=isinstance(written, str))


def _screened(plugin: BasePlugin, checks: Checks) -> BasePlugin:
    if not isinstance(plugin, GlobalInstructionPlugin) or not (source := plugin.global_instruction):
        return plugin
    # The run of an `AgentTool` starts with its caller's plugins.
    if isinstance(source, Screened) and source.templates is checks.templates:
        return plugin
    plugin = copy.copy(plugin)
    plugin.global_instruction = Screened(source, checks.templates)
    return plugin


def _first_given(value: object, otherwise: object) -> Any:
    return otherwise if value is None else value
