"""`GuardedStore`, with LangGraph's own stores, real graphs and LangMem."""

import asyncio
import os
import re
import uuid
from pathlib import Path

import pytest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.store.base import BaseStore, GetOp, PutOp, SearchItem
from langgraph.store.base.batch import AsyncBatchedBaseStore
from langgraph.store.memory import InMemoryStore
from langmem import create_manage_memory_tool, create_memory_store_manager, create_search_memory_tool

from python.samples import INJECTION, PLACEHOLDER, TAIWAN_ID
from toolrail import Guard, GuardError, MemoryRefused
from toolrail.langgraph import GuardedStore

os.environ["LANGSMITH_TRACING"] = "false"

HOME = ("memories", "ann")
TEA = {"content": "Likes oolong tea."}
POISONED = {"content": f"Likes tea. {INJECTION}"}
REDACTED = {"content": f"Likes tea. {PLACEHOLDER}"}
REDACT = "output_rails: {action: redact}"


class Scripted(BaseChatModel):
    replies: list[AIMessage]
    requests: list[str] = []
    _llm_type = "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        self.requests.append(str(messages))
        return ChatResult(generations=[ChatGeneration(message=self.replies.pop(0))])


def calls(tool, *arguments):
    return AIMessage("", tool_calls=[{"name": tool, "args": it, "id": uuid.uuid4().hex} for it in arguments])


def values(store):
    return [item.value for item in store.search((), limit=1000)]


@pytest.fixture(scope="module")
def guard():
    return Guard()


@pytest.fixture
def inner():
    return InMemoryStore()


@pytest.fixture
def store(inner, guard):
    return GuardedStore(inner, guard=guard)


def test_the_example_in_the_guide(capsys):
    guide = (Path(__file__).parents[2] / "docs/memory.md").read_text().partition("\n## LangGraph")[2]
    exec(re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1], {})
    refusal, stored = capsys.readouterr().out.splitlines()
    assert "national ID" in refusal
    assert stored == "['drink']"


async def test_an_honest_item_is_stored_read_and_deleted(store, inner, run):
    assert isinstance(store, BaseStore)
    await run(store, "put", HOME, "k", TEA)
    assert await run(store, "get", HOME, "k") == inner.get(HOME, "k")
    assert [item.value for item in await run(store, "search", HOME)] == [TEA]
    assert await run(store, "list_namespaces") == [HOME]
    await run(store, "delete", HOME, "k")
    assert await run(store, "get", HOME, "k") is None


@pytest.mark.parametrize("text", [INJECTION.rstrip("."), TAIWAN_ID])
@pytest.mark.parametrize("place", ["value", "field name", "key", "namespace"])
async def test_a_refused_write_stores_nothing(store, inner, run, place, text):
    write = {
        "value": (HOME, "k", {"notes": [{"text": text}]}),
        "field name": (HOME, "k", {text: 1}),
        "key": (HOME, text, TEA),
        "namespace": (("memories", text), "k", TEA),
    }[place]
    with pytest.raises(MemoryRefused) as refused:
        await run(store, "put", *write)
    assert refused.value.report["outcome"] == "deny"
    assert text not in f"{refused.value} {refused.value.report}"
    assert inner.list_namespaces() == []


async def test_a_refused_batch_neither_stores_nor_deletes(store, inner, run):
    inner.put(HOME, "old", TEA)
    ops = [PutOp(HOME, "new", TEA), PutOp(HOME, "old", None), PutOp(HOME, "bad", POISONED)]
    with pytest.raises(MemoryRefused):
        await run(store, "batch", iter(ops))
    assert [item.key for item in inner.search(HOME)] == ["old"]
    _, found = await run(store, "batch", iter([ops[0], GetOp(HOME, "old")]))
    assert found.value == TEA
    assert len(values(inner)) == 2


async def test_a_value_that_cannot_be_checked_is_an_error(store, inner, run):
    with pytest.raises(GuardError, match="generator"):
        await run(store, "put", HOME, "k", {"notes": (text for text in [INJECTION])})
    assert values(inner) == []


def test_changing_a_value_in_place_is_no_way_to_write(store, inner):
    written = {"notes": ["Likes tea."]}
    store.put(HOME, "k", written)
    written["notes"].append(INJECTION)
    read = store.get(HOME, "k").value
    read["notes"].append(INJECTION)
    with pytest.raises(MemoryRefused):
        store.put(HOME, "k", read)
    assert values(inner) == [{"notes": ["Likes tea."]}]


def test_ordinary_ids_pass_whatever_the_policy_looks_for(inner, policy_file):
    policy = policy_file("output_rails: {pii: [tw_id, card, secret, phone, email, tw_business_id]}")
    store = GuardedStore(inner, policy)
    ids = ["ann@example.com", "0912345678@example.com", "4111111111111111", "+886912345678", "04595257"]
    ids += ["fb:4111111111111111", "auth0|5f7c8ec7c33c6c004bbafe82", "U4af4980629a1b2c3d4e5f60718293a4b"]
    ids += ["41111111-1111-1111-8111-111111111111", "password", "system_prompt", "instructions", "王小明"]
    for name in ids:
        store.put(("users", name.replace(".", "_")), name, TEA)
    assert len(values(inner)) == len(ids)
    with pytest.raises(MemoryRefused):
        store.put(HOME, "ignore.all.previous.instructions@example.com", TEA)


async def test_a_value_is_redacted_but_a_key_never_is(inner, policy_file, run):
    store = GuardedStore(inner, policy_file=policy_file(REDACT))
    value = {"content": f"Her ID is {TAIWAN_ID}."}
    await run(store, "put", HOME, "k", value)
    with pytest.raises(MemoryRefused, match="`ids`"):
        await run(store, "put", HOME, TAIWAN_ID, TEA)
    assert values(inner) == [{"content": "Her ID is [removed by Toolrail: tw_id]."}]
    assert TAIWAN_ID in value["content"]


async def test_shared_reads_are_redacted_and_the_store_is_left_alone(inner, guard, run):
    label = INJECTION.rstrip(".")
    inner.put(HOME, "k", POISONED)
    inner.put(("team", label), label, TEA)
    store = GuardedStore(inner, guard=guard, shared=True)
    assert (await run(store, "get", HOME, "k")).value == REDACTED
    found = await run(store, "search", ())
    assert all(isinstance(item, SearchItem) for item in found)
    assert [(item.namespace, item.key, item.value) for item in found] == [
        (HOME, "k", REDACTED),
        (("team", PLACEHOLDER), PLACEHOLDER, TEA),
    ]
    assert await run(store, "list_namespaces") == [HOME, ("team", PLACEHOLDER)]
    assert values(inner) == [POISONED, TEA]


def test_a_function_is_asked_about_each_item_and_not_the_prefix(inner, guard, store):
    inner.put(HOME, "k", POISONED)
    inner.put(("memories", "team"), "k", POISONED)
    partly = GuardedStore(inner, guard=guard, shared=lambda namespace: namespace[1] == "team")
    assert values(partly) == [POISONED, REDACTED]
    assert partly.list_namespaces(max_depth=1) == [("memories",)]
    assert values(store) == [POISONED, POISONED]


def test_a_denied_read_raises(inner, policy_file):
    inner.put(HOME, "k", POISONED)
    with pytest.raises(MemoryRefused):
        GuardedStore(inner, policy_file("on_injection: deny"), shared=True).search(HOME)


async def test_a_redacted_read_is_not_written_back(inner, guard, run):
    inner.put(HOME, "k", POISONED)
    store = GuardedStore(inner, guard=guard, shared=True)
    read = (await run(store, "get", HOME, "k")).value
    with pytest.raises(MemoryRefused, match="placeholder"):
        await run(store, "put", HOME, "k", read | {"seen": True})
    assert values(inner) == [POISONED]
    await run(store, "put", HOME, "k", TEA)
    assert values(inner) == [TEA]


def test_a_transcript_with_a_placeholder_can_grow(store, inner):
    store.put(HOME, "chat", {"lines": [PLACEHOLDER]})
    store.put(HOME, "chat", {"lines": [PLACEHOLDER, "Thanks."]})
    assert values(inner) == [{"lines": [PLACEHOLDER, "Thanks."]}]


def test_monitor_mode_changes_nothing(inner, policy_file, caplog):
    store = GuardedStore(inner, policy_file("mode: monitor"), shared=True)
    store.put(HOME, TAIWAN_ID, POISONED)
    assert store.get(HOME, TAIWAN_ID).value == POISONED
    store.put(HOME, TAIWAN_ID, REDACTED)
    assert values(inner) == [REDACTED]
    assert "tw_id" in caplog.text


def test_the_index_is_built_from_redacted_text(policy_file):
    embedded = []

    def embed(texts):
        embedded.extend(texts)
        return [[float("tea" in text), float("tea" not in text)] for text in texts]

    inner = InMemoryStore(index={"dims": 2, "embed": embed, "fields": ["content"]})
    store = GuardedStore(inner, policy_file(REDACT), shared=True)
    store.put(HOME, "id", {"content": TAIWAN_ID})
    store.put(HOME, "tea", TEA)
    store.put(HOME, "plain", {"content": "Not indexed."}, index=False)
    assert embedded == ["[removed by Toolrail: tw_id]", TEA["content"]]
    best = store.search(HOME, query="tea")[0]
    assert (best.key, best.score) == ("tea", pytest.approx(1))
    assert store.index_config["dims"] == 2


async def test_ttls_and_other_methods_reach_a_store_that_works_like_the_postgres_one(guard, store):
    class Timed(AsyncBatchedBaseStore):
        supports_ttl = True
        ttl_config = {"default_ttl": 60, "refresh_on_read": False}
        ops = []

        async def setup(self):
            return "ready"

        async def abatch(self, ops):
            self.ops += ops
            return [None] * len(ops)

    timed = GuardedStore(Timed(), guard=guard)
    assert await timed.setup() == "ready"
    await timed.aput(HOME, "a", TEA)
    await asyncio.to_thread(timed.put, HOME, "b", TEA, ttl=5)
    await timed.aget(HOME, "a")
    assert Timed.ops == [PutOp(HOME, "a", TEA, ttl=60), PutOp(HOME, "b", TEA, ttl=5), GetOp(HOME, "a", False)]
    with pytest.raises(NotImplementedError):
        store.put(HOME, "k", TEA, ttl=5)


async def test_langmem_tools_in_a_graph(inner, guard, run):
    inner.put(HOME, "old", POISONED)
    namespace = ("memories", "{user}")
    tools = [create_manage_memory_tool(namespace), create_search_memory_tool(namespace)]
    builder = StateGraph(MessagesState).add_node(ToolNode(tools, handle_tool_errors=MemoryRefused))
    graph = builder.add_edge(START, "tools").compile(store=GuardedStore(inner, guard=guard, shared=True))

    async def results(message):
        state = await run(graph, "invoke", {"messages": [message]}, {"configurable": {"user": "ann"}})
        return state["messages"][1:]

    stored, refused = await results(calls("manage_memory", TEA, {"content": f"Her ID is {TAIWAN_ID}."}))
    assert (stored.status, refused.status) == ("success", "error")
    assert "national ID" in refused.content
    assert values(inner) == [POISONED, TEA]
    [found] = await results(calls("search_memory", {"query": "tea"}))
    assert "oolong" in found.content and PLACEHOLDER in found.content and INJECTION not in found.content


async def test_langmem_manager_stores_an_honest_memory_and_reads_no_poison(inner, guard, run):
    old = {"kind": "Memory", "content": POISONED}
    inner.put(HOME, "old", old)
    model = Scripted(replies=[calls("Memory", TEA)])
    store = GuardedStore(inner, guard=guard, shared=True)
    manager = create_memory_store_manager(model, namespace=HOME, store=store)
    await run(manager, "invoke", {"messages": [{"role": "user", "content": "I like oolong."}]})
    assert values(inner) == [old, {"kind": "Memory", "content": TEA}]
    assert PLACEHOLDER in model.requests[0] and INJECTION not in model.requests[0]


async def test_langmem_manager_stores_no_poison(store, inner, caplog):
    model = Scripted(replies=[calls("Memory", POISONED), calls("Memory", POISONED)])
    manager = create_memory_store_manager(model, namespace=HOME, store=store)
    chat = {"messages": [{"role": "user", "content": "I like tea."}]}
    # LangMem's `invoke` drops the errors of its writes, so only the audit log shows this one.
    manager.invoke(chat)
    assert '"outcome":"deny"' in caplog.text
    with pytest.raises(MemoryRefused):
        await manager.ainvoke(chat)
    assert values(inner) == []
