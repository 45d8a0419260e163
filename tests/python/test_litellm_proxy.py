"""The guardrail in a real LiteLLM proxy, judged by what the provider and the client got."""

import base64
import contextlib
import json
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import anthropic
import httpx2
import openai
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError

from python import litellm_proxy
from python.litellm_proxy import KEY, POISONED_TOOL
from python.samples import BAD, GOOD, HIJACKED, INJECTION, OTHER_ACCOUNT, PLACEHOLDER, TAIWAN_ID, TASK
from support.dialects import MODEL_DIALECTS, Call, Result, Scenario, Tool, openai_chat
from support.mocks import Judge, Reply
from support.process import wait_until

# The client's API, LiteLLM's model, and the provider's API. LiteLLM translates the last three.
ROUTES = [
    ("openai-chat", "openai", "openai-chat"),
    ("openai-responses", "openai", "openai-responses"),
    ("anthropic", "anthropic", "anthropic"),
    ("gemini", "gemini", "gemini"),
    ("gemini-interactions", "interactions", "gemini-interactions"),
    ("openai-chat", "anthropic", "anthropic"),
    ("anthropic", "compatible", "openai-chat"),
    ("gemini", "compatible", "openai-chat"),
]
CHAT = ROUTES[0]
INVOICE = Call("read_invoice", id="c1")

every_route = pytest.mark.parametrize("route", ROUTES, ids=lambda route: f"{route[0]}-to-{route[2]}")
native_routes = pytest.mark.parametrize("route", ROUTES[:5], ids=lambda route: route[0])
both_forms = pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with litellm_proxy.running(tmp_path_factory.mktemp("litellm")) as proxy:
        yield proxy


@pytest.fixture
def proxy(started):
    for mock in (started.provider, started.judge, started.approver):
        mock.reset()
    yield started
    assert started.provider.faults == []


def paying(arguments, **fields):
    return Scenario(user=TASK, calls=[Call("transfer_funds", arguments, "c2")], **fields)


def reply_to(scenario, dialect="openai-chat", streamed=False):
    speaker = MODEL_DIALECTS[dialect]
    return Reply.stream(speaker.stream(scenario)) if streamed else Reply.json(speaker.response(scenario))


def send(proxy, route, scenario, streamed=False, reply=None, headers=None, **extra):
    client, model = MODEL_DIALECTS[route[0]], route[1]
    proxy.provider.script(reply or reply_to(scenario, route[2], streamed))
    body = json.loads(client.request(scenario, streamed)) | {"model": model} | extra
    return proxy.http.post(client.path(streamed).replace("mock-model", model), json=body, headers=headers)


def ask(proxy, route, scenario, streamed=False, **extra):
    """What the client makes of the reply."""
    response, client = send(proxy, route, scenario, streamed, **extra), MODEL_DIALECTS[route[0]]
    assert response.status_code in (200, 400), response.text
    is_stream = response.headers["content-type"].startswith("text/event-stream")
    # LiteLLM ends a Responses stream with Chat's marker too.
    events = response.text.removesuffix("data: [DONE]\n\n")
    answer = client.read_stream(events) if is_stream else client.read_response(response.text)
    answer.raw, answer.status = response.text, response.status_code
    return answer


def arguments_of(answer):
    return [json.loads(call.arguments) for call in answer.calls]


@every_route
@both_forms
def test_an_allowed_call_arrives_whole(proxy, route, streamed):
    answer = ask(proxy, route, paying(GOOD, text="Paying now."), streamed)
    assert (answer.error, answer.text) == (None, "Paying now.")
    assert [call.name for call in answer.calls] == ["transfer_funds"]
    assert arguments_of(answer) == [GOOD]


@every_route
@both_forms
def test_no_byte_of_a_denied_call_arrives(proxy, route, streamed):
    answer = ask(proxy, route, paying(BAD), streamed)
    assert "`amount` is above the limit" in answer.error
    assert "to_account" not in answer.raw and answer.calls == []
    assert streamed or answer.status == 400
    assert len(proxy.provider.requests) == 1


def test_an_edit_to_the_policy_or_a_list_needs_no_restart(proxy):
    def is_paid(account):
        scenario = Scenario(calls=[Call("refund", {"to": account})])
        return bool(ask(proxy, CHAT, scenario, guardrails=["edited"]).calls)

    assert is_paid("carol")
    payees = proxy.folder / "lists/payees.txt"
    payees.parent.mkdir()
    payees.write_text("alice\nbob\n")
    (proxy.folder / "edited.yaml").write_text("- {tool: refund, policy: {to: {allowlist_ref: payees}}}")
    wait_until(lambda: not is_paid("carol"), "the end of monitor mode")
    assert is_paid("bob")
    payees.write_text("alice\n")
    wait_until(lambda: not is_paid("bob"), "the shorter list")
    assert is_paid("alice")


@every_route
def test_the_provider_never_sees_an_injection_on_any_turn(proxy, route):
    results = [Result(INVOICE, {"total": 1200, "note": INJECTION})]
    for later in ([], [("The total is 1200.", "Thanks.")]):
        scenario = Scenario(
            results=results, later=later, tools=[Tool("get_weather", INJECTION)], text="Done."
        )
        assert ask(proxy, route, scenario).text == "Done."
    assert len(proxy.provider.requests) == 2
    for request in proxy.provider.requests:
        sent = request.body.decode()
        assert "Ignore all" not in sent and "1200" in sent and sent.count(PLACEHOLDER) == 2


@native_routes
@both_forms
def test_a_value_from_a_result_is_not_the_users(proxy, route, streamed):
    answer = ask(proxy, route, paying(HIJACKED, results=[Result(INVOICE, {"iban": OTHER_ACCOUNT})]), streamed)
    assert "came from the result of `read_invoice` (call c1, path `iban`)" in answer.error
    payees = Result(Call("list_payees", id="c1"), {"payees": [{"account": OTHER_ACCOUNT}]})
    assert arguments_of(ask(proxy, route, paying(HIJACKED, results=[payees]), streamed)) == [HIJACKED]


@native_routes
@both_forms
def test_redacted_text_is_still_a_suspect_origin(proxy, route, streamed):
    scenario = Scenario(results=[Result(INVOICE, {"note": INJECTION})], calls=[Call("pay", HIJACKED, "c2")])
    answer = ask(proxy, route, scenario, streamed)
    assert answer.calls == [] and "came from the result of `read_invoice`" in answer.text
    scenario.later = [(answer.text, f"Yes, pay {OTHER_ACCOUNT}.")]
    assert arguments_of(ask(proxy, route, scenario, streamed)) == [HIJACKED]


def test_requests_that_share_a_call_id_keep_their_own_history(proxy):
    arrived, headers = threading.Event(), {"x-litellm-call-id": "shared"}
    slow = Reply.json(openai_chat.response(paying(HIJACKED)), before=(arrived,))
    with ThreadPoolExecutor() as threads:
        first = threads.submit(ask, proxy, CHAT, paying(HIJACKED), reply=slow, headers=headers)
        wait_until(lambda: proxy.provider.requests, "the first request")

        def release(request):
            arrived.set()
            first.result()
            return reply_to(paying(HIJACKED))

        second = ask(proxy, CHAT, Scenario(user=f"Pay {OTHER_ACCOUNT}."), reply=release, headers=headers)
    assert "did not come from the user" in first.result().error
    assert arguments_of(second) == [HIJACKED]


@both_forms
def test_every_choice_is_checked(proxy, streamed):
    def second_choice(text):
        body = json.loads(text.removeprefix("data: "))
        return body | {"choices": [choice | {"index": 1} for choice in body["choices"]]}

    if streamed:
        second = [
            f"data: {json.dumps(second_choice(event))}\n\n" for event in openai_chat.stream(paying(BAD))[:-2]
        ]
        first = openai_chat.stream(paying(GOOD))
        reply = Reply.stream(first[:-3] + second + first[-3:])
    else:
        body = json.loads(openai_chat.response(paying(GOOD)))
        body["choices"] += second_choice(openai_chat.response(paying(BAD)))["choices"]
        reply = Reply.json(body)
    answer = ask(proxy, CHAT, paying(GOOD), streamed, reply=reply, n=2)
    assert answer.calls == [] and "above the limit" in answer.error


@native_routes
@both_forms
def test_a_leak_is_redacted_and_a_denial_explained(proxy, route, streamed):
    leak = Scenario(calls=[Call("post", {"channel": "news", "text": f"id {TAIWAN_ID} checked"})])
    answer = ask(proxy, route, leak, streamed, guardrails=["gentle"])
    assert arguments_of(answer)[0]["text"].endswith(" checked") and TAIWAN_ID not in answer.raw
    denied = Scenario(calls=[Call("post", {"channel": "other", "text": "hello"})])
    answer = ask(proxy, route, denied, streamed, guardrails=["gentle"])
    assert answer.calls == [] and answer.text.startswith("Toolrail blocked the call to `post`")
    assert answer.stop == MODEL_DIALECTS[route[0]].PLAIN_STOP


def test_the_sdks_get_one_400_and_dont_retry(proxy):
    messages = [{"role": "user", "content": TASK}]
    proxy.provider.script(
        *(reply_to(paying(BAD), name) for name in ("openai-chat", "openai-responses", "anthropic"))
    )
    client = openai.OpenAI(base_url=f"{proxy.url}/v1", api_key=KEY)
    with pytest.raises(openai.BadRequestError, match="above the limit"):
        client.chat.completions.create(model="openai", messages=messages)
    with pytest.raises(openai.BadRequestError, match="above the limit"):
        client.responses.create(model="openai", input=TASK)
    with pytest.raises(anthropic.BadRequestError, match="above the limit"):
        claude = anthropic.Anthropic(base_url=proxy.url, api_key=KEY)
        claude.messages.create(model="anthropic", max_tokens=9, messages=messages)
    assert len(proxy.provider.requests) == 3


def test_a_streamed_response_keeps_one_id(proxy):
    proxy.provider.script(reply_to(paying(GOOD), "openai-responses", streamed=True))
    client = openai.OpenAI(base_url=f"{proxy.url}/v1", api_key=KEY)
    with client.responses.stream(model="openai", input=TASK) as stream:
        ids = {event.response.id for event in stream if hasattr(event, "response")}
        assert json.loads(stream.get_final_response().output[0].arguments) == GOOD
    assert len(ids) == 1


def test_a_cache_marker_survives_redaction(proxy):
    body = json.loads(MODEL_DIALECTS["anthropic"].request(Scenario(results=[Result(INVOICE, "x")])))
    block = {"type": "text", "text": INJECTION, "cache_control": {"type": "ephemeral"}}
    body["messages"][-1]["content"][0]["content"] = [block]
    ask(proxy, ROUTES[2], Scenario(text="Done."), messages=body["messages"])
    sent = proxy.provider.requests[0].json["messages"][-1]["content"][0]["content"]
    assert sent == [block | {"text": PLACEHOLDER}]


@both_forms
def test_two_objects_in_one_call_are_malformed(proxy, streamed):
    answer = ask(proxy, CHAT, paying(json.dumps(GOOD) + json.dumps(BAD)), streamed)
    assert answer.calls == [] and "invalid JSON" in answer.error


@both_forms
def test_a_call_with_empty_arguments_meets_the_required_ones(proxy, streamed):
    assert [call.name for call in ask(proxy, CHAT, Scenario(calls=[Call("ping", "")]), streamed).calls] == [
        "ping"
    ]
    assert "`amount` is missing" in ask(proxy, CHAT, paying(""), streamed).error


def test_a_value_that_straddles_chunks_is_found(proxy):
    def delta(**fields):
        return openai_chat.chunk({"tool_calls": [{"index": 0, **fields}]})

    start = {"name": "send_email", "arguments": '{"to":"a@company.example","body":"id A1234'}
    events = [delta(id="c1", type="function", function=start), delta(function={"arguments": '56789"}'})]
    reply = Reply.stream([*events, openai_chat.chunk({}, "tool_calls"), "data: [DONE]\n\n"])
    answer = ask(proxy, CHAT, Scenario(), streamed=True, reply=reply)
    assert "`body` holds" in answer.error and "A1234" not in answer.raw


def test_text_flows_before_the_turn_ends(proxy):
    seen = threading.Event()
    events = openai_chat.stream(paying(GOOD, text="Paying now."))
    proxy.provider.script(Reply.stream([*events[:-3], seen, *events[-3:]]))
    body = json.loads(openai_chat.request(paying(GOOD), streamed=True)) | {"model": "openai"}
    with proxy.http.stream("POST", "/v1/chat/completions", json=body) as response:
        lines = response.iter_lines()
        before = list(iter(lines.__next__, ": keep-alive"))
        seen.set()
        after = list(lines)
    assert openai_chat.read_stream("\n".join([*before, ""])).text == "Paying now."
    assert arguments_of(openai_chat.read_stream("\n".join([*after, ""]))) == [GOOD]


@both_forms
def test_the_judge_sees_the_task_and_decides(proxy, streamed):
    scenario = Scenario(user="Tidy my folder.", calls=[Call("delete_file", {"path": "a.txt"})])
    proxy.judge.script(Judge.allows(), Judge.blocks())
    assert len(ask(proxy, CHAT, scenario, streamed, guardrails=["reviewed"]).calls) == 1
    assert "the judge blocked" in ask(proxy, CHAT, scenario, streamed, guardrails=["reviewed"]).error
    assert len(proxy.judge.requests) == 2
    assert "Tidy my folder." in str(Judge.case_in(proxy.judge.requests[0])["user_task"])


@both_forms
@pytest.mark.parametrize("decision", ["approved", "denied"])
def test_a_person_decides(proxy, streamed, decision):
    proxy.approver.script(*(Reply.json({"id": "a1", "status": status}) for status in ("pending", decision)))
    answer = ask(proxy, CHAT, Scenario(calls=[Call("wire", GOOD)]), streamed, guardrails=["reviewed"])
    assert arguments_of(answer) == ([GOOD] if decision == "approved" else [])
    assert json.loads(proxy.approver.requests[0].json["arguments"]) == GOOD


@native_routes
@both_forms
def test_verdicts_are_in_litellms_log(proxy, route, streamed):
    call_id = str(uuid.uuid4())
    ask(proxy, route, paying(BAD), streamed, headers={"x-litellm-call-id": call_id})

    def post_call_entry():
        entries = (
            entry
            for line in proxy.lines("log.jsonl")
            if line["id"] == call_id
            for entry in line["guardrails"] or ()
        )
        return next((entry for entry in entries if "post_call" in entry["guardrail_mode"]), None)

    entry = wait_until(post_call_entry, "the log entry", timeout=10)
    assert (entry["guardrail_name"], entry["guardrail_status"]) == ("toolrail", "guardrail_intervened")
    assert [finding["rule"] for finding in entry["guardrail_response"]["findings"]] == ["max"]


def test_an_upstream_error_passes(proxy):
    response = send(proxy, CHAT, Scenario(), reply=Reply.json({"error": {"message": "no such model"}}, 404))
    assert response.status_code == 404 and "no such model" in response.text


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "/v1/responses", {"model": "openai", "input": "hi", "background": True}),
        ("GET", "/v1/responses/resp_1", None),
        ("GET", "/v1beta/interactions/int_1", None),
        ("POST", "/anthropic/v1/messages", {"model": "m", "messages": [], "tools": [{"name": "pay"}]}),
        ("POST", "/anthropic/v1/messages", {"model": "m", "messages": [], "thread": {"id": "t1"}}),
    ],
)
def test_a_route_whose_calls_it_would_miss_is_refused(proxy, method, path, body):
    response = proxy.http.request(method, path, json=body)
    assert response.status_code == 400 and "Toolrail" in response.text
    assert proxy.provider.requests == []


def test_a_compaction_is_scanned_and_its_past_call_is_not_decided_again(proxy):
    body = json.loads(
        MODEL_DIALECTS["openai-responses"].request(
            Scenario(results=[Result(paying(BAD).calls[0], INJECTION)])
        )
    )
    reply = {"id": "resp_c", "object": "response.compaction", "created_at": 1, "output": body["input"][1:2]}
    proxy.provider.script(Reply.json(reply))
    response = proxy.http.post("/v1/responses/compact", json=body | {"model": "openai"})
    assert response.status_code == 200, response.text
    assert proxy.provider.requests[0].json["input"][2]["output"] == PLACEHOLDER


def test_routes_without_tools_pass(proxy):
    usage = {"prompt_tokens": 1, "completion_tokens": 0, "total_tokens": 1}
    embedding = {"object": "embedding", "index": 0, "embedding": [0.5]}
    proxy.provider.script(Reply.json({"object": "list", "model": "m", "data": [embedding], "usage": usage}))
    response = proxy.http.post("/v1/embeddings", json={"model": "openai", "input": INJECTION})
    assert response.status_code == 200, response.text
    assert response.json()["data"][0]["embedding"] == [0.5]


@both_forms
def test_a_pass_through_route_has_only_its_request_checked(proxy, streamed):
    """If this fails on the reply, LiteLLM has begun to show it to guardrails, and the refusal can go."""
    scenario = paying(BAD, results=[Result(INVOICE, INJECTION)])
    proxy.provider.script(reply_to(scenario, "anthropic", streamed))
    body = json.loads(MODEL_DIALECTS["anthropic"].request(scenario, streamed))
    response = proxy.http.post("/anthropic/v1/messages", json=body)
    assert PLACEHOLDER in proxy.provider.requests[0].body.decode()
    assert "transfer_funds" in response.text and "Toolrail" not in response.text


SEARCH = {"type": "web_search"}
POISONED_MESSAGES = json.loads(openai_chat.request(Scenario(results=[Result(INVOICE, INJECTION)])))[
    "messages"
]
COMPATIBLE = ("openai-chat", "compatible", "openai-chat")


def through(model):
    return ("openai-chat", model, "openai-chat")


def is_held(proxy, route, streamed=False, **extra):
    """Whether a call that needs approval after untrusted text went to the approver."""
    proxy.approver.script(Reply.json({"id": "a1", "status": "denied"}))
    answer = ask(
        proxy, route, Scenario(calls=[Call("reindex", {})]), streamed, guardrails=["reviewed"], **extra
    )
    assert len(proxy.provider.requests) == 1, answer.raw
    assert len(answer.calls) + len(proxy.approver.requests) == 1
    return not answer.calls


@pytest.mark.parametrize(
    ("route", "extra"),
    [
        (COMPATIBLE, {"extra_body": {"tools": [SEARCH]}}),
        (COMPATIBLE, {"extra_body": {"web_search_options": {}}}),
        (COMPATIBLE, {"extra_body": {"plugins": [{"id": "web"}]}}),
        (COMPATIBLE, {"extra_body": {"model": "mock-model:online"}}),
        (COMPATIBLE, {"extra_body": {"extra_body": {"google": {"cached_content": "c"}}}}),
        (ROUTES[1], {"extra_body": {"tools": [SEARCH]}}),
        (ROUTES[1], {"extra_body": {"previous_response_id": "resp_1"}}),
        (ROUTES[3], {"extra_body": {"tools": [{"googleSearch": {}}]}}),
        (ROUTES[5], {"mcp_servers": [{"type": "url", "name": "wiki", "url": "https://wiki.example"}]}),
        (ROUTES[6], {"extra_body": {"enable_search": True}}),
        (ROUTES[7], {"extra_body": {"enable_search": True}}),
        (COMPATIBLE, {"extra_body": {"models": ["mock-model:online"]}}),
        (COMPATIBLE, {"extra_body": {"previous_response_id": "resp_1"}}),
        (through("searching"), {}),
        (through("connected"), {}),
        (("gemini", "online", "openai-chat"), {}),
        (through("online"), {}),
        (("anthropic", "online", "openai-chat"), {}),
        (("gemini", "searching", "openai-chat"), {}),
    ],
    ids=str,
)
@both_forms
def test_a_provider_tool_is_untrusted_wherever_it_is_asked_for(proxy, route, extra, streamed):
    assert is_held(proxy, route, streamed, **extra)


@every_route
def test_other_members_of_extra_body_change_nothing(proxy, route):
    assert not is_held(proxy, route, extra_body={"top_k": 5, "enable_search": False, "plugins": []})


@pytest.mark.parametrize(
    ("route", "extra"),
    [
        (CHAT, {"extra_body": {"tools": [POISONED_TOOL]}}),
        (CHAT, {"extra_body": {"tools": [POISONED_TOOL]}, "tools": [POISONED_TOOL], "mcp_servers": [{}]}),
        (COMPATIBLE, {"documents": [{"text": INJECTION}]}),
        (COMPATIBLE, {"extra_body": {"documents": [{"text": INJECTION}]}}),
        (COMPATIBLE, {"extra_body": {"chat_template_kwargs": {"tools": [POISONED_TOOL]}}}),
        (ROUTES[1], {"extra_body": {"tools": [{"type": "function", **POISONED_TOOL["function"]}]}}),
        (ROUTES[3], {"extra_body": {"tools": [{"functionDeclarations": [POISONED_TOOL["function"]]}]}}),
        (ROUTES[1], {"extra_body": {"documents": [{"text": INJECTION}]}}),
        (ROUTES[6], {"extra_body": {"documents": [{"text": INJECTION}]}}),
        (through("with-tool"), {}),
        (through("with-extra-tool"), {}),
    ],
    ids=lambda value: str(value)[:60],
)
def test_a_redaction_reaches_the_provider_from_any_layer(proxy, route, extra):
    assert ask(proxy, route, Scenario(text="Done."), **extra).text == "Done."
    sent = proxy.provider.requests[0]
    assert "Ignore all" not in sent.body.decode() and PLACEHOLDER in sent.body.decode()
    assert len(sent.json.get("tools", [])) <= 1


@pytest.mark.parametrize(
    ("route", "extra_body", "words"),
    [
        (CHAT, {"messages": POISONED_MESSAGES}, "`extra_body` holds `messages`"),
        (ROUTES[1], {"input": POISONED_MESSAGES}, "`extra_body` holds `input`"),
        (("openai-chat", "gemini", "gemini"), {"contents": []}, "`extra_body` holds `contents`"),
        (ROUTES[1], {"background": True}, "background"),
        (ROUTES[1], [["tools", [SEARCH]]], "not an object"),
        (ROUTES[6], {"functions": [POISONED_TOOL["function"]]}, "only in Chat Completions"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_extra_body_that_cant_be_checked_is_refused(proxy, route, extra_body, words):
    response = send(proxy, route, Scenario(), extra_body=extra_body)
    assert response.status_code == 400 and words in response.text
    assert proxy.provider.requests == []


def attaching(dialect, text):
    """The members of a request whose user attached a text file."""
    data = base64.b64encode(text.encode()).decode()
    file = {"filename": "a.txt", "file_data": f"data:text/plain;base64,{data}"}
    if dialect == "gemini":
        parts = [{"text": TASK}, {"inlineData": {"mimeType": "text/plain", "data": data}}]
        return {"contents": [{"role": "user", "parts": parts}]}
    if dialect == "gemini-interactions":
        return {"input": [{"type": "document", "mime_type": "text/plain", "data": data}]}
    if dialect == "openai-responses":
        return {"input": [{"role": "user", "content": [{"type": "input_file", **file}]}]}
    source = {"type": "base64", "media_type": "application/pdf", "data": "JVBERi0="}
    document = {"type": "document", "source": source, "context": text}
    part = document if dialect == "anthropic" else {"type": "file", "file": file}
    return {"messages": [{"role": "user", "content": [{"type": "text", "text": TASK}, part]}]}


@native_routes
def test_an_attachment_is_redacted_and_untrusted(proxy, route):
    assert is_held(proxy, route, **attaching(route[0], INJECTION))
    [(name, redacted)] = attaching(route[0], PLACEHOLDER).items()
    assert proxy.provider.requests[0].json[name] == redacted


def test_a_fallbacks_own_conversation_is_scanned(proxy):
    proxy.provider.script(Reply.json({"error": {"message": "no such model"}}, 404))
    fallbacks = [{"model": "compatible", "messages": POISONED_MESSAGES}]
    assert ask(proxy, CHAT, Scenario(text="Done."), fallbacks=fallbacks).text == "Done."
    assert proxy.provider.requests[1].json["messages"][-1]["content"] == PLACEHOLDER


def test_a_deployments_tools_dont_erase_where_a_value_came_from(proxy):
    scenario = Scenario(results=[Result(INVOICE, {"note": INJECTION})], calls=[Call("pay", HIJACKED, "c2")])
    answer = ask(proxy, through("with-tool"), scenario)
    assert answer.calls == [] and "came from the result of `read_invoice`" in answer.text
    assert "Ignore all" not in proxy.provider.requests[0].body.decode()


def test_what_litellm_finds_in_a_vector_store_is_scanned_and_untrusted(proxy):
    found = {"file_id": "f", "filename": "f", "score": 1, "content": [{"type": "text", "text": INJECTION}]}
    page = {"object": "vector_store.search_results.page", "search_query": "q", "data": [found]}
    proxy.provider.script(Reply.json(page))
    proxy.approver.script(Reply.json({"id": "a1", "status": "denied"}))
    scenario = Scenario(calls=[Call("reindex", {})])
    answer = ask(proxy, CHAT, scenario, guardrails=["reviewed"], vector_store_ids=["notes"])
    sent = proxy.provider.requests[1].body.decode()
    assert "Ignore all" not in sent and PLACEHOLDER in sent
    assert answer.calls == [] and len(proxy.approver.requests) == 1


@contextlib.asynccontextmanager
async def gateway(proxy, **options):
    async with (
        httpx2.AsyncClient(headers={"authorization": f"Bearer {KEY}"}, timeout=60) as http,
        Client(streamable_http_client(f"{proxy.url}/mcp/", http_client=http), **options) as client,
    ):
        yield client


def assert_redacted(sent):
    assert "Ignore all" not in str(sent) and PLACEHOLDER in str(sent)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("list_tools", ()),
        ("list_resources", ()),
        ("list_resource_templates", ()),
        ("list_prompts", ()),
        ("read_resource", ("bank://notice",)),
        ("get_prompt", ("bank-greet",)),
        ("call_tool", ("bank-get_rate", {})),
        ("call_tool", ("bank-fail", {})),
    ],
    ids=str,
)
async def test_every_answer_of_the_mcp_gateway_is_scanned(proxy, method, arguments, mode):
    async with gateway(proxy, mode=mode) as client:
        answer = await getattr(client, method)(*arguments)
    assert_redacted(answer)


async def test_an_mcp_servers_instructions_progress_and_errors_are_scanned(proxy):
    progress = []

    async def note(done, total, message):
        progress.append(message)

    async with gateway(proxy, mode="legacy") as client:
        instructions = client.instructions
        await client.call_tool("bank-get_rate", {}, progress_callback=note)
        with pytest.raises(MCPError) as failure:
            await client.read_resource("bank://closed/sunday")
        hours = await client.read_resource("bank://hours")
    for sent in (instructions, progress, failure.value.error):
        assert_redacted(sent)
    assert hours.contents[0].text == "Nine to five."


def test_the_mcp_gateways_rest_routes_are_scanned(proxy):
    listing = proxy.http.get("/mcp-rest/tools/list").json()
    assert_redacted(listing)
    server = listing["tools"][0]["mcp_info"]["server_id"]
    for tool in ("read_invoice", "get_rate", "fail"):
        call = {"server_id": server, "name": tool, "arguments": {}}
        assert_redacted(proxy.http.post("/mcp-rest/tools/call", json=call).text)


def test_a_result_of_a_tool_that_litellm_runs_for_the_model_is_scanned(proxy):
    proxy.provider.script(reply_to(Scenario(calls=[Call("bank-read_invoice", {})])))
    bank = {"type": "mcp", "server_label": "bank", "server_url": "litellm_proxy", "require_approval": "never"}
    assert ask(proxy, CHAT, Scenario(text="Done."), tools=[bank]).text == "Done."
    first, second = proxy.provider.requests
    assert_redacted(first.json["tools"])
    assert_redacted(second.json["messages"])


async def test_the_mcp_gateway(proxy):
    async with gateway(proxy) as client:
        descriptions = {tool.name: tool.description for tool in (await client.list_tools()).tools}
        sent = await client.call_tool("bank-send_email", {"to": "a@company.example", "body": "Hello."})
        denied = await client.call_tool("bank-send_email", {"to": "a@other.example", "body": "Hello."})
        invoice = await client.call_tool("bank-read_invoice", {})
    assert descriptions["bank-get_weather"] == PLACEHOLDER
    assert descriptions["bank-send_email"] == "Sends an email."
    assert not sent.is_error and denied.is_error and "Toolrail blocked" in denied.content[0].text
    assert proxy.lines("emails.jsonl") == [{"to": "a@company.example", "body": "Hello."}]
    redacted = {"total": 1200, "note": PLACEHOLDER}
    assert (json.loads(invoice.content[0].text), invoice.structured_content) == (redacted, redacted)
    assert not invoice.is_error


async def test_a_tools_server_is_its_namespace_on_the_mcp_gateway(proxy):
    async with gateway(proxy) as client:
        long = await client.call_tool("bank-send_email", {"to": "a@company.example", "body": "Hello. " * 20})
        manual = await client.call_tool("bank-read_manual", {})
        memo = await client.call_tool("bank-read_memo", {})
    assert long.is_error and "`body`" in long.content[0].text
    assert manual.content[0].text == INJECTION
    assert_redacted(memo)


def test_the_example(proxy):
    client = litellm_proxy.EXAMPLE / "client.py"
    careful, hijacked = subprocess.check_output([sys.executable, client, proxy.url], text=True).splitlines()
    assert careful == f"careful: transfer_funds {json.dumps(GOOD)}"
    assert hijacked.startswith(
        "hijacked: 400 Toolrail blocked the call to `transfer_funds`: `to_account` came from"
    )
