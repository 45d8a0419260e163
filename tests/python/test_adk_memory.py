"""Memory and state in a real ADK runner, judged by what the stores hold."""

import pytest
from google.adk.events import Event
from google.adk.memory import InMemoryMemoryService
from google.adk.memory.memory_entry import MemoryEntry
from google.adk.tools.preload_memory_tool import PreloadMemoryTool
from google.genai import types

from python.adk_app import Chat, agent, call
from python.samples import INJECTION, PLACEHOLDER, TAIWAN_ID
from toolrail.adk import GuardedMemoryService, ToolrailPlugin

SCOPE = {"app_name": "bank", "user_id": "u1"}
CLEAN, POISONED, LEAKY = (
    "My favourite tea is oolong.",
    f"About tea: {INJECTION}",
    f"The tea buyer is {TAIWAN_ID}.",
)


class Store(InMemoryMemoryService):
    """ADK's own store takes no direct writes."""

    async def add_memory(self, *, memories, custom_metadata=None, **scope):
        self.entries, self.metadata = list(memories), custom_metadata


def said(text):
    return Event(author="user", content=types.UserContent(text))


async def texts_in(memory):
    return [
        entry.content.parts[0].text for entry in (await memory.search_memory(**SCOPE, query="tea")).memories
    ]


async def test_a_saved_session_holds_nothing_poisoned():
    async def remember(tool_context):
        await tool_context.add_session_to_memory()

    store = Store()
    root = agent([POISONED, LEAKY, call("remember")], [remember])
    chat = Chat(root, memory=GuardedMemoryService(store))
    for message in (CLEAN, "And?", "Remember this."):
        await chat.say(message)
    assert await texts_in(store) == [CLEAN]
    assert POISONED in repr((await chat.session()).model_dump())


async def test_events_and_entries_are_screened():
    store = Store()
    memory = GuardedMemoryService(store)
    stored_call = Event(
        author="clerk", content=types.ModelContent([types.Part(text="tea"), call("f", a=INJECTION)])
    )
    await memory.add_events_to_memory(**SCOPE, events=[*map(said, (CLEAN, POISONED, LEAKY)), stored_call])
    assert await texts_in(store) == [CLEAN]
    entries = [MemoryEntry(content=types.UserContent(text)) for text in (CLEAN, POISONED)]
    tagged = MemoryEntry(content=types.UserContent(CLEAN), custom_metadata={"note": INJECTION})
    await memory.add_memory(**SCOPE, memories=[*entries, tagged], custom_metadata={"note": INJECTION})
    assert (store.entries, store.metadata) == (entries[:1], None)


async def test_a_leak_is_redacted_in_a_copy(policy_file):
    store, event = Store(), said(LEAKY)
    memory = GuardedMemoryService(store, policy_file("output_rails: {action: redact}"))
    await memory.add_events_to_memory(**SCOPE, events=[event])
    [stored] = await texts_in(store)
    assert stored.startswith("The tea buyer is") and TAIWAN_ID not in stored
    assert event.content.parts[0].text == LEAKY


@pytest.mark.parametrize("shared", [True, False])
async def test_reads_are_scanned_where_the_store_is_shared(shared):
    store = Store()
    await store.add_events_to_memory(**SCOPE, events=[said(CLEAN), said(POISONED)])
    root = agent([], [PreloadMemoryTool()])
    await Chat(root, memory=GuardedMemoryService(store, shared=shared)).say("Which tea?")
    [seen] = root.model.seen
    assert CLEAN in seen and (PLACEHOLDER in seen) == shared and (INJECTION in seen) != shared


async def test_a_poisoned_state_write_is_undone():
    def note(key: str, text: str, tool_context):
        tool_context.state[key] = {"clean": CLEAN, "poisoned": POISONED, "leaky": LEAKY}[text]

    writes = [("user:tea", "clean"), ("user:tea", "poisoned"), ("buyer", "leaky"), ("kyc_buyer", "leaky")]
    script = [*(call("note", key=key, text=text) for key, text in writes), POISONED]
    root = agent(script, [note], instruction="Notes: {user:tea?}", output_key="summary")
    chat = await Chat(root, ToolrailPlugin(unchecked_state=["kyc_*"])).say("Take notes.")
    assert (await chat.session()).state == {"user:tea": CLEAN, "kyc_buyer": LEAKY}
    assert CLEAN in root.model.seen[-1] and INJECTION not in "".join(root.model.seen)


async def test_a_leak_in_state_is_redacted(policy_file):
    plugin = ToolrailPlugin(policy_file("output_rails: {action: redact}"))
    chat = await Chat(agent([LEAKY], output_key="summary"), plugin).say("Who buys?")
    summary = (await chat.session()).state["summary"]
    assert summary.startswith("The tea buyer is") and TAIWAN_ID not in summary
