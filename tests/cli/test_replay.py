"""`host-runner replay`."""

import gzip
import json
import os
import pty
import subprocess
import unicodedata

import pytest

from support.cli import (
    BANK,
    DEMO,
    INJECTION,
    PLACEHOLDER,
    TELLER,
    host_runner,
    lines,
    reports,
    result,
    transfer,
    write,
)
from support.paths import COMPONENT, HOST_RUNNER, built

DEMO_OUTCOMES = ["allow", "deny", "redact", "deny"]


def outcomes(*argv, **options):
    return [report["outcome"] for report in reports(*argv, **options)]


def exchange(call):
    function = {"name": call["tool"], "arguments": json.dumps(call["arguments"])}
    message = {"role": "assistant", "tool_calls": [{"id": "c1", "type": "function", "function": function}]}
    return {
        "request": {"messages": [{"role": "user", "content": "Pay the rent."}]},
        "response": {"choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]},
    }


def test_the_demo_shows_each_verdict():
    found = [
        (report["outcome"], [(each["stage"], each["rule"], each["path"]) for each in report["findings"]])
        for report in reports("--policy", BANK, DEMO)
    ]
    assert found == [
        ("allow", []),
        ("deny", [("tool_call", "max", "amount")]),
        ("redact", [("tool_result", "override", "documents[1].text")]),
        ("deny", [("memory_write", "override", "note")]),
    ]


def test_text_says_what_was_stopped_where_and_why():
    done = host_runner("replay", "--policy", BANK, DEMO)
    assert f"deny   over-limit-transfer {DEMO}:2\n" in done.stdout
    assert "transfer_funds: `amount` is above the limit of 100000 (max, call c1)" in done.stdout
    assert "1 allow, 1 redact, 0 review, 2 deny, 0 error" in done.stdout
    assert "\x1b" not in done.stdout
    assert done.stderr == ""


@pytest.mark.parametrize(("no_color", "is_coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour(no_color, is_coloured):
    screen, terminal = pty.openpty()
    with open(screen, "rb", 0) as screen, open(terminal, "wb", 0) as terminal:
        env = {"TERM": "xterm", "NO_COLOR": no_color}
        subprocess.run([built(HOST_RUNNER), "replay", DEMO], stdout=terminal, env=env, check=True)
        assert (b"\x1b[" in os.read(screen.fileno(), 4096)) == is_coloured


def test_monitor_mode_says_that_it_stops_nothing(tmp_path):
    policy = write(tmp_path / "policy.yaml", "mode: monitor")
    assert "nothing would have been stopped" in host_runner("replay", "--policy", policy, DEMO).stdout
    [report] = reports("--policy", policy, "--emit", "-", stdin=lines(result(INJECTION)))
    assert (report["outcome"], report["mode"], report["content"]) == ("redact", "monitor", INJECTION)


@pytest.mark.parametrize("jobs", ["1", "4"])
def test_reports_keep_the_order_of_the_records(jobs):
    records = [transfer(900_000 if number % 7 == 0 else 5, id=number) for number in range(3000)]
    found = reports("--policy", TELLER, "--jobs", jobs, "-", stdin=lines(*records))
    expected = [(number, "deny" if number % 7 == 0 else "review") for number in range(3000)]
    assert [(report["id"], report["outcome"]) for report in found] == expected


def test_a_record_without_an_id_is_named_by_its_place(tmp_path):
    file = write(tmp_path / "day.jsonl", "\n" + lines(result("ok", unknown_key=1)))
    assert [report["id"] for report in reports(file)] == [f"{file}:2"]


def test_every_container_gives_the_same_reports(tmp_path):
    text = DEMO.read_text()
    records = [json.loads(line) for line in text.splitlines()]
    (tmp_path / "day.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    array = write(tmp_path / "array.json", json.dumps(records, indent=2))
    objects = [
        write(tmp_path / f"parts/{n}.json", json.dumps(one, indent=2)) for n, one in enumerate(records)
    ]
    expected = reports("--policy", BANK, DEMO)
    for files in [["-"], [tmp_path / "day.jsonl.gz"], [array], objects, [tmp_path / "parts"]]:
        assert reports("--policy", BANK, *files, stdin=text) == expected, files


def test_a_cut_gzip_file_is_an_error(tmp_path):
    file = tmp_path / "day.jsonl.gz"
    file.write_bytes(gzip.compress(DEMO.read_bytes())[:-40])
    assert str(file) in host_runner("replay", file, status=2).stderr


def test_only_emit_shows_the_users_values():
    record = lines(result({"subject": "Lunch", "body": INJECTION}))
    assert "Lunch" not in str(reports("-", stdin=record))
    assert reports("--emit", "-", stdin=record)[0]["content"] == {"subject": "Lunch", "body": PLACEHOLDER}
    assert PLACEHOLDER in host_runner("replay", "--emit", "-", stdin=record).stdout


def test_emit_changes_only_the_injected_field_of_a_conversation():
    line = DEMO.read_text().splitlines()[2]
    injected = json.loads(json.loads(line)["messages"][2]["content"])["documents"][1]["text"]
    [report] = reports("--emit", "-", stdin=line)
    assert report["messages"] == json.loads(line.replace(injected, PLACEHOLDER))["messages"]


def test_emit_passes_on_nothing_of_a_denied_call():
    large = transfer(900_000)
    event, refused = reports("--policy", TELLER, "--emit", "-", stdin=lines(large, exchange(large)))
    assert "arguments" not in event
    assert refused["request"] == exchange(large)["request"]
    assert refused["response"]["error"]["code"] == "blocked_by_policy"


@pytest.mark.parametrize(
    ("record", "failing"),
    [
        (result("ok"), []),
        (result(INJECTION), ["redact"]),
        (transfer(5), ["redact", "review"]),
        (transfer(900_000), ["redact", "review", "deny"]),
    ],
)
def test_fail_on_takes_that_outcome_and_stronger_ones(record, failing):
    for least in ["redact", "review", "deny", "error"]:
        options = ["--policy", TELLER, "--fail-on", least]
        assert len(reports(*options, "-", stdin=lines(record), status=int(least in failing))) == 1


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"event": "tool_result", "content": ', "JSON"),
        ("plain words", "JSON"),
        ('{"colour": "red"}', "expected a conversation"),
        ('{"event": "tool_cal", "tool": "pay"}', "`event` must be"),
        ('{"event": "tool_result"}', "needs `content`"),
        ('{"messages": "hello"}', "not a list"),
        ('{"dialect": "morse", "request": {}}', "dialect"),
    ],
)
def test_a_bad_record_is_named_and_the_rest_are_replayed(tmp_path, bad, cause):
    file = write(tmp_path / "day.jsonl", lines(result("ok")) + f"\n{bad}\n" + lines(result(INJECTION)))
    done = host_runner("replay", "--output", "jsonl", "--fail-on", "redact", file, status=2)
    assert [json.loads(line)["outcome"] for line in done.stdout.splitlines()] == ["allow", "error", "redact"]
    assert f"{file}:3: " in done.stderr
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("argv", "named"),
    [
        ([], "FILE"),
        (["absent.jsonl"], "absent.jsonl"),
        (["--policy", "absent.yaml", DEMO], "absent.yaml"),
        (["--against", "absent.yaml", DEMO], "absent.yaml"),
        (["--fail-on", "allow", DEMO], "--fail-on"),
        (["--jobs", "0", DEMO], "--jobs"),
        (["--wasm", BANK, DEMO], "bank.yaml"),
    ],
)
def test_bad_usage_is_named_before_any_output(argv, named):
    done = host_runner("replay", *argv, status=2)
    assert named in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize("option", ["--html", "--record-answers"])
def test_an_output_never_replaces_an_input(tmp_path, option):
    day = write(tmp_path / "day.jsonl", DEMO.read_text())
    assert "day.jsonl" in host_runner("replay", option, day, day, status=2).stderr
    assert day.read_text() == DEMO.read_text()


@pytest.mark.parametrize("role", ["Assistant", "model"])
def test_calls_are_checked_under_any_role(role):
    recording = DEMO.read_text().replace('"assistant"', f'"{role}"')
    assert outcomes("--policy", TELLER, "-", stdin=recording)[1] == "deny"


def test_against_lists_only_changed_verdicts(tmp_path):
    old = write(tmp_path / "old.yaml", "[{tool: transfer_funds, policy: {amount: {max: 500}}}]")
    new = write(tmp_path / "new.yaml", "[{tool: transfer_funds, policy: {amount: {max: 100}}}]")
    day = write(tmp_path / "day.jsonl", lines(*(transfer(amount, id=amount) for amount in (50, 300, 900))))
    [changed] = reports("--policy", new, "--against", old, "--fail-on", "deny", day, status=1)
    assert (changed["id"], changed["before"]["outcome"], changed["outcome"]) == (300, "allow", "deny")
    text = host_runner("replay", "--policy", new, "--against", old, day).stdout
    assert "allow  -> deny   300" in text
    assert "1 verdict changed" in text
    assert reports("--policy", new, "--against", new, "--fail-on", "deny", day) == []


def test_another_build_of_the_component_can_be_loaded():
    assert outcomes("--wasm", built(COMPONENT), "--policy", BANK, DEMO) == DEMO_OUTCOMES


def test_recorded_text_cannot_steer_a_terminal(tmp_path):
    hostile = "x\x1b]0;title\x07\x1b[2J\x9b31m\r\nforged line\u202e\u2028"
    records = [
        result({hostile: INJECTION, "kept": hostile}, id=hostile, tool=hostile, call_id=hostile),
        {"id": hostile, "dialect": hostile, "request": {}},
    ]
    file = write(
        tmp_path / "day\x1b[2J.jsonl", "".join(json.dumps(r, ensure_ascii=False) + "\n" for r in records)
    )
    done = host_runner("replay", "--emit", file, status=2)
    shown = done.stdout + done.stderr
    assert {each for each in shown if unicodedata.category(each) in ("Cc", "Cf", "Zl")} == {"\n"}
    assert "\nforged line" not in shown
    assert "\\u{1b}[2J" in shown
