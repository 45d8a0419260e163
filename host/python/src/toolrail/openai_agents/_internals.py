"""All that the adapter takes from the SDK's private names."""

import copy
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from agents import Agent, FunctionTool, Handoff, RunContextWrapper, RunResultStreaming, RunState
from agents import tool as sdk_tool
from agents.items import InputItem
from agents.run_context import _ApprovalRecord
from agents.run_internal import tool_execution
from agents.tool_context import ToolContext
from agents.util import _approvals

Context = RunContextWrapper[Any]
Put = Callable[[object], None]
Invoke = Callable[[ToolContext[Any], str], Awaitable[Any]]

parse_arguments = _approvals.parse_function_tool_arguments
evaluate_setting = _approvals.evaluate_needs_approval_setting
shell_output = tool_execution.normalize_shell_output
patch_result = tool_execution.normalize_apply_patch_result

# The attributes of a function tool that a model reads, by the names that they have in a report.
DESCRIBED = {
    "description": "description",
    "parameters": "params_json_schema",
    "output_schema": "output_json_schema",
    "namespace_description": "_tool_namespace_description",
}


@dataclass(frozen=True)
class Running:
    state: RunState[Any]
    previous_response_id: str | None
    conversation_id: str | None
    session_id: str | None
    stream: RunResultStreaming | None

    @property
    def has_responses(self) -> bool:
        return bool(self.state._model_responses)


def running() -> Running | None:
    """The run that is listing an agent's tools. No hook is told of it, so it is read from the stack."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__name__") != "agents.run_internal.run_loop":
            continue
        names = frame.f_locals
        if isinstance(state := names.get("run_state"), RunState):
            session_id = getattr(names.get("session"), "session_id", None)
            stream = names.get("streamed_result")
            return Running(state, state._previous_response_id, state._conversation_id, session_id, stream)
    return None


def is_chained(state: RunState[Any]) -> bool:
    """Whether the provider keeps the history."""
    return bool(state._previous_response_id or state._conversation_id or state._auto_previous_response_id)


def filter_events(stream: RunResultStreaming, make: Callable[[Put], Put]) -> None:
    """`make` gets the function that queues an event, and gives the one to use in its place."""
    queue: Any = stream._event_queue
    queue.put_nowait = make(partial(type(queue).put_nowait, queue))


def later_input(state: RunState[Any]) -> list[Any]:
    """What the app added to a run, by `RunState.add_input` or an input queue."""
    return [item.raw_item for item in state._generated_items if isinstance(item, InputItem)]


def notes(context: Context, name: str) -> dict[str, str]:
    """A dict that goes wherever the run does: to its tools, into a `RunState`, and through its JSON.

    Only approval records travel so. This one decides nothing, and no tool can have its name.
    """
    return context._approvals.setdefault(f"toolrail: {name}", _ApprovalRecord()).rejection_messages


def is_approved_singly(context: Context, call_id: str) -> bool:
    """As opposed to being covered by an earlier call's `always_approve`."""
    records = context._approvals.values()
    return any(call_id in record.approved or call_id in record.live_mcp_grants for record in records)


async def asks_itself(tool: FunctionTool, context: Context, arguments: str, call_id: str) -> bool:
    evaluation = await _approvals.evaluate_function_tool_approval(tool, context, arguments, call_id)
    return evaluation.outcome != "invoke"


def sub_agent(tool: object) -> Agent[Any] | None:
    agent = getattr(tool, "_agent_instance", None)
    return agent if isinstance(agent, Agent) else None


def handoff_target(handoff: Handoff[Any, Any]) -> Agent[Any] | None:
    agent = handoff._agent_ref and handoff._agent_ref()
    return agent if isinstance(agent, Agent) else None


def namespace(tool: FunctionTool) -> str:
    return tool._tool_namespace or ""


async def invoke(
    tool: FunctionTool, context: ToolContext[Any], arguments: str, around: Callable[[Invoke], Invoke]
) -> Any:
    """`around` goes inside the SDK's error handling, which would hide an exception's text."""
    tool = copy.copy(tool)
    invoker = tool.on_invoke_tool
    if isinstance(invoker, sdk_tool._FailureHandlingFunctionToolInvoker):
        invoker._invoke_tool_impl = around(invoker._invoke_tool_impl)
    narrowed: Any = sdk_tool._get_function_tool_invoke_context(tool, context)
    return await around(invoker)(narrowed, arguments)


def skip_output_schema(context: ToolContext[Any]) -> None:
    """Otherwise a refusal or a stand-in that doesn't fit the tool's `output_type` ends the run."""
    setattr(context, sdk_tool._DEFAULT_FAILURE_HANDLED_ATTR, True)
