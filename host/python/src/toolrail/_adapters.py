"""What the adapters of all frameworks share."""

import hashlib
import json
import os

from . import _events
from ._conversation import Conversation
from ._guard import Guard

DECLINED = {"error": "blocked_by_policy", "message": "Toolrail blocked the call: a person denied it."}


def guard_for(policy_file: str | os.PathLike[str] | None, guard: Guard | None) -> Guard:
    if guard and policy_file:
        raise TypeError("give `policy_file` or `guard`, not both")
    return guard or Guard(policy_file, local_approval=True)


def call_digest(tool: str, arguments: object) -> str:
    """Binds a person's answer to the call that they were asked about."""
    return hashlib.sha256(json.dumps([tool, arguments], sort_keys=True, default=repr).encode()).hexdigest()


def report_skipped(guard: Guard, kind: str, tool: str = "") -> None:
    """Writes an audit line for something that the framework lets no adapter check."""
    guard._check(_events.content("skipped", kind, tool=tool))


def mask_prompt(guard: Guard, text: str, conversation: Conversation) -> str:
    """Puts stand-ins for the conversation's masked values into a text that is no tool's result."""
    if not guard.description["has_masks"]:
        return text
    check = guard._check(_events.content("user_message", text, **conversation.evidence()))
    return str(_events.value_or_error(check))


async def amask_prompt(guard: Guard, text: str, conversation: Conversation) -> str:
    if not guard.description["has_masks"]:
        return text
    check = await guard._acheck(_events.content("user_message", text, **conversation.evidence()))
    return str(_events.value_or_error(check))


async def arestore(guard: Guard, tool: str, arguments: object, conversation: Conversation) -> object:
    """Puts masked values back, for a framework that validates arguments before its hook for the call."""
    if not guard.description["has_masks"]:
        return arguments
    event = _events.content("restore", arguments, tool=tool, **conversation.evidence())
    return _events.value_or_error(await guard._acheck(event))
