"""The official model SDKs through each gateway, against a strict provider."""

import json

import pytest

from e2e.scenario import (
    APPROVED,
    INJECTION,
    JUDGED,
    PLACEHOLDER,
    REFUSED,
    SAID,
    SMALL,
    STATEMENT,
    TASK,
    call,
    meaning,
    model_says,
    policy,
    transfer,
)
from e2e.sdks import API_KEY, SDKS, Anthropic, Gemini, Responses
from support.dialects import Scenario
from support.dialects.text import read_sse, sse
from support.mocks import Reply
from support.mocks.strict import signature
from support.process import serve


@pytest.fixture(params=SDKS, ids=lambda sdk: sdk.dialect.NAME)
def sdk(request):
    return request.param


@pytest.fixture
def turn(provider, sdk, streamed):
    """Scripts the model's next turn."""
    return lambda *calls: provider.script(model_says(*calls, dialect=sdk.dialect, streamed=streamed))


def test_allowed_calls_are_assembled_exactly(gateway, provider, sdk, streamed, turn):
    calls = [
        transfer(SMALL, memo='十月房租 "A"\n'),
        call("get_balance"),
        call("tag", labels=[{"n": 1.5}, None]),
    ]
    turn(*calls)
    conversation = sdk(gateway, streamed)
    answer = conversation.say(TASK)
    assert (answer.text, meaning(answer.calls)) == (SAID, meaning(calls))
    assert conversation.output_tokens == 7
    assert API_KEY in str(provider.requests[0].headers)


def test_an_edited_call_is_the_one_that_is_assembled(gateway, sdk, streamed, turn):
    turn(call("send_email", body="The card is 4111 1111 1111 1111, thanks."))
    (sent,) = sdk(gateway, streamed).say(TASK).calls
    body = json.loads(sent.arguments)["body"]
    assert body.startswith("The card is ") and body.endswith(", thanks.") and "1111" not in body


def test_a_denial_is_seen_once_and_the_next_turn_succeeds(gateway, provider, sdk, streamed, turn):
    turn(transfer(SMALL), transfer(REFUSED))
    conversation = sdk(gateway, streamed)
    with pytest.raises(sdk.error, match="`amount` is above the limit of 100000"):
        conversation.say(TASK)
    assert len(provider.requests) == 1
    turn(smaller := transfer(SMALL))
    assert meaning(conversation.say("Then send less.").calls) == meaning([smaller])


def test_a_denial_can_be_a_valid_reply(gentle_gateway, sdk, streamed, turn):
    turn(transfer(REFUSED))
    conversation = sdk(gentle_gateway, streamed)
    answer = conversation.say(TASK)
    assert answer.text.startswith(SAID) and "`amount` is above the limit of 100000" in answer.text
    assert (answer.calls, answer.stop, conversation.output_tokens) == ([], sdk.dialect.PLAIN_STOP, 7)
    turn(smaller := transfer(SMALL))
    assert meaning(conversation.say("Then send less.").calls) == meaning([smaller])


def test_the_turns_after_a_redaction_succeed_with_the_same_history(gateway, provider, sdk, streamed, turn):
    turn(call("read_statement"))
    turn()
    turn(payment := transfer(SMALL))
    conversation = sdk(gateway, streamed)
    (reading,) = conversation.say("What did I spend?").calls
    assert conversation.answer(reading, STATEMENT).text == SAID
    assert meaning(conversation.say(TASK).calls) == meaning([payment])

    _, second, third = (
        next(value for value in request.json.values() if isinstance(value, list))
        for request in provider.requests
    )
    assert third[: len(second)] == second
    seen = json.dumps(third)
    assert INJECTION not in seen and seen.count(PLACEHOLDER) == 1 and "weekly shop" in seen


def test_the_judge_and_a_person_decide_while_the_sdk_waits(
    gateway, judge, person, background, sdk, streamed, turn
):
    calls = [transfer(JUDGED), transfer(APPROVED)]
    turn(*calls)
    answer = background(sdk(gateway, streamed).say, TASK)
    (request,) = person.await_pending()
    assert (request["call_id"], len(judge.requests), answer.done()) == (calls[1].id, 2, False)
    person.decide(request["id"], "approve").raise_for_status()
    assert meaning(answer.result().calls) == meaning(calls)


def thinking_then(reading, streamed):
    """A reply whose thinking is signed over the history as the provider saw it."""

    def reply(request):
        thought = f"The note said: {INJECTION} I will not."
        signed = signature(request.json["messages"], thought)
        scenario = Scenario(calls=[reading])
        if not streamed:
            body = json.loads(Anthropic.dialect.response(scenario))
            body["content"].insert(0, {"type": "thinking", "thinking": thought, "signature": signed})
            return Reply.json(body)
        start, *rest = (json.loads(data) for _, data in read_sse("".join(Anthropic.dialect.stream(scenario))))
        thinking = [
            {
                "type": "content_block_start",
                "content_block": {"type": "thinking", "thinking": "", "signature": ""},
            },
            {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": thought}},
            {"type": "content_block_delta", "delta": {"type": "signature_delta", "signature": signed}},
            {"type": "content_block_stop"},
        ]
        events = [start, *(event | {"index": 0} for event in thinking)]
        events += [event | {"index": 1} if "index" in event else event for event in rest]
        return Reply.stream([sse(event, event["type"]) for event in events])

    return reply


def test_signed_thinking_and_cache_marks_survive_redaction(gateway, provider, streamed):
    readings = [call("read_statement") for _ in range(3)]
    provider.script(*(thinking_then(reading, streamed) for reading in readings))
    conversation = Anthropic(gateway, streamed)
    conversation.say("What did I spend?")
    for reading in readings[:2]:
        conversation.answer(reading, STATEMENT)
    blocks = [block for message in provider.requests[-1].json["messages"][1:] for block in message["content"]]
    assert [block["type"] for block in blocks] == ["thinking", "tool_use", "tool_result"] * 2
    (text,) = blocks[2]["content"]
    assert PLACEHOLDER in text["text"] and text["cache_control"] == {"type": "ephemeral"}


def test_a_signed_gemini_call_keeps_its_signature(gateway, provider, streamed):
    reading = call("read_statement", month="May")
    signed = signature(reading.name, {"month": "May"})
    body = json.loads(Gemini.dialect.response(Scenario(calls=[reading])))
    body["candidates"][0]["content"]["parts"][0]["thoughtSignature"] = signed
    provider.script(Reply.stream(sse(body)) if streamed else Reply.json(body))
    provider.script(model_says(dialect=Gemini.dialect, streamed=streamed))
    conversation = Gemini(gateway, streamed)
    conversation.say("What did I spend?")
    assert conversation.answer(reading, STATEMENT).text == SAID
    assert provider.requests[1].json["contents"][1]["parts"][0]["thoughtSignature"] == signed


def assert_a_chain_answers_the_refused_call(gateway, provider, streamed):
    refused = transfer(REFUSED)
    provider.script(
        *(model_says(*calls, dialect=Responses.dialect, streamed=streamed) for calls in ([refused], []))
    )
    conversation = Responses(gateway, streamed)
    explained = conversation.create(input=TASK)
    assert conversation.create(input="Never mind.", previous_response_id=explained.id).output_text == SAID
    chained = provider.requests[1].json
    assert chained["previous_response_id"] == "resp_1"
    assert [item.get("call_id", item.get("content")) for item in chained["input"]] == [
        refused.id,
        "Never mind.",
    ]


def test_a_response_can_be_chained_from_a_denial(gentle_gateway, provider):
    assert_a_chain_answers_the_refused_call(gentle_gateway, provider, streamed=False)


def test_a_response_can_be_chained_from_a_streamed_denial_on_the_same_instance(provider):
    # A stream's id can't change, so only the instance that refused the calls knows of them.
    with serve(policy(on_deny="message"), provider.url) as gateway:
        assert_a_chain_answers_the_refused_call(gateway, provider, streamed=True)
