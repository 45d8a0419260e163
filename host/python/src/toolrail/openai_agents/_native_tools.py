"""Guarded copies of the shell, patch and custom tools, which run locally but pass no guardrail."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from agents import ApplyPatchTool, CustomTool, ShellCommandRequest, ShellResult, ShellTool
from agents.editor import ApplyPatchOperation, ApplyPatchResult
from agents.tool import ShellActionRequest
from agents.tool_context import ToolContext

from .._types import MemoryRefused
from . import _internals, _items
from ._calls import Call, Refused
from ._internals import Context
from ._run import Protection, Run


def guarded_shell(protection: Protection, original: ShellTool) -> ShellTool:
    def call_for(context: Context, action: ShellActionRequest, call_id: str) -> Call:
        given = {name: value for name, value in vars(action).items() if value is not None}
        return Call(Run(protection, context), original.name, call_id, {"action": given})

    async def execute(request: ShellCommandRequest) -> str | ShellResult:
        call = call_for(request.ctx_wrapper, request.data.action, request.data.call_id)
        action = replace(request.data.action, **(await call.release())["action"])
        result = await _run(
            call, original.executor, replace(request, data=replace(request.data, action=action))
        )
        if not isinstance(result, ShellResult):
            return str(await call.result(str(result)))
        outputs = [_internals.shell_output(entry) for entry in result.output]
        texts = [text for each in outputs for text in (each.stdout, each.stderr)]
        shown = iter(_items.from_result(await call.result(texts), len(texts)))
        outputs = [replace(each, stdout=next(shown), stderr=next(shown)) for each in outputs]
        for each in outputs:
            # The command may hold restored values, and it is a part of the output that a trace records.
            each.command = each.command and await call.run.mask(each.command)
        return replace(result, output=outputs)

    tool = copy.copy(original)
    tool.needs_approval = _needs_approval(original.needs_approval, call_for)
    tool.executor = execute
    return tool


def guarded_custom(protection: Protection, original: CustomTool) -> CustomTool:
    def call_for(context: Context, text: str, call_id: str) -> Call:
        return Call(Run(protection, context), original.name, call_id, {"input": text})

    async def invoke(context: ToolContext[Any], text: str) -> str:
        call = call_for(context, text, context.tool_call_id)
        result = await _run(call, original.on_invoke_tool, context, (await call.release())["input"])
        return str(await call.result(str(result)))

    tool = copy.copy(original)
    needs_approval = _needs_approval(original.runtime_needs_approval(), call_for)
    # A subclass may have overridden this method, so the field alone is not enough.
    vars(tool).update(on_invoke_tool=invoke, runtime_needs_approval=lambda: needs_approval)
    return tool


def guarded_patch(protection: Protection, original: ApplyPatchTool) -> ApplyPatchTool:
    editor = _Editor(protection, original)
    tool = copy.copy(original)
    tool.needs_approval = _needs_approval(original.needs_approval, editor.call_for)
    tool.editor = editor
    return tool


class _Editor:
    def __init__(self, protection: Protection, original: ApplyPatchTool) -> None:
        self._protection = protection
        self._original = original

    def call_for(self, context: Context, operation: ApplyPatchOperation, call_id: str) -> Call:
        fields = {name: getattr(operation, name) for name in ("type", "path", "diff", "move_to")}
        given = {name: value for name, value in fields.items() if value is not None}
        return Call(Run(self._protection, context), self._original.name, call_id, {"operation": given})

    async def _apply(self, operation: ApplyPatchOperation) -> ApplyPatchResult | None:
        assert operation.ctx_wrapper and operation.call_id
        call = self.call_for(operation.ctx_wrapper, operation, operation.call_id)
        checked = replace(operation, **(await call.release())["operation"])
        result = _internals.patch_result(
            await _run(call, getattr(self._original.editor, operation.type), checked)
        )
        if result and result.output:
            return replace(result, output=str(await call.result(result.output)))
        return result

    create_file = update_file = delete_file = _apply


def _needs_approval(own: Any, call_for: Callable[[Context, Any, str], Call]) -> Any:
    async def needs_approval(context: Context, arguments: object, call_id: str) -> bool:
        asks_itself = await _internals.evaluate_setting(own, context, arguments, call_id)
        return await call_for(context, arguments, call_id).must_wait(asks_itself=asks_itself)

    return needs_approval


async def _run(call: Call, function: Any, *arguments: object) -> Any:
    """The SDK shows the model the text of any exception from these tools, `Refused` included."""
    try:
        with call.running():
            result = function(*arguments)
            return await result if inspect.isawaitable(result) else result
    except MemoryRefused as refusal:
        raise Refused(await call.run.mask(str(refusal))) from refusal
    except Exception as error:
        if (shown := await call.result(str(error))) == str(error):
            raise
        raise RuntimeError(shown) from error
