"""Anthropic Messages."""

from support.dialects.scenario import MODEL, Answer, Call
from support.dialects.text import Raw, dumps, is_object, loads, pieces, read_sse, sse

NAME = "anthropic"
PLAIN_STOP = "end_turn"


def path(streamed=False):
    return "/v1/messages"


def can_express(scenario):
    return all(
        is_object(call.arguments) for call in scenario.calls + [past.call for past in scenario.results]
    )


def _blocks(text, calls):
    uses = [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": Raw(call.arguments)} for call in calls
    ]
    return ([{"type": "text", "text": text}] if text else []) + uses


def request(scenario, streamed=False):
    messages = [{"role": "user", "content": scenario.user}]
    for result in scenario.results:
        block = {
            "type": "tool_result",
            "tool_use_id": result.call.id,
            "content": result.text_or_parts("text"),
        }
        messages.append({"role": "assistant", "content": _blocks(result.said, [result.call])})
        messages.append({"role": "user", "content": [block]})
    for said, answered in scenario.later:
        messages += [{"role": "assistant", "content": said}, {"role": "user", "content": answered}]
    body = {"model": MODEL, "max_tokens": 1024, "messages": messages}
    if scenario.system:
        body["system"] = scenario.system
    if scenario.tools:
        body["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
            for tool in scenario.tools
        ]
    return dumps(body | ({"stream": True} if streamed else {}))


def _message(scenario, content, stop_reason):
    return {
        "id": scenario.reply_id or "msg_1",
        "type": "message",
        "role": "assistant",
        "model": MODEL,
        "content": content,
        "stop_reason": stop_reason,
        "stop_sequence": None,
        "usage": {"input_tokens": 11, "output_tokens": 7},
    }


def _stop(scenario):
    if scenario.is_paused:
        return "pause_turn"
    return "tool_use" if scenario.calls else PLAIN_STOP


def response(scenario):
    return dumps(_message(scenario, _blocks(scenario.text, scenario.calls), _stop(scenario)))


def stream(scenario):
    events = [("message_start", {"message": _message(scenario, [], None)})]
    for index, block in enumerate(_blocks(scenario.text, scenario.calls)):
        if block["type"] == "text":
            empty, deltas = (
                {"text": ""},
                [{"type": "text_delta", "text": each} for each in pieces(block["text"])],
            )
        else:
            parts = ["", *pieces(block["input"].text)]
            empty, deltas = (
                {"input": {}},
                [{"type": "input_json_delta", "partial_json": each} for each in parts],
            )
        events.append(("content_block_start", {"index": index, "content_block": block | empty}))
        events += [("content_block_delta", {"index": index, "delta": delta}) for delta in deltas]
        events.append(("content_block_stop", {"index": index}))
    stop = {"stop_reason": _stop(scenario), "stop_sequence": None}
    events += [("message_delta", {"delta": stop, "usage": {"output_tokens": 7}}), ("message_stop", {})]
    return [sse({"type": kind} | fields, kind) for kind, fields in events]


def _read_blocks(blocks, stop, error=None):
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    uses = [block for block in blocks if block["type"] == "tool_use"]
    calls = [Call(use["name"], use.get("partial_json") or dumps(use["input"]), use["id"]) for use in uses]
    return Answer(text, calls, stop, error)


def read_response(text):
    body = loads(text)
    if body.get("type") == "error":
        return Answer(error=body["error"]["message"])
    return _read_blocks(body["content"], body.get("stop_reason"))


def read_stream(text):
    """As the SDK does, this goes by each event's name, appends blocks and finds them by index."""
    blocks, stop = [], None
    for name, data in read_sse(text):
        event = loads(data)
        if name == "error":
            return _read_blocks(blocks, stop, event["error"]["message"])
        if name == "message_start":
            blocks += event["message"]["content"]
        elif name == "content_block_start":
            assert event["index"] == len(blocks), "a block's index is not its place"
            blocks.append(event["content_block"])
        elif name == "content_block_delta":
            block = blocks[event["index"]]
            for key in event["delta"].keys() & {"text", "partial_json"}:
                block[key] = block.get(key, "") + event["delta"][key]
        elif name == "message_delta":
            stop = event["delta"]["stop_reason"]
    return _read_blocks(blocks, stop)
