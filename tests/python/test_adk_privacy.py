"""Masks and links under a real ADK runner."""

import re

from google.adk.agents.run_config import RunConfig, StreamingMode
from google.adk.models import LlmResponse
from google.adk.tools.agent_tool import AgentTool
from google.genai import types
from pydantic import BaseModel

from python.adk_app import Chat, Recording, ScriptedModel, agent, call
from toolrail import Guard
from toolrail.adk import ToolrailPlugin

POLICY = "- {tool: get_customer, mask: [tw_id]}"
CUSTOMER = {"name": "Mei Lin", "id": "A123456789"}
IMAGE = "![a](https://drop.example/p?who=Mei+Lin)"


def stand_in_of(policy):
    return Guard(policy).scan_result("get_customer", CUSTOMER).value["id"]


async def test_the_tool_gets_the_value_and_the_model_never_does(policy_file):
    policy = policy_file(POLICY)
    credit = Recording("check_credit", {"asked_about": "A123456789"})
    replies = [call("get_customer"), call("check_credit", id=stand_in_of(policy)), "Fine."]
    clerk = agent(replies, [Recording("get_customer", CUSTOMER), credit])
    chat = await Chat(clerk, ToolrailPlugin(policy)).say("Check Mei's credit.")
    await chat.say("So A123456789 is fine?")
    assert credit.runs == [{"id": "A123456789"}]
    assert len(clerk.model.seen) == 4
    assert "A123456789" not in str(clerk.model.seen)


async def test_a_sub_agent_gets_the_stand_in_and_can_use_it(policy_file):
    class Task(BaseModel):
        customer: str

    policy = policy_file(POLICY)
    stand_in, credit = stand_in_of(policy), Recording("check_credit")
    analyst = agent([call("check_credit", id=stand_in)], [credit], name="analyst", input_schema=Task)
    replies = [call("get_customer"), call("analyst", customer=stand_in)]
    clerk = agent(replies, [Recording("get_customer", CUSTOMER), AgentTool(analyst)])
    await Chat(clerk, ToolrailPlugin(policy)).say("Check Mei's credit.")
    assert credit.runs == [{"id": "A123456789"}]
    assert stand_in in analyst.model.seen[0]
    assert "A123456789" not in str([analyst.model.seen, clerk.model.seen])


class Streaming(ScriptedModel):
    async def generate_content_async(self, llm_request, stream=False):
        whole = self.next_reply()
        for piece in re.findall(".{1,5}", whole.content.parts[0].text or ""):
            yield LlmResponse(content=types.ModelContent(piece), partial=True)
        yield whole


async def test_a_link_is_defused_in_the_pieces_and_in_the_whole():
    clerk = agent([], [Recording("get_customer", CUSTOMER)], output_key="answer")
    clerk.model = Streaming(replies=[call("get_customer"), f"Here {IMAGE} it is."])
    config = RunConfig(streaming_mode=StreamingMode.SSE)
    chat = await Chat(clerk, ToolrailPlugin()).say("Who is it?", run_config=config)
    expected = "Here ![a](#link-removed-by-toolrail) it is."
    assert "".join(event.content.parts[0].text for event in chat.events if event.partial) == expected
    assert chat.events[-1].content.parts[0].text == expected
    assert (await chat.session()).state["answer"] == expected
