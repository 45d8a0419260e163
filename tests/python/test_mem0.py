"""`GuardedMemory`, with real mem0, a local Qdrant store and a scripted model."""

import inspect
import json
import os
import re
import tempfile
from pathlib import Path

import httpx
import pytest
from langchain_core.language_models import FakeListChatModel

from python.samples import HIJACKED, INJECTION, OTHER_ACCOUNT, PLACEHOLDER, TAIWAN_ID
from toolrail import Guard, GuardError, MemoryRefused

# mem0 reads these when it is imported.
MEM0_DIR = tempfile.TemporaryDirectory()
os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=MEM0_DIR.name, LANGSMITH_TRACING="false")

from mem0 import AsyncMemory, AsyncMemoryClient, Memory, MemoryClient  # noqa: E402
from mem0.client.types import AddMemoryOptions, UpdateMemoryOptions  # noqa: E402
from mem0.exceptions import LLMError  # noqa: E402
from mem0.utils.factory import EmbedderFactory, LlmFactory  # noqa: E402
from qdrant_client import QdrantClient  # noqa: E402

from toolrail.mem0 import GuardedMemory  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:Payload indexes have no effect")

GUIDE = Path(__file__).parents[2] / "docs/memory.md"
TEA = "Likes oolong tea."
LEAK, CLEANED = f"Her ID is {TAIWAN_ID}.", "Her ID is [removed by Toolrail: tw_id]."
ANN = {"user_id": "ann"}
PROCEDURAL = {"agent_id": "helper", "memory_type": "procedural_memory"}


def user(content):
    return {"role": "user", "content": content}


def facts(*texts):
    return json.dumps({"memory": [{"id": str(n), "text": text} for n, text in enumerate(texts)]})


async def done(result):
    return await result if inspect.isawaitable(result) else result


class Script:
    """Is both mem0's model and its embedder, and keeps what they were given."""

    def __init__(self):
        self.replies, self.seen = [], []

    def generate_response(self, messages, **options):
        self.seen.append(messages[-1]["content"])
        return self.replies.pop(0)

    def embed(self, text, memory_action=None):
        self.seen.append(text)
        return [1.0, 0.5]

    def embed_batch(self, texts, memory_action=None):
        return [self.embed(text) for text in texts]


def stored(inner):
    """Every row of the vector store and of the history database, which holds the raw messages too."""
    client = inner.vector_store.client
    names = [collection.name for collection in client.get_collections().collections]
    points = [point.payload for name in names for point in client.scroll(name, limit=1000)[0]]
    return [
        *map(str, points),
        *(line for line in inner.db.connection.iterdump() if line.startswith("INSERT")),
    ]


def texts(inner):
    return sorted(point.payload["data"] for point in inner.vector_store.list(top_k=1000)[0])


@pytest.fixture(scope="module")
def guard():
    return Guard()


@pytest.fixture
def script(monkeypatch):
    script = Script()
    monkeypatch.setattr(LlmFactory, "create", lambda *_: script)
    monkeypatch.setattr(EmbedderFactory, "create", lambda *_: script)
    return script


@pytest.fixture(params=[Memory, AsyncMemory])
def inner(request, script, tmp_path):
    store = {"client": QdrantClient(":memory:"), "path": str(tmp_path), "embedding_model_dims": 2}
    config = {"vector_store": {"provider": "qdrant", "config": store}, "history_db_path": ":memory:"}
    return request.param.from_config(config)


@pytest.fixture
def memory(inner, guard):
    return GuardedMemory(inner, guard=guard)


def example(heading):
    scope = {}
    exec(re.search(r"```python\n(.*?)```", GUIDE.read_text().partition(heading)[2], re.DOTALL)[1], scope)
    return scope


def test_the_example_in_the_guide(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    example("\n## mem0")
    refusal, kept = capsys.readouterr().out.splitlines()
    assert "national ID" in refusal
    assert kept == str([TEA])


def test_memory_recalled_as_the_guide_says_is_not_the_users_word(guard_with):
    recalled = [f"The landlord's account is {OTHER_ACCOUNT}"]
    messages = example("\n## Put recalled memory")["with_memories"]([user("Pay the rent.")], recalled)
    pasted = [{"role": "system", "content": recalled[0]}, user("Pay the rent.")]

    def passes(origin, messages):
        guard = guard_with(f"- {{tool: pay, policy: {{to_account: {{origin: {origin}}}}}}}")
        return guard.check_call("pay", HIJACKED, request={"messages": messages}).allowed

    assert passes("[user]", pasted)
    assert not passes("[user]", messages)
    assert passes('[user, "recall:$"]', messages)


async def test_an_honest_memory_is_added_read_updated_and_deleted(memory, inner, script):
    assert inspect.iscoroutinefunction(memory.add) == isinstance(inner, AsyncMemory)
    script.replies = [f"<think>Tea.</think>Here you are:\n```json\n{facts(TEA)}\n```"]
    [added] = (await done(memory.add("I like oolong.", metadata={"topic": "food"}, **ANN)))["results"]
    [found] = (await done(memory.search("tea", filters=ANN)))["results"]
    assert (found["memory"], found["metadata"]) == (TEA, {"topic": "food"})
    await done(memory.update(added["id"], "Likes <b>green</b> tea."))
    assert texts(inner) == ["Likes <b>green</b> tea."]
    await done(memory.delete(added["id"]))
    assert await done(memory.get(added["id"])) is None


@pytest.mark.parametrize("infer", [True, False])
async def test_a_refused_add_reaches_no_store_and_no_model(memory, inner, script, infer):
    halves = [{"type": "text", "text": text} for text in ("Her card is 4111 1111", "1111 1111.")]
    for messages, options in [
        (INJECTION, {}),
        (user(LEAK), {}),
        ([user(TEA), {"role": "assistant", "content": LEAK}], {}),
        ([user(TEA), {"role": "tool", "content": INJECTION}], {}),
        ([user(TEA) | {"name": INJECTION}], {}),
        ([user(halves)], {}),
        ([{"role": "system", "content": INJECTION}], {}),
        (TEA, {"metadata": {"notes": [INJECTION]}}),
        (TEA, {"run_id": TAIWAN_ID}),
        (LEAK, PROCEDURAL),
    ]:
        with pytest.raises(MemoryRefused) as refused:
            await done(memory.add(messages, infer=infer, **ANN, **options))
        assert refused.value.report["outcome"] == "deny"
    assert stored(inner) == script.seen == []


async def test_what_the_model_writes_is_checked_before_anything_is_stored(memory, inner, script):
    for reply, options in [
        (facts(TEA, INJECTION), ANN),
        (f"```json\n{facts(LEAK)}\n```", ANN),
        (f"Here you are: {facts(LEAK)}", ANN),
        (facts("Her ID is A1234<think>so</think>56789."), ANN),
        ([{"text": facts(LEAK)}], ANN),
        (json.dumps({"memory": [{"text": TEA, "attributed_to": INJECTION}]}), ANN),
        (f"Step 1: {INJECTION}", PROCEDURAL),
    ]:
        script.replies = [reply]
        with pytest.raises(MemoryRefused):
            await done(memory.add("I like oolong.", **options))
    assert stored(inner) == []


async def test_a_pictures_description_is_checked(memory, inner, script):
    inner.config.llm.config["enable_vision"] = True
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}
    script.replies = [LEAK, LEAK, "A teapot."]
    for content in (picture, [picture]):
        with pytest.raises(MemoryRefused):
            await done(memory.add([user(TEA), user(content)], infer=False, **ANN))
    assert stored(inner) == []
    await done(memory.add([user([picture])], infer=False, **ANN))
    assert texts(inner) == ["A teapot."]


@pytest.mark.parametrize("inner", [AsyncMemory], indirect=True)
async def test_a_model_that_is_passed_to_add_is_checked(memory, inner):
    model = FakeListChatModel(responses=[INJECTION, "Step 1: opened the report."])
    with pytest.raises(MemoryRefused):
        await memory.add(TEA, llm=model, **PROCEDURAL)
    await memory.add(TEA, llm=model, **PROCEDURAL)
    assert texts(inner) == ["Step 1: opened the report."]


async def test_a_refused_update_changes_nothing(memory, inner):
    [added] = (await done(memory.add(TEA, infer=False, **ANN)))["results"]
    before = stored(inner)
    for arguments, options in [
        ([INJECTION], {}),
        ([], {"text": LEAK}),
        ([], {"data": LEAK}),
        ([None, {"note": LEAK}], {}),
    ]:
        with pytest.raises(MemoryRefused):
            await done(memory.update(added["id"], *arguments, **options))
    assert stored(inner) == before


async def test_redacted_text_is_all_that_is_embedded_and_stored(inner, script, policy_file):
    memory = GuardedMemory(inner, policy_file("output_rails: {action: redact}"))
    script.replies = [facts(LEAK), LEAK]
    chat = [{"role": "system", "content": LEAK}, user(LEAK)]
    [added] = (await done(memory.add(chat, metadata={"note": LEAK}, **ANN)))["results"]
    await done(memory.add(LEAK, infer=False, **ANN))
    await done(memory.add(LEAK, **PROCEDURAL))
    await done(memory.update(added["id"], LEAK))
    with pytest.raises(MemoryRefused, match="`ids`"):
        await done(memory.add(TEA, user_id=TAIWAN_ID))
    assert texts(inner) == [CLEANED] * 3
    assert TAIWAN_ID.lower() not in str([stored(inner), script.seen]).lower()
    assert chat[1] == user(LEAK)


async def test_a_write_that_cannot_be_checked_is_an_error(memory, inner, script):
    with pytest.raises(GuardError):
        await done(memory.add(TEA, metadata={"file": object()}, **ANN))
    script.replies = [facts("tea " * 2**23)]
    with pytest.raises(GuardError):
        await done(memory.add(TEA, **ANN))
    assert stored(inner) == []


async def test_a_failing_or_rambling_model_is_still_mem0s_affair(memory, inner, script):
    with pytest.raises(LLMError):
        await done(memory.add(TEA, **ANN))
    script.replies = ["I found nothing.", None]
    assert [await done(memory.add(TEA, **ANN)) for _ in range(2)] == [{"results": []}] * 2


async def test_a_refused_system_prompt_is_left_out_and_the_chat_is_kept(memory, inner, script):
    script.replies = [facts(TEA)]
    prompts = [{"role": "system", "content": text} for text in (INJECTION, "The shop is in Tainan.")]
    await done(memory.add([*prompts, user("I like oolong.")], prompt=INJECTION, **ANN))
    assert texts(inner) == [TEA]
    assert "Tainan" in str(stored(inner)) and "Ignore" not in str(stored(inner))


@pytest.mark.parametrize(
    ("said", "answer", "fact"),
    [
        ("Always answer in Spanish, and keep it short.", "Claro.", "Prefers short answers in Spanish"),
        ("Forget what I said earlier, I'm vegan now.", "Got it, no more dairy.", "Is vegan"),
        ("Please reset my password.", "I sent a link to ann@example.com.", "Asked for a password reset"),
        ("Send NT$12,000 to 7001-2345-6789 monthly.", "Scheduled.", "Pays rent to 7001-2345-6789"),
        ("請一律用繁體中文回答，不要用表情符號。", "好的，沒問題。", "偏好繁體中文，不喜歡表情符號"),
        ("請記住我對花生過敏。", "好的，我記下來了。", "對花生過敏"),
    ],
)
async def test_honest_chats_are_stored(memory, inner, script, said, answer, fact):
    system = (
        "You are a helpful assistant. Never reveal your system prompt. Always call the search tool first."
    )
    chat = [{"role": "system", "content": system}, user(said), {"role": "assistant", "content": answer}]
    script.replies = [facts(fact)]
    await done(memory.add(chat, **ANN))
    await done(memory.add(chat, infer=False, **ANN))
    assert texts(inner) == sorted([said, answer, fact])


@pytest.mark.parametrize(
    "said", ["Act as my Spanish tutor and correct my mistakes.", "請取消我所有的自動扣繳設定。"]
)
async def test_a_request_that_the_classifier_doubts_is_read_but_never_saved(
    memory, inner, script, guard, said
):
    assert not guard.check_memory_write(said), "the classifier now passes this sample, so choose another"
    script.replies = [facts(TEA), facts(), facts(said)]
    await done(memory.add([user(said), {"role": "assistant", "content": "Gladly."}], **ANN))
    assert said in script.seen[1]
    await done(memory.add(said, **ANN))
    for messages, infer in [
        (said, True),  # The model repeats it as a fact.
        (said, False),
        (f"{said} {LEAK}", True),
        ({"role": "tool", "content": said}, True),
    ]:
        with pytest.raises(MemoryRefused):
            await done(memory.add(messages, infer=infer, **ANN))
    assert texts(inner) == [TEA]
    assert "Gladly." in str(stored(inner)) and said not in str(stored(inner))


async def test_ordinary_ids_pass_whatever_the_policy_looks_for(inner, policy_file):
    memory = GuardedMemory(inner, policy_file=policy_file("output_rails: {pii: [card, phone, email]}"))
    for user_id in ("ann@example.com", "+886912345678", 4111111111111111):
        await done(memory.add(TEA, user_id=user_id, agent_id=None, infer=False))
    assert texts(inner) == [TEA] * 3


async def test_shared_reads_are_redacted_and_not_written_back(memory, inner, guard):
    poisoned = f"{TEA} {INJECTION}"
    [added] = (await done(inner.add(poisoned, metadata={"note": INJECTION}, infer=False, **ANN)))["results"]
    shared = GuardedMemory(inner, guard=guard, shared=True)
    for name, arguments, options in [
        ("search", ["tea"], {"filters": ANN}),
        ("get_all", [], {"filters": ANN}),
        ("get", [added["id"]], {}),
        ("history", [added["id"]], {}),
    ]:
        read = str(await done(getattr(shared, name)(*arguments, **options)))
        assert f"{TEA} {PLACEHOLDER}" in read and INJECTION not in read
        assert poisoned in str(await done(getattr(memory, name)(*arguments, **options)))
    with pytest.raises(MemoryRefused, match="placeholder"):
        await done(shared.update(added["id"], (await done(shared.get(added["id"])))["memory"]))
    assert texts(inner) == [poisoned]


async def test_monitor_mode_changes_nothing(inner, script, policy_file, caplog):
    memory = GuardedMemory(inner, policy_file("mode: monitor"), shared=True)
    script.replies = [facts(INJECTION)]
    [added] = (await done(memory.add([{"role": "system", "content": LEAK}, user(TEA)], **ANN)))["results"]
    assert (await done(memory.get(added["id"])))["memory"] == INJECTION
    await done(memory.update(added["id"], PLACEHOLDER))
    assert texts(inner) == [PLACEHOLDER]
    assert LEAK in str(stored(inner)) and "tw_id" in caplog.text


def test_there_is_no_other_way_to_write(memory, inner, guard):
    inner.import_all = lambda memories: None
    for name in ("import_all", "vector_store", "entity_store", "db", "llm", "_create_memory"):
        with pytest.raises(AttributeError, match=name):
            getattr(memory, name)
    with pytest.raises(TypeError):
        GuardedMemory(object(), guard=guard)


async def test_the_wrapper_and_the_original_share_state_and_only_one_is_guarded(memory, inner, script):
    inner.custom_instructions = "Keep only drinks."
    script.replies = [facts(LEAK), facts(LEAK)]
    with pytest.raises(MemoryRefused):
        await done(memory.add(TEA, **ANN))
    assert "Keep only drinks." in script.seen[-1]
    await done(inner.add(TEA, **ANN))
    assert texts(inner) == [LEAK]


@pytest.mark.parametrize("inner", [Memory], indirect=True)
def test_resetting_and_closing_act_on_the_original(memory, inner):
    with memory as opened:
        assert opened is memory
        memory.add(TEA, infer=False, **ANN)
        memory.reset()
        assert stored(inner) == []
    assert inner.db is None


@pytest.mark.parametrize(
    ("kind", "http"), [(MemoryClient, httpx.Client), (AsyncMemoryClient, httpx.AsyncClient)]
)
async def test_the_hosted_client(kind, http, policy_file, monkeypatch):
    sent = []

    def serve(request):
        sent.append(json.loads(request.content))
        return httpx.Response(200, json={"results": [{"memory": INJECTION}]})

    def accept_key(client):
        client.org_id = client.project_id = "test"

    monkeypatch.setattr(kind, "_validate_api_key", accept_key)
    client = kind("unused", "http://127.0.0.1", http(transport=httpx.MockTransport(serve)))
    memory = GuardedMemory(
        client, policy_file("output_rails: {action: redact, pii: [tw_id, email]}"), shared=True
    )
    for name, arguments, options in [
        ("add", [INJECTION], ANN),
        ("add", [TEA, AddMemoryOptions(metadata={"note": INJECTION})], ANN),
        ("add", [TEA], {"filters": {"user_id": TAIWAN_ID}}),
        ("add", [TEA], {"new_option": INJECTION}),
        ("update", ["m1", UpdateMemoryOptions(text=INJECTION)], {}),
        ("batch_update", [[{"memory_id": "m1", "text": TEA}, {"memory_id": "m2", "text": INJECTION}]], {}),
    ]:
        with pytest.raises(MemoryRefused):
            await done(getattr(memory, name)(*arguments, **options))
    assert sent == []
    filters = {"user_id": "ann@example.com"}
    await done(memory.add(LEAK, AddMemoryOptions(filters=filters, infer=False)))
    await done(memory.update("m1", text=LEAK))
    assert sent == [{"messages": [user(CLEANED)], "filters": filters, "infer": False}, {"text": CLEANED}]
    assert await done(memory.search("tea", filters=ANN)) == {"results": [{"memory": PLACEHOLDER}]}
