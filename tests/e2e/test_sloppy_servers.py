"""Streams that are not quite as documented, read with the official SDKs."""

import json
from pathlib import Path

import openai
import pytest
from google.genai import errors

from e2e.scenario import REFUSED, SAID, SMALL, TASK, transfer
from e2e.sdks import Gemini, Responses, gemini_client, openai_client
from support.dialects import Scenario, openai_responses
from support.dialects.scenario import MODEL
from support.mocks import Reply

LLAMA_CPP = (Path(__file__).parent / "recorded/llama_cpp_call.sse").read_text()
"""Recorded from `llama-server` at commit 3c585b3. Its events have no `output_index`, and its call no `id`."""


def events_from(gateway):
    return list(openai_client(gateway.url).responses.create(model=MODEL, input=TASK, stream=True))


def test_a_call_from_llama_cpp_arrives_whole(gateway, provider):
    provider.script(Reply.stream(LLAMA_CPP))
    *_, delta, _, done, completed = events_from(gateway)
    assert done.item == completed.response.output[0]
    assert (delta.item_id, delta.delta, done.item.arguments) == (done.item.call_id, *['{"amount": 900}'] * 2)


def test_a_call_from_llama_cpp_is_checked(gateway, provider):
    provider.script(Reply.stream(LLAMA_CPP.replace(": 900", ": 900000").replace('" 9"', '" 9000"')))
    with pytest.raises(openai.APIError, match="above the limit"):
        events_from(gateway)


def test_a_call_to_which_vllm_gives_a_second_id_has_only_one(gateway, provider):
    *events, last = openai_responses.stream(Scenario(text=SAID, calls=[payment := transfer(SMALL)]))
    provider.script(
        *[Reply.stream([*events, last.replace(payment.id, "call_new").replace("fc_0", "fc_9")])] * 2
    )
    assert payment.id not in str(events_from(gateway))
    assert [each.id for each in Responses(gateway, streamed=True).say(TASK).calls] == ["call_new"]


@pytest.mark.parametrize("calls", [[], [transfer(REFUSED)]], ids=["after text", "after a call"])
@pytest.mark.parametrize("indent", [None, 2])
def test_geminis_bare_error_keeps_its_status(gateway, provider, calls, indent):
    error = {"error": {"code": 503, "message": "The model is overloaded.", "status": "UNAVAILABLE"}}
    chunks = Gemini.dialect.stream(Scenario(text=SAID, calls=calls))[:-1]
    provider.script(Reply.stream([*chunks, json.dumps(error, indent=indent) + "\n"]))
    with pytest.raises(errors.ServerError, match="overloaded") as raised:
        list(gemini_client(gateway.url).models.generate_content_stream(model=MODEL, contents=TASK))
    assert raised.value.code == 503
