"""What users stored with a release opens whole. The files in tests/released are never edited."""

import json
import shutil
import sqlite3
from contextlib import ExitStack, closing

import pytest

from e2e.approver import Approver, bearer
from e2e.scenario import http
from support.cli import lines, reports, transfer
from support.paths import ROOT
from support.process import SUBMIT_TOKEN, approvals, valkey

RELEASED = ROOT / "tests/released/86d8c5c"
WITH_ANSWERS = ["--policy", RELEASED / "policy.yaml", "--answers", RELEASED / "answers.jsonl"]
AFTER_EXPIRY = {
    "pending": "expired",
    "expired": "expired",
    "approved": "unused",
    "released": "released",
    "denied": "denied",
}


def rules(report):
    return [finding["rule"] for finding in report["findings"]]


def test_the_policy_and_its_list_still_deny():
    post = {"event": "tool_call", "tool": "post_message"}
    posts = [post | {"arguments": {"channel": channel}} for channel in ("#archive", "#general")]
    replayed = reports(*WITH_ANSWERS, "-", stdin=lines(transfer(0), transfer(100_001), *posts))
    assert [report["outcome"] for report in replayed] == ["deny", "deny", "deny", "allow"]
    assert [rules(report) for report in replayed] == [["min"], ["max"], ["denylist_ref"], []]


def test_the_recording_replays_with_its_answers():
    recording = RELEASED / "recording.jsonl"
    replayed = reports(*WITH_ANSWERS, recording)
    ids = [json.loads(line)["id"] for line in recording.read_text().splitlines()]
    assert [report["id"] for report in replayed] == ids
    # Each of three dialects has two whole exchanges, two streamed ones, and one with an injection.
    assert [report["outcome"] for report in replayed] == ["allow", "deny", "allow", "deny", "redact"] * 3
    assert [rules(report) for report in replayed] == [[], ["max"], [], ["max"], ["override"]] * 3
    reasons = [decision["reason"] for report in replayed for decision in report.get("decisions", [])]
    assert reasons == ["asked for"] * 9


def test_recorded_failures_and_model_armors_answers_replay_as_they_were():
    """The judge was asked once about each call then, and Model Armor for no language."""
    folder = ROOT / "tests/released/5123291"
    options = ["--policy", folder / "policy.yaml", "--answers", folder / "answers.jsonl"]
    replayed = {report["id"]: rules(report) for report in reports(*options, folder / "events.jsonl")}
    assert replayed == {
        "busy": ["judge_error"],
        "allowed": [],
        "no-schema": ["judge_error"],
        "screened": ["model_armor"],
    }


def test_a_recorded_approval_replays_as_it_was():
    folder = ROOT / "tests/released/dfc0089"
    options = ["--policy", folder / "policy.yaml", "--answers", folder / "answers.jsonl"]
    (report,) = reports(*options, folder / "events.jsonl")
    assert (report["outcome"], report["decisions"][0]["by"]) == ("allow", "day-shift")


def test_the_approval_store_keeps_every_request_and_takes_logs(tmp_path):
    store = shutil.copyfile(RELEASED / "approvals.db", tmp_path / "approvals.db")
    with closing(sqlite3.connect(store)) as database:
        stored = {id: json.loads(text) for id, text in database.execute("SELECT id, json FROM requests")}
    assert sorted(request["status"] for request in stored.values()) == ["approved", "denied", "pending"]
    append = {"key": "k", "entries": [1], "max_bytes": 64, "ttl_ms": 60_000}
    with approvals("--store", store) as server:
        appended = http.post(f"{server.url}/v1/store/append", json=append, headers=bearer(SUBMIT_TOKEN))
        listed = {request["id"]: request for request in Approver(server.url).requests()}
    assert appended.json() == {"appended": True}
    assert listed.keys() == stored.keys()
    for id, request in stored.items():
        assert listed[id].items() >= (request | {"status": AFTER_EXPIRY[request["status"]]}).items()


@pytest.mark.parametrize("kind", ["sqlite", "valkey"])
def test_a_store_of_format_1_keeps_its_requests_sessions_and_totals(tmp_path, kind):
    folder = ROOT / "tests/released/dfc0089"
    with ExitStack() as stack:
        if kind == "sqlite":
            store = shutil.copyfile(folder / "store.db", tmp_path / "store.db")
        else:
            shutil.copyfile(folder / "valkey.rdb", tmp_path / "dump.rdb")
            store = stack.enter_context(valkey(tmp_path, loads_snapshot=True)).url
        # The second start finds the store migrated.
        for _ in range(2):
            with approvals("--store", store) as server:
                service = Approver(server.url)
                listed = service.requests()
                # Each request's `call_id` is the status that it was stored with.
                assert {request["call_id"]: request["status"] for request in listed} == AFTER_EXPIRY
                assert {(request["task"], request["principal"]) for request in listed} == {
                    ("繳房租" * 200, "mei")
                }
                assert all(service.wait(request["id"])["status"] != "approved" for request in listed)
                assert service.post("/store/read", {"key": "k"}).json()["entries"] == ["a turn"]
                total = {"counters": [{"key": "c", "window_ms": 3650 * 86_400_000, "amount": "0"}]}
                assert service.post("/store/reserve", total).json()["used"] == ["900"]
