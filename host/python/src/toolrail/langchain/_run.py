"""What one hook knows of its run, and of the call that started that run."""

from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from langchain_core.runnables import RunnableConfig

from .._adapters import mask_prompt, report_skipped
from .._conversation import Conversation, Json
from .._guard import Caller, Guard
from . import _internals, _tracing
from ._ledger import KEY, Entry, Ledger, entries_in


@dataclass
class Parent:
    """A guarded call whose tool is running. The agents that it starts report back here."""

    run: "Run"
    arguments: Json
    entries: dict[str, Entry] = field(default_factory=dict)
    answers: set[str] = field(default_factory=set)


running_call: ContextVar[Parent | None] = ContextVar("toolrail_running_call", default=None)


class Run:
    def __init__(self, guard: Guard, caller: Caller, state: object, config: RunnableConfig) -> None:
        self.guard, self.config = guard, config
        self.parent = running_call.get()
        self.caller: Caller = {**caller, **self.parent.run.caller} if self.parent else caller
        self.is_in_tool = bool(self.parent) or "lc_tool_call_id" in config.get("metadata", {})
        self.is_secret = self.has_masks and not self.is_monitor and _tracing.is_traced(config)
        """The run is traced, and the trace must not get masked values."""
        self.tools: list[Json] = []
        self._skipped: set[tuple[str, str]] = set()

        notes: Any = state.get(KEY) if isinstance(state, Mapping) else None
        self.has_ledger = bool(notes)
        """A plain graph's state has none, nor has a thread before its first run."""
        self.ledger = Ledger()
        self.ledger.add(*(self.parent.run.ledger.entries if self.parent else []))
        self._inherited = len(self.ledger.entries)
        self.ledger.add(*entries_in(notes or []))
        self._stored = len(self.ledger.entries)

    @property
    def own_entries(self) -> list[Entry]:
        return self.ledger.entries[self._inherited :]

    @property
    def new_entries(self) -> list[Entry]:
        return self.ledger.entries[self._stored :]

    @property
    def has_masks(self) -> bool:
        return self.guard._has_masks

    @property
    def is_monitor(self) -> bool:
        return self.guard._is_monitor

    @cached_property
    def system_texts(self) -> list[str]:
        prompt = _internals.written_prompt(self.config) if self.has_ledger else None
        texts = [str(prompt.text)] if prompt else []
        if not self.parent:
            return texts
        # A tool may build its agent, and so write the model's words into the prompt.
        words = [value for value in self.parent.arguments.values() if value and isinstance(value, str)]
        written = [text for text in texts if not any(value in text for value in words)]
        return self.parent.run.system_texts + written

    def conversation(self) -> Conversation:
        whole = Conversation(tools=list(self.tools))
        for text in self.system_texts:
            whole.add_system(text)
        for entry in self.ledger.entries:
            whole.items += entry.items
            whole.tools += entry.tools
        return whole

    def mask(self, text: str) -> str:
        return (
            mask_prompt(self.guard, text, self.conversation().evidence()) if self.has_masks and text else text
        )

    def skip(self, kind: str, tool: str = "") -> None:
        if (kind, tool) not in self._skipped:
            self._skipped.add((kind, tool))
            report_skipped(self.guard, kind, tool)

    def report_to_parent(self, answer: str = "") -> None:
        if self.parent:
            self.parent.entries.update({entry.keys[0]: entry for entry in self.own_entries})
            self.parent.answers.add(answer)
