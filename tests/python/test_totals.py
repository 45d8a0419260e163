"""Callers and limits in `Guard` and in a real ADK runner."""

import pytest
from google.adk.tools.agent_tool import AgentTool

from python.adk_app import Chat, Recording, agent, call
from toolrail import PolicyError
from toolrail.adk import ToolrailPlugin

DAILY = "[{tool: pay, limits: [{sum: amount, max: 1000, within: 24h, per: principal}]}]"
ASKS = DAILY.replace("per:", "action: review, per:")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def amounts(tool):
    return [arguments["amount"] for arguments in tool.runs]


async def test_a_total_outlives_its_guard_by_default(guard_with, run):
    async def passes(amount, principal):
        check = await run(guard_with(DAILY), "check_call", "pay", {"amount": amount}, principal=principal)
        return check.refusal is None

    tried = [(900, "ann"), (101, "ann"), (101, "bob"), (100, "ann"), (1, None)]
    assert [await passes(*each) for each in tried] == [True, False, True, True, False]


def test_a_guard_does_not_start_where_it_cannot_keep_totals(guard_with, tmp_path):
    (tmp_path / "limits.db").mkdir()
    with pytest.raises(PolicyError, match=r"limits\.db"):
        guard_with(DAILY)


def test_a_named_session_has_labels_and_past_calls(guard_with):
    guard = guard_with("""
    - {tool: get_customer, labels: [customer_data]}
    - {tool: search, when: '"customer_data" in history.labels', action: deny}
    - {tool: show, when: '!history.calls.exists(c, c.tool == "verify" && c.result.ok)', action: deny}
    """)

    def passing(**caller):
        return [tool for tool in ("search", "show") if not guard.check_call(tool, {}, **caller).refusal]

    assert passing(session="one") == ["search"]
    guard.scan_result("verify", {"ok": True}, session="one")
    guard.scan_result("get_customer", {"name": "Lin"}, session="one")
    assert (passing(session="one"), passing(session="two")) == (["show"], ["search"])
    assert passing() == [], "with no session the history is unknown"


async def test_adk_counts_parallel_calls_for_each_user(policy_file):
    plugin, pay = ToolrailPlugin(policy_file=policy_file(DAILY)), Recording("pay")
    for user in ("ann", "bob", "ann"):
        await Chat(agent([[call("pay", amount=400)] * 4], [pay]), plugin, user=user).say("Pay 400 each.")
    assert amounts(pay) == [400] * 4


async def test_adk_asks_past_a_limit_and_counts_an_approved_call_once(policy_file):
    hard = "{sum: amount, max: 2000, within: 24h, per: principal}"
    plugin, pay = (
        ToolrailPlugin(policy_file=policy_file(ASKS.replace("[{sum", f"[{hard}, {{sum"))),
        Recording("pay"),
    )
    for amount, is_confirmed in [(1900, False), (1500, True), (500, True)]:
        chat = await Chat(agent([call("pay", amount=amount)], [pay]), plugin).say(f"Pay {amount}.")
        await chat.answer(*chat.questions, is_confirmed)
    chat = await Chat(agent([call("pay", amount=1)], [pay]), plugin).say("Pay 1.")
    assert (amounts(pay), chat.questions) == ([1500, 500], [])


async def test_adk_counts_a_sub_agents_calls_in_its_callers_session(policy_file):
    policy = policy_file("[{tool: pay, limits: [{count: 1, within: 1h, per: session}]}]")
    pay = Recording("pay")
    helper = agent([call("pay", amount=2)], [pay], name="helper")
    root = agent([call("pay", amount=1), call("helper", request="Pay 2.")], [pay, AgentTool(helper)])
    await Chat(root, ToolrailPlugin(policy_file=policy)).say("Pay 1, and have the helper pay 2.")
    assert (amounts(pay), helper.model.replies) == ([1], [])


async def test_adk_gives_conditions_the_user_and_the_history(policy_file):
    plugin = ToolrailPlugin(
        policy_file=policy_file("""
        - {tool: show, when: args.customer != principal, action: deny}
        - {tool: show, when: '!history.calls.exists(c, c.tool == "verify" && c.result.ok)', action: deny}
        - {tool: show, labels: [customer_data]}
        - {tool: search, when: '"customer_data" in history.labels', action: deny}
        """)
    )
    show, search, own = Recording("show"), Recording("search"), call("show", customer="u1")
    replies = [
        own,
        call("search", n=1),
        call("verify"),
        call("show", customer="u2"),
        own,
        call("search", n=2),
    ]
    await Chat(agent(replies, [show, search, Recording("verify")]), plugin).say("Show my account.")
    assert (show.runs, search.runs) == ([{"customer": "u1"}], [{"n": 1}])
