"""A run's record of what happened, which is the evidence for its checks.

The history can't serve as that. It holds results as the model saw them, its roles don't tell who wrote a
text, and a filter may drop any of it.
"""

import json
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from .._adapters import amask_prompt, digest, report_skipped, setting_for
from .._conversation import Conversation, Evidence
from .._guard import Caller, Guard
from . import _cache, _internals
from ._internals import Context

Principal = str | Callable[[Context], str | None] | None
Claims = Mapping[str, object] | Callable[[Context], Mapping[str, object] | None] | None

SESSION = "session"


@dataclass
class Protection:
    guard: Guard
    principal: Principal = None
    claims: Claims = None
    is_own: bool = True
    """False for an agent that was only reached from a protected one."""

    def has_policy_of(self, other: "Protection") -> bool:
        """Two guards that follow one file take up an edit at different moments."""
        file = self.guard._policy.file
        return bool(file and file == other.guard._policy.file) or self.guard._digest == other.guard._digest

    def share_with(self, other: "Protection") -> None:
        """A run may start with an agent that was only reached, and must not then act for another user."""
        if self.principal != other.principal and not (callable(self.principal) and callable(other.principal)):
            self.principal = None
        if self.claims != other.claims and not (callable(self.claims) and callable(other.claims)):
            self.claims = None

    def __deepcopy__(self, memo: object) -> "Protection":
        return self


@dataclass
class Calling:
    """A tool that is running. A run that starts inside it is a sub-agent's."""

    run: "Run"
    call_id: str
    answers: list[str] = field(default_factory=list)
    """The final outputs of those runs."""


calling: ContextVar[Calling | None] = ContextVar("toolrail_calling", default=None)


class Run:
    """A view of the notes that travel with a run's context. Sub-agents write in their caller's."""

    def __init__(self, protection: Protection, context: Context) -> None:
        self.guard = protection.guard
        self.context = context
        self._protection = protection
        self.parent = calling.get()
        self.path: tuple[str, ...] = (*self.parent.run.path, self.parent.call_id) if self.parent else ()
        """The ids of the calls that this run is inside."""
        self._root: Context = self.parent.run._root if self.parent else context
        self.marks = _internals.notes(self._root, "marks")
        # The keys are positions, since a database may reorder the members of a stored `RunState`.
        self._entries = _internals.notes(self._root, "entries")

    @property
    def is_monitor(self) -> bool:
        return self.guard._is_monitor

    @property
    def has_masks(self) -> bool:
        return self.guard._has_masks and not self.is_monitor

    def begin(self) -> None:
        """An app may give one context to several runs."""
        self.marks.clear()
        self._entries.clear()
        self.marks["caller"] = json.dumps(self._given_caller())

    def caller(self) -> Caller:
        """An agent that several users' agents reach must take it from the run."""
        stored: Caller = json.loads(self.marks.get("caller", "{}"))
        return {**stored, **self._given_caller()} if self._protection.is_own else stored

    def _given_caller(self) -> Caller:
        principal, claims = self._protection.principal, self._protection.claims
        caller: Caller = {}
        if principal := setting_for(principal, self.context):
            caller["principal"] = principal
        if claims := setting_for(claims, self.context):
            caller["claims"] = {**claims}
        return caller

    def add(self, facts: Conversation, *, call_id: str = "") -> None:
        """`call_id` is that of the call that they belong to."""
        owner = (*self.path, call_id)[0]
        entry = json.dumps([owner, facts.items, facts.tools])
        # An answer such as "yes" counts each time that the user gives it.
        if self.is_first("entry", entry) or any(item.get("role") == "user" for item in facts.items):
            self._entries[str(len(self._entries))] = entry

    def add_gap(self) -> None:
        facts = Conversation()
        facts.add_gap()
        self.add(facts)

    def entries(self, call_id: str | None = None) -> list[str]:
        """All, or those of one call and its sub-agents."""
        start = "[" if call_id is None else f"[{json.dumps(call_id)},"
        in_order = (self._entries[str(position)] for position in range(len(self._entries)))
        return [entry for entry in in_order if entry.startswith(start)]

    def conversation(self) -> Conversation:
        whole = Conversation()
        for entry in self.entries():
            _, items, tools = json.loads(entry)
            whole.items += items
            whole.tools += tools
        return whole

    def evidence(self) -> Evidence:
        return self.conversation().evidence()

    def mark(self, kind: str, *values: object) -> str:
        """The name of a mark. Those of a sub-agent are its own, since its calls' ids may be anyone's."""
        return f"{kind} {digest(self.path, *values)}"

    def is_first(self, kind: str, *values: object) -> bool:
        mark = f"{kind} {digest(*values)}"
        is_first = mark not in self.marks
        self.marks[mark] = ""
        return is_first

    def remember(self, entries: list[str], *key: object) -> None:
        _cache.originals.put(self._cache_key(key), [self.marks.get(SESSION, ""), *entries])

    def recall(self, *key: object) -> list[str] | None:
        found = _cache.originals.get(self._cache_key(key))
        return found and found[1:]

    def resume(self, *key: object) -> bool:
        """Takes in what an earlier run remembered, with the name of its session."""
        if (found := _cache.originals.get(self._cache_key(key))) is None:
            return False
        session, *entries = found
        if session:
            self.marks.setdefault(SESSION, session)
        for entry in [entry for entry in entries if f"entry {digest(entry)}" not in self.marks]:
            self.is_first("entry", entry)
            self._entries[str(len(self._entries))] = entry
        return True

    def _cache_key(self, key: Any) -> str:
        """It stays the same after a reload, which must not make a conversation forget its sources."""
        return digest(self.guard._policy.first_digest, self.caller().get("principal"), *key)

    async def mask(self, text: str) -> str:
        return await amask_prompt(self.guard, text, self.evidence()) if self.has_masks else text

    def skip(self, kind: str, tool: str = "") -> None:
        if self.is_first("skipped", kind, tool):
            report_skipped(self.guard, kind, tool)
