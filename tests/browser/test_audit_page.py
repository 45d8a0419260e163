"""The page that `audit --html` writes."""

import pytest
from playwright.sync_api import expect

from browser.samples import audit_page, logged_day
from support.audit_lines import TOO_MUCH, allowed, approved, call, denied, redacted
from support.browser import HOSTILE_MARKUP, PHONE, faint_texts, holds_injected_markup, sideways_overflow
from support.cli import TELLER


@pytest.fixture(scope="module")
def day_page(tmp_path_factory):
    return audit_page(tmp_path_factory.mktemp("day"), logged_day(), "--policy", TELLER)


def bars(page, chart):
    return page.locator(f"#{chart} .row").evaluate_all(
        "rows => Object.fromEntries(rows.map(row => [row.querySelector('code').textContent,"
        " row.querySelector('.track').title]))"
    )


def find(page, text):
    page.get_by_role("searchbox").fill(text)
    expect(page.get_by_role("status")).to_have_text("1–1 of 1")
    expect(page.locator(".story")).to_contain_text(text)
    return page.locator(".story")


def test_the_totals_say_what_monitor_mode_would_have_stopped(day_page, visit):
    page = visit(day_page).page
    expect(page.locator("#total")).to_have_text("404 requests")
    expect(page.locator(".monitored")).to_contain_text(
        "would have denied 12, held 0 for review and redacted 8"
    )
    expect(page.locator(".damaged")).to_contain_text("audit.jsonl:201")
    expect(page.locator("#overloads li")).to_have_text(["too many calls are held2"])
    expect(page.locator("#errors li")).to_have_text(["the upstream can't be reached1"])
    assert bars(page, "by-rule") == {"max": "Denied 16", "override": "Redacted 10"}
    assert bars(page, "by-decider") == {"day-shift": "Allowed 2", "night-shift": "Allowed 2"}
    expect(page.locator("#by-tool .row", has_text="get_balance")).to_contain_text("read")
    expect(page.locator("#unfired")).not_to_contain_text("amountmax")

    page.locator("#mode").select_option(label="Monitor mode only")
    expect(page.locator(".tile.deny")).to_contain_text("Would deny12")
    assert bars(page, "by-rule") == {"max": "Denied 12", "override": "Redacted 8"}
    page.locator(".tile.deny").click()
    expect(page.locator("summary .badge")).to_have_text(["Would deny"] * 12)


def test_a_line_is_found_by_any_of_its_ids_and_its_session_is_followed(day_page, visit):
    page = visit(day_page).page
    expect(find(page, "req-3000").locator(".cited")).to_have_text("6    amount: {min: 1, max: 100000}")
    expect(page.locator(".story .notice")).to_contain_text("another policy")
    expect(find(page, f"{10_500:032x}").locator(".notice")).to_have_count(0)
    expect(find(page, "app-3030")).to_contain_text("get_balanceEffects: read (inferred)")
    page.locator(".story").get_by_role("button", name="chat-12").press("Enter")
    times = page.locator("summary time").all_text_contents()
    assert len(times) == 8 and times == sorted(times)
    expect(page.locator("#records")).to_be_focused()
    page.locator(".chip").press("Enter")
    expect(page.get_by_role("status")).to_have_text("1–25 of 404")


def test_approvals_and_unfinished_calls_are_listed(day_page, visit):
    page = visit(day_page).page
    page.locator("#by-decider .row", has_text="night-shift").click()
    expect(page.locator("summary .cause")).to_have_text(["transfer_fundsspend · Approved: night-shift"] * 2)
    page.locator(".notice.unfinished button").click()
    expect(page.locator(".story")).to_contain_text("It may have run.")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_works_on_a_phone_in_chinese(day_page, visit, scheme):
    page = visit(day_page, **PHONE, locale="zh-TW", color_scheme=scheme).page
    page.locator(".tile.deny").tap()
    expect(page.locator(".story .note")).to_contain_text("amount 超過上限 100000")
    assert sideways_overflow(page) <= 0
    assert faint_texts(page) == []
    page.get_by_role("button", name="English").tap()
    expect(page.locator(".story .note")).to_contain_text("amount is above the limit of 100000")
    assert sideways_overflow(page) <= 0


def test_hostile_markup_stays_text_and_nothing_is_loaded(tmp_path, visit):
    names = dict.fromkeys(["id", "principal", "session", "path", "policy", "proxy_error"], HOSTILE_MARKUP)
    finding = TOO_MUCH | dict.fromkeys(["tool", "rule", "message"], HOSTILE_MARKUP)
    log = [
        approved(1, HOSTILE_MARKUP, principal="__proto__"),
        denied(2, findings=[finding], calls=[call("constructor", "__proto__")], **names),
    ]
    url = audit_page(tmp_path, log)
    tab = visit(url, **PHONE)
    expect(tab.page.locator(".story .details dd").first).to_have_text(HOSTILE_MARKUP)
    expect(tab.page.locator("#by-principal code")).to_have_text([HOSTILE_MARKUP, "__proto__"])
    assert not holds_injected_markup(tab.page)
    assert sideways_overflow(tab.page) <= 0
    assert tab.requested == [url]


def test_a_long_log_has_exact_totals_and_keeps_its_rare_findings(tmp_path, visit):
    flood = [(redacted if at % 8 else allowed)(at, session=f"chat-{at}") for at in range(2, 24_002)]
    page = visit(audit_page(tmp_path, [denied(0), approved(1, "day-shift"), *flood])).page
    expect(page.locator(".tile b")).to_have_text(["3,001", "21,000", "0", "1", "0"])
    expect(page.locator("#dropped")).to_contain_text("The list has 20,000 of 24,002 requests")
    page.locator(".tile.deny").click()
    expect(page.locator(".story")).to_contain_text("req-0")
    page.locator(".tile.allow").click()
    expect(page.get_by_role("status")).to_have_text("1–25 of 2,001")
    page.locator("#by-decider .row").click()
    expect(page.locator(".story")).to_contain_text("req-1")
