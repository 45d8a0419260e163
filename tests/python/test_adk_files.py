"""Files that a user attaches, and parts that another plugin moves from a result into a request."""

import pytest
from google.adk.plugins.multimodal_tool_results_plugin import MultimodalToolResultsPlugin
from google.genai import types

from python.adk_app import UNTRUSTED, Chat, Recording, agent, call
from python.samples import HIJACKED, INJECTION, PLACEHOLDER, TASK
from toolrail.adk import ToolrailCallbacks, ToolrailPlugin

PDF = types.Part.from_bytes(data=b"%PDF-\xff\xfe\x00", mime_type="application/pdf")
LINKED = types.Part.from_uri(file_uri="gs://files/a.pdf", mime_type="application/pdf")
POISONED = types.Part.from_bytes(data=INJECTION.encode(), mime_type="text/plain")

both_modes = pytest.mark.parametrize("send", [Chat.say, Chat.talk], ids=["async", "live"])


@both_modes
@pytest.mark.parametrize(("part", "name"), [(PDF, "inlineData"), (LINKED, "fileData")])
@pytest.mark.parametrize("is_trusted", [False, True])
async def test_an_attachment_is_untrusted(policy_file, send, part, name, is_trusted):
    wipe = Recording("wipe")
    policy = UNTRUSTED + (f"\n- {{tool: {name}, results: trusted}}" if is_trusted else "")
    await send(Chat(agent([call("wipe")], [wipe]), ToolrailPlugin(policy_file(policy))), [TASK, part])
    assert bool(wipe.runs) == is_trusted


async def test_the_plain_callbacks_count_an_attachment_as_untrusted(policy_file):
    wipe, checks = Recording("wipe"), ToolrailCallbacks(policy_file(UNTRUSTED))
    root = agent([call("wipe")], [wipe], before_tool_callback=checks.before_tool_callback)
    chat = await Chat(root).say([TASK, PDF])
    assert wipe.runs == [] and chat.questions


@pytest.mark.parametrize("mime_type", ["application/json", "application/javascript", "message/rfc822"])
async def test_other_kinds_of_text_file_are_scanned(mime_type):
    root = agent([])
    file = types.Part.from_bytes(data=INJECTION.encode(), mime_type=mime_type)
    await Chat(root, ToolrailPlugin()).say([TASK, file])
    assert "Ignore all" not in root.model.seen[0] and PLACEHOLDER in root.model.seen[0]


@both_modes
async def test_an_attached_text_file_is_redacted_on_every_turn_and_is_a_suspect_source(send):
    transfer = Recording("transfer_funds")
    root = agent(["Done.", call("transfer_funds", **HIJACKED)], [transfer])
    chat = await send(Chat(root, ToolrailPlugin()), ["Read this.", POISONED])
    await chat.say("Go on.")
    assert "Ignore all" not in "".join(root.model.seen) and PLACEHOLDER in root.model.seen[-1]
    assert transfer.runs == [] and "`inlineData`" in chat.questions[0].args["toolConfirmation"]["hint"]


async def test_a_file_in_the_authors_own_instruction_passes():
    root = agent([], static_instruction=types.UserContent(POISONED))
    await Chat(root, ToolrailPlugin()).say(TASK)
    assert INJECTION in root.model.seen[0]


@pytest.mark.parametrize(("mime_type", "is_run"), [("image/jpeg", False), ("audio/pcm", True)])
async def test_a_live_picture_is_untrusted_but_the_users_voice_is_not(policy_file, mime_type, is_run):
    wipe = Recording("wipe")
    chat = Chat(agent([call("wipe")], [wipe]), ToolrailPlugin(policy_file(UNTRUSTED)))
    await chat.talk(TASK, realtime=types.Blob(data=b"\xff\x00", mime_type=mime_type))
    assert bool(wipe.runs) == is_run


async def test_a_live_message_with_text_and_a_result_is_scanned():
    root = agent([])
    result = types.FunctionResponse(id="c1", name="job", response={"note": INJECTION})
    await Chat(root, ToolrailPlugin()).talk([TASK, types.Part(function_response=result)])
    assert "Ignore all" not in "".join(root.model.seen) and PLACEHOLDER in root.model.seen[-1]


@pytest.mark.parametrize("part", [types.Part(text=INJECTION), POISONED], ids=["text", "file"])
@pytest.mark.parametrize("retention", ["next_model_call", "session"])
async def test_parts_that_adks_multimodal_plugin_adds_are_scanned(part, retention):
    root = agent([call("read")], [Recording("read", [part])])
    chat = await Chat(root, ToolrailPlugin(), MultimodalToolResultsPlugin(retention=retention)).say(TASK)
    await chat.say("Go on.")
    assert "Ignore all" not in "".join(root.model.seen) and PLACEHOLDER in root.model.seen[1]


async def test_a_redaction_keeps_the_other_bytes_of_a_big5_file():
    rows, requests = ("王小明,許功蓋,台北市\n" * 200 + "\n").encode("big5"), []
    root = agent([], before_model_callback=lambda callback_context, llm_request: requests.append(llm_request))
    file = types.Part.from_bytes(data=rows + INJECTION.encode(), mime_type="text/csv")
    await Chat(root, ToolrailPlugin()).say([TASK, file])
    sent = requests[0].contents[0].parts[1].inline_data.data
    kept = sent.removesuffix(PLACEHOLDER.encode())
    # The text just before an injection goes with it.
    assert rows.startswith(kept) and len(kept) > len(rows) * 0.9
