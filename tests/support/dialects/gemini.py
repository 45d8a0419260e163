"""Gemini's generateContent."""

from support.dialects.scenario import MODEL, Answer, Call, Parts
from support.dialects.text import Raw, dumps, is_object, loads, pieces, read_sse, sse

NAME = "gemini"
PLAIN_STOP = "STOP"
RESULT_KEY = "output"
"""A function's response is an object, so any other result goes under this key."""


def path(streamed=False):
    return f"/v1beta/models/{MODEL}:" + ("streamGenerateContent?alt=sse" if streamed else "generateContent")


def can_express(scenario):
    calls = scenario.calls + [past.call for past in scenario.results]
    has_parts = any(isinstance(past.content, Parts) for past in scenario.results)
    return all(is_object(call.arguments) for call in calls) and not has_parts


def _said(role, text, calls=()):
    parts = [
        {"functionCall": {"id": call.id, "name": call.name, "args": Raw(call.arguments)}} for call in calls
    ]
    return {"role": role, "parts": ([{"text": text}] if text or not calls else []) + parts}


def request(scenario, streamed=False):
    contents = [_said("user", scenario.user)]
    for result in scenario.results:
        value = result.content if isinstance(result.content, dict) else {RESULT_KEY: result.content}
        part = {"functionResponse": {"id": result.call.id, "name": result.call.name, "response": value}}
        contents += [_said("model", result.said, [result.call]), {"role": "user", "parts": [part]}]
    for said, answered in scenario.later:
        contents += [_said("model", said), _said("user", answered)]
    body = {"contents": contents}
    if scenario.system:
        body["systemInstruction"] = _said("user", scenario.system)
    if scenario.tools:
        declarations = [
            {"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.schema}
            for tool in scenario.tools
        ]
        body["tools"] = [{"functionDeclarations": declarations}]
    return dumps(body)


def _envelope(text, calls=(), last=False):
    candidate = {"content": _said("model", text, calls), "index": 0} | (
        {"finishReason": "STOP"} if last else {}
    )
    usage = {"promptTokenCount": 11} | ({"candidatesTokenCount": 7, "totalTokenCount": 18} if last else {})
    return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": MODEL, "responseId": "r1"}


def response(scenario):
    return dumps(_envelope(scenario.text, scenario.calls, last=True))


def stream(scenario):
    chunks = [_envelope(piece) for piece in pieces(scenario.text)]
    chunks += [_envelope("", [call]) for call in scenario.calls]
    return [sse(chunk).replace("\n", "\r\n") for chunk in [*chunks, _envelope("", last=True)]]


def _read(bodies):
    answer = Answer()
    for body in bodies:
        if body.get("error"):
            answer.error = body["error"]["message"]
            break
        for candidate in body.get("candidates", []):
            answer.stop = candidate.get("finishReason", answer.stop)
            for part in candidate.get("content", {}).get("parts", []):
                answer.text += "" if part.get("thought") else part.get("text", "")
                if call := part.get("functionCall"):
                    answer.calls.append(Call(call["name"], dumps(call.get("args", {})), call.get("id", "")))
    return answer


def read_response(text):
    body = loads(text)
    return _read(body if isinstance(body, list) else [body])


def read_stream(text):
    """The SDK takes any line that is neither blank nor data as part of an error body."""
    stray = "".join(line for line in text.split("\n") if line.strip() and not line.startswith("data:"))
    return _read([loads(data) for _, data in read_sse(text)] + ([loads(stray)] if stray else []))
