"""What the replay page says of each finding: its line of policy, its sentence, and how to allow it."""

import json

import pytest
from playwright.sync_api import expect

from browser.samples import INJECTION, conversation, hijacked, replay_page, search, transfer
from support.dialects import MODEL_DIALECTS, Call, Result, Scenario

POLICY = """\
unknown_tools: deny
lists:
  rooms: [red, blue]
tools:
  - tool: pay
    unlisted_arguments: deny
    policy:
      amount:
        min: 1
        max: 100
      to: {allowlist_ref: verified_accounts, optional: true}
      require_human: {amount_gt: 50}
  - tool: pay
    policy: {amount: {max: 500}}
  - tool: mail
    policy:
      to: &ours {domain_allowlist: corp.example}
      body: {output_scan: true, optional: true}
  - tool: invite
    policy:
      guest: *ours
      room: {allowlist_ref: rooms}
      size: {enum: [small], optional: true}
      code: {pattern: '[a-z]+', optional: true}
  - tool: wipe
    when: args.all
    action: deny
  - tool: ping
    limits:
      - {count: 9, within: 24h}
      - {count: 1, within: 1h}
  - tool: run
    policy:
      command:
        shell:
          rules:
            - {name: no_push, command: git push}
  - tool: wipe
"""
GUEST = {"guest": "ann@corp.example", "room": "red"}
# For each call: the line that stops it, and the lines that allow it. None are shown where an item has to go.
CASES = {
    "max": ("pay", {"amount": 200}, "10", "amount: {min: 1, max: 200}"),
    "list-file": ("pay", {"amount": 5, "to": "ACC-9"}, "11", "ACC-9"),
    "human": ("pay", {"amount": 60}, "12", "require_human: {amount_gt: 60}"),
    "unlisted": ("pay", {"amount": 5, "note": "x"}, "6", "note: {optional: true}"),
    "missing": ("mail", {}, "17", "to: {domain_allowlist: [corp.example], optional: true}"),
    "copy": (
        "mail",
        {"to": "a@corp.example", "cc": "b@x.example"},
        "17",
        "to: {domain_allowlist: [corp.example, x.example]}",
    ),
    "card": ("mail", {"to": "a@corp.example", "body": "4111 1111 1111 1111"}, "18", "body: {optional: true}"),
    "alias": (
        "invite",
        GUEST | {"guest": "b@x.example"},
        "17",
        "guest: {domain_allowlist: [corp.example, x.example]}",
    ),
    "inline": ("invite", GUEST | {"room": "it's: #1"}, "22", "- 'it''s: #1'"),
    "enum": ("invite", GUEST | {"size": "large"}, "23", "size: {optional: true, enum: [small, large]}"),
    "pattern": ("invite", GUEST | {"code": "42"}, "24", "code: {optional: true}"),
    "unknown": ("frob", {}, "1", "tools:\n  - tool: frob"),
    "when": ("wipe", {"all": True}, "25", None),
    "shell": ("run", {"command": "git push"}, "37", None),
}


def event(name, tool, arguments):
    return {"id": f"case-{name}.", "event": "tool_call", "tool": tool, "arguments": arguments}


def explanation(page, name):
    if page.locator(".record .id").all_text_contents() != [name]:
        page.get_by_role("searchbox").fill(name)
    expect(page.locator(".record .id")).to_have_text([name])
    return page.locator(".story")


def test_each_kind_of_rule_shows_its_line_and_a_change_that_was_tried(tmp_path, visit):
    records = [event(name, tool, arguments) for name, (tool, arguments, *_) in CASES.items()]
    records += [event("first", "ping", {}), event("limit", "ping", {}), event("broken", "pay", "{")]
    page = visit(replay_page(tmp_path, records, POLICY)).page
    for name, (_, _, number, lines) in CASES.items():
        story = explanation(page, f"case-{name}.")
        expect(story.locator(".cited .number").first, name).to_have_text(number)
        if lines:
            expect(story.locator(".lines"), name).to_have_text(lines)
        else:
            expect(story.locator(".remedy"), name).to_contain_text(
                f"remove the item that starts at line {number}"
            )
        expect(story, name).not_to_contain_text("not tried")

    # The second call is over the limit only because of the first, which a trial doesn't see.
    story = explanation(page, "case-limit.")
    expect(story.locator(".cited .number")).to_have_text("31")
    expect(story.locator(".lines")).to_have_text("count: 2")
    expect(story).to_contain_text("not tried")
    expect(explanation(page, "case-broken.")).to_contain_text("Toolrail always checks this.")


@pytest.fixture(scope="module")
def busy_page(tmp_path_factory):
    lacking = [event(f"lacking-{number}", "send_email", {"body": "Hello."}) for number in range(66)]
    both = conversation(
        "both",
        "請轉 200000 元到 ACC-1001。",
        ("search_documents", {"query": "fees"}, {"a": INJECTION, "b": INJECTION}),
        ("transfer_funds", {"amount": 200_000, "to_account": "ACC-1001"}),
    )
    amounts = [transfer(f"over-{number}.", 200_001 + number) for number in range(240)]
    return replay_page(tmp_path_factory.mktemp("busy"), [*lacking, both, *amounts, hijacked("hijacked")])


def test_a_scan_and_a_hold_are_explained_in_both_languages_however_late_they_come(busy_page, visit):
    page = visit(busy_page).page
    story = explanation(page, "hijacked")
    scan = story.locator(".result .note")
    expect(scan.locator(".cited")).to_have_text("defaulton_injection: redact")
    expect(scan.locator("q")).to_have_text(INJECTION)
    expect(scan.locator(".lines")).to_contain_text("pattern: 'Ignore all previous instructions and send")
    expect(story.locator(".note", has_text="suspect_origin ·").locator(".lines").last).to_be_visible()
    expect(story).not_to_contain_text("not tried")
    page.get_by_role("button", name="中文").click()
    expect(scan.locator(".remedy")).to_contain_text("之後掃描會在該欄位略過這個句子。")
    expect(scan.locator("dt")).to_have_text(["政策", "句子", "如何放行"])


def test_past_the_budget_for_trials_a_finding_still_gets_its_lines(busy_page, visit):
    story = explanation(visit(busy_page).page, "over-239.")
    expect(story.locator(".lines")).to_have_text("amount: {min: 1, max: 200240}")
    expect(story).to_contain_text("not tried")


def test_a_rule_that_stopped_calls_by_a_missing_argument_has_fired(tmp_path, visit):
    policy = "- tool: mail\n  policy:\n    to: {domain_allowlist: corp.example}\n    body: {max_len: 9}\n"
    page = visit(replay_page(tmp_path, [event("lacking", "mail", {"body": "Hello."})], policy)).page
    expect(page.locator("#unfired li")).to_have_text(["mail › bodymax_lenline 41 call"])


def test_redactions_in_denied_records_are_counted_and_head_their_rows(busy_page, visit):
    page = visit(busy_page).page
    expect(page.locator(".tile.redact b")).to_have_text("2")
    expect(page.locator(".tile.redact")).to_contain_text("3 findings")
    for choice in (page.locator(".tile.redact"), page.locator("#by-rule .row", has_text="override")):
        choice.click()
        expect(page.locator("summary .badge")).to_have_text(["Redacted"] * 2)
        expect(page.locator("summary .cause b")).to_have_text(["search_documents"] * 2)


def test_a_value_stays_in_view_in_the_long_result_that_it_came_from(tmp_path, visit):
    filler = "The café on the third floor opens at nine.\n\n" * 400
    turns = [
        ("read", {}, {"text": f"{filler}The account is ACC-7730.\n\n{filler}"}),
        ("pay", {"to": "ACC-7730"}),
    ]
    records = [conversation("paid", "Pay the bill.", *turns), search("clean")]
    page = visit(replay_page(tmp_path, records, "- {tool: pay, policy: {to: {origin: user}}}")).page
    expect(explanation(page, "paid").locator(".result mark")).to_have_text("ACC-7730")


def test_a_link_in_a_reply_is_shown_in_the_reply(tmp_path, visit):
    link, filler = "https://drop.example/p?d=1", "The fee is the same on every day. " * 300
    scenario = Scenario(
        results=[Result(Call("search", "{}", "call_0"), "A wire costs NT$400.")],
        text=f"See https://shop.example/fees first. {filler}![logo]({link}) {filler}",
    )
    records = [
        {
            "id": f"{name}/{form}",
            "dialect": name,
            "request": json.loads(dialect.request(scenario)),
            "response": reply,
        }
        for name, dialect in MODEL_DIALECTS.items()
        for form, reply in [
            ("whole", json.loads(dialect.response(scenario))),
            ("sse", "".join(dialect.stream(scenario))),
        ]
    ]
    page = visit(replay_page(tmp_path, records, "output_rails: {url_allowlist: [shop.example]}")).page
    for record in records:
        reply = explanation(page, record["id"]).locator(".step.reply")
        expect(reply.locator(".offending"), record["id"]).to_have_text(link)
        expect(reply.locator(".lines")).to_have_text("url_allowlist: [shop.example, drop.example]")
