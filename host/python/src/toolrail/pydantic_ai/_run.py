"""The state of one run, and the checks that all of its hooks use."""

import json
from dataclasses import dataclass, field
from typing import Any

from pydantic_ai import ToolFailed

from .._adapters import amask_prompt, report_skipped
from .._conversation import Conversation
from .._guard import Caller, Guard
from ._answers import SpentAnswers
from ._ledger import Ledger


class Refused(ToolFailed):
    """Toolrail's own answer to a call. Unlike `ModelRetry`, it uses up none of the tool's retries."""


@dataclass
class Run:
    guard: Guard
    caller: Caller
    ledger: Ledger
    spent: SpentAnswers
    is_nested: bool
    """Another run started this one, so its prompt is not the user's."""
    parent: "Run | None" = None
    parent_call_id: str | None = None
    first_entry: int = 0
    """The ledger's earlier entries are the parent's to store."""
    prompt: object = None
    """Until it has been seen in a message."""
    system_prompts: tuple[str, ...] = ()
    """Those that the operator wrote out."""
    system: list[str] = field(default_factory=list)
    tools: dict[str, str] = field(default_factory=dict)
    answered: set[str] = field(default_factory=set)
    """The ids of calls whose answer was checked, and is yet to be seen in a message."""
    tool_contents: list[object] = field(default_factory=list)
    """The same for each `ToolReturn.content`."""
    held: dict[str, str] = field(default_factory=dict)
    """The reasons for each call that waits for a person."""
    passed: dict[str, str] = field(default_factory=dict)
    """The mark of each running call, for the case that its tool asks for an approval of its own."""
    answers: dict[str, list[Any]] = field(default_factory=dict)
    """What guarded agents have answered inside each call."""
    restored_outputs: dict[str | None, object] = field(default_factory=dict)
    """The arguments of each call to an output function, from their validation until it runs."""
    descriptions: dict[str, Any] = field(default_factory=dict)
    """What to show of each that was scanned."""
    is_a_toolsets: dict[str, bool] = field(default_factory=dict)
    """For each instruction that doesn't name its source."""
    _reported: set[tuple[str, str]] = field(default_factory=set)

    @property
    def is_monitor(self) -> bool:
        return self.guard._is_monitor

    @property
    def has_masks(self) -> bool:
        return self.guard._has_masks and not self.is_monitor

    def conversation(self) -> Conversation:
        offer = self.offer()
        past = self.ledger.conversation()
        return Conversation(offer.items + past.items, offer.tools + past.tools)

    def offer(self) -> Conversation:
        """What the models of this run and its parents get beside the history."""
        offer = self.parent.offer() if self.parent else Conversation()
        for text in (*self.system_prompts, *self.system):
            offer.add_system(text)
        for name, description in self.tools.items():
            offer.add_tool(name, description)
        return offer

    async def mask(self, plain: Any) -> Any:
        """Puts the stand-ins for known values into JSON values."""
        if not self.has_masks:
            return plain
        text = plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)
        masked = await amask_prompt(self.guard, text, self.conversation().evidence())
        if masked == text:
            return plain
        return masked if isinstance(plain, str) else json.loads(masked)

    def skip(self, kind: str, tool: str = "") -> None:
        """Reports it once in a run."""
        if (kind, tool) not in self._reported:
            self._reported.add((kind, tool))
            report_skipped(self.guard, kind, tool)
