"""`host-runner audit` reads what each host logs, in the forms in which people keep it."""

import gzip
import json
import re

import httpx
import pytest

from stdio.wrapper import Wrapper
from support.audit_lines import TOO_MUCH, allowed, approved, denied, line, overloaded, redacted
from support.cli import DEMO, TELLER, host_runner, lines, write
from support.dialects import Call, Scenario, mcp, openai_chat
from support.hooks import Hook
from support.mocks import Provider, Reply
from support.process import serve

LIMIT = "tools: [{tool: pay, policy: {amount: {max: 100}}}]"
DAY = [allowed(1, principal="ann"), denied(2, principal="bob"), redacted(3, principal="ann")]


def summary(*argv, **options):
    return host_runner("audit", *argv, **options).stdout


def totals(output):
    return re.search(r"(?m)^(\d+) requests?(?: from \S+ to \S+)?: (.*)$", output).groups()


def table(output, title):
    rows = re.search(rf"(?m)^{title}\n((?: .*\n)+)", output)[1]
    return dict(re.findall(r"(?m)^ +\d+  (.*) \((.*)\)$", rows))


def test_it_says_who_did_what():
    log = [*DAY, approved(4, "night-shift", principal="bob"), overloaded(5), line(6, "pass")]
    output = summary("-", stdin=lines(*log))
    assert "6 requests from 2027-01-04T09:00:01Z to 2027-01-04T09:00:06Z" in output
    assert totals(output) == ("6", "3 allow, 1 redact, 1 deny, 1 error")
    assert table(output, "Principals")["bob"] == "1 allow, 1 deny"
    assert table(output, "Tools")["get_balance"] == "1 allow"
    assert table(output, "Decisions") == {"night-shift": "1 allow"}
    assert table(output, "Refused for overload") == {"too many calls are held": "1 error"}


def test_each_of_two_approvers_is_counted():
    both = approved(1, "night-shift")
    both["decisions"][0] |= {"approval_id": "a1", "approved_by": ["day-shift", "night-shift"]}
    assert table(summary("-", stdin=lines(both)), "Decisions") == dict.fromkeys(
        ["day-shift", "night-shift"], "1 allow"
    )


def test_a_real_gateway_in_monitor_mode(tmp_path):
    log, paid = tmp_path / "audit.jsonl", Scenario(calls=[Call("pay", '{"amount": 900}', "call_1")])
    with Provider() as provider, serve(f"mode: monitor\n{LIMIT}", provider.url, "--audit", log) as gateway:
        provider.script(Reply.json(openai_chat.response(paid)), Reply.json(mcp.response(Scenario())))
        for path, request in [("v1/chat/completions", openai_chat.request(paid)), ("mcp", mcp.request(paid))]:
            httpx.post(f"{gateway.url}/{path}", content=request).raise_for_status()
        gateway.process.wait_until(lambda: log.read_text().count("\n") == 3, "third line")
        output = summary("--policy", gateway.policy_file, log)
    assert totals(output) == ("2", "2 deny")
    assert "In monitor mode, 2 would have been denied" in output
    assert "another policy" not in output and "never fired" not in output
    assert "another policy than the one given: 2" in summary("--policy", TELLER, log)


def test_the_logs_of_the_hook_and_the_mcp_wrapper(tmp_path):
    log = tmp_path / "audit.jsonl"
    with Wrapper(tmp_path, LIMIT, "--audit", log) as wrapper:
        for amount in (900, 9):
            wrapper.call("pay", amount=amount)
    Hook("claude-code", tmp_path, "--audit", log).shell("ls")
    output = summary(log)
    assert totals(output) == ("3", "2 allow, 1 deny")
    assert table(output, "Tools") == {"pay": "1 allow, 1 deny", "Bash": "1 allow"}
    assert "no second line" not in output
    assert (
        "host-runner audit"
        in host_runner("replay", "-", stdin=log.read_text().split("\n")[-2], status=2).stderr
    )


@pytest.mark.parametrize("order", [1, -1])
def test_an_mcp_call_counts_once_across_a_rotation(tmp_path, order):
    old = tmp_path / "audit.jsonl.1.gz"
    old.write_bytes(gzip.compress(lines(allowed(1, status=102), allowed(2, status=102)).encode()))
    new = write(tmp_path / "audit.jsonl", lines(redacted(3, id="req-1")))
    output = summary(*[old, new][::order], new)
    assert totals(output) == ("2", "1 allow, 1 redact")
    assert "MCP calls with no second line: 1" in output


def bare(report):
    return {key: report[key] for key in ("id", "outcome", "fields_scanned", "skipped", "findings")}


def envoy_line(report):
    return f"[2027-01-04 09:00:0{report['id'][-1]}.120][21][info][wasm] [context.cc:1] wasm log guard: toolrail report {json.dumps(bare(report))}"  # noqa: E501


def litellm_payload(report):
    def entry(response, provider="toolrail"):
        return {"guardrail_provider": provider, "guardrail_response": response, "start_time": time}

    time, before = 1799053200 + int(report["id"][-1]), bare(report) | {"outcome": "allow", "findings": []}
    entries = [entry(before), entry("masked", "presidio"), entry(bare(report))]
    return json.dumps(
        {"id": "x", "call_type": "acompletion", "messages": [], "guardrail_information": entries}
    )


def each(form):
    return "".join(form(report) + "\n" for report in DAY)


FORMS = {
    "windows": "\ufeff" + lines(*DAY).replace("\n", "\r\n\r\n"),
    "jq": each(lambda report: json.dumps(report, indent=2)),
    "array": json.dumps(DAY, indent=1),
    "shipped": each(lambda report: json.dumps(report | {"status": "200"})),
    "envoy": "[2027-01-04 08:59:00.000][1][info][main] starting {main}\n" + each(envoy_line),
    "docker": each(lambda report: json.dumps({"log": envoy_line(report) + "\n", "stream": "stderr"})),
    "python": each(
        lambda it: f"2027-01-04 09:00:0{it['id'][-1]},120 INFO toolrail.audit {json.dumps(bare(it))}"
    ),
    "litellm": each(litellm_payload),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_a_log_gives_the_same_totals(tmp_path, form):
    done = host_runner("audit", write(tmp_path / "log", FORMS[form]))
    assert "from 2027-01-04T09:00:01Z to 2027-01-04T09:00:03Z: 1 allow, 1 redact, 1 deny" in done.stdout
    assert table(done.stdout, "Rules") == {"max": "1 deny", "override": "1 redact"}
    assert "warning" not in done.stderr


def test_a_line_of_an_earlier_release_has_its_calls_from_its_findings():
    finding = {key: value for key, value in TOO_MUCH.items() if key != "message_zh"}
    output = summary("--find", "req-1", "-", stdin=lines(line(1, "deny", findings=[finding])))
    assert "deny   call transfer_funds\n" in output


def test_torn_lines_are_named_and_the_rest_is_read(tmp_path):
    first, second, third = map(json.dumps, DAY)
    log = write(tmp_path / "audit.jsonl", f"{first}\n{second[:90]}\n{second[:70]}{third}\n{second[60:]}\n")
    done = host_runner("audit", log)
    assert totals(done.stdout) == ("2", "1 allow, 1 redact")
    assert re.findall(r"audit\.jsonl:(\d)", done.stderr) == ["2", "3", "4"]
    assert "3 lines could not be read" in done.stderr


def test_the_wrong_kind_of_file_is_named_as_such(tmp_path):
    assert "is a recording of traffic" in host_runner("audit", DEMO, status=2).stderr
    assert "no line is an audit line" in host_runner("audit", TELLER, status=2).stderr
    assert "is a folder" in host_runner("audit", tmp_path, status=2).stderr
    assert summary("-").startswith("0 requests")
    for text in (lines(*DAY), FORMS["envoy"], FORMS["python"]):
        assert host_runner("replay", "-", stdin=text, status=2).stderr.count("host-runner audit") == 1


@pytest.mark.parametrize("member", ["id", "trace_id", "client_request_id", "session", "principal"])
def test_find_lists_the_lines_in_time_order_as_plain_text(member):
    name = "x\x1b[2J"
    log = [denied(3, **{member: name}), allowed(2), allowed(1, **{member: name})]
    output = summary("--find", name, "-", stdin=lines(*log))
    assert re.findall(r"(?m)^2027-01-04T09:00:0(\d)\S+ (\w+)", output) == [("1", "allow"), ("3", "deny")]
    assert "call get_balance (read)" in output and "\x1b" not in output


@pytest.mark.parametrize("command", ["audit", "replay"])
def test_only_its_owner_can_read_a_page(tmp_path, command):
    page = write(tmp_path / "page.html", "<!doctype html>")
    page.chmod(0o644)
    host_runner(command, "--html", page, "-", stdin=lines(*DAY) if command == "audit" else DEMO.read_text())
    assert page.stat().st_mode & 0o777 == 0o600
