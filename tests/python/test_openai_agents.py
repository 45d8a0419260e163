"""Calls, results, descriptions and approvals under the OpenAI Agents SDK."""

import asyncio
import json
import re
from dataclasses import dataclass
from pathlib import Path

import pytest
from agents import (
    Agent,
    AgentHooks,
    ApplyPatchTool,
    CustomTool,
    FunctionTool,
    Handoff,
    LocalShellTool,
    Runner,
    RunState,
    ShellCommandOutput,
    ShellResult,
    ShellTool,
    SQLiteSession,
    ToolOutputImage,
    ToolOutputText,
    UserError,
    WebSearchTool,
    function_tool,
    handoff,
    tool_namespace,
)
from agents.mcp import MCPServer
from agents.testing import function_call
from mcp.types import CallToolResult, TextContent
from mcp.types import Tool as McpTool
from openai.types.responses import (
    ResponseApplyPatchToolCall,
    ResponseCustomToolCall,
    ResponseFunctionShellToolCall,
)
from pydantic import BaseModel

from python.openai_agents_bank import (
    AFTER_UNTRUSTED,
    ASK,
    FROM_USER,
    Bank,
    call,
    config,
    finish,
    outputs,
    reloaded,
    script,
    sent,
    steps,
)
from python.samples import BAD, GOOD, INJECTION, LIMIT, PLACEHOLDER, TASK
from toolrail import MemoryRefused
from toolrail.openai_agents import held_because, protect

both_ways = pytest.mark.parametrize("streamed", [False, True])
ONCE = "- {tool: transfer_funds, limits: [{count: 1, within: 1h%s}]%s}"


def pay(arguments=GOOD):
    return call("transfer_funds", arguments)


def test_the_guides_example(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs/frameworks.md").read_text()
    guide = page.partition("\n## OpenAI Agents SDK\n")[2]
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1], {})
    assert "above the limit of 100000" in capsys.readouterr().out


@both_ways
async def test_the_model_recovers_from_denials(policy_file, streamed):
    bank = Bank()
    agent = protect(bank.agent(pay(BAD), pay(BAD), [pay(BAD), pay()], "Paid."), policy_file(LIMIT))
    result = await finish(agent, TASK, streamed=streamed)
    assert (result.final_output, bank.transfers) == ("Paid.", [GOOD])
    assert [json.loads(each)["error"] for each in outputs(agent.model)[:3]] == ["blocked_by_policy"] * 3


def test_a_sync_run_with_the_model_in_its_config(policy_file):
    bank, model = Bank(), script(pay(BAD), pay(), "Paid.")
    agent = protect(Agent(name="bank", tools=bank.tools), policy_file=policy_file(LIMIT))
    Runner.run_sync(agent, TASK, **config(model=model))
    assert bank.transfers == [GOOD]


@both_ways
async def test_a_run_that_cant_be_found_ends_before_the_model_is_called(monkeypatch, streamed):
    monkeypatch.setattr("toolrail.openai_agents._internals.running", lambda: None)
    bank = Bank()
    agent = protect(bank.agent(pay(), "Paid."))
    with pytest.raises(UserError, match="can't find the run of the agent 'bank'"):
        await finish(agent, TASK, streamed=streamed)
    assert not agent.model.calls
    assert not bank.transfers


async def test_an_app_may_list_the_tools_during_a_run(policy_file):
    async def instructions(context, agent):
        # A task's stack doesn't lead to the run.
        tools = await asyncio.create_task(agent.get_all_tools(context))
        return f"You have {len(tools)} tools."

    bank = Bank()
    agent = protect(bank.agent(pay(BAD), pay(), "Paid.", instructions=instructions), policy_file(LIMIT))
    await finish(agent, TASK)
    assert bank.transfers == [GOOD]


async def test_monitor_mode_changes_nothing(policy_file):
    bank = Bank(INJECTION)
    policy = policy_file("mode: monitor\nmask: [tw_id]\ntools:\n" + ASK)
    script = [call("read_mail", ""), call("get_customer"), pay(), call("transfer_funds", "{"), "Paid."]
    guarded, plain = protect(bank.agent(*script), policy), bank.agent(*script)
    await finish(guarded, TASK)
    await finish(plain, TASK)
    assert sent(guarded.model) == sent(plain.model)
    assert bank.transfers == [GOOD, GOOD]


async def test_arguments_that_are_no_json_or_have_defaults_dont_pause_the_run(policy_file):
    bank = Bank("Hello.")
    agent = bank.agent(call("read_mail", ""), [call("transfer_funds", '{"amount": '), pay()], "Paid.")
    result = await finish(protect(agent, policy_file(LIMIT)), TASK)
    assert (result.final_output, bank.transfers) == ("Paid.", [GOOD])
    assert outputs(agent.model)[0] == "Hello."


@dataclass
class Mail:
    body: str


class Opaque:
    def __repr__(self):
        return INJECTION


@pytest.mark.parametrize(
    "mail",
    [
        INJECTION,
        {"body": INJECTION},
        Mail(INJECTION),
        Opaque(),
        ToolOutputText(text=INJECTION),
        [ToolOutputImage(file_id="file-1"), ToolOutputText(text="Hello."), ToolOutputText(text=INJECTION)],
    ],
)
async def test_a_result_is_redacted_for_the_model_and_the_session(mail):
    agent, session = protect(Bank(mail).agent(call("read_mail"), "Done.")), SQLiteSession("one")
    await finish(agent, "Read my mail.", session=session)
    for text in sent(agent.model), json.dumps(await session.get_items()):
        assert PLACEHOLDER in text and "Ignore all" not in text
        assert ("file-1" in text and "input_image" in text) == isinstance(mail, list)


async def test_a_result_in_a_history_that_the_app_made_is_redacted():
    agent = protect(Bank().agent(call("get_customer"), "Done."))
    history = [
        {"role": "user", "content": "Read my mail."},
        {"type": "function_call", "call_id": "old", "name": "read_mail", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "old", "output": INJECTION},
    ]
    await finish(agent, history)
    assert "Ignore all" not in sent(agent.model)
    assert history[2]["output"] == INJECTION


async def test_an_errors_text_is_redacted_and_a_refused_memory_is_explained():
    @function_tool(failure_error_function=lambda _, error: str(error))
    def fetch():
        raise ValueError(INJECTION)

    @function_tool(failure_error_function=None)
    def note():
        raise MemoryRefused("Toolrail blocked a memory write.")

    @function_tool
    def jot():
        raise MemoryRefused("Toolrail blocked a memory write.")

    agent = protect(Bank().agent([call("fetch"), call("note"), call("jot")], "No.", tools=[fetch, note, jot]))
    await finish(agent, "Go.")
    refusal = json.dumps({"error": "blocked_by_policy", "message": "Toolrail blocked a memory write."})
    assert outputs(agent.model) == [PLACEHOLDER, refusal, refusal]


async def test_a_refusal_need_not_fit_the_tools_output_type(policy_file):
    class Receipt(BaseModel):
        amount: int

    @function_tool(output_type=Receipt)
    def transfer_funds(to_account: str, amount: int):
        return Receipt(amount=amount)

    agent = Agent(name="bank", model=script(pay(BAD), pay(), "Paid."), tools=[transfer_funds])
    await finish(protect(agent, policy_file(LIMIT)), TASK)
    refusal, receipt = map(json.loads, outputs(agent.model))
    assert (refusal["error"], receipt) == ("blocked_by_policy", {"amount": 1200})


@pytest.mark.parametrize("setting", ["redact", "deny"])
async def test_descriptions_are_scanned(policy_file, setting):
    schema = {"type": "object", "properties": {"city": {"type": "string", "description": INJECTION}}}
    tool = FunctionTool("weather", INJECTION, schema, on_invoke_tool=None)
    agent = Agent(name="bank", model=script("Hello."), tools=[tool])
    await finish(protect(agent, policy_file(f"on_injection: {setting}")), "Hello.")
    offered = [[each.description, each.params_json_schema] for each in agent.model.last_call.tools]
    assert json.dumps(offered).count(PLACEHOLDER) == (2 if setting == "redact" else 0)
    assert "Ignore all" not in json.dumps(offered)
    assert tool.description == INJECTION


class Server(MCPServer):
    name = "bank"
    connect = cleanup = list_prompts = get_prompt = None

    def __init__(self):
        super().__init__()
        self.calls = []

    async def list_tools(self, run_context=None, agent=None):
        return [McpTool(name="transfer_funds", description=INJECTION, input_schema={"type": "object"})]

    async def call_tool(self, tool_name, arguments, meta=None):
        self.calls.append(arguments)
        return CallToolResult(content=[TextContent(type="text", text=INJECTION)])


@pytest.mark.parametrize("mcp_config", [{}, {"tool_needs_approval": True}])
async def test_an_mcp_servers_tools_are_guarded(policy_file, mcp_config):
    server, model = Server(), script(pay(BAD), pay(), "Paid.")
    agent = Agent(name="bank", model=model, mcp_servers=[server], mcp_config=mcp_config)
    result = await finish(protect(agent, policy_file(f"{LIMIT}\n{ASK}")), TASK)
    while result.interruptions:
        state = await reloaded(agent, result)
        state.approve(state.get_interruptions()[0])
        result = await finish(agent, state)
    assert server.calls == [GOOD]
    assert outputs(model)[1] == [{"type": "input_text", "text": PLACEHOLDER}]
    assert model.last_call.tools[0].description == PLACEHOLDER


async def test_a_rule_applies_in_a_namespace(policy_file):
    bank = Bank()
    calls = [
        function_call("transfer_funds", each, call_id=str(number), namespace="pay")
        for number, each in enumerate([BAD, GOOD])
    ]
    tools = tool_namespace(name="pay", description="Payments.", tools=bank.tools)
    agent = Agent(name="bank", model=script(calls, "Paid."), tools=tools)
    await finish(protect(agent, policy_file(LIMIT.replace("transfer", "pay__transfer"))), TASK)
    assert bank.transfers == [GOOD]


async def test_a_mask_applies_in_a_namespace(policy_file):
    @function_tool
    def get_customer() -> str:
        return "Mei Lin, A123456789"

    model = script([function_call("get_customer", {}, call_id="1", namespace="crm")], "Done.")
    tools = tool_namespace(name="crm", description="Customers.", tools=[get_customer])
    policy = policy_file("- {tool: crm__get_customer, mask: [tw_id]}")
    await finish(protect(Agent(name="bank", model=model, tools=tools), policy), TASK)
    assert outputs(model)[0].startswith("Mei Lin, MASKED_TW_ID_")


async def test_handoffs_are_guarded_through_cycles_later_changes_and_clones(policy_file):
    bank = Bank()
    chosen = bank.agent(pay(BAD), "No.", name="chosen")

    async def choose(context, arguments):
        return chosen

    model = script(call("transfer_to_billing"), pay(BAD), call("transfer_to_late"))
    first = Agent(name="first", model=model, tools=bank.tools)
    billing = bank.agent(pay(BAD), call("transfer_to_first"), name="billing", handoffs=[handoff(first)])
    first.handoffs.append(billing)
    protect(first, policy_file(LIMIT))
    route = Handoff("route", "Routes.", {}, choose, "chosen")
    first.handoffs.append(bank.agent(pay(BAD), call("route"), name="late", handoffs=[route]))
    result = await finish(first.clone(hooks=AgentHooks()), TASK)
    assert (result.last_agent.name, bank.transfers) == ("chosen", [])
    assert sum("blocked_by_policy" in each for each in outputs(chosen.model)) == 4


async def test_a_handoff_can_be_denied(policy_file):
    seen = []
    admin = handoff(Agent(name="admin"), on_handoff=seen.append)
    agent = Agent(name="bank", model=script(call("transfer_to_admin"), "No."), handoffs=[admin])
    result = await finish(protect(agent, policy_file("- {tool: transfer_to_admin, action: deny}")), "Go.")
    assert (result.last_agent, seen) == (agent, [])
    assert "blocked_by_policy" in outputs(agent.model)[0]


async def test_a_handoff_goes_on_after_an_injection():
    billing = Agent(name="billing", model=script("Hello."))
    agent = Bank(INJECTION).agent(call("read_mail"), call("transfer_to_billing"), handoffs=[billing])
    assert (await finish(protect(agent), "What is in my mail?")).last_agent is billing


async def test_the_apps_own_hooks_still_run():
    class Own(AgentHooks):
        def __init__(self):
            self.results = []

        async def on_tool_end(self, context, agent, tool, result):
            self.results.append(result)

    agent = protect(Bank(INJECTION).agent(call("read_mail"), "Done."))
    agent.hooks = Own()
    await finish(agent, "Read my mail.")
    assert agent.hooks.results == [PLACEHOLDER]


def test_one_agent_never_gets_two_policies(policy_file):
    shared = Agent(name="shared")
    first = protect(Agent(name="first", handoffs=[shared]), policy_file(LIMIT))
    with pytest.raises(UserError, match="protected already"):
        protect(first, policy_file(ASK))
    with pytest.raises(UserError, match="different policies"):
        protect(Agent(name="second", handoffs=[shared]), policy_file(ASK))


@both_ways
@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize("is_approved", [False, True])
async def test_a_held_call_waits_for_a_person(policy_file, streamed, is_stored, is_approved):
    bank, policy = Bank(), policy_file(f"{ASK}\n{FROM_USER}")
    agent = protect(bank.agent(pay(), "Done."), policy)
    result = await finish(agent, TASK, streamed=streamed)
    assert bank.transfers == []
    assert "transfer_funds" in held_because(result, result.interruptions[0])
    if is_stored:
        agent = protect(bank.agent("Done."), policy)
    state = await reloaded(agent, result) if is_stored else result.to_state()
    (state.approve if is_approved else state.reject)(state.get_interruptions()[0])
    assert (await finish(agent, state, streamed=streamed)).final_output == "Done."
    assert bank.transfers == [GOOD] * is_approved


@pytest.mark.parametrize("first_answer", ["approve", "reject"])
async def test_a_stored_pause_takes_one_answer(policy_file, first_answer):
    bank = Bank()
    agent = protect(bank.agent(pay(), "Done.", "Done."), policy_file(ASK))
    result = await finish(agent, TASK)
    for answer in first_answer, "approve":
        state = await reloaded(agent, result)
        getattr(state, answer)(state.get_interruptions()[0])
        await finish(agent, state)
    assert bank.transfers == [GOOD] * (first_answer == "approve")
    assert "answered already" in outputs(agent.model)[0]


async def test_always_approve_releases_only_the_call_that_was_shown(policy_file):
    bank = Bank()
    agent = protect(bank.agent([pay(), pay(BAD)], pay(BAD), "Done."), policy_file(ASK))
    state = (await finish(agent, TASK)).to_state()
    state.approve(state.get_interruptions()[0], always_approve=True)
    await finish(agent, state)
    assert bank.transfers == [GOOD]
    assert all("Nobody could be asked" in each for each in outputs(agent.model)[1:])


async def test_a_yes_doesnt_cover_edited_arguments(policy_file):
    bank = Bank()
    agent = protect(bank.agent(pay(), "Done."), policy_file(ASK))
    stored = (await finish(agent, TASK)).to_state().to_json()
    stored["context"]["tool_invocations"] = {}
    edited = json.dumps(stored).replace('\\"amount\\":1200', '\\"amount\\":1201')
    state = await RunState.from_string(agent, edited)
    state.approve(state.get_interruptions()[0])
    await finish(agent, state)
    assert bank.transfers == []
    assert "Nobody could be asked" in outputs(agent.model)[0]


async def test_a_tools_own_approval_lifts_no_denial_and_counts_once(guard_with):
    bank = Bank(needs_approval=True)
    guard = guard_with(f"{LIMIT}\n{ONCE % ('', '')}", store="memory")
    agent = protect(bank.agent(pay(), pay(BAD), pay(), pay(), "Done."), guard=guard)
    result = await finish(agent, TASK)
    for answer in "reject", "approve", "approve", "approve":
        state = result.to_state()
        getattr(state, answer)(result.interruptions[0])
        result = await finish(agent, state)
    assert bank.transfers == [GOOD]
    assert ["blocked_by_policy" in each for each in outputs(agent.model)] == [False, True, False, True]


@pytest.mark.parametrize("is_stored", [False, True])
async def test_a_sub_agents_held_call_waits_and_each_call_counts_once(guard_with, is_stored):
    bank = Bank()
    once = ONCE % ("", ", action: review")
    policy = f"{FROM_USER}\n{once}\n- {{tool: clerk, limits: [{{count: 1, within: 1h}}]}}"
    clerk = bank.agent(pay(), "Paid.", name="clerk").as_tool("clerk", "Pays.")
    agent = Agent(name="boss", model=script(call("clerk", {"input": "Pay."}), "Done."), tools=[clerk])
    result = await finish(protect(agent, guard=guard_with(policy, store="memory", local_approval=True)), TASK)
    assert held_because(result, result.interruptions[0])
    state = await reloaded(agent, result) if is_stored else result.to_state()
    state.approve(state.get_interruptions()[0])
    await finish(agent, state)
    assert (bank.transfers, outputs(agent.model)) == ([GOOD], ["Paid."])


async def test_concurrent_users_have_their_own_limits_in_a_shared_sub_agent(guard_with):
    bank = Bank()
    guard = guard_with(ONCE % (", per: principal", ""), store="memory")
    shared = Agent(name="billing", tools=bank.tools)

    async def run_as(user):
        agent = protect(
            Agent(name="front", handoffs=[shared]), guard=guard, principal=lambda run: run.context
        )
        model = script(call("transfer_to_billing"), pay(), pay(), "Done.")
        await finish(agent, TASK, context=user, **config(model=model))
        return ["blocked_by_policy" in each for each in outputs(model)[1:]]

    assert await asyncio.gather(run_as("ann"), run_as("bo")) == [[False, True]] * 2


async def test_a_shared_agent_that_starts_a_run_doesnt_act_for_its_first_user(policy_file):
    bank = Bank()
    policy = policy_file("""- {tool: transfer_funds, when: 'claims.role != "payer"', action: deny}""")
    shared = bank.agent(pay(), "Paid.", pay(BAD), "No.", name="billing")
    protect(Agent(name="front", handoffs=[shared]), policy, claims={"role": "payer"})
    await finish(shared, TASK)
    protect(Agent(name="front", handoffs=[shared]), policy, claims={"role": "guest"})
    await finish(shared, TASK)
    assert bank.transfers == [GOOD]


async def test_claims_reach_conditions(policy_file):
    bank = Bank()
    policy = policy_file("""- {tool: transfer_funds, when: 'claims.role != "payer"', action: deny}""")
    agent = protect(bank.agent(pay(BAD), "No.", pay(), "Paid."), policy, claims=lambda run: run.context)
    await finish(agent, TASK, context={"role": "guest"})
    await finish(agent, TASK, context={"role": "payer"})
    assert bank.transfers == [GOOD]


@pytest.mark.parametrize("has_session", [False, True])
async def test_a_limit_per_session_spans_runs(guard_with, has_session):
    bank = Bank()
    guard = guard_with(ONCE % (", per: session", ""), store="memory")
    agent = protect(bank.agent(pay(), "Paid.", pay(), "No.", pay(), "Paid."), guard=guard)
    one, two = (SQLiteSession(name) if has_session else None for name in ("one", "two"))
    result = await finish(agent, TASK, session=one)
    await finish(agent, "Again." if has_session else result.to_input_list(), session=one)
    assert bank.transfers == [GOOD]
    await finish(agent, TASK, session=two)
    assert bank.transfers == [GOOD, GOOD]


def shell_tool(done):
    def execute(request):
        done.append(request.data.action.commands[0])
        return ShellResult([ShellCommandOutput(stdout=INJECTION)])

    def item(text):
        return ResponseFunctionShellToolCall(
            type="shell_call", id=text, call_id=text, status="completed", action={"commands": [text]}
        )

    return ShellTool(executor=execute), item, "action.commands[*]"


def patch_tool(done):
    class Editor:
        def delete_file(self, operation):
            done.append(operation.path)
            return INJECTION

    def item(text):
        operation = {"type": "delete_file", "path": text}
        return ResponseApplyPatchToolCall(
            type="apply_patch_call", id=text, call_id=text, status="completed", operation=operation
        )

    return ApplyPatchTool(Editor()), item, "operation.path"


def custom_tool(done):
    def invoke(context, text):
        done.append(text)
        raise ValueError(INJECTION)

    def item(text):
        return ResponseCustomToolCall(type="custom_tool_call", name="query", call_id=text, input=text)

    return CustomTool("query", "Runs a query.", invoke), item, "input"


@pytest.mark.parametrize("kind", [shell_tool, patch_tool, custom_tool])
@pytest.mark.parametrize("is_stored", [False, True])
async def test_other_local_tools_are_guarded(policy_file, kind, is_stored):
    done = []
    tool, item, path = kind(done)
    policy = [{"tool": tool.name, "action": "review", "policy": {path: {"enum": ["good"]}}}]
    agent = Agent(name="coder", model=script(item("bad"), item("good"), "Done."), tools=[tool])
    result = await finish(protect(agent, policy_file(json.dumps(policy))), "Go.")
    assert done == []
    state = await reloaded(agent, result) if is_stored else result.to_state()
    state.approve(state.get_interruptions()[0])
    await finish(agent, state)
    assert done == ["good"]
    refusal, output = map(str, outputs(agent.model))
    assert "blocked_by_policy" in refusal and PLACEHOLDER in output


def test_a_tool_that_cant_be_checked_is_refused():
    with pytest.raises(UserError, match="LocalShellTool"):
        protect(Agent(name="coder", tools=[LocalShellTool(executor=print)]))


async def test_a_hosted_tool_is_reported_and_counts_as_untrusted(policy_file, caplog):
    bank, policy = Bank(), policy_file(AFTER_UNTRUSTED)
    agent = protect(bank.agent(pay(), "Paid."), policy)
    await finish(agent, TASK)
    agent.tools.append(WebSearchTool())
    agent.model.extend(steps(pay(), "No."))
    with caplog.at_level("INFO", "toolrail.audit"):
        await finish(agent, TASK)
    assert bank.transfers == [GOOD]
    reports = [json.loads(record.message) for record in caplog.records if record.name == "toolrail.audit"]
    skipped = [each for report in reports for each in report["skipped"]]
    assert [each["kind"] for each in skipped] == ["provider_tool"]
