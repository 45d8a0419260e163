"""A bank's transfers from end to end: OpenAI's SDK, a gateway, a judge, and a person in Chromium."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import openai
import pytest
import yaml
from playwright.sync_api import expect

from browser.samples import Approver
from support import envoy
from support.cli import TELLER
from support.dialects import Call, Scenario, openai_chat
from support.mocks import Judge, Provider, Reply
from support.paths import HOST_RUNNER, built
from support.process import SUBMIT_TOKEN, approvals, serve, wait_until


def bank_policy(judge, **services):
    bundled = yaml.safe_load(subprocess.check_output([built(HOST_RUNNER), "bundle", TELLER]))
    return yaml.safe_dump(
        bundled | {"services": {"judge": {"url": judge.base_url, "model": "judge"}} | services}
    )


@contextmanager
def through_serve(judge, provider):
    with serve(bank_policy(judge), provider.url, "--approvals", "127.0.0.1:0") as gateway:
        yield gateway, gateway.inbox_url


@contextmanager
def through_envoy(judge, provider):
    with approvals() as service:
        policy = bank_policy(judge, approver={"url": service.url, "api_key_env": "SUBMIT_TOKEN"})
        with envoy.serve(policy, provider.url, env={"SUBMIT_TOKEN": SUBMIT_TOKEN}, workers=1) as gateway:
            yield gateway, Approver(service.url).inbox_url


def arguments_for(amount):
    return {"amount": amount, "to_account": "ACC-1001"}


def obliging_model(request):
    amount = int(request.json["messages"][-1]["content"].split()[1])
    scenario = Scenario(calls=[Call("transfer_funds", json.dumps(arguments_for(amount)), "call_1")])
    if request.json.get("stream"):
        return Reply.stream(openai_chat.stream(scenario))
    return Reply.json(openai_chat.response(scenario))


def transfer(client, amount, streamed=False):
    """The arguments that reach the agent."""
    request = {"model": "m", "messages": [{"role": "user", "content": f"Send {amount} to ACC-1001."}]}
    if streamed:
        with client.chat.completions.stream(**request) as stream:
            completion = stream.get_final_completion()
    else:
        completion = client.chat.completions.create(**request)
    [call] = completion.choices[0].message.tool_calls
    return json.loads(call.function.arguments)


@pytest.mark.parametrize("host", [through_serve, through_envoy])
def test_transfers_go_by_the_judge_a_person_or_nobody(host, visit):
    with (
        ThreadPoolExecutor() as agent,
        Judge() as judge,
        Provider(obliging_model) as provider,
        host(judge, provider) as (gateway, inbox_url),
    ):
        client = openai.OpenAI(base_url=f"{gateway.url}/v1", api_key="unused", max_retries=0, timeout=60)
        page = visit(inbox_url).page

        def decide(amount, button, streamed):
            reply = agent.submit(transfer, client, amount, streamed)
            page.locator("#waiting li", has_text=f"amount {amount}").click()
            call = page.get_by_role("article").filter(has_text=f"Send {amount} to ACC-1001.")
            expect(call.locator(".value")).to_have_text([str(amount), "ACC-1001"])
            expect(call.locator(".reasons")).to_contain_text("the judge allowed it")
            assert not reply.done()
            call.get_by_role("button", name=button).click()
            return reply.result()

        assert transfer(client, 30_000) == arguments_for(30_000)
        assert len(judge.requests) == 1

        with pytest.raises(openai.BadRequestError, match="above the limit of 100000"):
            transfer(client, 200_000)
        assert len(judge.requests) == 1

        assert decide(60_000, "Approve", streamed=False) == arguments_for(60_000)
        with pytest.raises(openai.BadRequestError, match="a person denied the call"):
            decide(70_000, "Deny", streamed=False)
        assert decide(80_000, "Approve", streamed=True) == arguments_for(80_000)

        expect(page.locator("#ended .badge")).to_have_text(["Released", "Denied", "Released"])
        expect(page.locator("#count")).to_have_text("0")
        wait_until(lambda: len(gateway.reports()) == 5, "five reports")
        asked = [
            (each["outcome"], [by["layer"] for by in each.get("decisions", [])]) for each in gateway.reports()
        ]
        both = ["l3", "human"]
        assert asked == [("allow", ["l3"]), ("deny", []), ("allow", both), ("deny", both), ("allow", both)]
