"""An agent's hooks, which see each request to its model and each response."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from agents import Agent, AgentHooks, ModelResponse, RunState, Tool, TResponseInputItem, UserError
from agents.run_context import AgentHookContext
from openai.types.responses import ResponseFunctionToolCall

from . import _history, _internals, _replies
from ._function_tools import GuardedFunction
from ._internals import Context
from ._run import Protection, Run


@dataclass
class Turn:
    """What the hooks need to know, and only the listing of the tools can find out."""

    functions: list[GuardedFunction]
    state: "weakref.ref[RunState[Any]]"
    conversation_id: str | None


turns: weakref.WeakKeyDictionary[Context, Turn] = weakref.WeakKeyDictionary()


def is_json(agent: Agent[Any]) -> bool:
    return agent.output_type not in (None, str)


class Hooks(AgentHooks[Any]):
    """Calls the app's own hooks too, and stands in for their attributes."""

    def __init__(
        self, protection: Protection, own: AgentHooks[Any] | None, reach: Callable[[Agent[Any]], None]
    ) -> None:
        self._protection = protection
        self._own: AgentHooks[Any] = own._own if isinstance(own, Hooks) else own or AgentHooks()
        self._reach = reach

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._own, name)

    async def on_llm_start(
        self,
        context: Context,
        agent: Agent[Any],
        system_prompt: str | None,
        input_items: list[TResponseInputItem],
    ) -> None:
        await self._own.on_llm_start(context, agent, system_prompt, input_items)
        turn = turns.get(context)
        state = turn.state() if turn else None
        if state is None:
            # Without the run, a stream's links would pass and a session's limits would start anew.
            raise UserError(
                f"Toolrail can't find the run of the agent {agent.name!r}, so it can't guard it. Use the "
                "SDK's `Runner`, and the version of `openai-agents` that `toolrail[openai-agents]` installs."
            )
        later_input = _internals.later_input(state)
        run = Run(self._protection, context)
        for position, shown in await _history.check_request(run, input_items, later_input):
            item: Any = input_items[position]
            if _internals.is_chained(state) and isinstance(item, dict):
                # The SDK knows by an item's identity that it was sent, and would send this one again.
                item.update(shown)
            else:
                input_items[position] = shown

    async def on_llm_end(self, context: Context, agent: Agent[Any], response: ModelResponse) -> None:
        run, turn = Run(self._protection, context), turns[context]
        await _replies.defuse(run, response.output, is_json=is_json(agent))
        _history.note_response(run, response.output)
        calls = [item for item in response.output if isinstance(item, ResponseFunctionToolCall)]
        for function in turn.functions:
            await function.expect(context, calls)
        run.marks[run.mark("response")] = response.response_id or ""
        run.marks[run.mark("conversation")] = turn.conversation_id or ""
        await self._own.on_llm_end(context, agent, response)

    async def on_handoff(self, context: Context, agent: Agent[Any], source: Agent[Any]) -> None:
        # A hand-off's own code may have chosen an agent that nothing else leads to.
        self._reach(agent)
        _history.note_handoff(Run(self._protection, context))
        await self._own.on_handoff(context, agent, source)

    async def on_end(self, context: AgentHookContext[Any], agent: Agent[Any], output: Any) -> None:
        run = Run(self._protection, context)
        if run.parent:
            run.parent.answers.append(str(output))
        _history.remember_chain(
            run, run.marks.get(run.mark("response")), run.marks.get(run.mark("conversation"))
        )
        await self._own.on_end(context, agent, output)

    async def on_start(self, context: AgentHookContext[Any], agent: Agent[Any]) -> None:
        await self._own.on_start(context, agent)

    async def on_tool_start(self, context: Context, agent: Agent[Any], tool: Tool) -> None:
        await self._own.on_tool_start(context, agent, tool)

    async def on_tool_end(self, context: Context, agent: Agent[Any], tool: Tool, result: object) -> None:
        await self._own.on_tool_end(context, agent, tool, result)
