"""OpenAI Responses."""

from support.dialects.scenario import MODEL, Answer, Call
from support.dialects.text import dumps, loads, pieces, read_sse, sse

NAME = "openai-responses"
PLAIN_STOP = "completed"
_USAGE = {
    "input_tokens": 11,
    "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
    "output_tokens": 7,
    "output_tokens_details": {"reasoning_tokens": 0},
    "total_tokens": 18,
}


def path(streamed=False):
    return "/v1/responses"


def can_express(scenario):
    return True


def _call(call):
    return {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}


def request(scenario, streamed=False):
    items = [{"role": "user", "content": scenario.user}]
    for result in scenario.results:
        items += [{"role": "assistant", "content": result.said}] if result.said else []
        output = result.text_or_parts("input_text")
        items += [
            _call(result.call),
            {"type": "function_call_output", "call_id": result.call.id, "output": output},
        ]
    for said, answered in scenario.later:
        items += [{"role": "assistant", "content": said}, {"role": "user", "content": answered}]
    body = {"model": MODEL, "input": items} | ({"instructions": scenario.system} if scenario.system else {})
    if scenario.tools:
        body["tools"] = [
            {
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.schema,
            }
            for tool in scenario.tools
        ]
    return dumps(body | ({"stream": True} if streamed else {}))


def _output(scenario):
    part = {"type": "output_text", "text": scenario.text, "annotations": []}
    message = {
        "type": "message",
        "id": "msg_1",
        "role": "assistant",
        "status": "completed",
        "content": [part],
    }
    calls = [
        _call(call) | {"id": f"fc_{at}", "status": "completed"} for at, call in enumerate(scenario.calls)
    ]
    return ([message] if scenario.text else []) + calls


def _envelope(scenario, status, output):
    return {
        "id": scenario.reply_id or "resp_1",
        "object": "response",
        "created_at": 1700000000,
        "model": MODEL,
        "status": status,
        "error": None,
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": _USAGE if status == "completed" else None,
    } | ({"conversation": {"id": scenario.conversation}} if scenario.conversation else {})


def response(scenario):
    return dumps(_envelope(scenario, "completed", _output(scenario)))


def _item_events(index, item):
    at = {"item_id": item["id"], "output_index": index}
    empty = {"content": []} if item["type"] == "message" else {"arguments": ""}
    yield "output_item.added", {"output_index": index, "item": item | empty | {"status": "in_progress"}}
    if item["type"] == "message":
        part, at = item["content"][0], at | {"content_index": 0}
        yield "content_part.added", at | {"part": part | {"text": ""}}
        for piece in pieces(part["text"]):
            yield "output_text.delta", at | {"delta": piece, "logprobs": []}
        yield "output_text.done", at | {"text": part["text"], "logprobs": []}
        yield "content_part.done", at | {"part": part}
    else:
        for piece in pieces(item["arguments"]):
            yield "function_call_arguments.delta", at | {"delta": piece}
        yield "function_call_arguments.done", at | {"name": item["name"], "arguments": item["arguments"]}
    yield "output_item.done", {"output_index": index, "item": item}


def stream(scenario):
    output = _output(scenario)
    begun = {"response": _envelope(scenario, "in_progress", [])}
    events = [("created", begun), ("in_progress", begun)]
    events += [event for index, item in enumerate(output) for event in _item_events(index, item)]
    events.append(("completed", {"response": _envelope(scenario, "completed", output)}))
    return [
        sse({"type": f"response.{kind}", "sequence_number": number} | fields, f"response.{kind}")
        for number, (kind, fields) in enumerate(events)
    ]


def _read_output(items):
    answer = Answer()
    for item in items:
        if item["type"] == "message":
            answer.text += "".join(part.get("text", "") for part in item["content"])
        elif "call_id" in item:
            arguments = item.get("arguments", item.get("input", item.get("action", "")))
            answer.calls.append(Call(item.get("name", item["type"]), arguments, item["call_id"]))
    return answer


def read_response(text):
    body = loads(text)
    if body.get("error"):
        return Answer(error=body["error"]["message"])
    answer = _read_output(body["output"])
    answer.stop = body.get("status")
    return answer


def read_stream(text):
    """Clients read the deltas, the finished items or the final response, so all three must agree."""
    built, finished, final, error = [], [], None, None
    ids = set()
    for _, data in read_sse(text):
        event = loads(data)
        kind = event["type"].removeprefix("response.")
        ids |= {event["response"]["id"]} if "response" in event else set()
        assert len(ids) <= 1, "the SDK refuses a response whose id changes"
        if kind == "output_item.added":
            assert event["output_index"] == len(built), "the SDK appends items, and then finds them by index"
            built.append(event["item"])
        elif kind == "content_part.added":
            built[event["output_index"]]["content"].append(event["part"])
        elif kind == "output_text.delta":
            built[event["output_index"]]["content"][event["content_index"]]["text"] += event["delta"]
        elif kind == "function_call_arguments.delta":
            built[event["output_index"]]["arguments"] += event["delta"]
        elif kind == "custom_tool_call_input.delta":
            built[event["output_index"]]["input"] += event["delta"]
        elif kind == "output_item.done":
            finished.append(event["item"])
        elif kind in ("completed", "incomplete"):
            final = event["response"]
        elif kind in ("failed", "error"):
            error = (event.get("response", event).get("error") or event)["message"]
    answer = _read_output(built)
    if final:
        assert answer == _read_output(finished) == _read_output(final["output"]), "the stream's copies differ"
        answer.stop = final["status"]
    answer.error = error
    return answer
