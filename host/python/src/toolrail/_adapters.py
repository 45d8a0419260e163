"""What the adapters of all frameworks share."""

import base64
import hashlib
import json
import os
import zlib
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from . import _events
from ._conversation import Conversation, Evidence
from ._guard import Guard
from ._types import Check

Claims = Mapping[str, object]
_T = TypeVar("_T")

DECLINED = {"error": "blocked_by_policy", "message": "Toolrail blocked the call: a person denied it."}


def guard_for(policy_file: str | os.PathLike[str] | None, guard: Guard | None) -> Guard:
    if guard and policy_file:
        raise TypeError("give `policy_file` or `guard`, not both")
    return guard or Guard(policy_file, local_approval=True)


def is_for_the_app(check: Check) -> bool:
    """Whether a call is held for the framework's own pause, and not for the approval service."""
    rules = (finding["rule"] for finding in check.report.get("findings", []))
    return check.outcome == "review" and "approval_pending" not in rules


def setting_for(setting: _T | Callable[[Any], _T], context: object) -> _T:
    """A principal or claims, which an app may give as a function of the run's context."""
    return setting(context) if callable(setting) else setting


def compressed(json_text: str) -> str:
    """How originals are stored with a history, so that no model reads them by accident."""
    return base64.b64encode(zlib.compress(json_text.encode())).decode()


def decompressed(packed: str) -> Any:
    return json.loads(zlib.decompress(base64.b64decode(packed)))


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()[:32]


def call_digest(tool: str, arguments: object) -> str:
    """Binds a person's answer to the call that they were asked about."""
    return hashlib.sha256(json.dumps([tool, arguments], sort_keys=True, default=repr).encode()).hexdigest()


def report_skipped(guard: Guard, kind: str, tool: str = "") -> None:
    """Writes an audit line for something that the framework lets no adapter check."""
    guard._check(_events.content("skipped", kind, tool=tool))


def mask_prompt(guard: Guard, text: str, evidence: Evidence) -> str:
    """Puts stand-ins for the conversation's masked values into a text that is no tool's result."""
    if not guard.description["has_masks"]:
        return text
    check = guard._check(_events.content("user_message", text, **evidence))
    return str(_events.value_or_error(check))


async def amask_prompt(guard: Guard, text: str, evidence: Evidence) -> str:
    if not guard.description["has_masks"]:
        return text
    check = await guard._acheck(_events.content("user_message", text, **evidence))
    return str(_events.value_or_error(check))


async def arestore(guard: Guard, tool: str, arguments: object, conversation: Conversation) -> object:
    """Puts masked values back, for a framework that validates arguments before its hook for the call."""
    if not guard.description["has_masks"]:
        return arguments
    event = _events.content("restore", arguments, tool=tool, **conversation.evidence())
    return _events.value_or_error(await guard._acheck(event))
