"""MCP's JSON-RPC. An exchange is one call with its result, or the list of tools. It has no conversation."""

from support.dialects.scenario import Answer, Call
from support.dialects.text import Raw, dumps, is_object, loads, read_sse, sse

NAME = "mcp"
PLAIN_STOP = None


def path(streamed=False):
    return "/mcp"


def _calls(scenario):
    return scenario.calls + [past.call for past in scenario.results]


def can_express(scenario):
    calls = _calls(scenario)
    return len(calls) + bool(scenario.tools) == 1 and all(is_object(call.arguments) for call in calls)


def _message(scenario, **fields):
    return {"jsonrpc": "2.0", "id": next((call.id for call in _calls(scenario)), "list_1")} | fields


def request(scenario, streamed=False):
    if scenario.tools:
        return dumps(_message(scenario, method="tools/list"))
    (call,) = _calls(scenario)
    params = {"name": call.name, "arguments": Raw(call.arguments)}
    return dumps(_message(scenario, method="tools/call", params=params))


def response(scenario):
    if scenario.tools:
        tools = [
            {"name": tool.name, "description": tool.description, "inputSchema": tool.schema}
            for tool in scenario.tools
        ]
        return dumps(_message(scenario, result={"tools": tools}))
    content = scenario.results[0].text_or_parts("text") if scenario.results else scenario.text
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return dumps(_message(scenario, result={"content": parts, "isError": False}))


def stream(scenario):
    return [sse(response(scenario), "message")]


def read_calls(request_text):
    """The calls that a server would run."""
    body = loads(request_text)
    calls = [
        each for each in (body if isinstance(body, list) else [body]) if each.get("method") == "tools/call"
    ]
    return [
        Call(each["params"]["name"], dumps(each["params"].get("arguments", {})), each["id"]) for each in calls
    ]


def _read(messages):
    answer = Answer()
    for message in messages:
        answer.error = message.get("error", {}).get("message", answer.error)
        answer.text += "".join(part.get("text", "") for part in message.get("result", {}).get("content", []))
    return answer


def read_response(text):
    body = loads(text)
    return _read(body if isinstance(body, list) else [body])


def read_stream(text):
    return _read(loads(data) for _, data in read_sse(text) if data)
