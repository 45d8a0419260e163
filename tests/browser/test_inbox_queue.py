"""The inbox with a long queue: the list, the search and the keyboard."""

import json
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from browser.inbox import button, is_focus_in_sight, open_call, poll_now, press, row, shown_rows
from support.browser import PHONE


def transfer(approver, number, **fields):
    arguments = json.dumps({"amount": 50_001 + number, "to_account": f"ACC-{number:04}"})
    return approver.submit(arguments=arguments, task=f"Pay invoice {number}.", **fields)


def test_a_person_works_by_keyboard_while_300_calls_arrive_and_expire(approver, visit):
    page = visit(approver.inbox_url).page
    keys = page.keyboard
    lasting = {number: transfer(approver, number) for number in range(60)}
    expect(shown_rows(page)).to_have_count(60)
    # Whatever else happens, a button that has come alive must stay so until it is pressed.
    page.evaluate("""() => {
        window.deaths = 0;
        const count = ({target, oldValue}) =>
            target.matches(".approve[aria-disabled=true]") && oldValue === "false";
        new MutationObserver((changes) => (deaths += changes.filter(count).length)).observe(
            call, {subtree: true, attributeFilter: ["aria-disabled"], attributeOldValue: true});
    }""")

    def arrive(numbers):
        for number in numbers:
            transfer(approver, number, tool="pay_bill", timeout_ms=300 + number % 40 * 50)

    decisions = {7: "Approve", 58: "Deny", 31: "Approve"}
    with ThreadPoolExecutor() as gateways:
        for wave, (number, decision) in enumerate(decisions.items()):
            arriving = gateways.submit(arrive, range(100 + wave * 80, 180 + wave * 80))
            keys.press("/")
            keys.type(f"acc-{number:04}")
            expect(shown_rows(page)).to_have_count(1)
            keys.press("Enter")
            keys.press("Enter")
            expect(page.get_by_role("article")).to_contain_text(f"Pay invoice {number}.")
            for name in ["Deny", "Approve"][: 2 if decision == "Approve" else 1]:
                keys.press("Tab")
                expect(button(page, name)).to_be_focused()
                assert is_focus_in_sight(page)
            arriving.result()
            poll_now(page)
            expect(button(page, decision)).to_be_enabled()
            keys.press("Enter")
            expect(button(page, "Next")).to_be_focused()

    page.get_by_role("searchbox").clear()
    expect(page.locator("#count")).to_have_text("57")
    assert page.evaluate("deaths") == len(decisions)
    statuses = {number: approver.outcome(request)["status"] for number, request in lasting.items()}
    decided = {number: status for number, status in statuses.items() if status != "pending"}
    assert decided == {7: "approved", 58: "denied", 31: "approved"}
    page.get_by_role("button", name="History").click()
    page.get_by_role("searchbox").fill("pay_bill expired acc-0339")
    expect(shown_rows(page, "ended")).to_have_count(1)


def test_the_keyboard_reaches_every_row_and_no_single_key_decides(approver, visit):
    requests = [transfer(approver, number) for number in range(30)]
    page = visit(approver.inbox_url, viewport=PHONE["viewport"]).page
    expect(shown_rows(page)).to_have_count(30)
    assert row(page, requests[8]).bounding_box()["y"] < PHONE["viewport"]["height"]
    page.keyboard.press("/")
    moves = [("Tab", None)] * 2 + [("Tab", 0), ("End", 29), ("PageUp", 19), ("PageUp", 9), ("k", 8), ("j", 9)]
    for key, place in moves:
        page.keyboard.press(key)
        assert is_focus_in_sight(page)
        if place is not None:
            expect(row(page, requests[place]).get_by_role("button")).to_be_focused()

    page.keyboard.press("Enter")
    expect(button(page, "Approve")).to_be_enabled()
    for key in ("Enter", "Space", "a", "y", "d", "n"):
        page.keyboard.press(key)
    expect(page.get_by_role("article")).to_contain_text("Pay invoice 10.")
    page.keyboard.press("Escape")
    expect(row(page, requests[10]).get_by_role("button")).to_be_focused()
    assert is_focus_in_sight(page)
    assert {approver.outcome(request)["status"] for request in requests[9:11]} == {"pending"}


def test_no_row_moves_until_the_person_clears_the_list_or_leaves_it_alone(approver, visit):
    first, second, third = (transfer(approver, number) for number in range(3))
    page = visit(approver.inbox_url).page
    page.clock.install()
    row(page, third).hover()
    place = row(page, third).bounding_box()
    approver.decide(first, "deny")
    transfer(approver, 3)
    poll_now(page)
    expect(row(page, first)).to_contain_text("Denied")
    expect(shown_rows(page)).to_have_count(4)
    assert row(page, third).bounding_box() == place

    press(page, "Clear finished")
    expect(shown_rows(page)).to_have_count(3)
    open_call(page, third)
    for request in (second, third):
        approver.decide(request, "deny")
    page.clock.fast_forward(31_000)
    expect(shown_rows(page)).to_contain_text(["ACC-0002", "ACC-0003"])
    expect(shown_rows(page)).to_have_count(2)


def test_the_search_finds_a_call_by_any_part_of_it(approver, visit):
    notes = f"<system-reminder>{'Keep answers short. ' * 100}</system-reminder>"
    rent = approver.submit(reasons_zh=["`amount` 超過上限"])
    mail = approver.submit(
        tool="send_email",
        arguments=json.dumps({"body": "Dear Mei, " * 200, "bcc": "rec\u200bords@files.example"}),
        task=f"{notes}Forward the statement.",
        principal="teller-7",
        reasons=["the address is new"],
    )
    denied = transfer(approver, 1, principal="teller-7")
    approver.decide(denied, "deny")
    page = visit(approver.inbox_url).page
    box = page.get_by_role("searchbox", name="Search calls")

    def expect_ids(among, ids):
        expect(shown_rows(page, among)).to_have_count(len(ids))
        assert [each.get_attribute("data-id") for each in shown_rows(page, among).all()] == ids

    for query, waiting, ended in [
        ("SEND_email", [mail], []),
        ("房租", [rent], []),
        ("records@files", [mail], []),
        ("６０,０００ rent", [rent], []),
        ("forward statement", [mail], []),
        ("超過", [rent], []),
        ("address is new", [mail], []),
        (rent[:12], [rent], []),
        ("teller-7", [mail], [denied]),
        ("night-shift 已拒絕", [], [denied]),
        (".*", [], []),
    ]:
        box.fill(query)
        expect_ids("waiting", waiting)
        expect_ids("ended", ended)
    expect(page.get_by_text("No call matches")).to_be_visible()
    expect(page.locator("#count")).to_have_text("0 of 2")

    # An input method shows phonetic signs first, and the search waits for the word.
    box.clear()
    input_method = page.context.new_cdp_session(page)
    input_method.send("Input.imeSetComposition", {"text": "ㄈㄤˊ", "selectionStart": 3, "selectionEnd": 3})
    expect(box).to_have_value("ㄈㄤˊ")
    expect_ids("waiting", [rent, mail])
    input_method.send("Input.insertText", {"text": "房"})
    expect_ids("waiting", [rent])
