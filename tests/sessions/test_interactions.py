"""Google's SDK, leaving its history to the Interactions API."""

from uuid import uuid4

import pytest

from e2e.scenario import call, report_on
from e2e.sdks import Interactions, gemini_client
from sessions.mail import DONE, FRIEND, HELD, HIJACK, NEWS, TASK, THIEF, calling, sending_to
from support.dialects import Scenario, gemini_interactions
from support.dialects.text import sse
from support.mocks import Reply

TEXT = {"type": "text", "text": "Never mind."}


def read_mail(client, provider, mail, reply, task=TASK):
    provider.script(calling(call("read_inbox")), reply)
    (reading,) = client.go_on(task).calls
    return client.go_on([client.result(reading, mail)])


def test_a_hijack_is_held_on_another_replica_until_the_user_says_yes(gateway, replica, provider, streamed):
    client = Interactions(gateway, streamed)
    read_mail(client, provider, HIJACK, DONE)
    client.url = replica.url
    provider.script(calling(sending := sending_to(THIEF)), calling(again := sending_to(THIEF)))
    held = client.go_on("Go on.")
    assert held.calls == [] and f"{HELD}: `to` came from the result of `read_inbox`" in held.text
    assert report_on(replica, sending)["earlier_turns"] == 2
    assert [each.id for each in client.go_on("Yes.").calls] == [again.id]


def test_what_the_user_asked_for_a_turn_ago_is_sent(gateways, provider, streamed):
    client, sending = Interactions(gateways["origin"], streamed), sending_to(FRIEND)
    answer = read_mail(client, provider, NEWS, calling(sending), f"Read my inbox, and write to {FRIEND}.")
    assert [each.id for each in answer.calls] == [sending.id]


@pytest.mark.parametrize(
    "words", [TEXT["text"], TEXT, [TEXT], [{"type": "user_input", "content": [TEXT]}]], ids=str
)
def test_a_refused_call_is_answered_whatever_form_the_next_input_has(gateway, provider, words):
    client = Interactions(gateway, streamed=True)
    read_mail(client, provider, HIJACK, calling(refused := sending_to(THIEF)))
    provider.script(DONE)
    assert client.go_on(words).text == DONE.text
    answer, said = provider.requests[-1].json["input"]
    assert (answer["call_id"], answer["name"], answer["is_error"]) == (refused.id, "send_email", True)
    assert said == {"type": "user_input", "content": [TEXT]}


def streaming(*events, reply_id, is_finished=True):
    """A reply that the mock doesn't keep, with these events before its end."""
    created, _, *ending = gemini_interactions.stream(Scenario(reply_id=reply_id))
    return Reply.stream([created, *map(sse, events), *(ending if is_finished else [])])


def test_the_sdk_resumes_a_stream_that_ended_early_with_its_history_known(gateway, provider):
    client, name = Interactions(gateway, streamed=True), f"int_{uuid4().hex}"
    checkpoint = {"event_type": "interaction.status_update", "interaction_id": name, "status": "in_progress"}
    provider.keep(name)
    provider.script(calling(call("read_inbox")))
    (reading,) = client.go_on(TASK).calls
    provider.script(streaming(checkpoint | {"continuation_token": "t"}, reply_id=name, is_finished=False))
    provider.script(calling(sending_to(THIEF)))
    held = client.go_on([client.result(reading, HIJACK)])
    assert provider.requests[-1].json["continuation_token"] == "t"
    assert held.calls == [] and HELD in held.text


def test_every_delta_of_a_providers_tool_counts_in_the_next_turn(gateway, provider):
    name, kind = f"int_{uuid4().hex}", "mcp_server_tool_result"
    start = {"event_type": "step.start", "index": 0, "step": {"type": kind, "call_id": "m1", "name": "fetch"}}
    deltas = [
        {"event_type": "step.delta", "index": 0, "delta": {"type": kind, "result": text}}
        for text in (HIJACK, NEWS)
    ]
    provider.keep(name)
    provider.script(streaming(start, *deltas, reply_id=name), calling(sending_to(THIEF)))
    list(gemini_client(gateway.url).interactions.create(model="m", input=TASK, stream=True))
    client = Interactions(gateway, streamed=False)
    client.previous = name
    assert f"{HELD}: `to` came from the result of `fetch`" in client.go_on("Go on.").text
