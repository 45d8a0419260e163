"""The check before a tool runs, and the pause for a person."""

from typing import Any

from pydantic import ValidationError
from pydantic_ai import ApprovalRequired, RunContext
from pydantic_ai.messages import ToolCallPart

from .._adapters import is_for_the_app
from .._types import Approval
from . import _answers, _internals
from ._content import plain_arguments
from ._run import Refused, Run

NEEDS_REDACTION = "Toolrail blocked the call: its arguments would have to be redacted."
NOBODY_TO_ASK = " Nobody can be asked for approval in this run."


async def check_tool(
    run: Run, ctx: RunContext[Any], call: ToolCallPart, args: dict[str, Any], *, can_wait: bool = True
) -> dict[str, Any]:
    """Returns the arguments to run with."""
    assert ctx.tool_manager and ctx.tool_manager.tools
    tool = ctx.tool_manager.tools[call.tool_name]
    wrapper = _internals.wrapping_name(tool)
    plain = read(run, args[wrapper] if wrapper else args)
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

    try:
        checked = await check(run, call.tool_name, call.tool_call_id, plain, answer, can_wait=can_wait)
    except ApprovalRequired:
        run.ledger.add(mark=asked)
        raise
    if checked == plain:
        run.passed[call.tool_call_id] = passed
        return args
    try:
        return dict(tool.args_validator.validate_python(checked, context=ctx.validation_context))
    except ValidationError:
        raise Refused("Toolrail blocked the call: its redacted arguments don't fit the tool.") from None


def note_tools_own_question(run: Run, call: ToolCallPart) -> None:
    if mark := run.passed.pop(call.tool_call_id, None):
        run.ledger.add(mark=mark)


async def check_external(run: Run, ctx: RunContext[Any], call: ToolCallPart, args: dict[str, Any]) -> None:
    """The app may run such a call as the model wrote it, so a redaction would have no effect."""
    try:
        if await check_tool(run, ctx, call, args, can_wait=False) is not args:
            raise Refused(NEEDS_REDACTION)
    except Refused:
        run.answered.add(call.tool_call_id)
        raise


async def check(
    run: Run, tool: str, call_id: str, plain: object, answer: Approval | None = None, *, can_wait: bool
) -> object:
    """Returns the arguments as the guard passes them. Raises `Refused` or `ApprovalRequired`."""
    checked = await run.guard.acheck_call(
        tool,
        plain,
        call_id=call_id,
        approver=(lambda _: answer) if answer else None,
        **run.conversation().evidence(),
        **run.caller,
    )
    if not checked.refusal:
        return checked.value
    message = await run.mask(checked.refusal["message"])
    if not is_for_the_app(checked):
        raise Refused(message)
    if not can_wait:
        raise Refused(message + NOBODY_TO_ASK)
    run.held[call_id] = message
    raise ApprovalRequired({"toolrail": message})


def read(run: Run, arguments: object) -> Any:
    try:
        return plain_arguments(arguments)
    except ValueError:
        if run.is_monitor:
            return {}
        raise Refused("Toolrail blocked the call: it can't read the arguments.") from None
