"""What providers refuse in a conversation: unpaired calls, empty turns and changed signed blocks."""

import hashlib
import json


def signature(*signed):
    """Valid base64. Anthropic's covers (earlier messages, thinking); Gemini's, (name, args) of a call."""
    return hashlib.sha256(json.dumps(signed, sort_keys=True).encode()).hexdigest()


def fault_in(request):
    """Why a provider would answer 400, or None."""
    path = request.path.partition("?")[0]
    check = next((check for ending, check in _CHECKS.items() if path.endswith(ending)), None)
    if check is None or request.method != "POST":
        return None
    try:
        return next(check(request.json), None)
    except (ValueError, LookupError, TypeError) as error:
        return f"malformed request: {error!r}"


def _unpaired(calls, results):
    if sorted(calls) != sorted(results):
        yield f"the calls {calls} have the results {results}"


def _chat(body):
    calls, results = [], []
    for message in body["messages"]:
        if message["role"] == "tool":
            results.append(message["tool_call_id"])
            if not isinstance(message["content"], str | list):
                yield "a tool message's content is neither text nor parts"
            continue
        yield from _unpaired(calls, results)
        calls, results = [call["id"] for call in message.get("tool_calls") or []], []
        if message.get("tool_calls") == []:
            yield "`tool_calls` is empty"
        if not calls and message.get("content") is None:
            yield "a message has neither content nor calls"
    yield from _unpaired(calls, results)


def _responses(body):
    items = [] if isinstance(body["input"], str) else body["input"]
    calls = [item["call_id"] for item in items if item.get("type") == "function_call"]
    outputs = [item for item in items if item.get("type") == "function_call_output"]
    if not all(isinstance(item["output"], str | list) for item in outputs):
        yield "a call's output is neither text nor parts"
    if not body.get("previous_response_id"):
        yield from _unpaired(calls, [item["call_id"] for item in outputs])


def _anthropic(body):
    calls = []
    for at, message in enumerate(body["messages"]):
        if not message["content"]:
            yield f"message {at} is empty"
        blocks = [] if isinstance(message["content"], str) else message["content"]
        yield from _unpaired(calls, [each["tool_use_id"] for each in blocks if each["type"] == "tool_result"])
        calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
        for block in blocks:
            if block["type"] == "text" and not block["text"]:
                yield f"message {at} has an empty text block"
            if block["type"] == "tool_use" and not isinstance(block["input"], dict):
                yield f"a call's input in message {at} is not an object"
            is_thinking = block["type"] == "thinking"
            if is_thinking and block["signature"] != signature(body["messages"][:at], block["thinking"]):
                yield f"the thinking in message {at}, or something before it, has changed"
    yield from _unpaired(calls, [])


def _gemini(body):
    calls = []
    for at, content in enumerate(body["contents"]):
        if not content["parts"]:
            yield f"content {at} has no parts"
        results = [part["functionResponse"] for part in content["parts"] if "functionResponse" in part]
        yield from _unpaired(calls, [result["name"] for result in results])
        if not all(isinstance(result["response"], dict) for result in results):
            yield f"a function's response in content {at} is not an object"
        parts = [part for part in content["parts"] if "functionCall" in part]
        calls = [part["functionCall"]["name"] for part in parts]
        for part in parts:
            expected = signature(part["functionCall"]["name"], part["functionCall"].get("args"))
            if part.get("thoughtSignature", expected) != expected:
                yield f"a signed call in content {at} has changed"
    yield from _unpaired(calls, [])


def _interactions(body):
    steps = body["input"] if isinstance(body.get("input"), list) else []
    if not body.get("previous_interaction_id"):
        calls = [step["id"] for step in steps if step.get("type") == "function_call"]
        yield from _unpaired(
            calls, [step["call_id"] for step in steps if step.get("type") == "function_result"]
        )


_CHECKS = {
    "/interactions": _interactions,
    "/chat/completions": _chat,
    "/responses": _responses,
    "/v1/messages": _anthropic,
    ":generateContent": _gemini,
    ":streamGenerateContent": _gemini,
}
