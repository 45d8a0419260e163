"""A client that leaves its history to the provider, and sends only what is new."""

import json
from dataclasses import dataclass, field
from types import ModuleType

import httpx

from support.dialects import anthropic, gemini_interactions, openai_responses
from support.dialects.scenario import MODEL
from support.dialects.text import dumps, read_sse
from support.mocks.chains import THREADS_BETA

MESSAGES_KEY = {openai_responses: "input", anthropic: "messages", gemini_interactions: "input"}
"""The APIs that have chains, and where a request holds its messages."""

_http = httpx.Client(timeout=120, trust_env=False)


@dataclass
class Chain:
    """`dataclasses.replace` gives a second client at the same point of the conversation."""

    dialect: ModuleType
    streamed: bool = False
    settings: dict = field(default_factory=dict)
    """A request's other members, such as its tools."""
    headers: dict = field(default_factory=dict)
    previous: str | None = None
    """The id of the last reply."""

    def say(self, gateway, text):
        if self.dialect is gemini_interactions:
            return self.send(gateway, text)
        return self.send(gateway, [{"role": "user", "content": text}])

    def answer(self, gateway, call, content):
        return self.send(gateway, [self.result(call, content)])

    def result(self, call, content):
        if self.dialect is openai_responses:
            return {"type": "function_call_output", "call_id": call.id, "output": content}
        if self.dialect is gemini_interactions:
            return {"type": "function_result", "call_id": call.id, "name": call.name, "result": content}
        return {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": call.id, "content": content}],
        }

    def request(self, messages):
        body = {"model": MODEL} | self.settings | {MESSAGES_KEY[self.dialect]: messages}
        if self.streamed:
            body["stream"] = True
        if self.dialect is openai_responses:
            return body | ({"previous_response_id": self.previous} if self.previous else {})
        if self.dialect is gemini_interactions:
            return body | ({"previous_interaction_id": self.previous} if self.previous else {})
        body = {"max_tokens": 1024} | body
        if self.previous is None:
            return body | {"thread": {"type": "create"}}
        body = {key: value for key, value in body.items() if key not in ("system", "tools")}
        return body | {"thread": {"type": "continue", "previous_message_id": self.previous}}

    def send(self, gateway, messages):
        """What the client makes of the reply."""
        headers = {"content-type": "application/json", "anthropic-beta": THREADS_BETA} | self.headers
        response = _http.post(
            gateway.url + self.dialect.path(), content=dumps(self.request(messages)), headers=headers
        )
        if not response.headers["content-type"].startswith("text/event-stream"):
            self.previous = response.json().get("id", self.previous)
            return self.dialect.read_response(response.text)
        events = "".join(response.text.rsplit("data: [DONE]", 1)[:1])
        _, first = next(read_sse(events))
        event = json.loads(first)
        reply = event.get("response") or event.get("message") or event.get("interaction", {})
        self.previous = reply.get("id", self.previous)
        return self.dialect.read_stream(events)
