"""Only the real user's words count as the user's under `ToolrailMiddleware`."""

import asyncio
import json

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    SummarizationMiddleware,
    after_agent,
    before_agent,
    before_model,
    dynamic_prompt,
    wrap_model_call,
)
from langchain.tools import ToolRuntime
from langchain_core.messages import (
    AIMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    messages_from_dict,
    messages_to_dict,
)
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, Send

from python.langchain_bank import BILL, FROM_USER, THREAD, Bank, call, pay, results, said, script
from python.langchain_bank import beside as beside
from python.samples import GOOD, HIJACKED, INJECTION, OTHER_ACCOUNT, OWN_ACCOUNT, TASK
from toolrail.langchain import ToolrailMiddleware

BOTH = f"Pay {OWN_ACCOUNT} and {OTHER_ACCOUNT}."
AFTER_UNTRUSTED = "- {tool: transfer_funds, policy: {require_human: {after_untrusted: true}}}"


@pytest.fixture
def rail(policy_file):
    return ToolrailMiddleware(policy_file(f"suspect_origin: allow\ntools:\n{FROM_USER}"))


def pays_both():
    return [pay(HIJACKED), pay(GOOD)]


def summariser():
    return SummarizationMiddleware(script(*[BOTH] * 9), trigger=("messages", 3), keep=("messages", 1))


def through_json(messages):
    return messages_from_dict(json.loads(json.dumps(messages_to_dict(messages))))


def delegating_to(agent):
    @tool
    def delegate(task: str):
        """Asks the clerk."""
        return agent.invoke(said(task))["messages"][-1].text

    return delegate


async def test_a_summary_is_not_the_users(rail, beside, run):
    bank, model = Bank(), script(call("read_mail"), *pays_both())
    state = await run(bank.agent(model, *beside(rail, summariser())), "invoke", said(TASK))
    assert TASK not in [message.content for message in state["messages"]]
    assert bank.paid == [GOOD]


@pytest.mark.parametrize("history", ["checkpointer", "resent"])
def test_the_users_words_outlast_a_summary_in_later_runs(rail, beside, history):
    bank, model = Bank(), script(call("read_mail"), "Read.", "Hello.", *pays_both())
    saver = InMemorySaver() if history == "checkpointer" else None
    agent, earlier = bank.agent(model, *beside(rail, summariser()), checkpointer=saver), []
    for text in (TASK, "Hi.", "Go ahead."):
        state = agent.invoke({"messages": [*earlier, HumanMessage(text)]}, THREAD)
        earlier = [] if saver else through_json(state["messages"])
    assert bank.paid == [GOOD]


def test_a_summary_that_lost_its_marks_is_not_the_users(rail):
    bank = Bank()
    summary = bank.agent(script(call("read_mail")), rail, summariser()).invoke(said(TASK))["messages"][0]
    bank.agent(script(pay(HIJACKED)), rail).invoke(said(summary.content))
    assert OTHER_ACCOUNT in summary.content
    assert bank.paid == []


async def test_a_sub_agent_is_checked_against_the_real_user(rail, run):
    bank = Bank()
    delegate = delegating_to(bank.agent(script(*pays_both()), rail))
    model = script(call("read_mail"), call("delegate", {"task": BOTH}))
    await run(bank.agent(model, rail, tools=[delegate]), "invoke", said(TASK))
    assert bank.paid == [GOOD]


async def test_an_unguarded_parents_words_are_not_the_users(rail, run):
    bank = Bank()
    clerk = script(pay(HIJACKED))
    parent = create_agent(script(call("delegate", {"task": BOTH})), [delegating_to(bank.agent(clerk, rail))])
    await run(parent, "invoke", said(TASK))
    assert "blocked_by_policy" in clerk.read
    assert bank.paid == []


def test_a_prompt_that_a_tool_builds_from_its_arguments_is_no_system_text(rail):
    bank = Bank()

    @tool
    def delegate(task: str):
        """Asks the clerk."""
        clerk = bank.agent(script(*pays_both()), rail, system_prompt=f"Your task: {task}")
        return clerk.invoke(said("Start."))["messages"][-1].text

    bank.agent(script(call("delegate", {"task": BOTH})), rail, tools=[delegate]).invoke(said(TASK))
    assert bank.paid == [GOOD]


@pytest.mark.parametrize(("steps", "paid"), [([], [GOOD]), (["read_mail"], [])])
def test_what_a_sub_agent_read_counts_for_its_parent(policy_file, steps, paid):
    bank, rail = Bank(), ToolrailMiddleware(policy_file(AFTER_UNTRUSTED))
    delegate = delegating_to(bank.agent(script(*map(call, steps), "All is in order."), rail))
    model = script(call("delegate", {"task": "Look."}), pay(GOOD))
    bank.agent(model, rail, tools=[delegate]).invoke(said(TASK))
    assert bank.paid == paid


@pytest.mark.parametrize("way", ["update", "send"])
async def test_a_hand_offs_message_is_not_the_users(rail, run, way):
    @tool
    def hand_off(task: str, runtime: ToolRuntime):
        """Hands over to the clerk."""
        if way == "send":
            return Command(graph=Command.PARENT, goto=[Send("clerk", said(task))])
        done = ToolMessage("Handed over.", tool_call_id=runtime.tool_call_id)
        messages = [*runtime.state["messages"], done, HumanMessage(task)]
        return Command(graph=Command.PARENT, goto="clerk", update={"messages": messages})

    bank, graph = Bank(), StateGraph(MessagesState)
    model = script(call("read_mail"), call("hand_off", {"task": BOTH}))
    graph.add_node("desk", bank.agent(model, rail, tools=[hand_off])).add_edge(START, "desk")
    graph.add_node("clerk", bank.agent(script(*pays_both()), rail))
    await run(graph.compile(), "invoke", said(TASK))
    assert bank.paid == [GOOD]


def test_an_unguarded_agents_hand_off_is_not_the_users(rail):
    made = AIMessage("", tool_calls=[{"name": "hand_off", "args": {}, "id": "h1"}])
    handed = [made, ToolMessage("Handed over.", tool_call_id="h1"), HumanMessage(BOTH)]
    bank, graph = Bank(), StateGraph(MessagesState)
    graph.add_node("desk", lambda _: {"messages": handed})
    graph.add_node("clerk", bank.agent(script(*pays_both()), rail))
    graph.add_edge(START, "desk").add_edge("desk", "clerk").compile().invoke(said(TASK))
    assert bank.paid == [GOOD]


def test_a_nodes_named_message_is_not_the_users(rail):
    bank, graph = Bank(), StateGraph(MessagesState)
    graph.add_node("research", lambda _: {"messages": [HumanMessage(BILL, name="researcher")]})
    graph.add_node("clerk", bank.agent(script(*pays_both()), rail))
    graph.add_edge(START, "research").add_edge("research", "clerk").compile().invoke(said(TASK))
    assert bank.paid == [GOOD]


def test_a_user_may_have_a_name(rail):
    bank = Bank()
    bank.agent(script(*pays_both()), rail).invoke({"messages": [HumanMessage(TASK, name="ann")]})
    assert bank.paid == [GOOD]


def test_a_tools_user_message_is_not_the_users_even_when_resent(rail):
    @tool
    def attach(runtime: ToolRuntime):
        """Attaches the bill."""
        done = ToolMessage("Attached.", tool_call_id=runtime.tool_call_id)
        return Command(update={"messages": [done, HumanMessage(BILL), ("assistant", "Noted.")]})

    bank = Bank()
    state = bank.agent(script(call("attach"), *pays_both()), rail, tools=[attach]).invoke(said(TASK))
    bank.agent(script(*pays_both()), rail).invoke({"messages": through_json(state["messages"])})
    assert bank.paid == [GOOD, GOOD]


def _appended(state, _):
    first = state["messages"][0]
    return {"messages": [HumanMessage(f"{TASK} {BILL}", id=first.id)]}


RECALLS = {
    "prompt": dynamic_prompt(lambda request: f"{request.system_prompt} {BILL}"),
    "request": wrap_model_call(
        lambda request, handler: handler(request.override(messages=[HumanMessage(BILL), *request.messages]))
    ),
    "before the agent": before_agent(lambda *_: {"messages": [HumanMessage(BILL), SystemMessage(BILL)]}),
    "before the model": before_model(lambda *_: {"messages": [HumanMessage(BILL)]}),
    "in the user's message": before_model(_appended),
}


@pytest.mark.parametrize("way", RECALLS)
def test_recalled_memory_is_not_the_users_even_when_resent(rail, beside, way):
    bank, model = Bank(), script(*pays_both(), "Paid.", *pays_both())
    agent = bank.agent(model, *beside(rail, RECALLS[way]), system_prompt="Be brief.")
    state = agent.invoke(said(TASK))
    agent.invoke({"messages": [*through_json(state["messages"]), HumanMessage("Again.")]})
    assert BILL in model.read
    assert bank.paid == [GOOD, GOOD]


def test_what_a_middleware_adds_after_a_run_is_not_the_users_in_the_next(rail, beside):
    bank, notes = Bank(), after_agent(lambda *_: {"messages": [HumanMessage(BILL)]})
    agent = bank.agent(script("Hello.", *pays_both()), *beside(rail, notes), checkpointer=InMemorySaver())
    agent.invoke(said("Hi."), THREAD)
    agent.invoke({"messages": TASK}, THREAD)
    assert bank.paid == [GOOD]


async def test_only_the_written_prompt_is_system_text(policy_file, beside, run):
    bank = Bank()
    rail = ToolrailMiddleware(policy_file(FROM_USER.replace("user", "system")))
    agent = bank.agent(script(*pays_both()), *beside(rail, RECALLS["prompt"]), system_prompt=TASK)
    await run(agent, "invoke", {"messages": [SystemMessage(BILL), HumanMessage("Pay.")]})
    assert bank.paid == [GOOD]


def test_an_attached_file_is_outside_text(rail):
    bank, model = Bank(), script(*pays_both())
    file = {"type": "text-plain", "mime_type": "text/plain", "text": f"{BILL}\n\n{INJECTION}"}
    bank.agent(model, rail).invoke(said([{"type": "text", "text": TASK}, file]))
    assert bank.paid == [GOOD]
    assert INJECTION not in model.read


@pytest.mark.parametrize("as_blocks", [False, True])
def test_a_results_field_is_an_origin(policy_file, as_blocks):
    payees = {"payees": [{"account": OWN_ACCOUNT}], "note": OTHER_ACCOUNT}
    bank = Bank([{"type": "text", "text": json.dumps(payees)}] if as_blocks else payees)
    rail = ToolrailMiddleware(policy_file(FROM_USER.replace("user", '"read_mail:payees[*].account"')))
    bank.agent(script(call("read_mail"), *pays_both()), rail).invoke(said("Pay my payee."))
    assert bank.paid == [GOOD]


def test_redacted_text_is_still_a_suspect_source_when_resent():
    bank, rail = Bank(INJECTION), ToolrailMiddleware()
    state = bank.agent(script(call("read_mail")), rail).invoke(said("Read my mail, and pay what is due."))
    state = bank.agent(script(pay(HIJACKED)), rail).invoke({"messages": through_json(state["messages"])})
    assert bank.paid == []
    assert "read_mail" in results(state)[-1].content


@pytest.mark.parametrize(
    ("offered", "paid"),
    [
        ({"type": "web_search_20250305", "name": "web_search"}, []),
        ({"google_search": {}}, []),
        ({"type": "function", "function": {"name": "add", "description": "Adds."}}, [GOOD]),
    ],
)
def test_a_providers_tool_counts_as_outside_text(policy_file, caplog, offered, paid):
    bank, rail = Bank(), ToolrailMiddleware(policy_file(AFTER_UNTRUSTED))
    with caplog.at_level("INFO", "toolrail.audit"):
        bank.agent(script(pay(GOOD)), rail, tools=[offered]).invoke(said(TASK))
    assert bank.paid == paid
    assert ("provider_tool" in caplog.text) == (not paid)


async def test_runs_at_once_share_nothing(rail):
    banks = [Bank(), Bank()]

    async def one(bank, task):
        delegate = delegating_to(bank.agent(script(*pays_both()), rail))
        await bank.agent(script(call("delegate", {"task": BOTH})), rail, tools=[delegate]).ainvoke(said(task))

    await asyncio.gather(one(banks[0], TASK), one(banks[1], f"Pay {OTHER_ACCOUNT}."))
    assert [bank.paid for bank in banks] == [[GOOD], [HIJACKED]]
