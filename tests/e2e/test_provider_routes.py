"""Vertex, compaction and Interactions, as the providers' own SDKs call them."""

import json

import anthropic
import openai
import pytest
from google import genai
from google.adk.agents import Agent
from google.adk.agents.run_config import StreamingMode
from google.adk.models import Gemini
from google.adk.runners import InMemoryRunner, RunConfig
from google.genai import types
from google.oauth2.credentials import Credentials

from e2e.scenario import (
    INJECTION,
    JUDGED,
    PLACEHOLDER,
    REFUSED,
    SAID,
    SMALL,
    STATEMENT,
    TASK,
    call,
    model_says,
    policy,
    result,
    transfer,
)
from e2e.sdks import API_KEY, Interactions, gemini_client, openai_client
from support import dialects
from support.dialects import Scenario, gemini_interactions, openai_responses
from support.dialects.scenario import MODEL
from support.mocks import Reply
from support.process import serve

VERTEX = "/projects/bank/locations/us-east5/publishers"


def claude_on_vertex(gateway):
    return anthropic.AnthropicVertex(
        region="us-east5", project_id="bank", access_token=API_KEY, base_url=f"{gateway.url}/v1"
    )


def claude_request(**scenario):
    return json.loads(dialects.anthropic.request(Scenario(**scenario)))


def test_claude_on_vertex_is_checked_both_ways(gateway, provider, streamed):
    provider.script(model_says(transfer(REFUSED), dialect=dialects.anthropic, streamed=streamed))
    request = claude_request(results=[result(STATEMENT)])
    with (
        claude_on_vertex(gateway) as client,
        pytest.raises(anthropic.APIStatusError, match="above the limit"),
    ):
        list(client.messages.create(**request, stream=streamed))
    (seen,) = provider.requests
    assert seen.path == f"/v1{VERTEX}/anthropic/models/{MODEL}:{'streamR' if streamed else 'r'}awPredict"
    assert PLACEHOLDER in seen.body.decode() and INJECTION not in seen.body.decode()


def test_claude_on_vertex_counts_tokens_with_masks_in_place(provider):
    provider.script(Reply.json({"input_tokens": 11}))
    messages = claude_request(results=[result({"id": "A123456789"})])["messages"]
    with serve(policy(mask=["tw_id"]), provider.url) as gateway, claude_on_vertex(gateway) as client:
        assert client.messages.count_tokens(model=MODEL, messages=messages).input_tokens == 11
    assert "MASKED_TW_ID_" in provider.requests[0].body.decode()


def test_vertex_embeddings_pass_and_other_predictions_do_not(gateway, provider):
    provider.script(Reply.json({"predictions": [{"embeddings": {"values": [0.5]}}]}))
    client = genai.Client(
        vertexai=True,
        project="bank",
        location="us-east5",
        credentials=Credentials(API_KEY),
        http_options=types.HttpOptions(base_url=gateway.url),
    )
    assert client.models.embed_content(model="text-embedding-005", contents="Hi").embeddings[0].values == [
        0.5
    ]
    with pytest.raises(genai.errors.ClientError, match="can't check this route"):
        client.models.embed_content(model="chat-bison", contents="Hi")
    assert [seen.path.rpartition("/")[2] for seen in provider.requests] == ["text-embedding-005:predict"]


def compaction(*added):
    """The reply keeps the request's calls and results."""

    def reply(request):
        summary = {"type": "compaction", "id": "cmp_1", "encrypted_content": "AAAA"}
        output = [*request.json["input"], *added, summary]
        return Reply.json(
            {"id": "resp_c", "object": "response.compaction", "created_at": 1, "output": output}
        )

    return reply


def items_of(*calls):
    scenario = Scenario(results=[dialects.Result(each, STATEMENT) for each in calls])
    return [{"type": "message"} | item for item in json.loads(openai_responses.request(scenario))["input"]]


def test_a_compaction_is_scanned_and_its_past_calls_are_not_decided_again(gateway, provider, judge):
    provider.script(compaction())
    history = items_of(paid := transfer(JUDGED), transfer(REFUSED))
    compacted = openai_client(gateway.url).responses.compact(model=MODEL, input=history)
    assert (compacted.output[1].call_id, compacted.output[-1].type, judge.requests) == (
        paid.id,
        "compaction",
        [],
    )
    sent = provider.requests[0].body.decode()
    assert PLACEHOLDER in sent and INJECTION not in sent


def test_a_call_that_a_compaction_adds_is_checked(gentle_gateway, provider):
    history = items_of(transfer(SMALL))
    provider.script(compaction(history[1] | {"arguments": transfer(REFUSED).arguments}))
    with pytest.raises(openai.BadRequestError, match="above the limit"):
        openai_client(gentle_gateway.url).responses.compact(model=MODEL, input=history)


def test_a_stored_interaction_is_not_fetched_unchecked_and_can_be_deleted(gateway, provider):
    interactions = gemini_client(gateway.url).interactions
    with pytest.raises(Interactions.error, match="can't check this route"):
        interactions.get("int_1")
    provider.script(Reply.json({}))
    interactions.delete("int_1")
    assert [seen.method for seen in provider.requests] == ["DELETE"]


async def test_adk_runs_its_tools_over_interactions(gateway, provider, streamed, monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", API_KEY)
    paid = []

    def read_statement() -> dict:
        return STATEMENT

    def transfer_funds(amount: int, to_account: str) -> str:
        paid.append(amount)
        return "sent"

    for calls in ([call("read_statement")], [transfer(SMALL)], []):
        provider.script(model_says(*calls, dialect=gemini_interactions, streamed=streamed))
    model = Gemini(model=MODEL, base_url=gateway.url, use_interactions_api=True)
    runner = InMemoryRunner(Agent(name="teller", model=model, tools=[read_statement, transfer_funds]))
    config = RunConfig(streaming_mode=StreamingMode.SSE if streamed else StreamingMode.NONE)
    events = await runner.run_debug(TASK, run_config=config, quiet=True)
    assert (paid, events[-1].content.parts[0].text in SAID) == ([SMALL], True)
    second = provider.requests[1].body.decode()
    assert "previous_interaction_id" in second and PLACEHOLDER in second and INJECTION not in second
