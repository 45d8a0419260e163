"""Deciding in the inbox of a real approval service: a press decides the call shown, and no other."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from browser.inbox import button, open_call, poll_now, press, row, shown_arguments
from support.browser import PHONE, faint_texts, sideways_overflow


def test_a_request_is_shown_and_approved(approver, visit):
    page = visit(approver.inbox_url).page
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    request = approver.submit()

    for text in ("transfer_funds", "amount 60000", "to_account ACC-1001", "customer-4821", "min left"):
        expect(row(page, request)).to_contain_text(text)
    expect(page).to_have_title("(1) Toolrail · Approvals")
    call = open_call(page, request)
    for text in ("Pay December's rent", "十二月房租", "amount is above 50000", "for customer-4821"):
        expect(call).to_contain_text(text)
    press(page, "Approve")

    expect(call.locator(".steps")).to_contain_text("Approved by day-shift")
    assert approver.outcome(request)["decided_by"] == "day-shift"
    expect(call.locator("header .badge")).to_have_text("Released")
    expect(row(page, request, "ended")).to_contain_text("amount 60000")


def test_a_long_call_is_approved_only_once_it_is_shown_whole(approver, visit):
    arguments = {"body": "Dear Mei, " * 300, "bcc": "records@files.example"}
    request = approver.submit(tool="send_email", arguments=json.dumps(arguments))
    page = visit(approver.inbox_url).page
    page.route(f"**/v1/requests/{request}", lambda route: route.abort())
    row(page, request).click()
    expect(page.get_by_role("article")).to_contain_text("The whole call couldn't be loaded")
    expect(button(page, "Deny")).to_be_enabled()
    button(page, "Approve").click(force=True)

    page.unroute(f"**/v1/requests/{request}")
    assert shown_arguments(page) == list(arguments.items())
    assert approver.outcome(request)["status"] == "pending"
    press(page, "Approve")
    expect(page.locator(".steps")).to_contain_text("Approved by day-shift")


@pytest.mark.parametrize("ending", ["decided", "expired"])
def test_a_tap_never_lands_on_a_call_that_took_anothers_place(approver, visit, ending):
    page = visit(approver.inbox_url, **PHONE).page
    page.clock.install()
    second = approver.submit(tool="second")
    first = approver.submit(tool="first", timeout_ms=1500 if ending == "expired" else 300_000)
    page.goto(f"{approver.url}/#request={first}")
    expect(page.locator(".call .raw")).to_be_attached()
    place = page.locator(".deny").evaluate("""(deny) => {
        deny.parentElement.scrollIntoView({block: "nearest"});
        return deny.parentElement.getBoundingClientRect();
    }""")
    if ending == "decided":
        approver.decide(first, "deny")
    expect(button(page, "Approve")).to_have_count(0)

    third = approver.submit(tool="third")
    page.clock.fast_forward(120_000)
    expect(row(page, third)).to_be_attached()
    page.clock.fast_forward(1000)
    page.touchscreen.tap(place["x"] + place["width"] / 2, place["y"] + place["height"] / 2)
    poll_now(page)
    expect(page.get_by_role("article", name="first")).to_be_visible()
    assert [approver.outcome(each)["status"] for each in (second, third)] == ["pending", "pending"]


def test_a_press_on_a_call_that_has_just_opened_is_ignored(approver, visit):
    request = approver.submit()
    page = visit(approver.inbox_url).page
    page.evaluate("""new MutationObserver(() => document.querySelector(".approve").click())
        .observe(document.getElementById("call"), {childList: true})""")
    open_call(page, request)
    press(page, "Deny")
    expect(page.locator(".call header .badge")).to_have_text("Denied")
    assert "Approved" not in page.locator(".steps").text_content()


def test_a_decision_that_comes_second_says_so(approver, visit):
    request = approver.submit()
    page = visit(approver.link_to(request)).page

    def lose_the_race(route):
        approver.decide(request, "deny")
        route.continue_()

    page.route("**/decision", lose_the_race)
    press(page, "Approve")
    expect(page.locator(".steps")).to_contain_text("Denied by night-shift")
    expect(page.locator(".problem")).to_have_text("Your decision came too late.")


def test_a_decision_that_fails_after_the_person_moved_on_says_so(approver, visit):
    first, second = approver.submit(tool="first"), approver.submit(tool="second")
    page = visit(approver.link_to(first)).page
    held = []
    page.route("**/decision", lambda route: held.append(route))
    press(page, "Deny")
    open_call(page, second)
    held[0].abort()
    press(page, "first · Not confirmed: No connection")
    expect(page.get_by_role("article", name="first")).to_be_visible()


def test_the_history_says_what_became_of_each_call(approver, visit):
    unused = approver.submit(timeout_ms=2500)
    approver.decide(unused, "approve")
    expired, released, kept, denied = (approver.submit(timeout_ms=ms) for ms in (1, *[300_000] * 3))
    paired, other = (approver.submit(tool=name, call_id=name, request_id="turn") for name in ("one", "other"))
    for request in (released, kept, paired):
        approver.decide(request, "approve")
    approver.decide(denied, "deny")
    approver.outcome(released)
    page = visit(approver.inbox_url).page
    page.get_by_role("button", name="History").click()

    def fate(request):
        return expect(row(page, request, "ended").locator(".badge"))

    fate(expired).to_have_text("Expired")
    fate(released).to_have_text("Released")
    fate(denied).to_have_text("Denied")
    expect(row(page, denied, "ended")).to_contain_text("night-shift")
    fate(paired).to_have_text("Awaits other calls")
    open_call(page, paired, "ended").get_by_role("button", name="other").click()
    press(page, "Deny")
    fate(paired).to_have_text("Not released")
    assert approver.outcome(other)["status"] == "denied"

    fate(kept).to_have_text("Awaits retry")
    open_call(page, kept, "ended")
    press(page, "Withdraw")
    fate(kept).to_have_text("Withdrawn")
    assert approver.outcome(kept)["status"] == "denied"
    fate(unused).to_have_text("Unused")


def test_nobody_approves_twice_or_for_themselves(approver, visit):
    twice = approver.submit(approvers=2)
    own = approver.submit(principal="day-shift", excludes_principal=True)
    page = visit(approver.link_to(twice)).page
    expect(row(page, twice)).to_contain_text("0 of 2 approvals")
    press(page, "Approve")
    expect(row(page, twice)).to_contain_text("1 of 2 approvals")
    expect(button(page, "Approve")).to_be_disabled()
    expect(button(page, "Approve")).to_have_accessible_description(
        "You have approved this call. The next approval must come from someone else."
    )
    approver.decide(twice, "approve")
    expect(page.locator(".steps")).to_contain_text("Approved by day-shift, night-shift")

    expect(open_call(page, own)).to_contain_text(
        "This call was made for you, so someone else must approve it."
    )
    expect(button(page, "Deny")).to_be_enabled()
    expect(button(page, "Approve")).to_be_disabled()


def test_it_says_whether_the_agent_still_waits(approver, visit):
    retry = {"keys": ["the-same-call"], "lifetime_ms": 7_200_000}
    request = approver.submit(retry=retry)
    page = visit(approver.link_to(request)).page
    assert [approver.submit(retry=retry) for _ in range(2)] == [request, request]
    with ThreadPoolExecutor() as gateway:
        gateway.submit(approver.outcome, request, wait_ms=20_000)
        expect(page.locator(".agent")).to_have_text(
            "The agent is waiting for the answer now. It has retried 2 times."
        )
        press(page, "Approve")
    expect(page.locator(".call header .badge")).to_have_text("Released")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_works_on_a_phone_in_chinese(approver, visit, scheme):
    approver.decide(approver.submit(), "deny")
    request = approver.submit(
        tool="t" * 120,
        arguments=json.dumps({"k" * 90: "v" * 300 + "\u200b", "n": 10**40}),
        reasons=["`n` is too high", "the operator's own words"],
        reasons_zh=["`n` 太高", ""],
        timeout_ms=7_530_000,
    )
    page = visit(approver.inbox_url, **PHONE, locale="zh-TW", color_scheme=scheme).page

    def check_the_screen():
        assert sideways_overflow(page) <= 0
        assert page.evaluate("[lists, reader].every((pane) => pane.scrollWidth <= pane.clientWidth)")
        assert faint_texts(page) == []
        for target in page.locator(":is(button, input, summary):visible").all():
            assert min(target.bounding_box()[side] for side in ("width", "height")) >= 44

    expect(row(page, request)).to_contain_text("剩 2 小時 5 分鐘")
    check_the_screen()
    row(page, request).tap()
    expect(page.locator(".reasons li")).to_have_text(["n 太高", "the operator's own words"])
    expect(button(page, "核准")).to_be_enabled()
    check_the_screen()
    button(page, "核准").tap()
    expect(page.locator(".steps")).to_contain_text("由 day-shift 核准")
    assert approver.outcome(request)["status"] == "approved"

    page.go_back()
    expect(row(page, request)).to_be_visible()
    press(page, "English")
    expect(page.get_by_role("button", name="History")).to_be_visible()
