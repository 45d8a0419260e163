"""One conversation in each official SDK, with retries on. Each keeps its history as the SDK's docs do."""

import json
from collections import defaultdict
from functools import cache

import anthropic
import openai
from google import genai
from google.genai import _interactions_errors, errors, types

from support import dialects
from support.dialects import Answer, Call
from support.dialects.scenario import MODEL

API_KEY = "key-of-the-provider"


@cache
def openai_client(url):
    return openai.OpenAI(base_url=f"{url}/v1", api_key=API_KEY, timeout=30)


@cache
def anthropic_client(url):
    return anthropic.Anthropic(base_url=url, api_key=API_KEY, timeout=30)


@cache
def gemini_client(url):
    options = types.HttpOptions(
        base_url=url, timeout=30_000, retry_options=types.HttpRetryOptions(attempts=3)
    )
    return genai.Client(vertexai=False, api_key=API_KEY, http_options=options)


class Conversation:
    def __init__(self, gateway, streamed):
        self.url = gateway.url
        self.streamed = streamed
        self.history = []
        self.output_tokens = None

    def say(self, text):
        self.history.append({"role": "user", "content": text})
        return self.next_turn()

    def answer(self, call, content):
        self.history.append(self.result(call, content))
        return self.next_turn()


class Chat(Conversation):
    dialect = dialects.openai_chat
    error = openai.APIError

    def result(self, call, content):
        return {"role": "tool", "tool_call_id": call.id, "content": json.dumps(content)}

    def next_turn(self):
        completions = openai_client(self.url).chat.completions
        if self.streamed:
            with completions.stream(model=MODEL, messages=self.history) as stream:
                completion = stream.get_final_completion()
        else:
            completion = completions.create(model=MODEL, messages=self.history)
        (choice,) = completion.choices
        self.history.append(choice.message.to_dict(exclude_none=True))
        self.output_tokens = completion.usage.completion_tokens
        calls = choice.message.tool_calls or []
        calls = [Call(call.function.name, call.function.arguments, call.id) for call in calls]
        return Answer(choice.message.content, calls, choice.finish_reason)


class Responses(Conversation):
    dialect = dialects.openai_responses
    error = openai.APIError

    def result(self, call, content):
        return {"type": "function_call_output", "call_id": call.id, "output": json.dumps(content)}

    def create(self, **request):
        responses = openai_client(self.url).responses
        if not self.streamed:
            return responses.create(model=MODEL, **request)
        with responses.stream(model=MODEL, **request) as stream:
            return stream.get_final_response()

    def next_turn(self):
        response = self.create(input=self.history)
        self.history += response.output
        self.output_tokens = response.usage.output_tokens
        calls = [item for item in response.output if item.type == "function_call"]
        calls = [Call(item.name, item.arguments, item.call_id) for item in calls]
        return Answer(response.output_text, calls, response.status)


class Anthropic(Conversation):
    dialect = dialects.anthropic
    error = anthropic.APIStatusError

    def result(self, call, content):
        text = {"type": "text", "text": json.dumps(content), "cache_control": {"type": "ephemeral"}}
        return {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": call.id, "content": [text]}],
        }

    def next_turn(self):
        messages = anthropic_client(self.url).messages
        request = {"model": MODEL, "max_tokens": 1024, "messages": self.history}
        if self.streamed:
            with messages.stream(**request) as stream:
                message = stream.get_final_message()
        else:
            message = messages.create(**request)
        self.history.append({"role": "assistant", "content": message.content})
        self.output_tokens = message.usage.output_tokens
        calls = [
            Call(block.name, block.input, block.id) for block in message.content if block.type == "tool_use"
        ]
        text = "".join(block.text for block in message.content if block.type == "text")
        return Answer(text, calls, message.stop_reason)


class Gemini(Conversation):
    dialect = dialects.gemini
    error = errors.ClientError

    def say(self, text):
        self.history.append(types.UserContent(text))
        return self.next_turn()

    def result(self, call, content):
        response = types.FunctionResponse(id=call.id, name=call.name, response=content)
        return types.Content(role="user", parts=[types.Part(function_response=response)])

    def next_turn(self):
        models = gemini_client(self.url).models
        request = {"model": MODEL, "contents": self.history}
        if self.streamed:
            chunks = list(models.generate_content_stream(**request))
        else:
            chunks = [models.generate_content(**request)]
        candidates = [candidate for chunk in chunks for candidate in chunk.candidates or []]
        parts = [part for candidate in candidates for part in candidate.content.parts or []]
        self.history.append(types.Content(role="model", parts=parts))
        self.output_tokens = chunks[-1].usage_metadata.candidates_token_count
        calls = [Call(call.name, call.args, call.id) for part in parts if (call := part.function_call)]
        return Answer("".join(part.text or "" for part in parts), calls, candidates[-1].finish_reason.value)


class StreamedError(Exception):
    """Google's SDK hands an interaction's error event to the caller, and doesn't raise."""


class Interactions(Conversation):
    dialect = dialects.gemini_interactions
    error = (_interactions_errors.APIStatusError, StreamedError)
    previous = None

    def say(self, text):
        self.history.append({"type": "user_input", "content": [{"type": "text", "text": text}]})
        return self.next_turn()

    def result(self, call, content):
        return {"type": "function_result", "call_id": call.id, "name": call.name, "result": content}

    def next_turn(self):
        return self._create(input=self.history, store=False)

    def go_on(self, new):
        """Sends only what is new, and leaves the history to the provider."""
        return self._create(input=new, **{"previous_interaction_id": self.previous} if self.previous else {})

    def _create(self, **request):
        reply = gemini_client(self.url).interactions.create(model=MODEL, stream=self.streamed, **request)
        interaction, steps = (
            _assembled(reply) if self.streamed else (reply, reply.model_dump(exclude_none=True)["steps"])
        )
        self.previous, self.output_tokens = interaction.id, interaction.usage.total_output_tokens
        self.history += steps
        calls = [Call(each["name"], each["arguments"], each["id"]) for each in steps if "arguments" in each]
        text = "".join(part["text"] for step in steps for part in step.get("content", []))
        return Answer(text, calls, interaction.status)


def _assembled(events):
    steps, pieces = {}, defaultdict(str)
    for event in events:
        if event.event_type == "error":
            raise StreamedError(event.error.message)
        if event.event_type == "step.start":
            steps[event.index] = event.step.model_dump(exclude_none=True)
        elif event.event_type == "step.delta":
            pieces[event.index] += event.delta.text if event.delta.type == "text" else event.delta.arguments
    for index, step in steps.items():
        if step["type"] == "function_call":
            step["arguments"] = json.loads(pieces[index])
        else:
            step["content"] = [{"type": "text", "text": pieces[index]}]
    return event.interaction, list(steps.values())


SDKS = [Chat, Responses, Anthropic, Gemini, Interactions]
