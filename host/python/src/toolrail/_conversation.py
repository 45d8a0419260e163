"""What a framework's adapter knows of a conversation, as the evidence that comes with each check."""

from dataclasses import dataclass, field
from typing import Any, TypedDict

from ._types import Dialect

Json = dict[str, Any]


class Evidence(TypedDict):
    """The keywords with which a check takes a conversation."""

    request: Json | None
    dialect: Dialect


@dataclass
class Conversation:
    """Add each thing in the order in which it happened. It holds only JSON values, so it can be stored.

    A framework's roles don't tell who wrote a text. A summary, a sub-agent's prompt and recalled memory all
    arrive as the user's or the system's, so the adapter has to say what each one is.
    """

    items: list[Json] = field(default_factory=list)
    tools: list[Json] = field(default_factory=list)

    def add_system(self, text: str) -> None:
        """Only for what the operator wrote."""
        self.items.append({"role": "system", "content": text})

    def add_user(self, text: str) -> None:
        """Only for what the real user wrote."""
        self.items.append({"role": "user", "content": text})

    def add_said(self, text: str) -> None:
        """A model's words. They vouch for nothing, and don't count as outside text."""
        self.items.append({"role": "assistant", "content": text})

    def add_call(self, call_id: str, tool: str, arguments: object) -> None:
        self.items.append({"type": "function_call", "call_id": call_id, "name": tool, "arguments": arguments})

    def add_result(self, call_id: str, tool: str, content: object) -> None:
        """`content` is the result as it was before redaction and masking."""
        self.items.append(
            {"type": "function_call_output", "call_id": call_id, "name": tool, "output": content}
        )

    def add_outside_text(self, source: str, content: object) -> None:
        """Text that answers no call. To the policy it is a result of the tool `source`."""
        self.add_result("", source, content)

    def add_gap(self) -> None:
        """The model has read turns that are not here."""
        self.items.append({"type": "item_reference"})

    def add_tool(self, name: str, description: str) -> None:
        self.tools.append({"type": "function", "name": name, "description": description})

    def add_provider_tool(self, kind: str) -> None:
        """A tool that the provider runs, so that the model reads its results unseen."""
        self.tools.append({"type": kind})

    def evidence(self) -> Evidence:
        request = {"input": self.items, "tools": self.tools, "store": False}
        return {"request": request, "dialect": "openai-responses"}
