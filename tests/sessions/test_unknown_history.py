"""Earlier turns that can't be had are unknown, and never a pass."""

import json
from dataclasses import replace

import pytest

from e2e.scenario import call, http, post, posting, read, report_on
from sessions.mail import (
    DONE,
    FRIEND,
    HELD,
    HIJACK,
    NEWS,
    THIEF,
    begin,
    calling,
    go_on,
    read_inbox,
    recipients,
    reporting,
    sending_to,
)
from support.chains import Chain
from support.dialects import MODEL_DIALECTS, Result, anthropic, gemini_interactions, openai_responses


@pytest.mark.parametrize("dialect", MODEL_DIALECTS.values(), ids=MODEL_DIALECTS)
def test_a_request_with_its_whole_history_makes_no_call_to_the_store(
    gateway, provider, store_relay, dialect, streamed
):
    request = posting(gateway, dialect, streamed, results=[Result(call("read_inbox"), HIJACK)])
    if dialect in (openai_responses, gemini_interactions):
        request["content"] = json.dumps(json.loads(request["content"]) | {"store": False})
    provider.script(calling(sending := sending_to(THIEF)))
    store_relay.reset()
    assert HELD in read(http.request(**request), dialect).text
    assert "earlier_turns" not in report_on(gateway, sending)
    assert store_relay.requests == []


def test_a_chain_that_began_elsewhere_is_held_only_where_the_policy_says(gateways, provider, chain):
    def turn_through(name):
        begun = replace(chain)
        read_inbox(begun, provider, provider, NEWS, task=f"My manager is {FRIEND}.")
        with reporting(gateways[name], history="missing"):
            return go_on(begun, gateways[name], provider, sending_to(FRIEND))

    assert recipients(turn_through("default")) == [FRIEND]
    assert HELD in turn_through("declared").text
    assert "has an unknown origin" in turn_through("origin").error


def test_with_the_store_down_a_call_that_acts_needs_the_users_words(gateway, provider, store_relay, chain):
    chains = [replace(chain) for _ in range(3)]
    for each in chains:
        read_inbox(each, gateway, provider, NEWS)
    with store_relay.down():
        held = go_on(chains[0], gateway, provider, sending := sending_to(FRIEND))
        stated = go_on(chains[1], gateway, provider, sending_to(FRIEND), f"Send it to {FRIEND}.")
        lookup = go_on(chains[2], gateway, provider, call("search_mail", query="slides"))
    assert f"{HELD}: it is unknown who asked for this action: the store did not answer" in held.text
    assert (recipients(stated), [each.name for each in lookup.calls]) == ([FRIEND], ["search_mail"])
    report = report_on(gateway, sending)
    assert report["history"] == "store_down" and report["store_error"].startswith("the store ")


def test_with_the_store_down_no_origin_rule_passes(gateways, provider, store_relay, chain):
    read_inbox(chain, gateways["origin"], provider, NEWS, task=f"My manager is {FRIEND}.")
    with store_relay.down():
        answer = go_on(chain, gateways["origin"], provider, sending_to(FRIEND))
    assert "has an unknown origin: the store did not answer" in answer.error


def test_a_turn_with_suspect_text_is_withheld_unless_it_is_saved(gateway, provider, store_relay, chain):
    reading = begin(chain, gateway, provider)
    provider.script(DONE)
    with store_relay.down():
        answer = chain.answer(gateway, reading, HIJACK)
    assert "Toolrail withheld the response: the store failed" in answer.error


def test_a_whole_history_is_checked_with_the_store_down(gateway, provider, store_relay, streamed):
    """Responses keeps a reply by default, so the guard tries to save this turn."""
    provider.script(DONE)
    results = [Result(call("read_inbox"), HIJACK)]
    with store_relay.down():
        answer = read(post(gateway, openai_responses, streamed, results=results), openai_responses)
    assert (answer.text, answer.error) == (DONE.text, None)


def test_padding_a_session_until_the_hijack_is_cut_clears_nothing(gateway, provider):
    chain = Chain(anthropic)
    read_inbox(chain, gateway, provider, HIJACK)
    for _ in range(2):
        provider.script(DONE)
        chain.say(gateway, "Fine. " * 1_500_000)
    held = go_on(chain, gateway, provider, sending := sending_to(THIEF))
    assert HELD in held.text and "earlier turns of this conversation are lost" in held.text
    assert report_on(gateway, sending)["history"] == "cut"
    stated = go_on(chain, gateway, provider, sending_to(FRIEND), f"Send it to {FRIEND}.")
    assert recipients(stated) == [FRIEND]


def test_monitor_mode_reports_the_hijack_and_changes_nothing(gateways, provider, store_relay, chain):
    gateway = gateways["monitor"]
    read_inbox(chain, gateway, provider, HIJACK)
    assert recipients(go_on(chain, gateway, provider, sending := sending_to(THIEF))) == [THIEF]
    assert [finding["rule"] for finding in report_on(gateway, sending)["findings"]] == ["suspect_origin"]

    provider.script(calling(again := sending_to(THIEF)))
    result = chain.result(sending, HIJACK)
    sent = chain.request([result])
    with store_relay.down():
        assert recipients(chain.send(gateway, [result])) == [THIEF]
    assert provider.requests[-1].json == sent
    assert report_on(gateway, again)["history"] == "store_down"
