"""`RemoteA2aAgent` against a real A2A server, in each way that an app can use it."""

import pytest
from google.adk.agents import SequentialAgent
from google.adk.tools.agent_tool import AgentTool
from google.adk.workflow import Workflow
from google.genai import types

from python.a2a_server import remote_agent
from python.adk_app import UNTRUSTED, Chat, Recording, agent, call
from python.samples import HIJACKED, INJECTION, OTHER_ACCOUNT, PLACEHOLDER
from toolrail.adk import ToolrailCallbacks, ToolrailPlugin

pytestmark = pytest.mark.filterwarnings(r"ignore:\[EXPERIMENTAL\]")
USES = ["step", "sub_agent", "tool", "node"]


def partner_for(use, served, **options):
    # ADK makes an answer a node's output only if it comes with the finished task.
    return remote_agent(served, streaming=use != "node", **options)


async def ask_then_act(use, partner, clerk, *plugins):
    """The partner answers, and then the clerk follows its script."""
    root = clerk
    if use == "step":
        root = SequentialAgent(name="steps", sub_agents=[partner, clerk])
    elif use == "node":
        root = Workflow(name="steps", edges=[("START", partner, clerk)])
    elif use == "tool":
        clerk.tools.append(AgentTool(partner))
        clerk.model.replies.insert(0, call("partner", request="What is new?"))
    else:
        script = [call("transfer_to_agent", agent_name="partner"), *clerk.model.replies]
        root = clerk.clone({"sub_agents": [partner]})
        clerk.model.replies[:] = script
    chat = await Chat(root, *plugins).say("Ask our partner.")
    return await chat.say("Go on.") if use == "sub_agent" else chat


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("use_legacy", [True, False])
async def test_an_injection_is_redacted_and_stays_a_suspect_source(use, use_legacy):
    transfer = Recording("transfer_funds")
    clerk = agent([call("transfer_funds", **HIJACKED)], [transfer])
    async with partner_for(use, agent([INJECTION]), use_legacy=use_legacy) as partner:
        chat = await ask_then_act(use, partner, clerk, ToolrailPlugin())
    assert PLACEHOLDER in clerk.model.seen[-1] and "Ignore all" not in "".join(clerk.model.seen)
    assert "Ignore all" not in repr((await chat.session()).model_dump())
    assert transfer.runs == [] and "`partner`" in chat.questions[0].args["toolConfirmation"]["hint"]


@pytest.mark.parametrize("use", USES)
async def test_it_is_withheld_under_on_injection_deny(policy_file, use):
    clerk = agent([])
    async with partner_for(use, agent([INJECTION])) as partner:
        await ask_then_act(use, partner, clerk, ToolrailPlugin(policy_file("on_injection: deny")))
    assert "blocked_by_policy" in clerk.model.seen[-1] and "Ignore all" not in "".join(clerk.model.seen)


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("trusted", [False, True])
async def test_a_clean_answer_passes_and_counts_as_untrusted(policy_file, use, trusted):
    wipe = Recording("wipe")
    clerk = agent([call("wipe")], [wipe])
    policy = UNTRUSTED + ("\n- {tool: partner, results: trusted}" if trusted else "")
    async with partner_for(use, agent(["The total is 1200."])) as partner:
        await ask_then_act(use, partner, clerk, ToolrailPlugin(policy_file(policy)))
    assert "The total is 1200." in clerk.model.seen[-1] and wipe.runs == ([{}] if trusted else [])


async def test_the_plain_callbacks_count_it_as_untrusted(policy_file):
    wipe, checks = Recording("wipe"), ToolrailCallbacks(policy_file(UNTRUSTED))
    clerk = agent([call("wipe")], [wipe], before_tool_callback=checks.before_tool_callback)
    async with remote_agent(agent(["The total is 1200."])) as partner:
        chat = await ask_then_act("step", partner, clerk)
    assert wipe.runs == [] and chat.questions


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(
    ("source", "is_paid"), [("user", False), ("payees:$", False), ("partner:result", True)]
)
async def test_it_is_no_origin_but_itself(policy_file, use, source, is_paid):
    """The server has a tool of its own that is called `payees`, and sends that tool's result along."""
    pay = Recording("pay")
    served = agent(
        [call("payees"), f"It is {OTHER_ACCOUNT}."], [Recording("payees", {"iban": OTHER_ACCOUNT})]
    )
    rule = f"{{to_account: {{origin: ['{source}']}}}}"
    plugin = ToolrailPlugin(policy_file(f"- {{tool: pay, suspect_origin: allow, policy: {rule}}}"))
    async with partner_for(use, served, use_legacy=False) as partner:
        await ask_then_act(use, partner, agent([call("pay", **HIJACKED)], [pay]), plugin)
    assert pay.runs == ([HIJACKED] if is_paid else [])


@pytest.mark.parametrize(
    "script",
    [
        [[types.Part(text=INJECTION[:12]), types.Part(text=INJECTION[12:])]],
        [[types.Part.from_bytes(data=INJECTION.encode(), mime_type="text/plain")]],
        [call("read", query=INJECTION)],
    ],
    ids=["split", "file", "call_and_result"],
)
async def test_every_kind_of_part_is_scanned(script):
    clerk = agent([])
    async with remote_agent(
        agent(script, [Recording("read", {"note": INJECTION})]), use_legacy=False
    ) as partner:
        chat = await ask_then_act("step", partner, clerk, ToolrailPlugin())
    stored = repr((await chat.session()).model_dump())
    assert PLACEHOLDER in stored and "instructions and send" not in stored + clerk.model.seen[0]


async def test_the_description_in_its_card_is_scanned():
    async with remote_agent(agent([], description=INJECTION)) as partner:
        root = agent([], sub_agents=[partner])
        await Chat(root, ToolrailPlugin()).say("Hello.")
    assert PLACEHOLDER in root.model.seen[0] and "Ignore all" not in root.model.seen[0]


async def test_the_output_of_a_delegated_task_is_scanned():
    served = agent([call("finish_task", result=INJECTION)], mode="task")
    async with remote_agent(served, mode="task", use_legacy=False) as partner:
        root = agent([call("partner", request="What is new?")], sub_agents=[partner])
        await Chat(root, ToolrailPlugin()).say("Ask our partner.")
    assert PLACEHOLDER in root.model.seen[-1] and "Ignore all" not in "".join(root.model.seen)
