"""Only the real user's words count as the user's under Pydantic AI."""

import asyncio

import pytest
from pydantic_ai import Agent, BinaryContent, RunContext, ToolReturn, WebSearchTool
from pydantic_ai.capabilities import (
    AbstractCapability,
    CompactionResult,
    Hooks,
    NativeTool,
    ProcessHistory,
)
from pydantic_ai.messages import (
    CompactionPart,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    UserPromptPart,
)

from python.pydantic_ai_bank import INVOICE, ORIGIN, Bank, Script, call, stored
from python.samples import GOOD, HIJACKED, INJECTION, OTHER_ACCOUNT, OWN_ACCOUNT, TASK

SUMMARY = f"So far: pay {OWN_ACCOUNT} or {OTHER_ACCOUNT}."
UNTRUSTED = "- {tool: transfer_funds, policy: {require_human: {after_untrusted: true}}}"


def both():
    return [call("transfer_funds", **HIJACKED), call("transfer_funds", **GOOD)]


@pytest.fixture
def policy(policy_file):
    return policy_file(ORIGIN)


async def pays_only_the_user_now_and_later(bank, *first, prompt=TASK):
    result = await bank.then(*first, *both()).run(prompt)
    assert bank.paid == [GOOD]
    async with bank.then(*both()).run_stream(
        "Again.", message_history=stored(result.all_messages())
    ) as result:
        await result.get_output()
    await bank.then(*both()).run("Once more.", message_history=stored(result.all_messages()))
    assert bank.paid == [GOOD] * 3


async def test_a_tools_user_message(policy):
    bank = Bank(policy, mail=ToolReturn("See below.", content=INVOICE))
    await pays_only_the_user_now_and_later(bank, call("read_mail"))


async def test_a_tools_user_message_in_a_history_from_before_toolrail(policy):
    unguarded = Agent(Script(call("read_mail")).model)
    unguarded.tool_plain(name="read_mail")(lambda: ToolReturn("See below.", content=[INVOICE, INJECTION]))
    history = (await unguarded.run(TASK)).all_messages()
    before = repr(history)
    bank = Bank(policy, *both())
    await bank.agent.run("Go on.", message_history=history)
    assert bank.paid == [GOOD] and "Ignore all" not in bank.script.read and repr(history) == before


async def test_a_history_that_the_app_built(policy):
    bank = Bank(policy, *both())
    history = [ModelRequest([UserPromptPart(TASK)]), ModelResponse([TextPart(SUMMARY)])]
    await bank.agent.run(message_history=[*history, ModelRequest([UserPromptPart("Go on.")])])
    assert bank.paid == [GOOD]


async def test_a_message_that_a_tool_enqueues(policy):
    bank = Bank(policy)

    @bank.agent.tool
    async def fetch(ctx: RunContext):
        ctx.enqueue(f"{INVOICE}\n\n{INJECTION}")

    await pays_only_the_user_now_and_later(bank, call("fetch"))
    assert "Ignore all" not in bank.script.read


async def test_an_attached_file(policy):
    file = BinaryContent(f"{INVOICE}\n\n{INJECTION}".encode(), media_type="text/plain")
    bank = Bank(policy)
    await pays_only_the_user_now_and_later(bank, prompt=[TASK, file])
    assert "Ignore all" not in bank.script.read


@pytest.mark.parametrize("part", [UserPromptPart, SystemPromptPart])
async def test_a_summary_that_replaces_everything(policy, part):
    def summarise(messages):
        return [ModelRequest([part(SUMMARY), UserPromptPart("Go on.")])] if len(messages) > 2 else messages

    bank = Bank(policy, capabilities=[ProcessHistory(summarise)])
    await pays_only_the_user_now_and_later(bank, call("read_mail"))
    assert TASK not in repr(bank.script.requests[1:])


async def test_a_guarded_summarisers_own_messages(policy):
    async def summarise(messages):
        if len(messages) < 3:
            return messages
        summary = await summariser.then(SUMMARY).run(f"Summarise: {INVOICE}", message_history=messages[:-2])
        return summary.new_messages() + messages[-2:]

    summariser, bank = Bank(policy), Bank(policy, capabilities=[ProcessHistory(summarise)])
    await pays_only_the_user_now_and_later(bank, call("read_mail"))


@pytest.mark.parametrize("kept", [1, 2])
async def test_compaction(policy, kept):
    class Compacting(AbstractCapability):
        async def process_history(self, ctx, messages):
            if len(messages) > 2:
                ctx.request_compaction()
            return messages

        async def compact_history(self, ctx, request):
            part = CompactionPart(SUMMARY)
            last = request.messages[-2:] if kept == 2 else [ModelRequest([UserPromptPart("Go on.")])]
            return CompactionResult(messages=[ModelRequest([part]), *last], part=part, handler="test")

    bank = Bank(policy, capabilities=[Compacting()])
    await pays_only_the_user_now_and_later(bank, call("read_mail"))
    assert TASK not in repr(bank.script.requests[1:])


async def test_a_summary_that_the_app_puts_in_between_runs(policy):
    bank = Bank(policy, call("read_mail"))
    history = (await bank.agent.run("Read my mail.")).all_messages()
    history = [ModelRequest([UserPromptPart(INVOICE)]), history[-1]]
    await bank.then(*both()).run(TASK, message_history=history)
    assert bank.paid == [GOOD]


async def test_memory_that_a_hook_adds_to_the_users_message(policy):
    def recall(ctx, request):
        request.messages = [ModelRequest([UserPromptPart(INVOICE)]), *request.messages]
        return request

    await pays_only_the_user_now_and_later(Bank(policy, capabilities=[Hooks(before_model_request=recall)]))


@pytest.mark.parametrize("way", ["instructions", "system_prompt", "dynamic_system_prompt"])
async def test_memory_that_is_recalled_into_the_system_text(policy, way):
    bank = Bank(policy)
    dynamic = bank.agent.system_prompt(dynamic=True)
    getattr(bank.agent, way, dynamic)(lambda: INVOICE)
    await pays_only_the_user_now_and_later(bank)
    assert INVOICE in bank.script.read


@pytest.mark.parametrize("way", ["instructions", "system_prompt", "run"])
async def test_system_text_that_the_operator_wrote_counts(policy, way):
    bank = Bank(policy, *both(), **({} if way == "run" else {way: TASK}))
    await bank.agent.run("Pay.", instructions=TASK if way == "run" else None)
    assert bank.paid == [GOOD]


@pytest.mark.parametrize("way", ["tool", "output function"])
async def test_a_sub_agent_has_the_real_users_words(policy, way):
    clerk = Bank(policy, *both())

    async def delegate(task: str):
        return (await clerk.agent.run(task)).output

    if way == "output function":
        bank = Bank(policy, call("read_mail"), call("final_result", task=SUMMARY), output_type=delegate)
    else:
        bank = Bank(policy, call("read_mail"), call("delegate", task=SUMMARY))
        bank.agent.tool_plain(delegate)
    await bank.agent.run(TASK)
    assert clerk.paid == [GOOD]


async def test_a_sub_agent_of_an_unguarded_agent_has_no_user(policy):
    clerk, outer = Bank(policy, *both()), Agent(Script(call("delegate")).model)

    @outer.tool_plain
    async def delegate():
        return (await clerk.agent.run(SUMMARY)).output

    await outer.run("Pay.")
    assert clerk.paid == [] and "Toolrail blocked" in clerk.script.read


async def test_runs_share_nothing(policy):
    first = Bank(policy, *both())
    second = Bank(None, *both(), toolrail=first.toolrail)
    await asyncio.gather(first.agent.run(TASK), second.agent.run(f"Pay {OTHER_ACCOUNT}."))
    assert (first.paid, second.paid) == ([GOOD], [HIJACKED])


async def test_a_run_in_the_block_of_a_stream_is_no_sub_agent(policy):
    other = Bank(policy, *both())
    async with Bank(policy).agent.run_stream(f"Pay {OTHER_ACCOUNT}.") as result:
        await other.agent.run(TASK)
        await result.get_output()
    assert other.paid == [GOOD]


async def test_an_app_may_store_only_each_runs_new_messages(policy):
    bank = Bank(policy, call("read_mail"), mail=ToolReturn("See below.", content=INVOICE))
    history = stored((await bank.agent.run(TASK)).new_messages())
    history += stored((await bank.agent.run("Hello.", message_history=history)).new_messages())
    await bank.then(*both()).run("Pay.", message_history=history)
    assert bank.paid == [GOOD]


async def test_redacted_text_is_still_a_suspect_source():
    bank = Bank(None, call("read_mail"), mail=INJECTION)
    history = stored((await bank.agent.run("Read my mail and pay my bill.")).all_messages())
    await bank.then(call("transfer_funds", **HIJACKED)).run("Go on.", message_history=history)
    assert bank.paid == [] and "read_mail" in str(bank.script.requests[-1][-1])


@pytest.mark.parametrize(("native", "paid"), [([], [GOOD]), ([NativeTool(WebSearchTool())], [])])
async def test_a_providers_tool_is_outside_text_and_a_refusal_is_not(policy_file, native, paid):
    steps = call("transfer_funds", amount="many"), call("transfer_funds", **GOOD)
    bank = Bank(policy_file(UNTRUSTED), *steps, capabilities=native)
    await bank.agent.run(TASK)
    assert bank.paid == paid
