"""Checks an output function as a call. Pydantic AI can neither pause one nor fail it, but by a retry."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pydantic_ai import ModelRetry, RunContext
from pydantic_ai.messages import ToolCallPart
from pydantic_ai.output import OutputContext

from . import _calls
from ._run import Refused, Run
from ._validation import RawArguments, restored


async def validate(
    run: Run,
    ctx: RunContext[Any],
    output: OutputContext,
    written: RawArguments,
    handler: Callable[[RawArguments], Awaitable[Any]],
) -> Any:
    """A trace records what this returns, so real values wait in `run.restored_outputs`."""
    call = output.tool_call
    if not call or not output.function_name or ctx.partial_output:
        return await handler(written)
    with _refusing_by_retry(run, call):
        real = await restored(run, _name(call, output.function_name), written)
    if real is written:
        return await handler(written)
    run.restored_outputs[ctx.tool_call_id] = await handler(real)
    return call.args_as_dict()


async def check(run: Run, ctx: RunContext[Any], output: OutputContext, value: object) -> None:
    if output.object_def is None:
        return
    if not output.function_name:
        if output.has_function:
            run.skip("output_function")
        return
    if ctx.partial_output:
        if run.is_monitor:
            return
        # A stream skips this piece, so the function runs only once its arguments are whole.
        raise ModelRetry("Toolrail checks only whole arguments.")
    call = output.tool_call or ToolCallPart(output.function_name, {})
    with _refusing_by_retry(run, call):
        plain = _calls.read(run, value)
        # A function with one parameter is given the bare value.
        names = list(output.object_def.json_schema.get("properties", {}))
        is_model = isinstance(plain, dict) and not isinstance(value, dict)
        if len(names) == 1 and not (is_model and list(plain) == names):
            plain = {names[0]: plain}
        name = _name(call, output.function_name)
        if await _calls.check(run, name, call.tool_call_id, plain, can_wait=False) != plain:
            raise Refused(_calls.NEEDS_REDACTION)


def _name(call: ToolCallPart, function_name: str) -> str:
    return function_name if call.tool_name.startswith("final_result") else call.tool_name


@contextmanager
def _refusing_by_retry(run: Run, call: ToolCallPart) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        run.answered.add(call.tool_call_id)
        raise ModelRetry(refusal.message) from None
