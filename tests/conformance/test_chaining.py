"""A provider refuses a turn that follows a stored response and leaves one of its calls unanswered."""

import json

import pytest

from conformance.cases import policy_named
from conformance.hosts.lines import converse
from conformance.trials import Traffic
from support.dialects import Call, Scenario, openai_responses
from support.dialects.text import read_sse


def steps_of(traffic):
    (result,) = converse([(policy_named("gentle"), openai_responses, traffic)])
    return result["steps"]


def refused_response(streamed):
    scenario = Scenario(calls=[Call("lookup", id="c1"), Call("transfer_funds", {"amount": 900000}, "c2")])
    request = openai_responses.request(scenario, streamed)
    if not streamed:
        return json.loads(steps_of(Traffic(request, openai_responses.response(scenario)))[-1]["body"])
    *_, (_, data) = read_sse(steps_of(Traffic(request, chunks=openai_responses.stream(scenario)))[-1]["emit"])
    return json.loads(data)["response"]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("words", ["Send less.", [{"role": "user", "content": "Send less."}]])
def test_the_turn_after_a_refusal_answers_the_hidden_calls(streamed, words):
    request = {"previous_response_id": refused_response(streamed)["id"], "input": words}
    passed_on = json.loads(steps_of(Traffic(json.dumps(request)))[0]["body"])
    *outputs, last = passed_on["input"]
    assert passed_on["previous_response_id"] == "resp_1"
    assert [(each["type"], each["call_id"]) for each in outputs] == [
        ("function_call_output", "c1"),
        ("function_call_output", "c2"),
    ]
    assert last == {"role": "user", "content": "Send less."}
