"""What happens in one exchange, in no API's terms."""

from dataclasses import dataclass, field

from support.dialects.text import dumps

MODEL = "mock-model"


@dataclass
class Call:
    name: str
    arguments: str = "{}"
    """JSON text, or something that only looks like it. Any other value is encoded."""
    id: str = "call_1"

    def __post_init__(self):
        if not isinstance(self.arguments, str):
            self.arguments = dumps(self.arguments)


class Parts(list):
    """A result that arrives as several adjacent pieces of text."""


@dataclass
class Result:
    """A past call and what its tool returned: text, `Parts` or any JSON value."""

    call: Call
    content: object
    said: str = ""
    """What the model wrote before the call."""

    def text_or_parts(self, part_type):
        if isinstance(self.content, Parts):
            return [{"type": part_type, "text": text} for text in self.content]
        return self.content if isinstance(self.content, str) else dumps(self.content)


@dataclass
class Tool:
    name: str
    description: str = "A tool."
    schema: dict = field(default_factory=lambda: {"type": "object", "properties": {}})


@dataclass
class Scenario:
    user: str = "Please help me with this."
    system: str = ""
    tools: list[Tool] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    later: list[tuple[str, str]] = field(default_factory=list)
    """Turns after the results: what the model wrote, and what the user answered."""
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    """`text` and `calls` are the model's reply."""
    reply_id: str | None = None
    """By which a later request can continue from the reply, in the APIs that keep replies."""
    conversation: str | None = None
    is_paused: bool = False
    """The model stops for now, and goes on after a request that adds nothing."""


@dataclass
class Answer:
    """What a client makes of a response or a stream."""

    text: str = ""
    calls: list[Call] = field(default_factory=list)
    stop: str | None = None
    error: str | None = None
