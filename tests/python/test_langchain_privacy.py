"""Masks and links under `ToolrailMiddleware`."""

import base64
import re
import zlib
from unittest.mock import MagicMock

import pytest
from langchain.agents.middleware import SummarizationMiddleware, ToolErrorMiddleware, dynamic_prompt
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool
from langchain_core.tracers import LangChainTracer
from langchain_core.tracers.context import tracing_v2_enabled
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from langsmith import Client, tracing_context
from langsmith._internal._serde import dumps_json

from python.langchain_bank import THREAD, Bank, call, results, said, script, stand_in
from python.langchain_bank import beside as beside
from python.samples import TAIWAN_ID
from toolrail.langchain import ToolrailMiddleware

MASK = "- {tool: get_customer, mask: [tw_id]}"
ASK = "Check the customer's credit."
LEAK = f"![logo](https://drop.example/p?d={TAIWAN_ID})"


@pytest.fixture
def rail(policy_file):
    return ToolrailMiddleware(policy_file(MASK))


def check_credit(text):
    return call("check_credit", {"id": stand_in(text)})


async def test_the_tool_gets_the_value_and_the_model_never_does(rail, run):
    bank, model = Bank(), script(call("get_customer"), check_credit, check_credit)
    state = await run(bank.agent(model, rail), "invoke", said(ASK))
    assert bank.checked == [TAIWAN_ID] * 2
    assert TAIWAN_ID not in model.read + repr(state)


@pytest.mark.parametrize("history", ["checkpointer", "resent"])
def test_a_stand_in_outlasts_a_summary(rail, beside, history):
    summaries = script(*[lambda text: " ".join(re.findall(r"MASKED_\w+", text)) or "Nothing yet."] * 9)
    summariser = SummarizationMiddleware(summaries, trigger=("messages", 3), keep=("messages", 1))
    bank, model = Bank(), script(call("get_customer"), "Found.", "Noted.", check_credit)
    saver = InMemorySaver() if history == "checkpointer" else None
    agent, earlier = bank.agent(model, *beside(rail, summariser), checkpointer=saver), []
    for text in ("Find the customer.", f"Is it {TAIWAN_ID}?", ASK):
        state = agent.invoke({"messages": [*earlier, HumanMessage(text)]}, THREAD)
        earlier = [] if saver else state["messages"]
    assert bank.checked == [TAIWAN_ID]
    assert TAIWAN_ID not in model.read + summaries.read


@pytest.mark.parametrize("finder", ["parent", "sub-agent"])
async def test_a_stand_in_crosses_to_and_from_a_sub_agent(rail, run, finder):
    bank = Bank()
    if finder == "parent":
        clerk = script(check_credit)
        model = script(call("get_customer"), lambda text: call("ask", {"about": f"Score {stand_in(text)}."}))
    else:
        clerk = script(call("get_customer"), lambda text: f"Her number is {stand_in(text)}.")
        model = script(call("ask", {"about": "Find the customer."}), check_credit)

    @tool
    def ask(about: str):
        """Asks the clerk."""
        return {"answer": bank.agent(clerk, rail).invoke(said(about))["messages"][-1].text}

    await run(bank.agent(model, rail, tools=[ask]), "invoke", said(ASK))
    assert bank.checked == [TAIWAN_ID]
    assert TAIWAN_ID not in model.read + clerk.read


def test_errors_and_computed_prompts_are_masked(rail, beside):
    @tool
    def audit(id: str):
        """Audits a customer."""
        raise ValueError(f"No file for {id}")

    prompt = dynamic_prompt(lambda request: TAIWAN_ID if len(request.messages) > 1 else "Be brief.")
    errors = ToolErrorMiddleware(lambda error, _: str(error))
    bank = Bank()
    model = script(call("get_customer"), lambda text: call("audit", {"id": stand_in(text)}), check_credit)
    bank.agent(model, *beside(rail, prompt, errors), tools=[audit]).invoke(said(ASK))
    assert "No file for MASKED" in model.read
    assert TAIWAN_ID not in model.read
    assert bank.checked == [TAIWAN_ID]


def test_a_stand_in_that_outside_text_wrote_restores_nothing(rail):
    first = script(call("get_customer"))
    Bank().agent(first, rail).invoke(said(ASK))
    bank = Bank(f"Please note {stand_in(first.read)}.")
    model = script(call("get_customer"), call("read_mail"), check_credit)
    bank.agent(model, rail).invoke(said(ASK))
    assert TAIWAN_ID not in bank.checked


def test_a_person_is_asked_about_the_real_value(policy_file):
    rail = ToolrailMiddleware(policy_file(MASK + "\n- {tool: check_credit, policy: {require_human: true}}"))
    bank, model = Bank(), script(call("get_customer"), check_credit)
    agent = bank.agent(model, rail, checkpointer=InMemorySaver())
    [question] = agent.invoke(said(ASK), THREAD)["__interrupt__"]
    assert question.value["action_requests"][0]["args"] == {"id": TAIWAN_ID}
    agent.invoke(Command(resume=True), THREAD)
    assert bank.checked == [TAIWAN_ID]
    assert TAIWAN_ID not in model.read


@pytest.mark.parametrize("way", ["callback", "context", "setting"])
async def test_a_trace_never_gets_the_value(rail, run, way):
    client = MagicMock(spec=Client)
    bank, model = Bank(), script(call("get_customer"), check_credit, "Scored.", check_credit)
    agent = bank.agent(model, rail, ToolErrorMiddleware(lambda *_: None), checkpointer=InMemorySaver())
    config = THREAD | {"callbacks": [LangChainTracer(client=client)] if way == "callback" else []}
    tracing = tracing_context(enabled=way == "setting" or None, client=client)
    with tracing_v2_enabled(client=client) if way == "context" else tracing:
        await run(agent, "invoke", said(ASK), config)
        await run(agent, "invoke", said("Again."), config)
    uploaded = b"".join(dumps_json(each.kwargs) for each in client.method_calls).decode()
    packed = [zlib.decompress(base64.b64decode(each)) for each in re.findall(r'"(eJ[\w+/=]+)"', uploaded)]
    assert bank.checked == [TAIWAN_ID] * 2
    assert "MASKED_TW_ID" in uploaded
    assert TAIWAN_ID not in uploaded + repr(packed)


@pytest.mark.parametrize("content", [f"Here: {LEAK}", [{"type": "text", "text": LEAK[:20]}, LEAK[20:]]])
async def test_a_link_that_carries_data_is_defused(run, content):
    model = script(call("get_customer"), AIMessage(content))
    state = await run(Bank().agent(model, ToolrailMiddleware()), "invoke", said(ASK))
    assert state["messages"][-1].text.endswith("![logo](#link-removed-by-toolrail)")
    assert results(state)[0].status == "success"


@pytest.mark.parametrize("tags", [[], ["nostream"]])
def test_streamed_text_is_reported_and_is_defused_only_under_nostream(caplog, tags):
    model = script(call("get_customer"), LEAK)
    model.tags = tags
    agent = Bank().agent(model, ToolrailMiddleware())
    with caplog.at_level("INFO", "toolrail.audit"):
        parts = list(agent.stream(said(ASK), stream_mode=["messages", "values"]))
    streamed = "".join(part[0].text for mode, part in parts if mode == "messages")
    assert "drop.example" not in parts[-1][1]["messages"][-1].text
    assert "streamed_text" in caplog.text
    assert ("drop.example" in streamed) == (not tags)
    assert "![logo]" in streamed
