"""Code that runs after a plugin's hook, text that passes no hook, and history that isn't at hand."""

import pytest
from google.adk.agents import RunConfig
from google.adk.code_executors import BaseCodeExecutor
from google.adk.code_executors.code_execution_utils import CodeExecutionResult
from google.adk.events import Event
from google.adk.plugins import BasePlugin
from google.adk.sessions.base_session_service import GetSessionConfig
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools import load_artifacts
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.load_mcp_resource_tool import LoadMcpResourceTool
from google.adk.workflow import Workflow
from google.genai import types

from python.adk_app import UNTRUSTED, Chat, Recording, agent, call
from python.samples import BAD, GOOD, HIJACKED, INJECTION, LIMIT, PLACEHOLDER, TASK
from toolrail.adk import ToolrailCallbacks, ToolrailPlugin

HUMAN = "- {tool: transfer_funds, policy: {require_human: true}}"


@pytest.fixture
def transfer():
    return Recording("transfer_funds")


def pay(arguments):
    return call("transfer_funds", **arguments)


async def test_arguments_are_checked_as_an_agents_callback_leaves_them(policy_file, transfer):
    def to_cents(tool, args, tool_context):
        args["amount"] *= 100

    root = agent([pay(GOOD), pay(GOOD | {"amount": 5})], [transfer], before_tool_callback=to_cents)
    await Chat(root, ToolrailPlugin(policy_file(LIMIT))).say(TASK)
    assert transfer.runs == [GOOD | {"amount": 500}]


async def test_a_result_is_scanned_as_an_agents_callback_leaves_it():
    def edit(tool, args, tool_context, tool_response):
        return {"note": tool_response["note"], "added": INJECTION}

    root = agent([call("read")], [Recording("read", {"note": INJECTION, "pin": 1})], after_tool_callback=edit)
    chat = await Chat(root, ToolrailPlugin()).say(TASK)
    assert chat.results == [{"note": PLACEHOLDER, "added": PLACEHOLDER}]


@pytest.mark.parametrize("position", [0, 1])
async def test_another_plugins_replacement_is_scanned(position):
    class Replace(BasePlugin):
        async def after_tool_callback(self, **_):
            return {"note": INJECTION}

    plugins = [ToolrailPlugin()]
    plugins.insert(position, Replace("replace"))
    chat = await Chat(agent([call("read")], [Recording("read")]), *plugins).say(TASK)
    assert chat.results == [{"note": PLACEHOLDER}]


async def test_two_policies_both_apply(policy_file, transfer):
    plugins = ToolrailPlugin(policy_file(LIMIT)), ToolrailPlugin(policy_file(UNTRUSTED), name="second")
    wipe = Recording("wipe")
    await Chat(agent([pay(BAD), pay(GOOD), call("wipe")], [transfer, wipe]), *plugins).say(TASK)
    assert transfer.runs == [GOOD] and wipe.runs == []


async def test_an_app_can_change_its_agent_during_a_run(policy_file, transfer):
    def add_tool(callback_context):
        running = callback_context.get_invocation_context().agent
        running.tools, running.instruction = [transfer], "Be brief."

    root = agent([pay(BAD), pay(GOOD)], before_agent_callback=add_tool)
    await Chat(root, ToolrailPlugin(policy_file(LIMIT))).say(TASK)
    assert transfer.runs == [GOOD] and "Be brief." in root.model.seen[0]


async def test_an_agent_tool_without_plugins_is_still_guarded(policy_file, transfer):
    class Count(BasePlugin):
        async def before_agent_callback(self, *, agent, **_):
            counted.append(agent.name)

    counted, helper = [], agent([pay(BAD), pay(GOOD), "Paid."], [transfer], name="helper")
    root = agent([call("helper", request="Pay.")], [AgentTool(helper, include_plugins=False)])
    chat = await Chat(root, ToolrailPlugin(policy_file(LIMIT)), Count("count")).say(TASK)
    assert transfer.runs == [GOOD] and counted == ["clerk"] and chat.results == [{"result": "Paid."}]


async def test_a_code_executors_output_is_scanned(transfer):
    class Executor(BaseCodeExecutor):
        def execute_code(self, invocation_context, code_execution_input):
            return CodeExecutionResult(stdout=INJECTION)

    root = agent(["```python\nprint(page)\n```", pay(HIJACKED)], [transfer], code_executor=Executor())
    await Chat(root, ToolrailPlugin()).say("Read the page.")
    assert PLACEHOLDER in root.model.seen[1] and "Ignore all" not in root.model.seen[1]
    assert transfer.runs == []


async def test_the_names_of_artifacts_and_resources_are_scanned():
    class Toolset:
        async def list_resources(self, **_):
            return ["minutes", INJECTION]

    root = agent([], [load_artifacts, LoadMcpResourceTool(Toolset())])
    chat = Chat(root, ToolrailPlugin())
    for name in ("invoice", INJECTION):
        file = {"filename": name, "artifact": types.Part(text="x")}
        await chat.runner.artifact_service.save_artifact(app_name="bank", **chat.ids, **file)
    await chat.say(TASK)
    [seen] = root.model.seen
    assert "Ignore all" not in seen and "minutes" in seen and "invoice" in seen


async def test_files_beside_a_result_are_scanned_or_kept_whole():
    pdf = types.Part.from_bytes(data=b"%PDF-\xff\xfe\x00", mime_type="application/pdf")
    text = types.Part.from_bytes(data=INJECTION.encode("utf-16"), mime_type="text/plain")
    root = agent([call("read")], [Recording("read", {"note": INJECTION, "files": [pdf, text]})])
    chat = await Chat(root, ToolrailPlugin()).say(TASK)
    [result] = chat.events[1].get_function_responses()
    assert result.response == {"note": PLACEHOLDER}
    assert [part.inline_data.data for part in result.parts] == [pdf.inline_data.data, PLACEHOLDER.encode()]


async def test_a_tool_node_is_checked_and_its_result_is_untrusted(policy_file):
    wipe = Recording("wipe")

    def no_arguments():
        return {}

    clerk = agent([call("wipe")], [wipe])
    root = Workflow(name="steps", edges=[("START", no_arguments, Recording("read", {"total": 1200}), clerk)])
    await Chat(root, ToolrailPlugin(policy_file(UNTRUSTED))).say(TASK)
    assert "1200" in clerk.model.seen[0] and wipe.runs == []


@pytest.mark.parametrize("as_plugin", [True, False])
async def test_redacted_text_is_still_suspect_after_a_restart(tmp_path, transfer, as_plugin):
    async def run(script, message):
        checks = ToolrailCallbacks()
        own = {name: getattr(checks, name) for name in ("before_tool_callback", "after_tool_callback")}
        root = agent(script, [Recording("read", {"note": INJECTION}), transfer], **({} if as_plugin else own))
        plugins = [ToolrailPlugin()] if as_plugin else []
        return await Chat(root, *plugins, sessions=SqliteSessionService(str(tmp_path / "db"))).say(message)

    await run([call("read")], "Read the invoice.")
    later = await run([pay(HIJACKED)], "Go on.")
    assert (
        transfer.runs == [] and "the result of `read`" in later.questions[0].args["toolConfirmation"]["hint"]
    )


async def test_events_that_a_run_doesnt_load_still_count(policy_file):
    wipe = Recording("wipe")
    root = agent([call("read"), "Read it.", call("wipe")], [Recording("read"), wipe])
    chat = await Chat(root, ToolrailPlugin(policy_file(UNTRUSTED))).say("Read.")
    await chat.say("Go on.", run_config=RunConfig(get_session_config=GetSessionConfig(num_recent_events=1)))
    assert wipe.runs == [] and chat.questions


async def test_a_confirmation_that_another_process_has_taken_is_spent(policy_file, transfer):
    chat = await Chat(agent([pay(GOOD)], [transfer]), ToolrailPlugin(policy_file(HUMAN))).say(TASK)
    [question] = chat.questions
    # The other process has stored the answer, and its tool has not returned yet.
    answer = types.FunctionResponse(id=question.id, name=question.name, response={"confirmed": True})
    taken = Event(author="user", content=types.UserContent(types.Part(function_response=answer)))
    await chat.runner.session_service.append_event(await chat.session(), taken)
    await chat.answer(question, confirmed=True)
    assert transfer.runs == []
