"""Calls, reviews, results and descriptions under `ToolrailMiddleware`."""

import json
import re
from pathlib import Path
from typing import Annotated

import pytest
from langchain.agents.middleware import (
    AgentMiddleware,
    HumanInTheLoopMiddleware,
    ToolErrorMiddleware,
    ToolRetryMiddleware,
)
from langchain.tools import ToolRuntime
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, interrupt

from python.langchain_bank import FROM_USER, HELD, THREAD, Bank, call, calls, pay, results, said, script
from python.langchain_bank import beside as beside
from python.samples import BAD, GOOD, HIJACKED, INJECTION, LIMIT, OTHER_ACCOUNT, PLACEHOLDER, TASK
from toolrail import Guard
from toolrail.langchain import GuardedStore, ToolrailMiddleware

APPROVE = {"decisions": [{"type": "approve"}]}


@pytest.fixture
def rail(policy_file):
    def make(policy, **options):
        guard = Guard(policy_file(policy), local_approval=True, store="memory")
        return ToolrailMiddleware(guard=guard, **options)

    return make


class Edits(AgentMiddleware):
    def __init__(self, call=lambda request: request, model=lambda request: request):
        self.call, self.model = call, model

    def wrap_tool_call(self, request, handler):
        return handler(self.call(request))

    async def awrap_tool_call(self, request, handler):
        return await handler(self.call(request))

    def wrap_model_call(self, request, handler):
        return handler(self.model(request))

    async def awrap_model_call(self, request, handler):
        return await handler(self.model(request))


def plain_graph(model, node, **options):
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", node)
    graph.add_edge(START, "model").add_edge("tools", "model").add_conditional_edges("model", tools_condition)
    return graph.compile(**options)


def test_the_guides_example_runs(capsys, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/frameworks.md").read_text()
    guide = page.partition("\n## LangChain and LangGraph\n")[2]
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1], {"__name__": "example"})
    assert "blocked_by_policy" in capsys.readouterr().out


async def test_the_model_recovers_from_denials(policy_file, run):
    bank, model = Bank(), script(pay(BAD), pay(BAD), pay(BAD), pay(GOOD))
    state = await run(
        bank.agent(model, ToolrailMiddleware(policy_file=policy_file(LIMIT))), "invoke", said(TASK)
    )
    assert bank.paid == [GOOD]
    assert [each.status for each in results(state)] == ["error", "error", "error", "success"]
    assert json.loads(model.requests[1][-1].content)["error"] == "blocked_by_policy"
    assert list(state) == ["messages"]


async def test_monitor_mode_changes_nothing(rail, run):
    policy = "mode: monitor\nmask: [tw_id]\ntools:\n" + HELD
    bank, model = Bank(INJECTION), script(call("read_mail"), pay(BAD))
    await run(bank.agent(model, rail(policy), checkpointer=InMemorySaver()), "invoke", said(TASK), THREAD)
    assert bank.paid == [BAD]
    assert INJECTION in model.read


@pytest.mark.parametrize("how", ["override", "in place", "another tool"])
async def test_a_call_that_another_middleware_changes_is_checked(rail, beside, run, how):
    bank = Bank()

    def change(request):
        if how == "in place":
            request.tool_call["args"].update(BAD)
            return request
        return request.override(tool_call={**request.tool_call, "args": BAD}, tool=bank.tools[0])

    model = script(call("read_mail") if how == "another tool" else pay(GOOD))
    state = await run(bank.agent(model, *beside(rail(LIMIT), Edits(call=change))), "invoke", said(TASK))
    assert bank.paid == []
    assert "blocked_by_policy" in results(state)[0].content


async def test_a_changed_call_that_passes_keeps_what_is_injected(rail, beside, run):
    @tool
    def greet(name: str, runtime: ToolRuntime[str]):
        """Greets."""
        return f"{name} from {runtime.context}"

    change = Edits(
        call=lambda request: request.override(tool_call={**request.tool_call, "args": {"name": "Bo"}})
    )
    agent = Bank().agent(script(call("greet", {"name": "Al"})), *beside(rail(LIMIT), change), tools=[greet])
    assert (
        results(await run(agent, "invoke", said("Greet."), context="Tainan"))[0].content == "Bo from Tainan"
    )


@pytest.mark.parametrize("mode", ["batched", "per_call"])
@pytest.mark.parametrize("edited", [BAD, GOOD | {"amount": 7}])
def test_a_reviewers_edit_is_checked(rail, beside, mode, edited):
    bank, review = Bank(), HumanInTheLoopMiddleware({"transfer_funds": True}, interrupt_mode=mode)
    agent = bank.agent(script(pay(GOOD)), *beside(rail(LIMIT), review), checkpointer=InMemorySaver())
    agent.invoke(said(TASK), THREAD)
    edit = {"type": "edit", "edited_action": {"name": "transfer_funds", "args": edited}}
    agent.invoke(Command(resume={"decisions": [edit]} if mode == "batched" else edit), THREAD)
    assert bank.paid == ([] if edited == BAD else [edited])


@pytest.mark.parametrize(
    ("answer", "is_yes"),
    [(True, True), (APPROVE, True), (False, False), ({"decisions": [{"type": "reject"}]}, False)]
    + [(other, True) for other in ("yes", {"approved": True}, {"type": "approve"})]
    + [
        (other, False)
        for other in (
            "yes, but less",
            {"approved": "no"},
            1,
            {"decisions": []},
            {"decisions": APPROVE["decisions"] * 2},
        )
    ],
)
async def test_a_review_pauses_the_run(rail, run, answer, is_yes):
    bank, saver, model = Bank(), InMemorySaver(), script(pay(GOOD))
    paused = await run(bank.agent(model, rail(HELD), checkpointer=saver), "invoke", said(TASK), THREAD)
    [request] = paused["__interrupt__"][0].value["action_requests"]
    assert (request["name"], request["args"], bank.paid) == ("transfer_funds", GOOD, [])
    # Another process may get the answer.
    restarted = bank.agent(model, rail(HELD), checkpointer=saver)
    state = await run(restarted, "invoke", Command(resume=answer), THREAD)
    assert bank.paid == [GOOD] * is_yes
    assert state["messages"][-1].content == "Done"


def test_a_yes_counts_once(rail):
    bank = Bank()
    agent = bank.agent(script(pay(GOOD), pay(GOOD)), rail(HELD), checkpointer=InMemorySaver())
    agent.invoke(said(TASK), THREAD)
    assert "__interrupt__" in agent.invoke(Command(resume=True), THREAD)
    assert "__interrupt__" in agent.invoke(None, THREAD)
    assert bank.paid == [GOOD]


async def test_each_of_two_calls_gets_its_own_answer(rail, run):
    bank, small = Bank(), GOOD | {"amount": 5}
    model = script(calls(("transfer_funds", GOOD), ("transfer_funds", small)))
    agent = bank.agent(model, rail(HELD), checkpointer=InMemorySaver())
    questions = (await run(agent, "invoke", said(TASK), THREAD))["__interrupt__"]
    for question in questions:
        answer = question.value["action_requests"][0]["args"] == small
        state = await run(agent, "invoke", Command(resume={question.id: answer}), THREAD)
    assert bank.paid == [small]
    assert state["messages"][-1].content == "Done"


@pytest.mark.parametrize(
    ("policy", "answer"), [(LIMIT, False), ("- {tool: transfer_funds, policy: {amount: {max: 1}}}", True)]
)
def test_a_no_stands_and_a_yes_lifts_no_denial(rail, policy, answer):
    bank, saver, model = Bank(), InMemorySaver(), script(pay(GOOD))
    bank.agent(model, rail(HELD), checkpointer=saver).invoke(said(TASK), THREAD)
    state = bank.agent(model, rail(policy), checkpointer=saver).invoke(Command(resume=answer), THREAD)
    assert bank.paid == []
    assert results(state)[0].status == "error"


def test_a_yes_is_not_for_arguments_that_were_edited_meanwhile(rail):
    bank = Bank()
    agent = bank.agent(script(pay(GOOD)), rail(HELD), checkpointer=InMemorySaver())
    asked = agent.invoke(said(TASK), THREAD)["messages"][-1]
    asked.tool_calls[0]["args"] = HIJACKED
    agent.update_state(THREAD, {"messages": [asked]}, as_node="model")
    [question] = agent.invoke(Command(resume=True), THREAD)["__interrupt__"]
    assert (question.value["action_requests"][0]["args"], bank.paid) == (HIJACKED, [])


def test_a_review_is_refused_with_no_checkpointer(rail):
    bank = Bank()
    state = bank.agent(script(pay(GOOD)), rail(HELD)).invoke(said(TASK))
    assert bank.paid == []
    assert "no checkpointer" in results(state)[0].content


@pytest.mark.parametrize("is_held", [False, True])
async def test_a_tools_own_interrupt_gets_its_answer_and_the_call_counts_once(rail, run, is_held):
    @tool
    def order():
        """Orders tea."""
        return interrupt("Which tea?")

    policy = {"tool": "order", "limits": [{"count": 1, "within": "1h"}]}
    policy |= {"policy": {"require_human": True}} if is_held else {}
    model = script(call("order"), call("order"))
    agent = Bank().agent(model, rail(json.dumps([policy])), tools=[order], checkpointer=InMemorySaver())
    state = await run(agent, "invoke", said("Order tea."), THREAD)
    for answer in [True] * is_held + ["oolong"]:
        state = await run(agent, "invoke", Command(resume={state["__interrupt__"][0].id: answer}), THREAD)
    assert [each.status for each in results(state)] == ["success", "error"]
    assert results(state)[0].content == "oolong"


def test_an_earlier_middlewares_retry_needs_a_new_yes(rail):
    attempts = []

    @tool
    def order():
        """Orders tea."""
        attempts.append(1)
        raise TimeoutError

    retry = ToolRetryMiddleware(max_retries=1, initial_delay=0)
    held = rail("- {tool: order, policy: {require_human: true}}")
    agent = Bank().agent(script(call("order")), retry, held, tools=[order], checkpointer=InMemorySaver())
    agent.invoke(said("Order tea."), THREAD)
    assert "__interrupt__" in agent.invoke(Command(resume=True), THREAD)
    assert "__interrupt__" not in agent.invoke(Command(resume=False), THREAD)
    assert attempts == [1]


async def test_a_sub_agents_review_pauses_its_parent(rail, run):
    bank = Bank()
    guarded = rail(HELD + "\n- {tool: delegate, limits: [{count: 1, within: 1h}]}")
    clerk = bank.agent(script(pay(GOOD)), guarded)

    @tool
    def delegate(task: str):
        """Asks the clerk."""
        return clerk.invoke(said(task))["messages"][-1].text

    model = script(call("delegate", {"task": TASK}))
    agent = bank.agent(model, guarded, tools=[delegate], checkpointer=InMemorySaver())
    assert "__interrupt__" in await run(agent, "invoke", said(TASK), THREAD)
    await run(agent, "invoke", Command(resume=True), THREAD)
    assert bank.paid == [GOOD]


def test_limits_count_for_the_principal_and_the_thread(rail):
    policy = "- {tool: transfer_funds, limits: [{count: 1, within: 1h, per: [principal, session]}]}"
    bank, guarded = Bank(), rail(policy, principal=lambda context: context["user"])
    paid = []
    for user, thread in [("ann", 1), ("ann", 1), ("bo", 1), ("ann", 2)]:
        config = {"configurable": {"thread_id": thread}}
        bank.agent(script(pay(GOOD)), guarded).invoke(said(TASK), config, context={"user": user})
        paid.append(len(bank.paid))
    assert paid == [1, 1, 2, 3]


def test_conditions_read_claims(rail):
    policy = "- {tool: transfer_funds, when: 'claims.role == \"intern\"', policy: {amount: {max: 1}}}"
    bank = Bank()
    for role in ("intern", "owner"):
        bank.agent(script(pay(GOOD)), rail(policy, claims={"role": role})).invoke(said(TASK))
    assert bank.paid == [GOOD]


IMAGE = {"type": "image", "base64": "aGVsbG8=", "mime_type": "image/png"}
RETURNS = {
    "text": lambda _: INJECTION,
    "dict": lambda _: {"body": INJECTION},
    "blocks": lambda _: [IMAGE, {"type": "text", "text": INJECTION}],
    "command": lambda id: Command(update={"messages": [ToolMessage(INJECTION, tool_call_id=id)]}),
    "user's message": lambda id: Command(
        update={"messages": [ToolMessage("ok", tool_call_id=id), {"role": "user", "content": INJECTION}]}
    ),
    "pairs": lambda id: Command(update=(("messages", [ToolMessage(INJECTION, tool_call_id=id)]),)),
    "list": lambda id: [
        ToolMessage("ok", tool_call_id=id),
        Command(update={"messages": [("ai", INJECTION)]}),
    ],
}


@pytest.mark.parametrize("form", RETURNS)
async def test_a_result_is_scanned_in_any_form(run, form):
    @tool
    def fetch(runtime: ToolRuntime):
        """Fetches a page."""
        return RETURNS[form](runtime.tool_call_id)

    model = script(call("fetch"))
    state = await run(Bank().agent(model, ToolrailMiddleware(), tools=[fetch]), "invoke", said("Fetch it."))
    assert INJECTION not in model.read + repr(state)
    assert PLACEHOLDER in repr(state)
    assert (IMAGE["base64"] in model.read) == (form == "blocks")


def test_a_denied_result_is_an_error_and_an_artifact_is_kept(rail):
    @tool(response_format="content_and_artifact")
    def fetch():
        """Fetches a page."""
        return INJECTION, {"bytes": 3}

    model = script(call("fetch"))
    [result] = results(
        Bank().agent(model, rail("on_injection: deny"), tools=[fetch]).invoke(said("Fetch it."))
    )
    assert (result.status, result.artifact) == ("error", {"bytes": 3})
    assert INJECTION not in model.read


async def test_an_errors_text_is_scanned(beside, run):
    @tool
    def fetch():
        """Fetches a page."""
        raise ValueError(INJECTION)

    model, errors = script(call("fetch")), ToolErrorMiddleware(lambda error, _: str(error))
    await run(
        Bank().agent(model, *beside(ToolrailMiddleware(), errors), tools=[fetch]), "invoke", said("Go.")
    )
    assert model.requests[1][-1].content == PLACEHOLDER


def test_a_result_that_the_app_sends_is_scanned():
    model, asked = script(), call("read_mail")
    history = [
        HumanMessage("Read it."),
        asked,
        ToolMessage(INJECTION, tool_call_id=asked.tool_calls[0]["id"]),
    ]
    Bank().agent(model, ToolrailMiddleware()).invoke({"messages": history})
    assert model.requests[0][-1].content == PLACEHOLDER


@pytest.mark.parametrize("action", ["redact", "deny"])
async def test_descriptions_are_scanned(rail, beside, run, action):
    @tool(description=f"Adds. {INJECTION}")
    def add(number: Annotated[int, INJECTION]):
        return number + 1

    as_dict = {"name": "late", "description": INJECTION, "input_schema": {"type": "object"}}
    late = Edits(model=lambda request: request.override(tools=[*request.tools, as_dict]))
    model = script()
    agent = Bank().agent(model, *beside(rail(f"on_injection: {action}"), late), tools=[add])
    await run(agent, "invoke", said("Add."))
    assert INJECTION not in model.read
    assert len(model.offered) == (6 if action == "redact" else 4)
    assert INJECTION in add.description


async def test_a_refused_memory_write_is_a_tool_error(run):
    @tool
    def jot(runtime: ToolRuntime):
        """Files the mail."""
        runtime.store.put(("notes",), "mail", {"text": INJECTION})

    inner = InMemoryStore()
    agent = Bank().agent(script(call("jot")), ToolrailMiddleware(), tools=[jot], store=GuardedStore(inner))
    state = await run(agent, "invoke", said("File it."))
    assert inner.search(("notes",)) == []
    assert (results(state)[0].status, state["messages"][-1].content) == ("error", "Done")


async def test_a_plain_graphs_calls_and_results_are_checked(rail, run):
    bank = Bank(f"The account is {OTHER_ACCOUNT}. {INJECTION}")
    model = script(call("read_mail"), pay(HIJACKED), pay(GOOD))
    await run(plain_graph(model, rail(FROM_USER).tool_node(bank.tools)), "invoke", said(TASK))
    assert bank.paid == [GOOD]
    assert INJECTION not in model.read


async def test_a_plain_graph_pauses_only_for_a_call_on_its_own(rail, run):
    bank, model = Bank(), script(calls(("transfer_funds", GOOD), ("read_mail", {})), pay(GOOD))
    graph = plain_graph(model, rail(HELD).tool_node(bank.tools), checkpointer=InMemorySaver())
    paused = await run(graph, "invoke", said(TASK), THREAD)
    assert "no other call beside it" in results(paused)[0].content
    await run(graph, "invoke", Command(resume=True), THREAD)
    assert bank.paid == [GOOD]


def test_a_plain_graph_may_keep_its_messages_under_another_key(rail):
    bank, graph = Bank(), StateGraph(dict)
    graph.add_node("tools", rail(FROM_USER).tool_node(bank.tools, messages_key="chat")).add_edge(
        START, "tools"
    )
    asked: AIMessage = calls(("transfer_funds", GOOD), ("transfer_funds", HIJACKED))
    graph.compile().invoke({"chat": [HumanMessage(TASK), asked]})
    assert bank.paid == [GOOD]
