"""A file gives the same result however an editor saved it."""

import json

import pytest

from support.cli import BANK, DEMO, POLICIES, host_runner, lines, reports, transfer, write


def payment_to(account):
    over_limit = DEMO.read_text().splitlines()[1]
    return json.loads(over_limit.replace("900000", "30000").replace("ACC-1001", account))


BOM = "\ufeff"
FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: BOM + text,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n  \n"),
    "stray spaces": lambda text: text.replace("\n", " \t \n"),
    "no last newline": str.rstrip,
    "all at once": lambda text: BOM + text.replace("\n", "  \r\n\r\n"),
}
FILES = {
    "bank.yaml": BANK.read_text(),
    "bank.test.yaml": (POLICIES / "bank.test.yaml").read_text(),
    # With no comment, a byte-order mark touches an entry.
    "lists/verified_accounts.txt": "ACC-1001\nACC-1002\n",
    "day.jsonl": DEMO.read_text() + lines(*map(payment_to, ["ACC-1001", "ACC-1002", "ACC-1003"])),
}


def results(folder, files):
    for name, text in files.items():
        write(folder / name, text)
    policy = folder / "bank.yaml"
    replayed = reports("--policy", policy, "--emit", folder / "day.jsonl")
    return replayed, host_runner("bundle", policy).stdout, host_runner("test", policy).stdout


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    found = results(tmp_path_factory.mktemp("clean"), FILES)
    assert [report["outcome"] for report in found[0][-3:]] == ["allow", "review", "deny"]
    return found


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", FILES)
def test_the_result_is_the_same(tmp_path, clean, name, form):
    assert results(tmp_path, FILES | {name: FORMS[form](FILES[name])}) == clean


def test_a_diagnostic_keeps_its_place(tmp_path):
    policy = write(tmp_path / "policy.yaml", "# 政策\nmode: monitr\n")
    expected = host_runner("validate", policy, status=2).stderr
    write(policy, BOM + FORMS["crlf"](policy.read_text()))
    assert host_runner("validate", policy, status=2).stderr == expected


@pytest.mark.parametrize("name", ["bank.yaml", "lists/verified_accounts.txt", "day.jsonl"])
def test_another_encoding_is_refused_by_name(tmp_path, name):
    results(tmp_path, FILES)
    (tmp_path / name).write_text(FILES[name], encoding="utf-16")
    done = host_runner("replay", "--policy", tmp_path / "bank.yaml", tmp_path / "day.jsonl", status=2)
    assert name in done.stderr
    assert "UTF-8" in done.stderr


DENYING = "- {tool: transfer_funds, policy: {to_account: {denylist_ref: blocked}}}"


def deny_with(folder, content):
    (folder / "lists").mkdir()
    (folder / "lists/blocked.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return write(folder / "policy.yaml", DENYING)


@pytest.mark.parametrize("line", ["ACC-666,", '"ACC-666"', '"ACC-666";;', "*@evil.example"])
def test_a_denylist_from_a_spreadsheet_denies(tmp_path, line):
    traffic = lines(transfer(5, "a@evil.example" if "@" in line else "ACC-666"), transfer(5, "ACC-667"))
    replayed = reports("--policy", deny_with(tmp_path, f"ACC-1\r\n{line}\r\n"), "-", stdin=traffic)
    assert [report["outcome"] for report in replayed] == ["deny", "allow"]


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("ACC-1\nACC-666,fraud\n", 2),
        ("ACC-1\nACC-666 #fraud\n", 2),
        ("ACC-1\n\n8.22123E+14\n", 3),
        ("ACC-1\nACC-666\n".encode("utf-16-le"), 1),
        ("ACC-1\n王小明\n".encode("big5"), 2),
        ("", 1),
    ],
)
def test_a_denylist_that_would_match_nothing_is_refused_by_its_line(tmp_path, content, line):
    assert (
        f"lists/blocked.txt:{line}:" in host_runner("validate", deny_with(tmp_path, content), status=2).stderr
    )
