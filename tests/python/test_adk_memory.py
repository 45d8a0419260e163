"""Memory in a real ADK runner, judged by what the stores hold."""

import pytest
from google.adk.events import Event
from google.adk.memory import InMemoryMemoryService
from google.adk.memory.memory_entry import MemoryEntry
from google.adk.tools.preload_memory_tool import PreloadMemoryTool
from google.genai import types

from python.adk_app import UNTRUSTED, Chat, Recording, agent, call
from python.samples import INJECTION, PLACEHOLDER, TAIWAN_ID
from toolrail import GuardError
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


async def test_a_tool_doesnt_report_success_for_a_memory_that_was_left_out():
    async def remember(text: str, tool_context):
        await tool_context.add_memory(memories=[MemoryEntry(content=types.UserContent(text))])
        return {"saved": True}

    root = agent([call("remember", text=LEAKY), call("remember", text=CLEAN)], [remember])
    chat = await Chat(root, ToolrailPlugin(), memory=GuardedMemoryService(Store())).say("Remember.")
    assert chat.results[0]["error"] == "blocked_by_policy" and chat.results[1] == {"saved": True}


async def test_a_text_file_in_a_memory_is_checked():
    store = Store()
    file = types.Part.from_bytes(data=POISONED.encode(), mime_type="text/plain")
    entries = [MemoryEntry(content=types.UserContent(each)) for each in (CLEAN, [file])]
    await GuardedMemoryService(store).add_memory(**SCOPE, memories=entries)
    assert store.entries == entries[:1]


async def test_a_write_that_cant_be_checked_raises():
    entry = MemoryEntry(content=types.UserContent("tea " * 9_000_000))
    with pytest.raises(GuardError, match="32 MiB"):
        await GuardedMemoryService(Store()).add_memory(**SCOPE, memories=[entry])


@pytest.mark.parametrize("shared", [True, False])
async def test_preloaded_memory_is_untrusted_where_the_store_is_shared(policy_file, shared):
    store, wipe = Store(), Recording("wipe")
    await store.add_events_to_memory(**SCOPE, events=[said(CLEAN)])
    plugin = ToolrailPlugin(policy_file(UNTRUSTED))
    root = agent([call("wipe")], [PreloadMemoryTool(), wipe])
    await Chat(root, plugin, memory=GuardedMemoryService(store, shared=shared)).say("Which tea?")
    assert wipe.runs == ([] if shared else [{}])


async def test_the_text_behind_a_redaction_stays_out_of_memory():
    store = Store()
    root = agent([call("read")], [Recording("read", {"note": INJECTION})])
    chat = await Chat(root, ToolrailPlugin()).say(CLEAN)
    session = await chat.session()
    await GuardedMemoryService(store).add_session_to_memory(session)
    assert "toolrail_notes" in repr(session.model_dump()) and "toolrail_notes" not in repr(vars(store))
