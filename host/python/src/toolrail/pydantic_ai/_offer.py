"""What a model request holds beside the history: tools, instructions and system prompts."""

from dataclasses import replace
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.messages import (
    InstructionPart,
    ModelMessage,
    ModelRequest,
    SystemPromptPart,
    ToolsetInstructionSource,
)
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.tools import ToolDefinition

from .._adapters import digest
from .._conversation import Conversation
from ._run import Run

# The app runs the first two, and the last gives only descriptions that were scanned.
_NOT_THE_PROVIDERS = ("memory", "computer", "tool_search")


async def scan_tools(run: Run, tools: list[ToolDefinition]) -> list[ToolDefinition]:
    offered = []
    for tool in tools:
        texts = {
            "description": tool.description,
            "parameters_json_schema": tool.parameters_json_schema,
            "return_schema": tool.return_schema,
        }
        shown = await _scanned(run, tool.name, texts)
        if shown is not None:
            run.tools[tool.name] = tool.description or ""
            offered.append(tool if shown == texts else replace(tool, **shown))
    return offered


async def check_request(run: Run, ctx: RunContext[Any], request: ModelRequestContext) -> None:
    parameters = request.model_request_parameters
    for tool in parameters.native_tools:
        if tool.kind not in _NOT_THE_PROVIDERS:
            facts = Conversation()
            facts.add_provider_tool(tool.kind)
            run.ledger.add(facts, id=digest("native", tool.kind))
            run.skip("provider_tool", tool.kind)

    parts = parameters.instruction_parts or []
    run.system = []
    shown = [await _checked_instruction(run, ctx, part) for part in parts]
    if shown != parts:
        request.model_request_parameters = replace(parameters, instruction_parts=shown)
    if run.has_masks:
        request.messages = [await _with_masked_system(run, message) for message in request.messages]


async def _is_a_toolsets(run: Run, ctx: RunContext[Any], part: InstructionPart) -> bool:
    """Such as an MCP server's. With no id, it looks just like one that was passed to the run."""
    if part.id:
        return isinstance(part.id.source, ToolsetInstructionSource)
    if part.content not in run.is_a_toolsets:
        assert ctx.tool_manager
        given = await ctx.tool_manager.toolset.get_instructions(ctx) or []
        listed = [given] if isinstance(given, str | InstructionPart) else given
        texts = [each if isinstance(each, str) else each.content for each in listed]
        run.is_a_toolsets[part.content] = part.content.strip() in map(str.strip, texts)
    return run.is_a_toolsets[part.content]


async def _checked_instruction(run: Run, ctx: RunContext[Any], part: InstructionPart) -> InstructionPart:
    text = part.content
    if await _is_a_toolsets(run, ctx, part):
        text = await _scanned(run, "instructions", text) or ""
    elif part.dynamic:
        # It is mostly the operator's own orders, which a scan would take for injections.
        run.skip("computed_instructions")
    else:
        run.system.append(text)
    return replace(part, content=await run.mask(text))


async def _with_masked_system(run: Run, message: ModelMessage) -> ModelMessage:
    if not isinstance(message, ModelRequest):
        return message
    parts = [
        replace(part, content=await run.mask(part.content)) if isinstance(part, SystemPromptPart) else part
        for part in message.parts
    ]
    return message if parts == list(message.parts) else replace(message, parts=parts)


async def _scanned(run: Run, name: str, definition: object) -> Any:
    """`None` if it must be left out. Each step of a run offers the same tools again."""
    key = digest(run.guard._digest, name, definition)
    if key not in run.descriptions:
        run.descriptions[key] = (await run.guard.ascan_description(name, definition)).value
    return run.descriptions[key]
