"""What a proxy can't be made to do on demand: wrong settings, and shapes that LiteLLM might hand over."""

import json

import pytest
from litellm.exceptions import GuardrailRaisedException
from litellm.proxy._types import UserAPIKeyAuth
from litellm.proxy.guardrails.init_guardrails import init_guardrails_v2

from python.samples import BAD, INJECTION, LIMIT, PLACEHOLDER
from support.dialects import Call, Scenario, anthropic, openai_chat
from support.mocks import MockServer, Reply
from toolrail import PolicyError
from toolrail.litellm import ToolrailGuardrail

MODE = ["pre_call", "post_call"]
KEY = UserAPIKeyAuth(request_route="/anthropic/v1/messages")
DENIED = Scenario(calls=[Call("transfer_funds", BAD)])


@pytest.fixture
def guardrail(policy_file):
    return lambda policy=LIMIT, **options: ToolrailGuardrail(policy_file(policy), event_hook=MODE, **options)


@pytest.mark.parametrize(
    ("policy", "settings", "words"),
    [
        ("- {tool: f, policy: {q: {max_length: 5}}}", {}, "did you mean `max_len`"),
        (LIMIT, {"mode": "pre_call"}, "pre_call, post_call"),
        (LIMIT, {"memory_mib": "lots"}, "settings are wrong"),
        (LIMIT, {"store": "/absent/sessions.db"}, "can't open the store"),
    ],
)
def test_litellm_doesnt_start_without_the_guardrail(policy_file, policy, settings, words):
    path = str(policy_file(policy))
    params = {"guardrail": "toolrail.litellm.ToolrailGuardrail", "mode": MODE, "policy_file": path} | settings
    with pytest.raises(PolicyError, match=words):
        init_guardrails_v2([{"guardrail_name": "toolrail", "litellm_params": params}], config_file_path=path)


@pytest.mark.parametrize(
    ("response", "words"),
    [(json.loads(anthropic.response(DENIED)), "above the limit"), (object(), "type `object`")],
    ids=["plain-dict", "unknown"],
)
async def test_a_response_with_no_request_is_checked(guardrail, response, words):
    with pytest.raises(GuardrailRaisedException, match=words) as raised:
        await guardrail().async_post_call_success_hook({}, KEY, response)
    assert raised.value.status_code == 400


@pytest.mark.parametrize(
    ("chunks", "words"),
    [
        ([event.encode() for event in anthropic.stream(DENIED)], "above the limit"),
        ([object()], "unknown type"),
        ([None], "unknown type"),
    ],
    ids=["bytes", "unknown", "none"],
)
async def test_a_stream_is_read_or_ended(guardrail, chunks, words):
    async def upstream():
        for chunk in chunks:
            yield chunk

    sent = [chunk async for chunk in guardrail().async_post_call_streaming_iterator_hook(KEY, upstream(), {})]
    answer = anthropic.read_stream(b"".join(sent).decode())
    assert answer.calls == [] and words in answer.error


@pytest.mark.parametrize("route", ["/anthropic/v1/messages", "/v1/responses"])
async def test_monitor_mode_changes_no_byte_of_a_stream(guardrail, route):
    chunks = [b"data: \xe5\x8f", b"\xb0\xff\r\n\r\n", b"data: more\n\n\xe5"]

    async def upstream():
        for chunk in chunks:
            yield chunk

    hook = guardrail("mode: monitor").async_post_call_streaming_iterator_hook
    assert [chunk async for chunk in hook(UserAPIKeyAuth(request_route=route), upstream(), {})] == chunks


async def test_an_unknown_call_type_is_refused_unless_exempt(guardrail):
    key, data = UserAPIKeyAuth(request_route="/v1/oracle"), {"input": "hello"}
    with pytest.raises(GuardrailRaisedException, match="POST /v1/oracle"):
        await guardrail().async_pre_call_hook(key, None, data, "aoracle")
    exempt = guardrail("exempt_routes: ['POST /v1/oracle']")
    assert await exempt.async_pre_call_hook(key, None, data, "aoracle") is data


async def test_pass_through_tools_can_be_allowed(guardrail):
    data = {"messages": [], "tools": [{"name": "pay"}]}
    allowing = guardrail(allow_pass_through_tools=True)
    assert await allowing.async_pre_call_hook(KEY, None, data, "pass_through_endpoint") is data


class Logging:
    """Stands for LiteLLM's logging object, which ties a request to its reply."""


@pytest.mark.parametrize(
    ("call_type", "dialect", "offer"),
    [
        ("acompletion", openai_chat, {"web_search_options": {}}),
        ("anthropic_messages", anthropic, {"mcp_servers": [{"type": "url", "name": "wiki"}]}),
    ],
)
async def test_a_provider_run_tool_is_untrusted(guardrail, call_type, dialect, offer):
    async def exchange(extra):
        data = {
            "messages": [{"role": "user", "content": "Tidy up."}],
            "litellm_logging_obj": Logging(),
        } | extra
        await hooks.async_pre_call_hook(KEY, None, data, call_type)
        return await hooks.async_post_call_success_hook(data, KEY, reply)

    reply = json.loads(dialect.response(Scenario(calls=[Call("wipe", {})])))
    with MockServer(Reply.json({"id": "a1", "status": "denied"})) as approver:
        hooks = guardrail(
            f"services: {{approver: {{url: '{approver.url}'}}}}\n"
            "tools: [{tool: wipe, policy: {require_human: {after_untrusted: true}}}]"
        )
        assert await exchange({}) is reply
        with pytest.raises(GuardrailRaisedException):
            await exchange(offer)
    assert len(approver.requests) == 1


async def test_a_redaction_leaves_other_values_as_they_were(guardrail):
    timeout = object()
    data = {"messages": [{"role": "tool", "content": INJECTION}], "timeout": timeout}
    await guardrail().async_pre_call_hook(KEY, None, data, "acompletion")
    assert data["messages"][0]["content"] == PLACEHOLDER and data["timeout"] is timeout


async def test_a_request_that_isnt_json_is_a_400(guardrail):
    class Unprintable:
        __str__ = None

    with pytest.raises(GuardrailRaisedException, match="Unprintable`") as raised:
        await guardrail().async_pre_call_hook(KEY, None, {"messages": [Unprintable()]}, "acompletion")
    assert raised.value.status_code == 400


async def test_a_request_over_the_limit_is_a_413(guardrail):
    data = {"messages": [{"role": "user", "content": " " * 32 * 2**20}]}
    with pytest.raises(GuardrailRaisedException, match="32 MiB") as raised:
        await guardrail().async_pre_call_hook(KEY, None, data, "acompletion")
    assert raised.value.status_code == 413
