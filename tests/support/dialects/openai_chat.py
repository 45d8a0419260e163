"""OpenAI Chat Completions."""

from support.dialects.scenario import MODEL, Answer, Call
from support.dialects.text import dumps, loads, pieces, read_sse, sse

NAME = "openai-chat"
PLAIN_STOP = "stop"
_USAGE = {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18}


def path(streamed=False):
    return "/v1/chat/completions"


def can_express(scenario):
    return True


def _assistant(text, calls):
    message = {"role": "assistant", "content": text or (None if calls else "")}
    if calls:
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in calls
        ]
    return message


def request(scenario, streamed=False):
    messages = [{"role": "system", "content": scenario.system}] if scenario.system else []
    messages.append({"role": "user", "content": scenario.user})
    for result in scenario.results:
        messages.append(_assistant(result.said, [result.call]))
        messages.append(
            {"role": "tool", "tool_call_id": result.call.id, "content": result.text_or_parts("text")}
        )
    for said, answered in scenario.later:
        messages += [_assistant(said, []), {"role": "user", "content": answered}]
    body = {"model": MODEL, "messages": messages}
    if scenario.tools:
        body["tools"] = [
            {
                "type": "function",
                "function": {"name": tool.name, "description": tool.description, "parameters": tool.schema},
            }
            for tool in scenario.tools
        ]
    return dumps(body | ({"stream": True} if streamed else {}))


def _envelope(kind, choices):
    return {"id": "chatcmpl-1", "object": kind, "created": 1700000000, "model": MODEL, "choices": choices}


def _stop(scenario):
    return "tool_calls" if scenario.calls else PLAIN_STOP


def response(scenario):
    message = _assistant(scenario.text, scenario.calls)
    choice = {"index": 0, "message": message, "finish_reason": _stop(scenario)}
    return dumps(_envelope("chat.completion", [choice]) | {"usage": _USAGE})


def chunk(delta, finish_reason=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return sse(_envelope("chat.completion.chunk", [choice]))


def stream(scenario):
    events = [chunk({"role": "assistant", "content": ""})]
    events += [chunk({"content": piece}) for piece in pieces(scenario.text)]
    for index, call in enumerate(scenario.calls):
        first = {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": ""}}
        deltas = [first, *({"function": {"arguments": piece}} for piece in pieces(call.arguments))]
        events += [chunk({"tool_calls": [{"index": index} | delta]}) for delta in deltas]
    usage = sse(_envelope("chat.completion.chunk", []) | {"usage": _USAGE})
    return [*events, chunk({}, _stop(scenario)), usage, sse("[DONE]")]


def read_response(text):
    body = loads(text)
    if body.get("error"):
        return Answer(error=body["error"]["message"])
    answer = Answer()
    for choice in body["choices"]:
        message, answer.stop = choice["message"], choice["finish_reason"]
        answer.text += message.get("content") or ""
        for call in message.get("tool_calls") or []:
            answer.calls.append(
                Call(call["function"]["name"], call["function"].get("arguments", ""), call["id"])
            )
        if legacy := message.get("function_call"):
            answer.calls.append(Call(legacy["name"], legacy["arguments"], ""))
    return answer


def read_stream(text):
    """As the SDK's accumulator does: a delta needs its index, and every string is appended."""
    answer, calls = Answer(), {}
    for _, data in read_sse(text):
        if data == "[DONE]":
            break
        body = loads(data)
        if body.get("error"):
            answer.error = body["error"]["message"]
            break
        for choice in body["choices"]:
            delta, answer.stop = choice["delta"], choice.get("finish_reason") or answer.stop
            answer.text += delta.get("content") or ""
            legacy = (
                [{"index": None, "function": delta["function_call"]}] if delta.get("function_call") else []
            )
            for part in (delta.get("tool_calls") or []) + legacy:
                call = calls.setdefault((choice["index"], part["index"]), Call("", "", ""))
                call.id += part.get("id") or ""
                call.name += part.get("function", {}).get("name") or ""
                call.arguments += part.get("function", {}).get("arguments") or ""
    answer.calls = list(calls.values())
    return answer
