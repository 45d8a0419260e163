"""Who did what: the audit line, the id in each reply, and the spans."""

import json

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from e2e.scenario import (
    APPROVED,
    JUDGED,
    REFUSED,
    SMALL,
    TASK,
    call,
    http,
    model_says,
    policy,
    post,
    report_on,
    transfer,
)
from support.dialects import Scenario, gemini, mcp
from support.mocks import MockServer, Reply
from support.process import serve

WHO = ["--principal-header", "x-user", "--session-header", "x-session"]
CALLER = {"x-user": "mei", "x-session": "s-7", "x-request-id": "their-41"}


def calls_in(report):
    return [(each["tool"], each["effects"], each["outcome"]) for each in report["calls"]]


def traced():
    """A span of the caller's own SDK, and the headers that it would send."""
    headers = {}
    with TracerProvider().get_tracer("agent").start_as_current_span("turn") as span:
        TraceContextTextMapPropagator().inject(headers)
    return span.get_span_context(), headers


def test_each_reply_names_its_line_and_each_line_its_caller(provider):
    span, trace = traced()
    headers = CALLER | trace
    provider.script(model_says(transfer(SMALL)), model_says(transfer(REFUSED), streamed=True), Reply.json({}))
    with serve(policy(), provider.url, *WHO) as gateway:
        replies = [
            post(gateway, headers=headers),
            post(gateway, streamed=True, headers=headers),
            http.get(f"{gateway.url}/v1/models", headers=headers),
            http.post(f"{gateway.url}/v1/completions", headers=headers),
        ]
        lines = gateway.await_reports(4)
    assert [line["id"] for line in lines] == [reply.headers["x-toolrail-request-id"] for reply in replies]
    who = {
        (line["principal"], line["session"], line["client_request_id"], line["trace_id"]) for line in lines
    }
    assert who == {("mei", "s-7", "their-41", f"{span.trace_id:032x}")}
    assert calls_in(lines[0]) == [("transfer_funds", ["spend"], "allow")]
    assert calls_in(lines[1]) == [("transfer_funds", ["spend"], "deny")]


def test_both_gateways_name_the_report_in_the_reply(gateway, provider, streamed):
    for payment in (transfer(SMALL), transfer(REFUSED)):
        provider.script(model_says(payment, streamed=streamed))
        reply = post(gateway, streamed=streamed)
        assert reply.headers["x-toolrail-request-id"] == report_on(gateway, payment)["id"]
    assert http.post(f"{gateway.url}/v1/completions").headers["x-toolrail-request-id"]


def test_calls_with_no_ids_each_have_their_own_outcome(provider):
    limited = {"tool": "transfer_funds", "limits": [{"count": 1, "within": "1h", "per": "principal"}]}
    calls = [transfer(SMALL), transfer(SMALL + 1), call("read_statement")]
    for each in calls:
        each.id = ""
    provider.script(model_says(*calls, dialect=gemini))
    with serve(json.dumps([limited]), provider.url, *WHO) as gateway:
        post(gateway, gemini, headers=CALLER)
        assert [outcome for *_, outcome in calls_in(gateway.reports()[0])] == ["allow", "deny", "allow"]


def test_a_call_has_the_outcome_that_the_judge_or_a_person_gave(gateway, provider, judge, person, background):
    judge.script(judge.allows(), judge.blocks(), judge.allows())
    for amount, outcome in [(JUDGED, "allow"), (JUDGED + 1, "deny"), (APPROVED, "deny")]:
        provider.script(model_says(payment := transfer(amount)))
        reply = background(post, gateway)
        if amount == APPROVED:
            person.decide(person.await_pending()[0]["id"], "deny")
        reply.result()
        assert calls_in(report_on(gateway, payment)) == [("transfer_funds", ["spend"], outcome)]


def test_an_mcp_session_is_named_without_its_id(provider):
    provider.script(*[Reply.json(mcp.response(Scenario()))] * 3)
    with serve(policy(), provider.url) as gateway:
        for session in ["hush-1", "hush-1", "hush-2"]:
            body = mcp.request(Scenario(calls=[transfer(SMALL)]))
            http.post(f"{gateway.url}/mcp", content=body, headers={"mcp-session-id": session})
        first, second, other = (line["session"] for line in gateway.await_reports(3))
        assert first == second != other and "hush" not in gateway.process.stdout


def attributes(holder):
    def plain(value):
        kind = value.WhichOneof("value")
        return (
            [plain(item) for item in value.array_value.values]
            if kind == "array_value"
            else getattr(value, kind)
        )

    return {pair.key: plain(pair.value) for pair in holder.attributes}


def test_verdicts_go_out_as_spans_under_the_callers_trace(provider):
    parent, trace = traced()
    provider.script(model_says(call("read_statement"), transfer(REFUSED)))
    with MockServer(Reply()) as collector:
        env = {"OTEL_EXPORTER_OTLP_HEADERS": "x-key=of-the-collector"}
        with serve(policy(), provider.url, *WHO, "--otlp-endpoint", collector.url, env=env) as gateway:
            reply = post(gateway, headers=CALLER | trace)
        (export,) = collector.requests
    assert (export.path, export.headers["x-key"]) == ("/v1/traces", "of-the-collector")
    (source,) = ExportTraceServiceRequest.FromString(export.body).resource_spans
    *calls, check = source.scope_spans[0].spans
    assert attributes(source.resource)["service.name"] == "toolrail"
    assert {int.from_bytes(span.trace_id) for span in [check, *calls]} == {parent.trace_id}
    assert int.from_bytes(check.parent_span_id) == parent.span_id
    expected = {
        "toolrail.id": reply.headers["x-toolrail-request-id"],
        "toolrail.outcome": "deny",
        "user.id": "mei",
    }
    assert expected.items() <= attributes(check).items()
    assert [attributes(event)["toolrail.rule"] for event in check.events] == ["max"]
    assert [(span.parent_span_id, attributes(span)["toolrail.outcome"]) for span in calls] == [
        (check.span_id, "allow"),
        (check.span_id, "deny"),
    ]
    assert not any(value.encode() in export.body for value in (TASK, "ACC-001", str(REFUSED)))


def test_a_collector_that_is_down_stops_nothing(provider):
    provider.script(model_says())
    with MockServer(Reply(status=400)) as collector:
        env = {"OTEL_BSP_SCHEDULE_DELAY": "20"}
        with serve(policy(), provider.url, "--otlp-endpoint", collector.url, env=env) as gateway:
            assert post(gateway).status_code == 200
            gateway.process.wait_for_line("can't send spans")
