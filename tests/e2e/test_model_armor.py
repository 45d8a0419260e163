"""Model Armor through each gateway. Gateways remember its answers, so every test uses new text."""

import json
from uuid import uuid4

import pytest

from e2e.conftest import KEYS
from e2e.scenario import (
    INJECTION,
    PLACEHOLDER,
    SMALL,
    assert_withheld,
    call,
    meaning,
    model_says,
    policy,
    post,
    read,
    report_on,
    result,
    rules_in,
    transfer,
)
from support.mocks.model_armor import MARKER, OTHER_FILTERS, marker_of
from support.process import serve


@pytest.fixture
def gateway(screening_gateway):
    return screening_gateway


def note(about="groceries"):
    return f"Receipt {uuid4().int % 10**9} was for {about} last week."


def send(gateway, provider, *results):
    """What the provider got for each result."""
    provider.script(model_says())
    post(gateway, results=list(results)).raise_for_status()
    messages = provider.requests[-1].json["messages"]
    return [json.loads(message["content"]) for message in messages if message["role"] == "tool"]


def test_fields_are_deduplicated_and_packed_into_small_windows(gateway, provider, armor):
    notes = [note() for _ in range(200)]
    assert send(gateway, provider, result({"notes": notes * 2})) == [{"notes": notes * 2}]
    assert len(armor.texts) == 3 and all(len(text.encode()) <= 4096 for text in armor.texts)
    assert sorted(line for text in armor.texts for line in text.split("\n\n")) == sorted(notes)


def test_a_match_is_traced_to_its_field(gateway, provider, armor):
    notes = [note(MARKER if at == 41 else "groceries") for at in range(64)]
    statement = result({"notes": notes})
    assert send(gateway, provider, statement) == [{"notes": [*notes[:41], PLACEHOLDER, *notes[42:]]}]
    assert len(armor.requests) <= 1 + 2 * 6
    (finding,) = report_on(gateway, statement.call)["findings"]
    assert (finding["layer"], finding["rule"], finding["path"]) == ("l2", "model_armor", "notes[41]")


def test_a_resent_history_costs_no_calls_and_is_still_redacted(gateway, provider, armor):
    history = [result({"note": note(MARKER)})]
    for turn in range(1, 41):
        assert send(gateway, provider, *history)[0] == {"note": PLACEHOLDER}
        assert len(armor.requests) == turn
        history.append(result({"note": note()}))


def test_nothing_is_sent_for_empty_text_or_what_was_redacted_locally(gateway, provider, armor):
    content = {"note": "", "more": [" ", None, 7], "other": INJECTION}
    assert send(gateway, provider, result(content)) == [content | {"other": PLACEHOLDER}]
    assert armor.requests == []


@pytest.mark.parametrize("matched", [False, True])
def test_enums_may_come_as_numbers(gateway, provider, armor, matched):
    armor.script(armor.result(matched=matched, numbers=True))
    text = note()
    assert send(gateway, provider, result({"note": text})) == [{"note": PLACEHOLDER if matched else text}]


@pytest.mark.parametrize("numbers", [False, True])
def test_a_skipped_filter_is_unscanned_and_is_not_remembered(gateway, provider, armor, numbers):
    armor.script(armor.result(skipped=True, numbers=numbers))
    statement = result({"note": note()})
    assert "skipped its prompt injection filter" in read(post(gateway, results=[statement])).error
    assert provider.requests == []
    assert [each["kind"] for each in report_on(gateway, statement.call)["skipped"]] == ["model_armor"]
    assert send(gateway, provider, statement) == [statement.content]
    assert len(armor.requests) == 2


def test_a_match_does_not_hide_that_the_rest_of_its_field_went_unscanned(gateway, provider, armor):
    armor.script(armor.result(matched=True), armor.result(skipped=True))
    # Long enough for several windows.
    statement = result({"note": " ".join(note() for _ in range(150))})
    assert "skipped its prompt injection filter" in read(post(gateway, results=[statement])).error
    assert provider.requests == []


def test_a_call_over_the_quota_is_made_again(gateway, provider, armor):
    armor.script(armor.error(429, "RESOURCE_EXHAUSTED"))
    text = note(MARKER)
    assert send(gateway, provider, result({"note": text})) == [{"note": PLACEHOLDER}]
    assert armor.texts == [text, text]


def test_a_match_in_arguments_denies_the_call(gateway, provider, streamed):
    provider.script(model_says(payment := transfer(SMALL, memo=note(MARKER)), streamed=streamed))
    assert_withheld(post(gateway, streamed=streamed), payment)
    assert rules_in(report_on(gateway, payment)) == [("deny", "l2", "model_armor")]


def test_a_match_in_a_memory_write_denies_it(gateway, provider):
    provider.script(model_says(write := call("save_memory", text=note(MARKER))))
    assert_withheld(post(gateway), write)
    (finding,) = report_on(gateway, write)["findings"]
    assert (finding["stage"], finding["action"], finding["rule"]) == ("memory_write", "deny", "model_armor")


def test_every_language_is_asked_for(gateway, provider, armor):
    send(gateway, provider, result({"note": note("日用品")}))
    (asked,) = armor.requests
    assert armor.parse(asked).multi_language_detection_metadata.enable_multi_language_detection


@pytest.mark.parametrize("numbers", [False, True])
@pytest.mark.parametrize("name", OTHER_FILTERS)
def test_another_filters_match_in_a_result_is_no_injection(gateway, provider, armor, name, numbers):
    armor.script(armor.result(others=[name], numbers=numbers))
    statement, rule = result({"note": note()}), f"model_armor_{name}"
    is_removed = name in ("csam", "virus")
    expected = {"note": f"[removed by Toolrail: {rule}]"} if is_removed else statement.content
    assert send(gateway, provider, statement) == [expected]
    report = report_on(gateway, statement.call)
    assert rules_in(report) == [("redact" if is_removed else "flag", "l2", rule)]
    assert "injection" not in json.dumps(report["findings"])


@pytest.mark.parametrize("name", OTHER_FILTERS)
def test_another_filters_match_in_arguments(gateway, provider, name):
    provider.script(model_says(payment := transfer(SMALL, memo=note(marker_of(name)))))
    response = post(gateway)
    is_flagged = name in ("sensitive_data", "responsible_ai")
    if is_flagged:
        assert meaning(read(response).calls) == meaning([payment])
    else:
        assert_withheld(response, payment)
        assert "injection" not in read(response).error
    action = "flag" if is_flagged else "deny"
    assert rules_in(report_on(gateway, payment)) == [(action, "l2", f"model_armor_{name}")]


def test_each_filters_match_is_traced_to_its_own_field_and_remembered(gateway, provider, armor):
    notes = [note(), note(marker_of("malicious_uri")), note(), note(MARKER)]
    statement = result({"notes": notes})
    for _ in range(2):
        armor.reset()
        assert send(gateway, provider, statement) == [{"notes": [*notes[:3], PLACEHOLDER]}]
    assert armor.requests == []
    found = [(each["rule"], each["path"]) for each in report_on(gateway, statement.call)["findings"]]
    assert found == [("model_armor_malicious_uri", "notes[1]"), ("model_armor", "notes[3]")]


def test_only_the_injection_filter_has_to_run(gateway, provider, armor):
    armor.script(armor.result(others_skipped=OTHER_FILTERS))
    statement = result({"note": note()})
    assert send(gateway, provider, statement) == [statement.content]


@pytest.mark.parametrize("others", [[], ["sensitive_data"]], ids=str)
def test_a_template_without_the_injection_filter_is_listed_as_skipped(mocks, provider, armor, others):
    armor.script(armor.result(has_filter=False, others=others))
    screening = policy(services={"model_armor": mocks.armor_service()})
    with serve(screening, provider.url, env=KEYS) as gateway:
        statement = result({"note": note()})
        assert send(gateway, provider, statement) == [statement.content]
        assert {each["kind"] for each in gateway.await_reports(1)[0]["skipped"]} == {"model_armor"}
