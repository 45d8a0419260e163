"""Protects an agent, and every agent that it reaches."""

import os
import weakref
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, TypeVar

from agents import Agent, Handoff, Tool, UserError

from .._adapters import guard_for
from .._conversation import Conversation
from .._guard import Guard
from . import _history, _hooks, _internals
from ._handoffs import guarded_handoff
from ._internals import Context
from ._offer import Offer, require_checkable
from ._run import Claims, Principal, Protection, Run
from ._streams import StreamFilter

AnyAgent = TypeVar("AnyAgent", bound=Agent[Any])


def protect(
    agent: AnyAgent,
    policy_file: str | os.PathLike[str] | None = None,
    *,
    guard: Guard | None = None,
    principal: Principal = None,
    claims: Claims = None,
) -> AnyAgent:
    """Guards `agent`, its hand-offs and its sub-agents in place, and returns it.

    `principal` and `claims` are values, or functions of the run's `RunContextWrapper`.
    """
    if not isinstance(agent, Agent):
        raise TypeError(f"Toolrail protects an `Agent`, not a {type(agent).__name__}")
    protection = Protection(guard_for(policy_file, guard), principal, claims)
    if before := vars(agent).get("_given"):
        # Runs that are under way would change their policy or their user.
        if not before.has_policy_of(protection) or (before.principal, before.claims) != (principal, claims):
            raise UserError(
                f"The agent {agent.name!r} is protected already. Protect `agent.clone()` instead."
            )
        return agent
    _spread(protection, agent)
    vars(agent)["_given"] = protection
    return agent


class _Protected(Agent[Any]):
    """Goes before an agent's own class, so that `clone` and later assignments keep the protection."""

    _protection: ClassVar[Protection]
    _unprotected: ClassVar[type[Agent[Any]]]

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "hooks":
            protection = self._protection
            value = _hooks.Hooks(protection, value, lambda target: _reach(protection, target))
        super().__setattr__(name, value)

    async def get_all_tools(self, run_context: Context) -> list[Tool]:
        """The SDK calls this at the start of each turn, and when it loads or resumes a `RunState`."""
        running = _internals.running()
        run = Run(self._protection, run_context)
        if running or (run_context.turn_input and run.mark("input") not in run.marks):
            await _history.read_input(run, running)
        if running and running.stream and not run.is_monitor:
            _internals.filter_events(running.stream, partial(StreamFilter, run, is_json=_hooks.is_json(self)))
        if isinstance(self.instructions, str):
            facts = Conversation()
            facts.add_system(self.instructions)
            run.add(facts)

        tools = await super().get_all_tools(run_context)
        # Tools and hand-offs may have been added since the agent was protected.
        for target in _neighbours(self, tools):
            _reach(self._protection, target)
        self._guard_handoffs()
        offer = Offer(self._protection, vars(self).setdefault("_copies", {}))
        for tool in tools:
            await offer.add(run, tool)
        if running:
            state = weakref.ref(running.state)
            _hooks.turns[run_context] = _hooks.Turn(offer.functions, state, running.conversation_id)
        return offer.tools

    async def get_system_prompt(self, run_context: Context) -> str | None:
        prompt = await super().get_system_prompt(run_context)
        run = Run(self._protection, run_context)
        if prompt and prompt != self.instructions:
            # They are mostly the operator's own orders, which a scan would take for injections.
            run.skip("computed_instructions")
        return prompt and await run.mask(prompt)

    def _guard_handoffs(self) -> None:
        guarded = [guarded_handoff(self._protection, each) for each in self.handoffs]
        if any(new is not old for new, old in zip(guarded, self.handoffs, strict=True)):
            self.handoffs = [*guarded]


def _reach(protection: Protection, agent: Agent[Any]) -> None:
    if isinstance(agent, _Protected):
        _require_one_policy(protection, agent)
    else:
        _spread(replace(protection, is_own=False), agent)


def _require_one_policy(protection: Protection, agent: _Protected) -> None:
    if not agent._protection.is_own and not agent._protection.has_policy_of(protection):
        raise UserError(
            f"Agents with different policies reach the agent {agent.name!r}. "
            "Protect it with a policy of its own first, or give each of them its own."
        )


def _spread(protection: Protection, first: Agent[Any]) -> None:
    """It changes nothing until it knows that all the agents can be protected."""
    found, seen = [first], {id(first)}
    for agent in found:
        if agent is not first and isinstance(agent, _Protected):
            _require_one_policy(protection, agent)
        for tool in agent.tools:
            require_checkable(protection, tool)
        for target in _neighbours(agent, agent.tools):
            if id(target) not in seen and not (isinstance(target, _Protected) and target._protection.is_own):
                seen.add(id(target))
                found.append(target)
    _convert(first, protection)
    for agent in found[1:]:
        if isinstance(agent, _Protected):
            agent._protection.share_with(protection)
        else:
            _convert(agent, replace(protection, is_own=False))


def _neighbours(agent: Agent[Any], tools: list[Tool]) -> list[Agent[Any]]:
    targets = [
        _internals.handoff_target(each) if isinstance(each, Handoff) else each for each in agent.handoffs
    ]
    return [each for each in (*targets, *map(_internals.sub_agent, tools)) if each is not None]


def _convert(agent: Agent[Any], protection: Protection) -> None:
    """In place, because a tool from `as_tool()` runs the very agent that made it."""
    base = agent._unprotected if isinstance(agent, _Protected) else type(agent)
    members = {"_protection": protection, "_unprotected": base, "__module__": base.__module__}
    agent.__class__ = type(base.__name__, (_Protected, base), members)
    assert isinstance(agent, _Protected)
    agent.hooks = agent.hooks
    vars(agent).pop("_copies", None)
    agent._guard_handoffs()
