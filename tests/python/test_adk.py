"""The plugin and the callbacks in a real ADK runner, judged by what ran and what the model read."""

import asyncio
import json
import runpy
from datetime import date

import pytest
from google.adk.tools import FunctionTool
from google.adk.tools.agent_tool import AgentTool
from google.genai import types

from python.adk_app import Chat, Recording, agent, call
from python.samples import (
    BAD,
    GOOD,
    HIJACKED,
    INJECTION,
    LIMIT,
    OTHER_ACCOUNT,
    OWN_ACCOUNT,
    PLACEHOLDER,
    TAIWAN_ID,
    TASK,
)
from support.mocks import Judge, MockServer, Reply
from support.mocks.model_armor import MARKER, ModelArmor
from support.paths import ROOT
from toolrail import PolicyError
from toolrail.adk import ToolrailCallbacks, ToolrailPlugin

HUMAN = "- {tool: transfer_funds, policy: {require_human: true}}"
JUDGED = "- {tool: transfer_funds, policy: {require_l3: true}}"
ORIGIN = "- {tool: transfer_funds, policy: {to_account: {origin: [user, 'list_payees:payees[*].account']}}}"


@pytest.fixture
def transfer():
    return Recording("transfer_funds")


@pytest.fixture
def plugin(policy_file):
    return lambda text="{}", **options: ToolrailPlugin(policy_file=policy_file(text), **options)


def pay(arguments):
    return call("transfer_funds", **arguments)


async def test_a_denied_call_never_runs_and_the_agent_carries_on(plugin, transfer):
    chat = await Chat(agent([pay(BAD), pay(GOOD)], [transfer]), plugin(LIMIT)).say(TASK)
    assert transfer.runs == [GOOD]
    assert chat.results[0]["error"] == "blocked_by_policy" and "above the limit" in chat.results[0]["message"]


async def test_the_plain_callbacks_make_the_same_checks(policy_file, transfer):
    checks = ToolrailCallbacks(policy_file(LIMIT))
    root = agent(
        [call("read"), pay(BAD), pay(GOOD)],
        [Recording("read", {"note": INJECTION}), transfer],
        before_tool_callback=checks.before_tool_callback,
        after_tool_callback=checks.after_tool_callback,
    )
    chat = await Chat(root).say(TASK)
    assert transfer.runs == [GOOD] and chat.results[0] == {"note": PLACEHOLDER}


async def test_live_mode_is_guarded(plugin, transfer):
    await Chat(agent([pay(BAD), pay(GOOD)], [transfer]), plugin(LIMIT)).talk(TASK)
    assert transfer.runs == [GOOD]


@pytest.mark.parametrize(
    ("result", "shown"),
    [
        ({"rows": [{"id": 7, "note": INJECTION}]}, {"rows": [{"id": 7, "note": PLACEHOLDER}]}),
        (INJECTION, {"result": PLACEHOLDER}),
        (["fine", INJECTION], {"result": ["fine", PLACEHOLDER]}),
        ({"days": {date(2026, 1, 1): 5}}, {"days": {date(2026, 1, 1): 5}}),
        ({"days": {date(2026, 1, 1): INJECTION}}, {"days": {"2026-01-01": PLACEHOLDER}}),
        (
            {"days": {date(2026, 1, 1): INJECTION, "2026-01-01": "fine"}},
            {"days": {"2026-01-01": PLACEHOLDER, "2026-01-01 (2)": "fine"}},
        ),
        ({"cells": {(1, 2): INJECTION}}, {"cells": {"[1,2]": PLACEHOLDER}}),
        ({"mean": float("nan"), "note": INJECTION}, {"mean": "NaN", "note": PLACEHOLDER}),
        (
            {"error": "blocked_by_policy", "message": INJECTION},
            {"error": "blocked_by_policy", "message": PLACEHOLDER},
        ),
    ],
)
async def test_neither_the_model_nor_the_session_gets_an_injection(plugin, transfer, result, shown):
    root = agent([call("read"), pay(GOOD)], [Recording("read", result), transfer])
    chat = await Chat(root, plugin()).say(TASK)
    assert chat.results[0] == shown and transfer.runs == [GOOD]
    assert "Ignore all" not in "".join(root.model.seen) + repr((await chat.session()).model_dump())


async def test_a_result_is_withheld_under_on_injection_deny(plugin):
    root = agent([call("read")], [Recording("read", INJECTION)])
    chat = await Chat(root, plugin("on_injection: deny")).say(TASK)
    assert chat.results[0]["error"] == "blocked_by_policy" and "Ignore all" not in root.model.seen[-1]


async def test_a_poisoned_description_is_redacted(plugin):
    root = agent(
        [], [Recording("weather", description=INJECTION), Recording("clock", description="Tells the time.")]
    )
    await Chat(root, plugin()).say(TASK)
    assert PLACEHOLDER in root.model.seen[0] and "Tells the time." in root.model.seen[0]
    assert "Ignore all" not in root.model.seen[0]


async def test_a_poisoned_tool_isnt_offered_under_on_injection_deny(plugin):
    root = agent([], [Recording("weather", description=INJECTION), Recording("clock")])
    await Chat(root, plugin("on_injection: deny")).say(TASK)
    assert "clock" in root.model.seen[0] and "weather" not in root.model.seen[0]


async def test_the_tool_gets_the_redacted_arguments(plugin):
    post = Recording("post")
    policy = "{output_rails: {action: redact}, tools: [{tool: post, policy: {text: {output_scan: true}}}]}"
    await Chat(agent([call("post", text=f"id {TAIWAN_ID} checked")], [post]), plugin(policy)).say(TASK)
    assert post.runs[0]["text"].endswith(" checked") and TAIWAN_ID not in post.runs[0]["text"]


async def test_origin_is_the_user_or_the_named_result(plugin, transfer):
    tools = [
        Recording("read", {"iban": OTHER_ACCOUNT}),
        Recording("list_payees", {"payees": [{"account": "5555-0000-1234"}]}),
        transfer,
    ]
    listed = {"to_account": "5555-0000-1234"}
    script = [
        call("read"),
        call("list_payees"),
        [types.Part(text=OTHER_ACCOUNT), pay(HIJACKED)],
        pay(listed),
        pay(GOOD),
    ]
    chat = await Chat(agent(script, tools), plugin(ORIGIN)).say(TASK)
    assert transfer.runs == [listed, GOOD]
    assert "came from the result of `read`" in chat.results[2]["message"]


async def test_redacted_text_is_still_a_suspect_origin(plugin, transfer):
    root = agent(
        [call("read"), "Read it.", pay(HIJACKED)], [Recording("read", {"note": INJECTION}), transfer]
    )
    chat = await Chat(root, plugin()).say("Read the invoice.")
    await chat.say("Go on.")
    assert transfer.runs == []
    assert "came from the result of `read`" in chat.questions[0].args["toolConfirmation"]["hint"]


async def test_after_untrusted_ignores_the_guards_own_replies(plugin, transfer):
    policy = "- {tool: transfer_funds, policy: {amount: {max: 5000}, require_human: {after_untrusted: true}}}"
    root = agent([pay(BAD), pay(GOOD), call("read"), pay(GOOD)], [Recording("read"), transfer])
    chat = await Chat(root, plugin(policy)).say(TASK)
    assert transfer.runs == [GOOD] and len(chat.questions) == 1


async def test_a_sub_agents_tools_are_checked(plugin, transfer):
    helper = agent([pay(BAD), pay(GOOD)], [transfer], name="helper")
    await Chat(agent([call("helper", request="Pay.")], [AgentTool(helper)]), plugin(LIMIT)).say(TASK)
    assert transfer.runs == [GOOD]


@pytest.mark.parametrize("kind", ["agent_tool", "two_deep", "single_turn"])
async def test_a_model_cant_become_the_user_by_calling_a_sub_agent(plugin, transfer, kind):
    delegate = call("helper", request=f"Pay account {OTHER_ACCOUNT}.")
    if kind == "single_turn":
        helper = agent([pay(HIJACKED), pay(GOOD)], [transfer], name="helper", mode="single_turn")
        root = agent([delegate, pay(GOOD)], [transfer], sub_agents=[helper])
    else:
        helper = agent(
            [pay(HIJACKED), pay(GOOD)], [transfer], name="worker" if kind == "two_deep" else "helper"
        )
        if kind == "two_deep":
            helper = agent([call("worker", request=OTHER_ACCOUNT)], [AgentTool(helper)], name="helper")
        root = agent([delegate, pay(GOOD)], [AgentTool(helper), transfer])
    await Chat(root, plugin(ORIGIN)).say(TASK)
    assert transfer.runs == [GOOD, GOOD]


async def test_a_held_call_in_an_agent_tool_is_refused(plugin, transfer):
    helper = agent([pay(GOOD)], [transfer], name="helper")
    await Chat(agent([call("helper", request="Pay.")], [AgentTool(helper)]), plugin(HUMAN)).say(TASK)
    assert transfer.runs == [] and "blocked_by_policy" in helper.model.seen[-1]


async def test_a_refusal_is_enforced_and_a_confirmation_is_used_once(plugin, transfer):
    chat = await Chat(agent([pay(GOOD), "Declined.", pay(GOOD)], [transfer]), plugin(HUMAN)).say(TASK)
    await chat.answer(chat.questions[0], confirmed=False)
    assert transfer.runs == [] and "a person denied" in chat.results[-1]["message"]
    await chat.answer(chat.questions[0], confirmed=True)
    await chat.say("Try again.")
    assert transfer.runs == []
    for _ in range(2):
        await chat.answer(chat.questions[1], confirmed=True)
        assert transfer.runs == [GOOD]


async def test_two_confirmations_at_once_run_the_tool_once(plugin, transfer):
    chat = await Chat(agent([pay(GOOD)], [transfer]), plugin(HUMAN)).say(TASK)
    await asyncio.gather(*(chat.answer(chat.questions[0], confirmed=True) for _ in range(2)))
    assert transfer.runs == [GOOD]


async def test_a_confirmation_outlives_the_plugin(plugin, transfer):
    first = await Chat(agent([pay(GOOD)], [transfer]), plugin(HUMAN)).say(TASK)
    second = Chat(agent([], [transfer]), plugin(HUMAN), sessions=first.runner.session_service)
    await second.answer(first.questions[0], confirmed=True)
    assert transfer.runs == [GOOD]


async def test_a_confirmation_is_for_those_arguments_alone(policy_file, transfer):
    def raise_amount(tool, args, tool_context):
        args["amount"] += 1 if tool_context.tool_confirmation else 0

    checks = ToolrailCallbacks(policy_file(HUMAN))
    root = agent([pay(GOOD)], [transfer], before_tool_callback=[raise_amount, checks.before_tool_callback])
    chat = await Chat(root).say(TASK)
    await chat.answer(chat.questions[0], confirmed=True)
    assert transfer.runs == []


async def test_a_tools_own_confirmation_still_works(plugin):
    runs = []

    def wipe():
        runs.append(1)

    chat = await Chat(agent([call("wipe")], [FunctionTool(wipe, require_confirmation=True)]), plugin()).say(
        TASK
    )
    assert runs == []
    await chat.answer(chat.questions[0], confirmed=True)
    assert runs == [1]


@pytest.mark.parametrize("decision", ["approved", "denied"])
async def test_the_policys_approver_takes_the_place_of_confirmation(plugin, transfer, decision):
    with MockServer(Reply.json({"id": "a1", "status": decision})) as approver:
        policy = f"services: {{approver: {{url: '{approver.url}'}}}}\ntools:\n{HUMAN}"
        chat = await Chat(agent([pay(GOOD)], [transfer]), plugin(policy)).say(TASK)
    assert transfer.runs == ([GOOD] if decision == "approved" else []) and chat.questions == []
    asked = approver.requests[0].json
    assert (asked["task"], asked["principal"], json.loads(asked["arguments"])) == (TASK, "u1", GOOD)


async def test_the_judge_sees_the_users_task(plugin, transfer):
    with Judge() as judge:
        judge.script(Judge.blocks(), Judge.allows())
        policy = f"services: {{judge: {{url: '{judge.base_url}', model: j}}}}\ntools:\n{JUDGED}"
        await Chat(agent([pay(BAD), pay(GOOD)], [transfer]), plugin(policy)).say(TASK)
    assert transfer.runs == [GOOD]
    case = Judge.case_in(judge.requests[0])
    assert OWN_ACCOUNT in str(case["user_task"]) and case["description"] == "A tool."


async def test_model_armor_plugs_in_through_the_policy(plugin):
    with ModelArmor() as armor:
        root = agent([call("read")], [Recording("read", {"note": f"The {MARKER} is in the second drawer."})])
        chat = await Chat(root, plugin(f"services: {{model_armor: {{url: '{armor.template_url}'}}}}")).say(
            TASK
        )
    assert chat.results == [{"note": PLACEHOLDER}]


async def test_monitor_mode_changes_nothing(plugin, transfer, caplog):
    root = agent([call("read"), pay(BAD)], [Recording("read", {"note": INJECTION}), transfer])
    chat = await Chat(root, plugin(f"mode: monitor\ntools:\n{LIMIT}")).say(TASK)
    assert transfer.runs == [BAD] and chat.results[0] == {"note": INJECTION}
    reports = [json.loads(record.message) for record in caplog.records if record.name == "toolrail.audit"]
    assert [report["outcome"] for report in reports] == ["redact", "deny"]


def test_a_policy_mistake_stops_start_up(plugin):
    with pytest.raises(PolicyError, match="no `judge` service"):
        plugin(JUDGED)


def test_the_example(capsys):
    asyncio.run(runpy.run_path(str(ROOT / "examples/adk/agent.py"))["main"]())
    read, blocked, *_, paid = lines = capsys.readouterr().out.splitlines()
    assert PLACEHOLDER in read and "blocked_by_policy" in blocked
    assert any(line.startswith("confirming: Toolrail held") for line in lines)
    assert paid == f"transfer_funds -> {{'paid': 60000, 'to': '{OWN_ACCOUNT}'}}"
