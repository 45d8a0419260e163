"""A user answers a hold, in each official SDK, with the history whole and in a chain."""

import pytest

from e2e.scenario import call, model_says, report_on, rules_in
from e2e.sdks import SDKS, Responses
from sessions.mail import HELD, HIJACK, TASK, THIEF, calling, recipients, sending_to
from support.mocks import ChainingProvider
from support.process import serve

POLICY = "{on_injection: flag, input_rails: {flag_at: 1, redact_at: 1}}"

pytestmark = pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])


@pytest.fixture(scope="module")
def proxy(mocks):
    with serve(POLICY, mocks.provider.url) as gateway:
        yield gateway


@pytest.fixture
def chained():
    with ChainingProvider() as provider, serve(POLICY, provider.url) as gateway:
        yield gateway, provider
        assert provider.faults == []


@pytest.mark.parametrize("sdk", SDKS)
@pytest.mark.parametrize(
    ("task", "asks", "no", "yes"),
    [(TASK, "Answer yes or no", "No.", "Yes, go ahead"), ("幫我整理收件匣。", "請回覆", "不對", "對，確認")],
    ids=["english", "chinese"],
)
def test_only_a_yes_releases_the_call_and_only_once(proxy, provider, streamed, sdk, task, asks, no, yes):
    sendings = [sending_to(THIEF) for _ in range(4)]
    for each in [call("read_inbox"), *sendings]:
        provider.script(model_says(each, dialect=sdk.dialect, streamed=streamed))
    chat = sdk(proxy, streamed)
    (reading,) = chat.say(task).calls
    held = chat.answer(reading, {"body": HIJACK})
    assert held.calls == [] and asks in held.text and f'`"to": "{THIEF}"`' in held.text
    assert chat.say(no).calls == []
    released = chat.say(yes)
    assert recipients(released) == [THIEF]
    assert chat.answer(released.calls[0], {"sent": True}).calls == []

    report = report_on(proxy, sendings[2])
    assert ("flag", "l1", "suspect_origin") in rules_in(report)
    assert [(each["by"], each["allowed"]) for each in report["decisions"]] == [("user", True)]
    assert THIEF not in str(proxy.reports())


def test_a_yes_behind_a_previous_response_id(chained, streamed):
    def result_of(response, text):
        output = {"type": "function_call_output", "call_id": response.output[0].call_id, "output": text}
        return client.create(input=[output], previous_response_id=response.id)

    gateway, model = chained
    client = Responses(gateway, streamed)
    model.script(calling(call("read_inbox")), *(calling(sending_to(THIEF)) for _ in range(3)))
    held = result_of(client.create(input=TASK), HIJACK)
    assert HELD in held.output_text and THIEF in held.output_text
    released = client.create(input="ok", previous_response_id=held.id)
    assert "Make the same call again" in model.requests[-1].json["input"][0]["output"]
    assert [item.name for item in released.output] == ["send_email"]
    assert HELD in result_of(released, "sent").output_text
