"""`host-runner validate`."""

import pytest

from support.cli import BANK, TELLER, host_runner, write

MEMORY = "- {tool: save_memory, memory: write}\n"


def rules(text):
    return f"- tool: pay\n  policy:\n    {text}\n{MEMORY}"


def underlined(diagnostic):
    """The line's number, and the text above the carets."""
    rows = diagnostic.splitlines()
    at = next(number for number, row in enumerate(rows) if "^" in row)
    source, marks = rows[at - 1], rows[at]
    return int(source.split("|")[0]), source[marks.index("^") : marks.rindex("^") + 1]


@pytest.mark.parametrize(
    ("policy", "line", "marked", "says"),
    [
        (rules("query: {max_length: 500}"), 3, "max_length", "did you mean `max_len`?"),
        (rules("require_humans: true"), 3, "require_humans", "did you mean `require_human`?"),
        (rules("requires_human: true"), 3, "requires_human", "did you mean `require_human`?"),
        (rules("unlisted_arguments: deny"), 3, "unlisted_arguments", "move it out of `policy`"),
        (rules("query: {max_len: -1}"), 3, "-1", "a whole number of 0 or more"),
        (rules("unit: {enum: kg}"), 3, "kg", "write it as `[first, second]`"),
        (rules("require_human: {amount_ge: 5}"), 3, "amount_ge", "did you mean `amount_gte`?"),
        (rules("amount: {max: lots}"), 3, "lots", "write digits only"),
        (rules("amount: {min: 9, max: 1}"), 3, "amount", "the minimum is above the maximum"),
        (rules("amount: 100"), 3, "100", "as in `amount: {max: 100}`"),
        (rules("to: {allowlist_ref: payees}"), 3, "payees", "lists/payees.txt"),
        (rules("to: {allowlist_ref: ../payees}"), 3, "../payees", "is not a list's name"),
        (rules("to: {domain_allowlist: [a.example, me@b.example]}"), 3, "me@b.example", "is not a host"),
        (rules("to: {origin: model}"), 3, "model", "write `user`"),
        (rules("code: {pattern: a(b}"), 3, "a(b", "unclosed group"),
        ("version: 1\nmode: monitr\n", 2, "monitr", "did you mean `monitor`?"),
        ("version: 1\nunknown_tool: deny\n", 2, "unknown_tool", "did you mean `unknown_tools`?"),
        ("mode: monitor\nmode: enforce\n", 2, "mode", "is there twice"),
        ("- tool: pay, refund\n", 1, "pay, refund", "as a list"),
        (rules("amount: {enum: [1,000, 2,000]}"), 3, "1,000", "write digits only"),
        ("version: 2\n", 1, "2", "reads version 1"),
    ],
)
def test_a_mistake_is_underlined_with_help(tmp_path, policy, line, marked, says):
    file = write(tmp_path / "policy.yaml", policy)
    done = host_runner("validate", file, status=2)
    assert done.stderr.startswith("error: ")
    assert f"--> {file}:{line}:" in done.stderr
    assert underlined(done.stderr) == (line, marked)
    assert says in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize(
    "policy", ["", "# nothing yet\n", "just words", "tools: [", rules("amount: {max: }")]
)
def test_an_unfinished_policy_is_never_taken_for_no_rules(tmp_path, policy):
    file = write(tmp_path / "policy.yaml", policy)
    assert str(file) in host_runner("validate", file, status=2).stderr


@pytest.mark.parametrize(
    ("policy", "marked", "says"),
    [
        ("- tool: pay\n", "pay", "no tool is marked `memory: write`"),
        (rules("account: {denylist_ref: empty}"), "empty", "the list `empty` is empty"),
    ],
)
def test_a_likely_hole_is_a_warning(tmp_path, policy, marked, says):
    write(tmp_path / "lists/empty.txt", "# nobody\n")
    done = host_runner("validate", write(tmp_path / "policy.yaml", policy))
    assert done.stderr.startswith("warning: ")
    assert underlined(done.stderr)[1] == marked
    assert says in done.stderr
    assert done.stdout.endswith(", 1 warning\n")


def test_a_bare_max_and_a_bare_recipient_are_no_holes(tmp_path):
    policy = rules("amount: {max: 100}\n    to: {domain_allowlist: a.example}")
    assert host_runner("validate", write(tmp_path / "policy.yaml", policy)).stdout.endswith(", 0 warnings\n")


@pytest.mark.parametrize(
    ("policy", "line"), [("tools:\n\t- tool: a\n", 2), (rules("to: {enum: [*.a.example]}"), 3)]
)
def test_a_syntax_error_has_its_line(tmp_path, policy, line):
    file = write(tmp_path / "policy.yaml", policy)
    assert f"--> {file}:{line}:" in host_runner("validate", file, status=2).stderr


def test_it_names_the_services_that_a_live_host_would_need():
    note = host_runner("validate", TELLER).stderr
    assert "no `judge` service" in note
    assert "no `approver` service" in note


def test_one_bad_file_does_not_hide_the_others(tmp_path):
    done = host_runner("validate", tmp_path / "absent.yaml", TELLER, status=2)
    assert "absent.yaml" in done.stderr
    assert f"{TELLER} is valid: 5 tools, 0 warnings" in done.stdout


def test_a_file_of_cases_stands_for_its_policy():
    done = host_runner("validate", BANK, BANK.with_suffix(".test.yaml"))
    assert done.stdout.count("is valid") == 1
