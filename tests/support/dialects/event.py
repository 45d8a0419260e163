"""Toolrail's own dialect: one call, result or description, as a host inside an agent hands it over."""

from support.dialects import openai_chat
from support.dialects.scenario import Parts
from support.dialects.text import Raw, dumps, is_object

NAME = "event"


def can_express(scenario):
    if scenario.calls:
        return len(scenario.calls) == 1
    has_parts = any(isinstance(past.content, Parts) for past in scenario.results)
    return len(scenario.results) + len(scenario.tools) == 1 and not has_parts


def request(scenario, streamed=False):
    if scenario.calls:
        (call,) = scenario.calls
        arguments = Raw(call.arguments) if is_object(call.arguments) else call.arguments
        history = {"dialect": openai_chat.NAME, "request": Raw(openai_chat.request(scenario))}
        return dumps(
            {"event": "tool_call", "tool": call.name, "call_id": call.id, "arguments": arguments} | history
        )
    if scenario.results:
        call, content = scenario.results[0].call, scenario.results[0].content
        return dumps({"event": "tool_result", "tool": call.name, "call_id": call.id, "content": content})
    (tool,) = scenario.tools
    content = {"description": tool.description, "parameters": tool.schema}
    return dumps({"event": "tool_description", "tool": tool.name, "content": content})
