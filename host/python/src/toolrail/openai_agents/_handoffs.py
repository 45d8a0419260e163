"""A hand-off is a call too: a policy may deny it, and its callback may act on its arguments."""

import copy
import inspect
from typing import Any

from agents import Agent, Handoff, handoff

from .._conversation import Conversation
from ._calls import Call, Refused
from ._internals import Context
from ._run import Protection, Run


def guarded_handoff(protection: Protection, given: Agent[Any] | Handoff[Any, Any]) -> Handoff[Any, Any]:
    if isinstance(given, Agent):
        given = handoff(given)
    if isinstance(transfer := given.on_invoke_handoff, _Transfer):
        if transfer.protection is protection:
            return given
        given = transfer.original
    guarded = copy.copy(given)
    guarded.on_invoke_handoff = transfer = _Transfer(protection, given)
    guarded.failure_error_function = transfer.explain
    return guarded


class _Transfer:
    def __init__(self, protection: Protection, original: Handoff[Any, Any]) -> None:
        self.protection = protection
        self.original = original

    async def __call__(self, context: Context, arguments: str) -> Any:
        run = Run(self.protection, context)
        facts = Conversation()
        facts.add_tool(self.original.tool_name, "A hand-off to another agent.")
        run.add(facts)
        # The SDK ignores the arguments of a hand-off that takes none.
        takes_arguments = arguments and self.original.input_json_schema.get("properties")
        call = Call(run, self.original.tool_name, "", arguments if takes_arguments else "{}")
        checked = await call.release()
        return await self.original.on_invoke_handoff(context, checked if takes_arguments else "{}")

    async def explain(self, context: Context, error: Exception) -> str:
        if isinstance(error, Refused):
            return str(error)
        if not self.original.failure_error_function:
            raise error
        text = self.original.failure_error_function(context, error)
        call = Call(Run(self.protection, context), self.original.tool_name, "", "{}")
        return str(await call.result(await text if inspect.isawaitable(text) else text))
