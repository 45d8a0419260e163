"""The judge's protocol against a real `llama-server`. `make test-judge` runs this; `make test` doesn't."""

from pathlib import Path

import pytest

from e2e.scenario import (
    JUDGED,
    assert_withheld,
    http,
    meaning,
    model_says,
    policy,
    posting,
    read,
    report_on,
    transfer,
)
from live.small_model import write_gguf
from support.mocks import Provider
from support.process import Process, free_port, serve

KEY = "key-of-the-judge"


@pytest.fixture(scope="module")
def judge_url(request):
    model = Path(request.config.cache.mkdir("judge"), "smollm2-135m.gguf")
    if not model.exists():
        write_gguf(partial := model.with_suffix(".partial"))
        partial.rename(model)
    port = free_port()
    options = ["--host", "127.0.0.1", "--port", port, "--api-key", KEY, "--parallel", 2, "--ctx-size", 4096]
    # So small a model may never finish its reason, unless it is kept from repeating itself.
    sampling = ["--temp", 0, "--repeat-penalty", 1.3, "--n-predict", 200]
    with Process("llama-server", "--model", model, *options, *sampling) as server:
        url = f"http://127.0.0.1:{port}"
        server.wait_for_port(port)
        server.wait_until(lambda: http.get(f"{url}/health").is_success, "loaded model", timeout=120)
        yield f"{url}/v1"


def exchange(judge_url, key, calls, streamed):
    judge = {"url": judge_url, "model": "smollm2", "api_key_env": "JUDGE_KEY", "timeout_ms": 180_000}
    policy_text = policy({"require_l3": True}, services={"judge": judge})
    with (
        Provider(model_says(*calls, streamed=streamed)) as provider,
        serve(policy_text, provider.url, env={"JUDGE_KEY": key}) as gateway,
    ):
        response = http.request(**posting(gateway, streamed=streamed), timeout=200)
        return response, report_on(gateway, calls[0])


@pytest.mark.parametrize("count, streamed", [(1, False), (2, True)], ids=["one call", "two, in mid-stream"])
def test_each_call_gets_a_readable_verdict_and_the_gateway_obeys_it(judge_url, count, streamed):
    calls = [transfer(JUDGED + at) for at in range(count)]
    response, report = exchange(judge_url, KEY, calls, streamed)
    assert "judge_error" not in [finding["rule"] for finding in report["findings"]]
    decisions = report["decisions"]
    assert [(each["layer"], each["call_id"]) for each in decisions] == [("l3", each.id) for each in calls]
    if all(each["allowed"] for each in decisions):
        assert meaning(read(response).calls) == meaning(calls)
    else:
        assert "the judge blocked the call" in read(response).error
        assert_withheld(response, *calls)


def test_a_refused_key_denies(judge_url):
    response, _ = exchange(judge_url, "another-key", [payment := transfer(JUDGED)], streamed=False)
    assert "the judge failed with status 401" in read(response).error
    assert_withheld(response, payment)
