"""Live mode, judged by what the model's connection was sent."""

import pytest
from google.adk.tools import google_search
from google.adk.tools.base_toolset import BaseToolset
from google.genai import types

from python.adk_app import UNTRUSTED, Chat, Recording, agent, call
from python.samples import HIJACKED, INJECTION, PLACEHOLDER, TASK
from toolrail.adk import ToolrailPlugin


def heard(root):
    return "".join(root.model.seen)


@pytest.mark.parametrize(("policy", "is_offered"), [("{}", True), ("on_injection: deny", False)])
async def test_a_description_is_scanned(policy_file, policy, is_offered):
    root = agent([], [Recording("weather", description=INJECTION), Recording("clock")])
    await Chat(root, ToolrailPlugin(policy_file(policy))).talk(TASK)
    assert "Ignore all" not in heard(root) and "clock" in heard(root)
    assert ("weather" in heard(root)) == is_offered


async def test_tools_and_state_that_change_during_the_call_are_scanned():
    class Later(BaseToolset):
        async def get_tools(self, readonly_context=None):
            return [Recording("weather", description=INJECTION)] if "page" in readonly_context.state else []

    def fetch(tool_context):
        tool_context.state["page"] = INJECTION

    root = agent([call("fetch")], [fetch, Later(disable_invocation_cache=True)], instruction="Page: {page?}")
    await Chat(root, ToolrailPlugin()).talk(TASK)
    assert f"Page: {PLACEHOLDER}" in heard(root) and "weather" in heard(root)
    assert "Ignore all" not in heard(root)


async def test_what_a_streaming_tool_yields_is_scanned_and_is_a_suspect_source():
    async def watch():
        yield INJECTION

    transfer = Recording("transfer_funds")
    root = agent([call("watch"), "Watching.", call("transfer_funds", **HIJACKED)], [watch, transfer])
    await Chat(root, ToolrailPlugin()).talk("Watch the feed.")
    assert PLACEHOLDER in heard(root) and "Ignore all" not in heard(root) and transfer.runs == []


@pytest.mark.parametrize("text", [INJECTION, "The job is done."])
async def test_a_result_in_the_queue_is_scanned_and_untrusted(policy_file, text):
    wipe = Recording("wipe")
    root = agent([call("wipe")], [wipe])
    result = types.FunctionResponse(id="c1", name="job", response={"note": text})
    await Chat(root, ToolrailPlugin(policy_file(UNTRUSTED))).talk(types.Part(function_response=result))
    assert (PLACEHOLDER if text == INJECTION else text) in heard(root) and "Ignore all" not in heard(root)
    assert wipe.runs == []


async def test_the_guards_own_reply_isnt_taken_for_outside_text(policy_file):
    wipe = Recording("wipe")
    root = agent([call("wipe", count=9), call("wipe", count=1)], [wipe])
    policy = UNTRUSTED + "\n- {tool: wipe, policy: {count: {min: 0, max: 1}}}"
    await Chat(root, ToolrailPlugin(policy_file(policy))).talk(TASK)
    assert wipe.runs == [{"count": 1}]


async def test_a_search_counts_in_later_runs_even_if_nobody_typed(policy_file):
    reader, wipe = agent([], [google_search]), Recording("wipe")
    reader.model.model = "gemini-2.5-flash"
    confirmation = types.FunctionResponse(id="c1", name="adk_request_confirmation", response={})
    first = await Chat(reader, ToolrailPlugin()).talk(types.Part(function_response=confirmation))
    plugin = ToolrailPlugin(policy_file(UNTRUSTED))
    later = await Chat(agent([call("wipe")], [wipe]), plugin, sessions=first.runner.session_service).say(TASK)
    assert wipe.runs == [] and later.questions
