"""After a redaction, the placeholder isn't written over the user's text, and other work goes on."""

from google.adk.memory import InMemoryMemoryService
from pydantic import BaseModel

from python.adk_app import Chat, Recording, agent, call
from python.samples import INJECTION, PLACEHOLDER, TASK
from toolrail import Guard
from toolrail.adk import GuardedMemoryService, ToolrailPlugin


def reading(replies, tools=(), **options):
    """An agent that first reads a file with an injection."""
    return agent([call("read_file"), *replies], [Recording("read_file", INJECTION), *tools], **options)


def test_the_guard_refuses_to_write_back_what_it_redacted():
    guard = Guard()
    check = guard.check_call("write_file", {"text": guard.scan_result("read_file", INJECTION).value})
    assert not check.allowed and [finding["rule"] for finding in check.report["findings"]] == ["placeholder"]


async def test_an_agent_cant_write_back_what_was_redacted():
    write = Recording("write_file")
    root = reading([call("write_file", text=PLACEHOLDER), call("write_file", text="Hello.")], [write])
    chat = await Chat(root, ToolrailPlugin()).say(TASK)
    assert write.runs == [{"text": "Hello."}] and "holds the placeholder" in chat.results[1]["message"]


async def test_an_agent_can_hand_off_after_a_redaction():
    helper = agent([], name="helper")
    root = reading([call("transfer_to_agent", agent_name="helper")], sub_agents=[helper])
    await Chat(root, ToolrailPlugin()).say(TASK)
    assert PLACEHOLDER in helper.model.seen[0]


async def test_an_answer_may_quote_the_placeholder_and_be_saved_to_memory():
    class Answer(BaseModel):
        text: str

    plugin = ToolrailPlugin()
    memory = GuardedMemoryService(InMemoryMemoryService(), guard=plugin.guard)
    root = reading([call("set_model_response", text=f"It says {PLACEHOLDER}")], output_schema=Answer)
    chat = await Chat(root, plugin).say(TASK)
    await memory.add_session_to_memory(await chat.session())
    [found] = (await memory.search_memory(app_name="bank", user_id="u1", query="says")).memories
    assert PLACEHOLDER in found.content.parts[0].text
