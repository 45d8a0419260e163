"""The check before a tool runs, and the pause for a person."""

from typing import Any

from pydantic import ValidationError
from pydantic_ai import ApprovalRequired, ModelRetry, RunContext
from pydantic_ai.messages import ToolCallPart
from pydantic_ai.output import OutputContext

from .._types import Approval, Check
from . import _answers, _internals, _stand_ins
from ._content import plain_arguments
from ._run import Refused, Run

_NEEDS_REDACTION = "Toolrail blocked the call: its arguments would have to be redacted."
NOBODY_TO_ASK = " Nobody can be asked for approval in this run."


async def check_tool(
    run: Run, ctx: RunContext[Any], call: ToolCallPart, args: dict[str, Any], *, can_wait: bool = True
) -> dict[str, Any]:
    """Returns the arguments to run with."""
    assert ctx.tool_manager and ctx.tool_manager.tools
    tool = ctx.tool_manager.tools[call.tool_name]
    wrapper = _internals.wrapping_name(tool)
    plain = _read(run, args[wrapper] if wrapper else args)
    asked, passed = (_answers.mark(step, ctx, call, plain) for step in ("asked", "passed"))

    answer = None
    if ctx.tool_call_approved:
        # The call passed, and then the tool asked for an approval of its own. It must not count twice.
        if passed in run.ledger.marks and run.spent.take(run.ledger.marks[passed]):
            run.passed[call.tool_call_id] = passed
            return args
        if asked in run.ledger.marks:
            answer = Approval(run.spent.take(run.ledger.marks[asked]), _internals.answered_by(ctx))
    if answer and not answer.approved and not run.is_monitor:
        raise Refused("Toolrail blocked the call: the question about it was answered already.")

    check = await _check(run, call.tool_name, call, plain, answer)
    if check.refusal:
        message = await run.mask(check.refusal["message"])
        if check.outcome != "review":
            raise Refused(message)
        if not can_wait:
            raise Refused(message + NOBODY_TO_ASK)
        run.ledger.add(mark=asked)
        run.held[call.tool_call_id] = message
        raise ApprovalRequired({"toolrail": message})
    if check.value == plain:
        run.passed[call.tool_call_id] = passed
        return args
    try:
        return dict(tool.args_validator.validate_python(check.value, context=ctx.validation_context))
    except ValidationError:
        raise Refused("Toolrail blocked the call: its redacted arguments don't fit the tool.") from None


def note_tools_own_question(run: Run, call: ToolCallPart) -> None:
    if mark := run.passed.pop(call.tool_call_id, None):
        run.ledger.add(mark=mark)


async def check_external(run: Run, ctx: RunContext[Any], call: ToolCallPart, args: dict[str, Any]) -> None:
    """The app may run such a call as the model wrote it, so a redaction would have no effect."""
    try:
        if await check_tool(run, ctx, call, args, can_wait=False) is not args:
            raise Refused(_NEEDS_REDACTION)
    except Refused:
        run.answered.add(call.tool_call_id)
        raise


async def check_output_function(run: Run, ctx: RunContext[Any], output: OutputContext, value: object) -> None:
    """Pydantic AI can neither pause an output function nor fail it, other than by a retry."""
    if ctx.partial_output:
        if run.is_monitor:
            return
        # A stream skips this piece, so the function runs only once its arguments are whole.
        raise ModelRetry("Toolrail checks only whole arguments.")
    assert output.object_def and output.function_name
    call = output.tool_call or ToolCallPart(output.function_name, {})
    name = output.function_name if call.tool_name.startswith("final_result") else call.tool_name
    try:
        plain = _read(run, value)
        # A function with one parameter is given the bare value.
        names = list(output.object_def.json_schema.get("properties", {}))
        is_model = isinstance(plain, dict) and not isinstance(value, dict)
        if len(names) == 1 and not (is_model and list(plain) == names):
            plain = {names[0]: plain}
        check = await _check(run, name, call, plain, None)
        if check.refusal:
            message = await run.mask(check.refusal["message"])
            raise Refused(message + (NOBODY_TO_ASK if check.outcome == "review" else ""))
        if check.value != plain:
            raise Refused(_NEEDS_REDACTION)
    except Refused as refusal:
        run.answered.add(call.tool_call_id)
        raise ModelRetry(refusal.message) from None


async def _check(run: Run, name: str, call: ToolCallPart, plain: object, answer: Approval | None) -> Check:
    return await run.guard.acheck_call(
        name,
        await _stand_ins.put_back(run, plain, call.args),
        call_id=call.tool_call_id,
        approver=(lambda _: answer) if answer else None,
        **run.conversation().evidence(),
        **run.caller,
    )


def _read(run: Run, arguments: object) -> Any:
    try:
        return plain_arguments(arguments)
    except ValueError:
        if run.is_monitor:
            return {}
        raise Refused("Toolrail blocked the call: it can't read the arguments.") from None
