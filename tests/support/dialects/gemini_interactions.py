"""Gemini's Interactions API."""

from support.dialects.scenario import MODEL, Answer, Call
from support.dialects.text import Raw, dumps, is_object, loads, pieces, read_sse, sse

NAME = "gemini-interactions"
PLAIN_STOP = "completed"
_USAGE = {"total_input_tokens": 11, "total_output_tokens": 7, "total_tokens": 18}


def path(streamed=False):
    return "/v1beta/interactions"


def can_express(scenario):
    calls = scenario.calls + [past.call for past in scenario.results]
    return all(is_object(call.arguments) for call in calls)


def _said(kind, text):
    return {"type": kind, "content": [{"type": "text", "text": text}]}


def _call(call):
    return {"type": "function_call", "id": call.id, "name": call.name, "arguments": Raw(call.arguments)}


def _model_steps(text, calls):
    return ([_said("model_output", text)] if text else []) + [_call(call) for call in calls]


def request(scenario, streamed=False):
    steps = [_said("user_input", scenario.user)]
    for result in scenario.results:
        answer = {"type": "function_result", "call_id": result.call.id, "name": result.call.name}
        steps += [
            *_model_steps(result.said, [result.call]),
            answer | {"result": result.text_or_parts("text")},
        ]
    for said, answered in scenario.later:
        steps += [_said("model_output", said), _said("user_input", answered)]
    body = {"model": MODEL, "input": steps}
    if scenario.system:
        body["system_instruction"] = scenario.system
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


def _envelope(scenario, status):
    return {"id": scenario.reply_id or "int_1", "object": "interaction", "model": MODEL, "status": status}


def _finished(scenario):
    return _envelope(scenario, "requires_action" if scenario.calls else "completed") | {"usage": _USAGE}


def response(scenario):
    return dumps(_finished(scenario) | {"steps": _model_steps(scenario.text, scenario.calls)})


def _step_events(index, step):
    if step["type"] == "function_call":
        start = step | {"arguments": {}}
        deltas = [{"type": "arguments_delta", "arguments": piece} for piece in pieces(step["arguments"].text)]
    else:
        start = {"type": step["type"]}
        deltas = [{"type": "text", "text": piece} for piece in pieces(step["content"][0]["text"])]
    yield "step.start", {"index": index, "step": start}
    yield from (("step.delta", {"index": index, "delta": delta}) for delta in deltas)
    yield "step.stop", {"index": index}


def stream(scenario):
    begun = _envelope(scenario, "in_progress")
    events = [
        ("interaction.created", {"interaction": begun}),
        ("interaction.status_update", {"interaction_id": begun["id"], "status": "in_progress"}),
    ]
    for index, step in enumerate(_model_steps(scenario.text, scenario.calls)):
        events += _step_events(index, step)
    events.append(("interaction.completed", {"interaction": _finished(scenario)}))
    return [sse(fields | {"event_type": kind}, kind) for kind, fields in events] + [sse("[DONE]", "done")]


def _read_steps(steps):
    answer = Answer()
    for step in steps:
        if step["type"] == "model_output":
            answer.text += "".join(part.get("text", "") for part in step.get("content", []))
        elif step["type"] == "function_call":
            answer.calls.append(Call(step["name"], step["arguments"] or "{}", step["id"]))
    return answer


def read_response(text):
    body = loads(text)
    if body.get("error"):
        return Answer(error=body["error"]["message"])
    answer = _read_steps(body.get("steps", []))
    answer.stop = body.get("status")
    return answer


def read_stream(text):
    """As ADK does, which takes a call's arguments from its deltas alone."""
    steps, stop, error = [], None, None
    for event in (loads(data) for _, data in read_sse(text) if data != "[DONE]"):
        if event["event_type"] == "step.start":
            assert event["index"] == len(steps), "a client may append steps, and then find them by index"
            steps.append({"content": []} | event["step"] | {"arguments": ""})
        elif event["event_type"] == "step.delta" and event["delta"]["type"] == "arguments_delta":
            steps[event["index"]]["arguments"] += event["delta"]["arguments"]
        elif event["event_type"] == "step.delta":
            steps[event["index"]]["content"].append(event["delta"])
        elif event["event_type"] == "interaction.completed":
            stop = event["interaction"]["status"]
        elif event["event_type"] == "error":
            error = event["error"]["message"]
    answer = _read_steps(steps)
    answer.stop, answer.error = stop, error
    return answer
