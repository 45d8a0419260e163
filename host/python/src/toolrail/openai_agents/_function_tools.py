"""Guarded copies of function tools, which include MCP's tools and sub-agents."""

import copy
import dataclasses
import json
from typing import Any

from agents import FunctionTool, ItemHelpers, UserError, get_current_span
from agents.tool_context import ToolContext
from agents.tracing import FunctionSpanData
from openai.types.responses import ResponseFunctionToolCall
from pydantic import BaseModel

from .._types import MemoryRefused
from .._values import Reading, Unreadable
from . import _internals, _items
from ._calls import Call, Refused, scan
from ._internals import Context, Invoke
from ._run import Protection, Run

_ANY_CALL = ResponseFunctionToolCall(type="function_call", call_id="any", name="any", arguments="")


class GuardedFunction:
    def __init__(self, protection: Protection, original: FunctionTool) -> None:
        self._protection = protection
        self._original = original
        self._is_agent = _internals.sub_agent(original) is not None
        self._written: dict[str, str] = {}
        self.tool = copy.copy(original)
        self.tool.needs_approval = self._needs_approval
        self.tool.on_invoke_tool = self._invoke

    async def expect(self, context: Context, calls: list[ResponseFunctionToolCall]) -> None:
        """Takes the model's calls, before the SDK handles them."""
        namespace = _internals.namespace(self.tool)
        # A call to a deferred tool has the tool's own name as its namespace.
        namespaces = (namespace,) if namespace else (None, "", self.tool.name)
        calls = [call for call in calls if call.name == self.tool.name and call.namespace in namespaces]
        self._written = {call.call_id: call.arguments for call in calls}
        # The SDK would pause for arguments that are empty or no JSON, without asking `needs_approval`.
        if any(_internals.parse_arguments(call.arguments) is None for call in calls):
            self.tool.needs_approval = any(
                [await self._needs_approval(context, {}, call.call_id) for call in calls]
            )

    async def _needs_approval(self, context: Context, parsed: dict[str, Any], call_id: str) -> bool:
        arguments = self._written.get(call_id, json.dumps(parsed))
        asks_itself = await _internals.asks_itself(self._original, context, arguments, call_id)
        return await self._call(context, call_id, arguments).must_wait(asks_itself=asks_itself)

    def _call(self, context: Context, call_id: str, arguments: str) -> Call:
        tool = self._original
        text = arguments if arguments.strip() else "{}"
        return Call(Run(self._protection, context), tool.name, call_id, text, _internals.namespace(tool))

    async def _invoke(self, context: ToolContext[Any], arguments: str) -> Any:
        call = self._call(context, context.tool_call_id, arguments)
        written = call.arguments
        try:
            checked = await call.release(is_resumable=self._is_agent)
            if checked != written:
                # A sub-agent's prompt goes to a model, and into that agent's session and trace.
                arguments = await _masked_json(call.run, checked) if self._is_agent else checked
            with call.running() as running:
                output = await _internals.invoke(self._original, context, arguments, _with_memory_refusals)
            if isinstance(output, Refused):
                raise Refused(await call.run.mask(json.loads(str(output))["message"]))
        except Refused as refusal:
            _internals.skip_output_schema(context)
            return str(refusal)
        except Exception as error:
            await _mask_exception(call, error)
            raise
        await _mask_span_error(call)
        # A sub-agent that waits for a person has no answer yet.
        if self._is_agent and output is None:
            return None
        shown = await _shown(call, output, is_said=self._is_agent or str(output) in running.answers)
        if shown is not output and self._original.output_json_schema is not None:
            _internals.skip_output_schema(context)
        return shown


def _with_memory_refusals(invoke: Invoke) -> Invoke:
    async def invoke_or_refuse(context: ToolContext[Any], arguments: str) -> Any:
        try:
            return await invoke(context, arguments)
        except MemoryRefused as refusal:
            return Refused(str(refusal))

    return invoke_or_refuse


async def _masked_json(run: Run, text: str) -> str:
    value = json.loads(text)
    masked = {each: await run.mask(each) for each in _items.strings(value)}
    return json.dumps(_items.with_strings(value, masked), ensure_ascii=False)


async def _shown(call: Call, output: Any, *, is_said: bool) -> Any:
    if not isinstance(output, str) and (item := _as_parts(output)):
        texts = _items.texts(item)
        for kind in _items.attachments(item):
            call.run.skip("attachment", kind)
        shown = _items.from_result(await call.result(_items.as_result(texts), is_said=is_said), len(texts))
        if shown == texts:
            return output
        parts = _items.with_texts(item, shown)["output"]
        return [{**part, "type": part["type"].removeprefix("input_")} for part in parts]
    content = _readable(output)
    shown = await call.result(content, is_said=is_said)
    return output if shown is content and (content is output or call.run.is_monitor) else shown


def _as_parts(output: object) -> dict[str, Any] | None:
    """The item that the SDK will make, if `output` is texts, images and files."""
    item = dict(ItemHelpers.tool_call_output_item(_ANY_CALL, output))
    return None if isinstance(item["output"], str) else item


def _readable(output: object) -> object:
    """The model reads `str(output)`. Where that is just the value's fields, the policy's paths apply."""
    is_record = dataclasses.is_dataclass(output) or isinstance(output, BaseModel)
    if is_record and type(output).__str__ not in (object.__str__, BaseModel.__str__):
        return str(output)
    try:
        Reading(output, "content")
    except Unreadable:
        return str(output)
    return output


async def _mask_exception(call: Call, error: Exception) -> None:
    """An exception that ends the run is written to the trace, which goes to the provider."""
    if not call.run.has_masks:
        return
    span = get_current_span()
    if span and isinstance(span.span_data, FunctionSpanData):
        span.span_data.output = None
    if (masked := await scan(call.run, call.tool, str(error), call_id=call.id)) != str(error):
        raise UserError(f"Error running tool {call.tool}: {masked}") from error


async def _mask_span_error(call: Call) -> None:
    span = get_current_span()
    if call.run.has_masks and span and span.error and (data := span.error["data"]) and "error" in data:
        data["error"] = await scan(call.run, call.tool, str(data["error"]), call_id=call.id)
