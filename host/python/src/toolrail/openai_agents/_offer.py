"""The tools that an agent offers its model in one turn."""

import copy
import json
from typing import Any

from agents import (
    ApplyPatchTool,
    CodeInterpreterTool,
    CustomTool,
    FileSearchTool,
    FunctionTool,
    HostedMCPTool,
    ImageGenerationTool,
    ProgrammaticToolCallingTool,
    ShellTool,
    Tool,
    ToolSearchTool,
    UserError,
    WebSearchTool,
)

from .._conversation import Conversation, Json
from . import _internals, _native_tools
from ._function_tools import GuardedFunction
from ._run import Protection, Run

_HOSTED = (WebSearchTool, FileSearchTool, HostedMCPTool, CodeInterpreterTool, ImageGenerationTool)
# These give the model only descriptions and results that were scanned.
_HARMLESS = (ToolSearchTool, ProgrammaticToolCallingTool)
_GUARDED = (FunctionTool, CustomTool, ShellTool, ApplyPatchTool)

# The SDK resumes a shell's or a patch's call only with the very tool that it paused with.
Copies = dict[int, tuple[Tool, Tool]]


def require_checkable(protection: Protection, tool: Tool) -> None:
    is_known = isinstance(tool, _GUARDED + _HOSTED + _HARMLESS)
    if not is_known and protection.guard.description["mode"] != "monitor":
        raise UserError(
            f"Toolrail can't check the calls of a {type(tool).__name__}. "
            "Offer it as a function tool or a ShellTool, or run it in an agent that is not protected."
        )


class Offer:
    def __init__(self, protection: Protection, copies: Copies) -> None:
        self.tools: list[Tool] = []
        self.functions: list[GuardedFunction] = []
        self._protection = protection
        self._copies = copies

    async def add(self, run: Run, tool: Tool) -> None:
        require_checkable(self._protection, tool)
        if isinstance(tool, FunctionTool):
            await self._add_function(run, tool)
        elif isinstance(tool, CustomTool):
            await self._add_custom(run, tool)
        elif isinstance(tool, ApplyPatchTool) or (isinstance(tool, ShellTool) and tool.executor):
            self.tools.append(self._kept_copy(tool))
        else:
            self.tools.append(tool)
            if not isinstance(tool, _HARMLESS):
                facts = Conversation()
                facts.add_provider_tool("mcp" if isinstance(tool, HostedMCPTool) else tool.name)
                run.add(facts)
                run.skip("provider_tool" if isinstance(tool, (*_HOSTED, ShellTool)) else "tool", tool.name)

    async def _add_function(self, run: Run, tool: FunctionTool) -> None:
        fields = {name: getattr(tool, attribute) for name, attribute in _internals.DESCRIBED.items()}
        shown = await _scanned(run, tool.name, {name: value for name, value in fields.items() if value})
        if shown is not None:
            function = GuardedFunction(self._protection, tool)
            vars(function.tool).update({_internals.DESCRIBED[name]: value for name, value in shown.items()})
            self.functions.append(function)
            self.tools.append(function.tool)

    async def _add_custom(self, run: Run, tool: CustomTool) -> None:
        if (shown := await _scanned(run, tool.name, {"description": tool.description})) is not None:
            guarded = _native_tools.guarded_custom(self._protection, tool)
            guarded.tool_config = copy.copy(tool.tool_config)
            guarded.description = guarded.tool_config["description"] = shown["description"]
            self.tools.append(guarded)

    def _kept_copy(self, tool: ShellTool | ApplyPatchTool) -> Tool:
        if id(tool) not in self._copies:
            guard: Any = (
                _native_tools.guarded_shell if isinstance(tool, ShellTool) else _native_tools.guarded_patch
            )
            self._copies[id(tool)] = (tool, guard(self._protection, tool))
        return self._copies[id(tool)][1]


async def _scanned(run: Run, name: str, definition: Json) -> Json | None:
    """`None` if the tool must be left out. Each turn of a run offers the same tools again."""
    mark = run.mark("described", run.guard._digest, name, definition)
    if mark not in run.marks:
        shown = (await run.guard.ascan_description(name, definition)).value
        run.marks[mark] = (
            "" if shown == definition else json.dumps(shown if isinstance(shown, dict) else None)
        )
        facts = Conversation()
        facts.add_tool(name, definition.get("description", ""))
        run.add(facts)
    return json.loads(run.marks[mark]) if run.marks[mark] else definition
