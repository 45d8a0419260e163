"""A model for real coding agents. It follows a script, in whichever API it is asked."""

import itertools
import json
from dataclasses import dataclass

from support.dialects import Call, Scenario, anthropic, gemini, openai_chat, openai_responses
from support.dialects.text import sse
from support.mocks import MockServer, Reply

FINAL_TEXT = "The script is over."
SIDE_TEXT = "A test"


@dataclass
class ToolCall:
    name: str
    arguments: dict | str
    """Text makes it a call of a free-form tool, which only OpenAI Responses has."""
    namespace: str | None = None


class Model(MockServer):
    """Answers each turn with the next step, which is a `ToolCall` or text, and then with `FINAL_TEXT`.

    A turn is a request that offers tools. Requests for titles and the like offer none, and take no step.
    A sub-agent's turns take steps from the same script.
    """

    def __init__(self):
        self.turns = []
        self._steps = iter(())
        self._numbers = itertools.count(1)
        super().__init__()

    def follow(self, steps):
        """Starts a new script, and forgets the requests so far."""
        self.reset()
        self.turns.clear()
        self._steps = iter(steps)

    def saw(self, text):
        """Whether any request held the text in one of its strings."""
        return any(text in string for each in self.requests if each.body for string in _strings(each.json))

    def answer(self, request):
        path = request.path.partition("?")[0]
        if path.endswith(("/count_tokens", ":countTokens")):
            return Reply.json({"input_tokens": 11, "totalTokens": 11})
        dialect = _dialect_of(path)
        if request.method != "POST" or not dialect:
            return self.unscripted(request)

        body, step = request.json, SIDE_TEXT
        if _offers_tools(body):
            self.turns.append(body)
            step = self.next_step(body)

        # Agents merge or drop replies and calls that share an id.
        number = next(self._numbers)
        scenario = Scenario(reply_id=f"reply_{number}")
        if isinstance(step, str):
            scenario.text = step
        elif dialect is openai_responses:
            return Reply.stream(_responses_call(step, number))
        else:
            scenario.calls = [Call(step.name, step.arguments, f"call_{number}")]

        if body.get("stream") or path.endswith(":streamGenerateContent"):
            return Reply.stream(dialect.stream(scenario))
        return Reply.json(dialect.response(scenario))

    def next_step(self, body):
        return next(self._steps, FINAL_TEXT)


def _dialect_of(path):
    if path.endswith((":generateContent", ":streamGenerateContent")):
        return gemini
    return {each.path(): each for each in (anthropic, openai_chat, openai_responses)}.get(path)


def _offers_tools(body):
    # Codex lists the tools of its newer models in an item of the input.
    items = [body, *body.get("input", [])]
    return any(item.get("tools") for item in items)


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _responses_call(call, number):
    """The shared dialect has neither namespaces nor free-form tools, and Codex uses both."""
    if isinstance(call.arguments, str):
        kind, key, event, text = "custom_tool_call", "input", "custom_tool_call_input", call.arguments
    else:
        kind, key, event = "function_call", "arguments", "function_call_arguments"
        text = json.dumps(call.arguments)
    item = {"type": kind, "id": f"item_{number}", "call_id": f"call_{number}", "name": call.name}
    if call.namespace:
        item["namespace"] = call.namespace
    done = item | {key: text, "status": "completed"}
    at = {"item_id": item["id"], "output_index": 0}
    response = {"id": f"reply_{number}", "object": "response"}
    events = [
        ("created", {"response": response | {"status": "in_progress", "output": []}}),
        ("output_item.added", {"output_index": 0, "item": item | {key: "", "status": "in_progress"}}),
        (f"{event}.delta", at | {"delta": text}),
        (f"{event}.done", at | {key: text}),
        ("output_item.done", {"output_index": 0, "item": done}),
        ("completed", {"response": response | {"status": "completed", "output": [done]}}),
    ]
    return [
        sse({"type": f"response.{name}", "sequence_number": place} | fields, f"response.{name}")
        for place, (name, fields) in enumerate(events)
    ]
