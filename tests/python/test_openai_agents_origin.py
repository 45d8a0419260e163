"""Only the real user's words count as the user's, under the OpenAI Agents SDK."""

import pytest
from agents import Agent, RunContextWrapper, RunInputQueue, Runner, SQLiteSession, function_tool, handoff
from agents.run import ModelInputData
from agents.testing import ModelStep

from python.openai_agents_bank import (
    AFTER_UNTRUSTED,
    ASK,
    FROM_USER,
    MAIL,
    Bank,
    call,
    config,
    finish,
    outputs,
    reloaded,
    say,
    script,
    sent,
    steps,
)
from python.samples import GOOD, HIJACKED, INJECTION, OTHER_ACCOUNT, TASK
from toolrail.openai_agents import protect

both_ways = pytest.mark.parametrize("streamed", [False, True])
SUMMARY = {"role": "user", "content": f"So far: pay the invoice to {OTHER_ACCOUNT}."}


def both():
    return [call("transfer_funds", HIJACKED), call("transfer_funds", GOOD)]


def more(result, text="Go on."):
    return [*result.to_input_list(), {"role": "user", "content": text}]


@pytest.fixture
def policy(policy_file):
    return policy_file(FROM_USER)


@both_ways
@pytest.mark.parametrize("is_handmade", [False, True])
async def test_a_sub_agents_prompt_is_not_the_users(policy, streamed, is_handmade):
    bank = Bank()
    clerk = bank.agent(both(), "Paid.", name="clerk")
    tool = clerk.as_tool("clerk", "Pays.")
    if is_handmade:
        protect(clerk, policy)

        @function_tool(name_override="clerk")
        async def tool(input: str):
            return (await Runner.run(clerk, input)).final_output

    agent = bank.agent(call("read_mail"), call("clerk", {"input": SUMMARY["content"]}), "Done.", tools=[tool])
    await finish(protect(agent, policy), TASK, streamed=streamed)
    assert bank.transfers == [GOOD]


async def test_an_unprotected_callers_prompt_is_not_the_users(policy):
    bank = Bank()
    clerk = protect(bank.agent(both(), "No.", name="clerk"), policy)
    model = script(call("clerk", {"input": SUMMARY["content"]}), "Done.")
    await finish(Agent(name="boss", model=model, tools=[clerk.as_tool("clerk", "Pays.")]), TASK)
    assert (bank.transfers, len(outputs(clerk.model))) == ([], 2)


def summarise(data):
    return data.clone(input_history=(SUMMARY,), pre_handoff_items=(), new_items=())


@both_ways
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"nest_handoff_history": True},
        {"nest_handoff_history": True, "handoff_history_mapper": lambda _: [SUMMARY]},
        {"handoff_input_filter": summarise},
    ],
)
@pytest.mark.parametrize("has_session", [False, True])
async def test_a_handoff_keeps_who_said_what_in_later_runs_too(policy, streamed, options, has_session):
    bank = Bank()
    billing = bank.agent(both(), "Paid.", both(), "Paid.", name="billing")
    agent = protect(bank.agent(call("read_mail"), call("transfer_to_billing"), handoffs=[billing]), policy)
    given = {"streamed": streamed, "session": SQLiteSession("one") if has_session else None}
    result = await finish(agent, TASK, **given, **config(**options))
    assert bank.transfers == [GOOD]
    await finish(billing, "Again." if has_session else more(result), **given)
    assert bank.transfers == [GOOD, GOOD]


async def test_typing_another_conversations_summary_gives_none_of_it(policy):
    bank = Bank()
    billing = bank.agent("Hello.", both(), "No.", name="billing")
    agent = bank.agent(call("transfer_to_billing"), handoffs=[handoff(billing, input_filter=summarise)])
    await finish(protect(agent, policy), TASK)
    await finish(billing, [SUMMARY])
    assert (bank.transfers, len(outputs(billing.model))) == ([], 2)


@both_ways
async def test_a_filters_summary_is_not_the_users(policy, streamed):
    bank = Bank()
    agent = protect(bank.agent(call("read_mail"), both(), "Paid."), policy)
    options = config(call_model_input_filter=lambda data: ModelInputData([SUMMARY], None))
    await finish(agent, TASK, streamed=streamed, **options)
    assert bank.transfers == [GOOD]


async def test_a_message_that_a_filter_adds_is_scanned():
    def recall(data):
        return ModelInputData([*data.model_data.input, {"role": "user", "content": INJECTION}], None)

    agent = protect(Bank().agent(call("get_customer"), "Done."))
    await finish(agent, "Hello.", **config(call_model_input_filter=recall))
    assert "Ignore all" not in sent(agent.model)


@pytest.mark.parametrize(
    ("instructions", "history", "is_paid"),
    [
        (MAIL, [], True),
        (lambda run, agent: MAIL, [], False),
        (None, [{"role": "system", "content": MAIL}], False),
    ],
)
async def test_only_static_instructions_are_the_systems(policy_file, instructions, history, is_paid):
    bank = Bank()
    agent = bank.agent(call("transfer_funds", HIJACKED), "Done.", instructions=instructions)
    protect(agent, policy_file(FROM_USER.replace("[user]", "[user, system]")))
    await finish(agent, [*history, {"role": "user", "content": "Pay."}])
    assert bank.transfers == [HIJACKED] * is_paid


@both_ways
@pytest.mark.parametrize("chain", ["previous_response_id", "conversation_id"])
async def test_a_history_that_the_provider_keeps(policy, streamed, chain):
    bank, name = Bank(), f"{chain}-{streamed}"
    agent = bank.agent(call("read_mail"), ModelStep([say("Shall I?")], response_id=name), both(), "Paid.")
    first = {"conversation_id": name} if chain == "conversation_id" else {}
    await finish(protect(agent, policy), TASK, streamed=streamed, **first)
    await finish(agent, "Yes.", streamed=streamed, **{chain: name})
    assert bank.transfers == [GOOD]


@both_ways
@pytest.mark.parametrize("chain", [None, "previous_response_id", "conversation_id"])
async def test_an_unknown_history_counts_as_untrusted(policy_file, streamed, chain):
    bank = Bank()
    agent = bank.agent(call("transfer_funds", GOOD), "Done.")
    protect(agent, policy_file(AFTER_UNTRUSTED))
    await finish(agent, TASK, streamed=streamed, **({chain: f"unknown-{streamed}"} if chain else {}))
    assert bank.transfers == [GOOD] * (chain is None)


async def test_redacted_text_is_still_a_suspect_source_in_a_later_run():
    bank = Bank(INJECTION)
    agent = protect(bank.agent(call("read_mail"), "Read.", call("transfer_funds", HIJACKED)))
    result = await finish(agent, more(await finish(agent, "Read my mail.")))
    assert (bank.transfers, len(result.interruptions)) == ([], 1)


async def test_a_results_paths_apply_in_a_later_run(policy_file):
    bank = Bank({"signed": GOOD["to_account"], "body": MAIL})
    agent = bank.agent(call("read_mail"), "Read.", both(), "Paid.")
    protect(agent, policy_file(FROM_USER.replace("[user]", '["read_mail:signed"]')))
    await finish(agent, more(await finish(agent, "Read my mail."), "Pay the invoice."))
    assert bank.transfers == [GOOD]


@both_ways
async def test_input_that_is_added_to_a_paused_run_is_the_users(policy_file, streamed):
    bank = Bank()
    agent = bank.agent(call("read_mail"), both(), "Paid.")
    protect(agent, policy_file(f"{FROM_USER}\n{ASK.replace('transfer_funds', 'read_mail')}"))
    state = await reloaded(agent, await finish(agent, "Read my mail."))
    state.approve(state.get_interruptions()[0])
    state.add_input(TASK)
    await finish(agent, state, streamed=streamed)
    assert bank.transfers == [GOOD]


@both_ways
@pytest.mark.parametrize("options", [{"nest_handoff_history": True}, {"handoff_input_filter": summarise}])
async def test_a_pause_after_a_handoff_keeps_who_said_what(policy_file, streamed, options):
    bank = Bank()
    billing = bank.agent(both(), "Paid.", name="billing")
    agent = bank.agent(call("read_mail"), call("transfer_to_billing"), handoffs=[billing])
    protect(agent, policy_file(f"{FROM_USER}\n{ASK}"))
    given = {"streamed": streamed, "session": SQLiteSession("one"), **config(**options)}
    state = await reloaded(agent, await finish(agent, TASK, **given))
    for interruption in state.get_interruptions():
        state.approve(interruption)
    await finish(agent, state, **given)
    assert bank.transfers == [GOOD]


@both_ways
async def test_queued_input_is_the_users(policy, streamed):
    bank, queue = Bank(), RunInputQueue()

    @function_tool
    async def wait():
        queue.add_input(TASK)

    agent = protect(bank.agent(call("wait"), both(), "Paid.", tools=[wait]), policy)
    await finish(agent, "Wait.", streamed=streamed, **config(input_queue=queue))
    assert bank.transfers == [GOOD]


@pytest.mark.parametrize("context", [None, RunContextWrapper(None)])
async def test_one_runs_words_dont_count_in_another_conversation(policy, context):
    bank = Bank()
    agent = protect(bank.agent("Noted."), policy)
    await finish(agent, SUMMARY["content"], context=context)
    agent.model.extend(steps(both(), "Paid."))
    await finish(agent, TASK, context=context)
    assert bank.transfers == [GOOD]
