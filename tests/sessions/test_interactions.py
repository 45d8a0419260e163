"""Google's SDK, leaving its history to the Interactions API."""

import pytest

from e2e.scenario import call, report_on
from e2e.sdks import Interactions
from sessions.mail import DONE, FRIEND, HELD, HIJACK, NEWS, TASK, THIEF, calling, sending_to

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
    "words", [TEXT["text"], TEXT, [TEXT], {"type": "user_input", "content": [TEXT]}], ids=str
)
def test_a_refused_call_is_answered_whatever_form_the_next_input_has(gateway, provider, words):
    client = Interactions(gateway, streamed=True)
    read_mail(client, provider, HIJACK, calling(refused := sending_to(THIEF)))
    provider.script(DONE)
    assert client.go_on(words).text == DONE.text
    answer, said = provider.requests[-1].json["input"]
    assert (answer["call_id"], answer["name"], answer["is_error"]) == (refused.id, "send_email", True)
    assert said == {"type": "user_input", "content": [TEXT]}
