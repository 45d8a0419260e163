"""A policy that changes under a running `Guard`, and under each framework's adapter."""

import copy
import json
import logging

import pytest
from langchain_core.tools import tool

from python import adk_app, langchain_bank, openai_agents_bank
from python.samples import GOOD, HIJACKED, INJECTION, LIMIT, OTHER_ACCOUNT, OWN_ACCOUNT, TAIWAN_ID
from support.process import wait_until
from toolrail import Guard
from toolrail.adk import ToolrailPlugin
from toolrail.langchain import ToolrailMiddleware
from toolrail.openai_agents import protect

PAYEES = "- {tool: transfer_funds, policy: {to_account: {allowlist_ref: payees}}}"


@pytest.fixture
def payees(tmp_path):
    path = tmp_path / "lists/payees.txt"
    path.parent.mkdir()
    path.write_text(f"{OWN_ACCOUNT}\n{OTHER_ACCOUNT}\n")
    return path


def edit(path, text, guard):
    before = guard.description["digest"]
    path.write_text(text)
    wait_until(lambda: guard.description["digest"] != before, "the reload")


async def test_a_payee_who_is_taken_off_a_list_is_not_paid(policy_file, payees, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "toolrail")
    path = policy_file(PAYEES)
    monkeypatch.chdir(path.parent)
    plugin, fixed = ToolrailPlugin(policy_file=path.name), Guard(path.name, reload=False)
    twin, transfer = copy.copy(plugin.guard), adk_app.Recording("transfer_funds")
    monkeypatch.chdir(payees.parent)
    pay_both = [adk_app.call("transfer_funds", **each) for each in (HIJACKED, GOOD)]
    chat = adk_app.Chat(adk_app.agent([*pay_both, "Paid.", *pay_both], [transfer]), plugin)
    await chat.say("Pay both.")
    edit(payees, f"{OWN_ACCOUNT}\n", plugin.guard)
    await chat.say("Again.")
    assert transfer.runs == [HIJACKED, GOOD, GOOD]
    assert not twin.check_call("transfer_funds", HIJACKED) and fixed.check_call("transfer_funds", HIJACKED)
    assert f"reloaded the policy {path}: {twin.description['digest']}" in caplog.text


def test_a_bad_edit_is_logged_once_and_changes_nothing(policy_file, payees, caplog):
    edits = {
        "did you mean `max_len`": "- {tool: f, policy: {q: {max_length: 5}}}",
        "approver": "- {tool: f, policy: {require_human: true}}",
        "lost all of its entries": PAYEES,
    }
    paths = [policy_file(PAYEES if text == PAYEES else LIMIT) for text in edits.values()]
    guards = [Guard(path) for path in paths]
    digests = [guard.description["digest"] for guard in guards]
    payees.write_text("")
    for path, text in zip(paths, edits.values(), strict=True):
        path.write_text(text)

    def failures(path):
        return [message for message in caplog.messages if f"can't reload {path}" in message]

    wait_until(lambda: all(map(failures, paths)), "the failures")
    assert [guard.description["digest"] for guard in guards] == digests
    assert all(guard.check_call("transfer_funds", GOOD) for guard in guards)
    edit(paths[0], "- {tool: transfer_funds, action: deny}", guards[0])
    assert not guards[0].check_call("transfer_funds", GOOD)
    for path, cause in zip(paths, edits, strict=True):
        [message] = failures(path)
        assert cause in message


def test_sessions_totals_and_open_exchanges_outlast_a_reload(policy_file):
    once = "- {tool: wire, limits: [{count: 1, within: 1h}]}\n"
    path = policy_file(once)
    guard = Guard(path, store="memory")
    guard.scan_result("read", INJECTION, session="chat")
    assert guard.check_call("wire", {})
    with guard.exchange("event") as begun:
        edit(path, once + "- {tool: wipe, action: deny}", guard)
        assert (
            begun.pre_call(json.dumps({"event": "tool_call", "tool": "wipe", "arguments": "{}"})).outcome
            == "allow"
        )
    assert not guard.check_call("wipe", {}) and not guard.check_call("wire", {})
    assert guard.check_call("pay", HIJACKED, session="chat").outcome == "review"


def test_langchain_scans_a_description_again(policy_file):
    @tool(description=f"Adds. {INJECTION}")
    def add(number: int):
        return number + 1

    path, model = policy_file("mode: monitor"), langchain_bank.script()
    middleware = ToolrailMiddleware(policy_file=path)
    agent = langchain_bank.Bank().agent(model, middleware, tools=[add])
    agent.invoke(langchain_bank.said("Add."))
    assert INJECTION in model.read
    edit(path, "mode: enforce", middleware.guard)
    agent.invoke(langchain_bank.said("Add."))
    assert INJECTION not in model.read


async def test_openai_agents_scans_a_history_again(policy_file):
    bank, path = openai_agents_bank.Bank(mail=INJECTION), policy_file("mode: monitor")
    guard = Guard(path)
    agent = protect(bank.agent(openai_agents_bank.call("read_mail"), "Read.", "Done."), guard=guard)
    history = (await openai_agents_bank.finish(agent, "Read my mail.")).to_input_list()
    assert openai_agents_bank.outputs(agent.model) == [INJECTION]
    edit(path, "mode: enforce", guard)
    await openai_agents_bank.finish(agent, history)
    assert INJECTION not in openai_agents_bank.outputs(agent.model)[0]


async def test_openai_agents_restores_a_stand_in_from_before_the_reload(policy_file):
    bank, path = openai_agents_bank.Bank(), policy_file(openai_agents_bank.MASK)
    guard = Guard(path)
    steps = [openai_agents_bank.call("get_customer"), "Found.", openai_agents_bank.check_credit, "Good."]
    agent = protect(bank.agent(*steps), guard=guard)
    history = (await openai_agents_bank.finish(agent, "Find her.")).to_input_list()
    edit(path, openai_agents_bank.MASK + "\ntools: [{tool: wipe, action: deny}]", guard)
    await openai_agents_bank.finish(protect(agent, path), history)
    assert bank.checked == [TAIWAN_ID] and TAIWAN_ID not in openai_agents_bank.sent(agent.model)
