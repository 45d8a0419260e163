"""A provider refuses a turn that follows a stored response and leaves one of its calls unanswered."""

import json

import pytest

from conformance.cases import policy_named
from conformance.hosts.lines import converse
from conformance.trials import Traffic
from support.dialects import Call, Scenario, openai_responses

REFUSED = Scenario(calls=[Call("lookup", id="c1"), Call("transfer_funds", {"amount": 900000}, "c2")])


def last_step(*traffic):
    """Of exchanges that one instance sees in turn."""
    results = converse((policy_named("gentle"), openai_responses, each) for each in traffic)
    return results[-1]["steps"][-1]


def chained_after_a_response(words):
    """Another instance gets the next turn."""
    step = last_step(Traffic(openai_responses.request(REFUSED), openai_responses.response(REFUSED)))
    return last_step(
        Traffic(json.dumps({"previous_response_id": json.loads(step["body"])["id"], "input": words}))
    )


def chained_after_a_stream(words):
    """A stream's id can't change, so only the instance that refused its calls knows of them."""
    first = Traffic(openai_responses.request(REFUSED, streamed=True), chunks=openai_responses.stream(REFUSED))
    return last_step(first, Traffic(json.dumps({"previous_response_id": "resp_1", "input": words})))


@pytest.mark.parametrize("chained", [chained_after_a_response, chained_after_a_stream])
@pytest.mark.parametrize("words", ["Send less.", [{"role": "user", "content": "Send less."}]])
def test_the_turn_after_a_refusal_answers_the_hidden_calls(chained, words):
    passed_on = json.loads(chained(words)["body"])
    *outputs, last = passed_on["input"]
    assert passed_on["previous_response_id"] == "resp_1"
    assert [(each["type"], each["call_id"]) for each in outputs] == [
        ("function_call_output", "c1"),
        ("function_call_output", "c2"),
    ]
    assert last == {"role": "user", "content": "Send less."}


@pytest.mark.parametrize(
    ("kind", "answer", "key"),
    [
        ("custom_tool_call", "custom_tool_call_output", "call_id"),
        ("shell_call", "shell_call_output", "call_id"),
        ("apply_patch_call", "apply_patch_call_output", "call_id"),
        ("mcp_approval_request", "mcp_approval_response", "approval_request_id"),
    ],
)
def test_each_kind_of_call_gets_its_own_kind_of_answer(kind, answer, key):
    denied = json.loads(openai_responses.response(REFUSED))
    denied["output"].insert(0, {"type": kind, "id": "c0", "name": "lookup"})
    step = last_step(Traffic(openai_responses.request(REFUSED), json.dumps(denied)))
    step = last_step(Traffic(json.dumps({"previous_response_id": json.loads(step["body"])["id"]})))
    first = json.loads(step["body"])["input"][0]
    assert (first["type"], first[key]) == (answer, "c0")
