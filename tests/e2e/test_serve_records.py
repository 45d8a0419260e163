"""What `host-runner serve` writes down, and what `replay` makes of it."""

import json
import signal
import subprocess
import threading
from datetime import UTC, datetime

import pytest

from e2e.scenario import (
    INJECTION,
    JUDGED,
    LIMIT,
    REFUSED,
    SMALL,
    STATEMENT,
    TASK,
    assert_withheld,
    http,
    metric,
    model_says,
    policy,
    post,
    posting,
    read,
    result,
    rules_in,
    transfer,
)
from support.dialects import MODEL_DIALECTS, Call, Result, Scenario, gemini, mcp
from support.mocks import Judge, Reply
from support.mocks.model_armor import MARKER, ModelArmor
from support.paths import HOST_RUNNER
from support.process import serve, wait_until


def lines_of(text):
    return [json.loads(line) for line in text.splitlines()]


def replay(*words):
    argv = [HOST_RUNNER, "replay", "--output", "jsonl", *words]
    return subprocess.run(argv, capture_output=True, text=True, timeout=30)


def one_of_each(gateway, provider):
    provider.script(model_says(transfer(SMALL)), model_says(), model_says(transfer(REFUSED), streamed=True))
    provider.script(Reply.json({"data": []}))
    post(gateway)
    post(gateway, results=[result(STATEMENT)])
    post(gateway, streamed=True)
    http.get(f"{gateway.url}/v1/models")
    http.post(f"{gateway.url}/v1/completions")
    http.request(**posting(gateway) | {"content": "{"})


def test_every_request_has_one_audit_line_with_none_of_the_users_values(provider, tmp_path):
    log = tmp_path / "audit.jsonl"
    log.write_text('{"earlier": true}\n')
    start = datetime.now(UTC)
    with serve(policy(), provider.url, "--audit", log) as gateway:
        one_of_each(gateway, provider)
        health = http.get(f"{gateway.url}/healthz").json()
        assert gateway.process.stdout == ""
    earlier, *lines = lines_of(log.read_text())
    assert earlier == {"earlier": True}
    assert [(line["method"], line["path"], line["status"], line["outcome"]) for line in lines] == [
        ("POST", "/v1/chat/completions", 200, "allow"),
        ("POST", "/v1/chat/completions", 200, "redact"),
        ("POST", "/v1/chat/completions", 200, "deny"),
        ("GET", "/v1/models", 200, "pass"),
        ("POST", "/v1/completions", 403, "error"),
        ("POST", "/v1/chat/completions", 400, "error"),
    ]
    assert lines[1]["findings"][0]["path"] == "rows[1].note"
    assert len({line["id"] for line in lines}) == len(lines)
    assert {line["policy"] for line in lines} == {health["policy"]}
    assert all(start <= datetime.fromisoformat(line["time"]) <= datetime.now(UTC) for line in lines)
    assert not any(value in log.read_text() for value in (TASK, INJECTION, "ACC-001", "weekly shop"))


def test_a_redaction_is_audited_although_the_mcp_client_closes_the_stream(provider):
    scenario = Scenario(results=[Result(Call("read_statement"), STATEMENT)])
    provider.script(Reply.stream([*mcp.stream(scenario), threading.Event()]))
    with serve(policy(), provider.url) as gateway:
        with http.stream("POST", f"{gateway.url}/mcp", content=mcp.request(scenario)) as response:
            assert "removed by Toolrail" in next(response.iter_text())
        (report,) = wait_until(gateway.reports, "the audit line")
    assert report["outcome"] == "redact"


def test_metrics_count_outcomes_and_findings(provider):
    with serve(policy(), provider.url) as gateway:
        one_of_each(gateway, provider)
        counts = {"allow": 1, "redact": 1, "review": 0, "deny": 1, "error": 2, "pass": 1}
        assert {
            name: metric(gateway, f'toolrail_requests_total{{outcome="{name}"}}') for name in counts
        } == counts
        assert metric(gateway, 'toolrail_findings_total{action="deny",rule="max"}') == 1
        assert metric(gateway, "toolrail_check_seconds_count") == 4
        assert metric(gateway, "toolrail_open_requests") == 0


def test_credentials_reach_the_upstream_and_no_file(provider, judge, tmp_path):
    names = ["authorization", "x-api-key", "x-goog-api-key", "api-key", "cookie"]
    headers = {name: f"hush-{name}" for name in names}
    services = {"judge": {"url": judge.base_url, "model": "m", "api_key_env": "KEY"}}
    recording = tmp_path / "recording.jsonl"
    policy_text = policy({"require_l3": True}, services=services)
    with serve(policy_text, provider.url, "--record", recording, env={"KEY": "hush-judge"}) as gateway:
        provider.script(model_says(transfer(SMALL), dialect=gemini), Reply(status=401))
        for path in (gemini.path(), gemini.path(), "/v1/unknown"):
            request = posting(gateway, gemini, headers=headers)
            response = http.request(**request | {"url": f"{gateway.url}{path}?key=hush-query"})
            assert "hush" not in response.text
        written = [gateway.process.stdout, gateway.process.stderr, http.get(f"{gateway.url}/metrics").text]
        assert len(gateway.reports()) == 3
    assert "hush" not in "".join([*written, recording.read_text()])
    seen = provider.requests[0]
    assert {name: seen.headers[name] for name in names} == headers and seen.path.endswith("?key=hush-query")
    assert [value for value in judge.requests[0].headers.values() if "hush" in value] == ["Bearer hush-judge"]
    assert recording.stat().st_mode & 0o077 == 0


def test_a_full_disk_releases_no_call(provider, streamed):
    provider.script(model_says(payment := transfer(SMALL), streamed=streamed))
    with serve(policy(), provider.url, "--audit", "/dev/full") as gateway:
        response = post(gateway, streamed=streamed)
        assert_withheld(response, payment)
        assert response.status_code == (200 if streamed else 503) and "audit log" in read(response).error
        assert post(gateway).status_code == 503 and len(provider.requests) == 1
        assert http.get(f"{gateway.url}/healthz").status_code == 503
        assert gateway.process.stderr.count("No space left on device") == 1


def call_over_mcp(gateway):
    return http.post(f"{gateway.url}/mcp", content=mcp.request(Scenario(calls=[transfer(SMALL)])))


def test_a_full_disk_runs_no_mcp_call(provider):
    with serve(policy(), provider.url, "--audit", "/dev/full") as gateway:
        assert call_over_mcp(gateway).status_code == 503
    assert provider.requests == []


def test_an_mcp_call_is_in_the_log_before_it_runs(provider, background, tmp_path):
    log, answer = tmp_path / "audit.jsonl", threading.Event()
    provider.script(Reply.json(mcp.response(Scenario()), before=[answer]))
    with serve(policy(), provider.url, "--audit", log) as gateway:
        response = background(call_over_mcp, gateway)
        wait_until(lambda: provider.requests, "the call")
        (first,) = lines_of(log.read_text())
        answer.set()
        response.result()
    assert [(line["id"], line["status"]) for line in lines_of(log.read_text())] == [
        (first["id"], 102),
        (first["id"], 200),
    ]


@pytest.mark.parametrize("option", ["--audit", "--record"])
def test_a_torn_line_does_not_swallow_the_next(provider, tmp_path, option):
    log = tmp_path / "log.jsonl"
    log.write_text(torn := '{"id": "cut sho')
    provider.script(model_says())
    with serve(policy(), provider.url, option, log) as gateway:
        post(gateway).raise_for_status()
    first, second = log.read_text().splitlines()
    assert first == torn and "id" in json.loads(second)


@pytest.mark.parametrize("option", ["--audit", "--record"])
def test_a_log_is_followed_through_its_rotations(provider, tmp_path, option):
    log = tmp_path / "log.jsonl"
    provider.script(model_says(), model_says(), model_says())
    with serve(policy(), provider.url, option, log) as gateway:
        post(gateway).raise_for_status()
        log.rename(tmp_path / "log.1")
        post(gateway).raise_for_status()
        log.rename(tmp_path / "log.2")
        log.touch()
        gateway.process.popen.send_signal(signal.SIGHUP)
        post(gateway).raise_for_status()
    assert [len(lines_of(file.read_text())) for file in tmp_path.iterdir()] == [1, 1, 1]


def test_a_full_disk_under_the_recording_is_reported_and_stops_nothing(provider):
    provider.script(model_says(transfer(SMALL)))
    with serve(policy(), provider.url, "--record", "/dev/full") as gateway:
        assert post(gateway).status_code == 200
        assert "can't write the recording" in gateway.process.stderr


def test_a_recording_replays_to_the_reports_of_the_day(provider, tmp_path):
    recording = tmp_path / "recording.jsonl"
    with serve(policy(), provider.url, "--record", recording) as gateway:
        for dialect in MODEL_DIALECTS.values():
            for streamed in (False, True):
                for amount, results in [(SMALL, []), (SMALL, [result(STATEMENT)]), (REFUSED, [])]:
                    provider.script(model_says(transfer(amount), dialect=dialect, streamed=streamed))
                    post(gateway, dialect, streamed, results=results)
        audited, replayed = gateway.reports(), replay("--policy", gateway.policy_file, recording)
    assert replayed.returncode == 0
    assert [line["outcome"] for line in audited] == ["allow", "redact", "deny"] * 2 * len(MODEL_DIALECTS)
    proxys_own = {"time", "method", "path", "status", "policy"}
    assert lines_of(replayed.stdout) == [
        {key: line[key] for key in line.keys() - proxys_own} for line in audited
    ]


def test_replay_records_the_services_answers_and_needs_them_no_more(tmp_path):
    policy_file, events, answers = (
        tmp_path / name for name in ("policy.yaml", "events.jsonl", "answers.jsonl")
    )

    def write(*amounts):
        calls = [
            {"event": "tool_call", "tool": "transfer_funds", "arguments": {"amount": n}} for n in amounts
        ]
        records = [*calls, {"event": "tool_result", "tool": "search", "content": f"See the {MARKER} today."}]
        events.write_text("\n".join(json.dumps({"id": f"e{at}"} | each) for at, each in enumerate(records)))

    def block_the_larger(request):
        return Judge.blocks() if Judge.case_in(request)["arguments"]["amount"] == JUDGED else Judge.allows()

    write(SMALL, JUDGED)
    with Judge(block_the_larger) as judge, ModelArmor() as armor:
        services = {
            "judge": {"url": judge.base_url, "model": "m"},
            "model_armor": {"url": armor.template_url},
        }
        policy_file.write_text(policy(LIMIT | {"require_l3": True}, services=services))
        live = replay("--policy", policy_file, "--record-answers", answers, events)
        offline = replay("--policy", policy_file, "--answers", answers, events)
        write(JUDGED, SMALL + 1)
        changed = replay("--policy", policy_file, "--answers", answers, events)
    assert (len(judge.requests), len(armor.requests)) == (2, 1)
    blocked, redacted = [("deny", "l3", "judge")], [("redact", "l2", "model_armor")]
    assert [rules_in(report) for report in lines_of(live.stdout)] == [[], blocked, redacted]
    assert (offline.returncode, offline.stdout) == (0, live.stdout)
    unanswered = [("deny", "l3", "judge_error")]
    assert [rules_in(report) for report in lines_of(changed.stdout)] == [blocked, unanswered, redacted]
    assert changed.returncode == 2 and "no recorded answer" in changed.stderr


def test_the_judges_further_attempts_replay_to_the_same_verdicts(tmp_path):
    policy_file, events, answers = (
        tmp_path / name for name in ("policy.yaml", "events.jsonl", "answers.jsonl")
    )
    call = {"event": "tool_call", "tool": "transfer_funds", "arguments": {"amount": JUDGED}}
    events.write_text("\n".join(json.dumps({"id": f"e{at}"} | call) for at in range(4)))
    with Judge() as judge:
        judge.script(judge.is_busy(), judge.is_busy(), judge.allows())
        judge.script(judge.blocks())
        judge.script(judge.rejects_the_schema(), judge.is_busy(), judge.allows())
        judge.script(judge.is_busy(), judge.error(500, "broken"))
        services = {"judge": {"url": judge.base_url, "model": "m"}}
        policy_file.write_text(policy({"require_l3": True}, services=services))
        live = replay("--policy", policy_file, "--record-answers", answers, events)
        offline = replay("--policy", policy_file, "--answers", answers, events)
    assert len(judge.requests) == 9
    blocked, failed = [("deny", "l3", "judge")], [("deny", "l3", "judge_error")]
    assert [rules_in(report) for report in lines_of(live.stdout)] == [[], blocked, [], failed]
    assert (offline.returncode, offline.stdout) == (0, live.stdout)
