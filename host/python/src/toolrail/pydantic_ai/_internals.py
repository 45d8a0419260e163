"""What the adapter has to know of a run, and Pydantic AI has no public name for."""

from typing import Any

from pydantic_ai import CallDeferred, RunContext
from pydantic_ai._run_context import get_current_run_context
from pydantic_ai._tool_status import FINAL_RESULT_PROCESSED, OUTPUT_NOT_FINAL_RESULT
from pydantic_ai.tool_manager import _ValidationDeferral
from pydantic_ai.toolsets import ToolsetTool

OUTPUT_STATUSES = (FINAL_RESULT_PROCESSED, OUTPUT_NOT_FINAL_RESULT)


def caller_of(ctx: RunContext[Any]) -> RunContext[Any] | None:
    """For a run that is starting: the run whose tool, hook or output function started it."""
    if ctx._enclosing_runs:
        return ctx._enclosing_runs[-1]
    current = get_current_run_context()
    return current if current and current.tool_call_id is not None else None


def can_pause(ctx: RunContext[Any]) -> bool:
    """The agent's own output type doesn't tell, since a run may be given another."""
    submitter: Any = ctx._output_submitter
    return bool(submitter and submitter.ctx.deps.output_schema.allows_deferred_tools)


def wrapping_name(tool: ToolsetTool[Any]) -> str | None:
    """A function whose one parameter is a model gets all of the call's arguments under that name."""
    while hasattr(tool, "source_tool"):
        tool = tool.source_tool
    schema = getattr(getattr(tool, "call_func", None), "__self__", None)
    return getattr(schema, "single_arg_name", None)


def handed_out_arguments(error: Exception) -> dict[str, Any] | None:
    """The arguments of a call that its `args_validator` leaves to the app to run."""
    if isinstance(error, _ValidationDeferral) and isinstance(error.deferral, CallDeferred):
        return error.validated_args
    return None


def answered_by(ctx: RunContext[Any]) -> str:
    """Who approved the call, as `DeferredToolResults.answered_by` names them."""
    return ctx._answered_by or ""
