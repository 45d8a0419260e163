"""Clients send their whole history to have it counted, so a mask must hold there too."""

import json

import httpx
import pytest

from support.dialects import Call, Result, Scenario, anthropic, gemini, openai_responses
from support.mocks import MockServer, Reply
from support.process import serve

SCENARIO = Scenario(results=[Result(Call("get_customer"), {"id": "A123456789"})])


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/messages/count_tokens", anthropic.request(SCENARIO)),
        ("/v1/responses/input_tokens", openai_responses.request(SCENARIO)),
        ("/v1beta/models/m:countTokens", gemini.request(SCENARIO)),
        (
            "/v1beta/models/m:countTokens",
            json.dumps({"generateContentRequest": json.loads(gemini.request(SCENARIO))}),
        ),
    ],
    ids=["anthropic", "responses", "gemini", "wrapped gemini"],
)
def test_a_count_is_masked_and_its_answer_passes(path, body):
    with (
        MockServer(Reply.json({"input_tokens": 9})) as provider,
        serve("mask: [tw_id]", provider.url) as gateway,
    ):
        assert httpx.post(gateway.url + path, content=body, trust_env=False).json() == {"input_tokens": 9}
        (sent,) = (request.body.decode() for request in provider.requests)
    assert "MASKED_TW_ID_" in sent and "A123456789" not in sent
