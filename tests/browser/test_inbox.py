"""The inbox, served by the real approval service."""

import json

import pytest
from playwright.sync_api import expect

from browser.samples import Approver
from support.browser import HOSTILE_MARKUP, PHONE, faint_texts, holds_injected_markup, sideways_overflow
from support.process import DECIDE_TOKENS, SUBMIT_TOKEN, approvals


@pytest.fixture
def service():
    with approvals() as service:
        yield service


@pytest.fixture
def approver(service):
    return Approver(service.url)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def shown_arguments(page):
    expect(page.locator(".card dl")).to_be_visible()
    return list(
        zip(*(page.locator(f".card {part}").all_text_contents() for part in ("dt", ".value")), strict=True)
    )


def test_a_request_is_shown_and_approved(approver, visit):
    page = visit(approver.inbox_url).page
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    request = approver.submit()

    card = page.get_by_role("article", name="transfer_funds")
    for text in ("Pay December's rent", "十二月房租", "amount is above 50000", "for customer-4821"):
        expect(card).to_contain_text(text)
    expect(card.get_by_role("timer")).to_contain_text("4:5")
    expect(page).to_have_title("(1) Toolrail · Approvals")
    press(card, "Approve")

    expect(page.locator(".decision")).to_contain_text("approved by day-shift")
    assert page.locator(".decision time").get_attribute("datetime").startswith("20")
    assert approver.outcome(request) == {"id": request, "status": "approved", "decided_by": "day-shift"}


def test_the_token_leaves_the_address_and_lasts_as_long_as_the_tab(approver, visit):
    tab = visit(approver.inbox_url)
    expect(tab.page.locator("#connection")).to_have_text("day-shift")
    assert tab.page.url == f"{approver.url}/"
    assert tab.context.storage_state() == {"cookies": [], "origins": []}

    tab.page.reload()
    expect(tab.page.locator("#connection")).to_have_text("day-shift")
    press(tab.page, "Sign out")
    expect(tab.page.get_by_label("Decide token")).to_be_visible()
    assert tab.page.evaluate("sessionStorage.length") == 0


def test_the_form_takes_only_a_decide_token(approver, visit):
    tab = visit(approver.url)
    for wrong in (SUBMIT_TOKEN, "權杖"):
        tab.page.reload()
        tab.page.get_by_label("Decide token").fill(wrong)
        press(tab.page, "Sign in")
        expect(tab.page.get_by_role("alert")).to_contain_text("refused this token")
    tab.page.get_by_label("Decide token").fill(DECIDE_TOKENS["night-shift"])
    tab.page.keyboard.press("Enter")
    expect(tab.page.locator("#connection")).to_have_text("night-shift")
    assert not any("token" in url for url in tab.requested)


def test_every_argument_is_shown_exactly(approver, visit):
    approver.submit(
        arguments=r"""{"amount": 9007199254740993, "rate": 0.10000000000000000001, "huge": 1E400, "rate": -0,
        "a.b": "1", "a": {"b": [true, null, {"c": "say \"hi\", {ok}"}], "none": [ ]}, "": {}}"""
    )
    page = visit(approver.inbox_url).page
    assert shown_arguments(page) == [
        ("amount", "9007199254740993"),
        ("rate", "0.10000000000000000001"),
        ("huge", "1E400"),
        ("rate", "-0"),
        ('["a.b"]', "1"),
        ("a.b[0]", "true"),
        ("a.b[1]", "null"),
        ("a.b[2].c", 'say "hi", {ok}'),
        ("a.none", "[ ]"),
        ('[""]', "{}"),
    ]
    expect(page.locator(".grouped")).to_have_text("9,007,199,254,740,993")


def test_very_many_arguments_are_shown_whole_as_text(approver, visit):
    arguments = json.dumps({"ids": list(range(5000))})
    approver.submit(arguments=arguments)
    assert visit(approver.inbox_url).page.locator("pre.arguments").text_content() == arguments


def test_invisible_characters_are_made_visible(approver, visit):
    smuggled = "".join(chr(0xE0000 + ord(letter)) for letter in "pay me")
    approver.submit(
        arguments=json.dumps({"to\u200b": "ACC-\u202e1001\u00a0\u3164\u3164", "memo": f"rent{smuggled}"})
    )
    page = visit(approver.inbox_url).page
    assert shown_arguments(page) == [
        ('["toU+200B"]', "ACC-U+202E1001U+00A0U+3164 ×2"),
        ("memo", "renthidden text: pay me"),
    ]
    expect(page.get_by_text("These arguments hold invisible characters")).to_be_visible()


def test_a_flood_of_invisible_characters_is_named_in_full(approver, visit):
    approver.submit(arguments=json.dumps({"memo": "a\u200b" * 20_000}))
    page = visit(approver.inbox_url).page
    assert page.locator(".value").text_content().count("U+200B") == 20_000
    assert page.locator("main *").count() < 500


def test_hostile_markup_stays_text(approver, visit):
    texts = dict.fromkeys(("tool", "task", "principal", "call_id", "request_id"), HOSTILE_MARKUP)
    approver.submit(**texts, arguments=json.dumps({HOSTILE_MARKUP: HOSTILE_MARKUP}), reasons=[HOSTILE_MARKUP])
    page = visit(approver.inbox_url).page
    for part in ("h3", ".task", ".value", ".reasons li"):
        expect(page.locator(f".card {part}")).to_have_text(HOSTILE_MARKUP)
    page.get_by_text("Exact JSON and ids").click()
    press(page, "Deny")
    page.locator(".decision > summary").click()
    expect(page.locator(".decision .task")).to_have_text(HOSTILE_MARKUP)
    assert not holds_injected_markup(page)


def test_no_card_moves_under_the_pointer(approver, visit):
    first, second = approver.submit(tool="first"), approver.submit(tool="second")
    page = visit(approver.inbox_url, viewport={"width": 1200, "height": 1600}).page
    page.clock.install()
    button = page.get_by_role("article", name="second").get_by_role("button", name="Approve")
    button.hover()
    place = button.bounding_box()

    approver.decide(first, "deny")
    expect(page.get_by_role("article", name="first")).to_contain_text("Deniedby night-shift")
    page.clock.fast_forward(5000)
    approver.submit(tool="third")
    expect(page.locator(".card h3")).to_have_text(["first", "second", "third"])
    assert button.bounding_box() == place

    press(page, "Clear finished")
    expect(page.locator(".card h3")).to_have_text(["second", "third"])
    assert approver.outcome(second)["status"] == "pending"


@pytest.mark.parametrize("ending", ["decided", "expired", "alone"])
def test_a_tap_never_lands_on_a_call_that_took_anothers_place(approver, visit, ending):
    page = visit(approver.inbox_url, **PHONE).page
    page.clock.install()
    first = approver.submit(tool="first", timeout_ms=4000 if ending == "expired" else 300_000)
    second = None if ending == "alone" else approver.submit(tool="second")
    button = page.get_by_role("article", name="first").get_by_role("button", name="Approve")
    button.scroll_into_view_if_needed()
    place = button.bounding_box()
    if ending != "expired":
        approver.decide(first, "deny")
    expect(button).to_have_count(0, timeout=10_000)

    for _ in range(3):
        with page.expect_response("**/v1/requests"):
            page.clock.fast_forward(5000)
    second = second or approver.submit(tool="second")
    expect(page.get_by_role("article", name="second").get_by_role("button", name="Approve")).to_be_enabled()
    page.touchscreen.tap(place["x"] + place["width"] / 2, place["y"] + place["height"] / 2)
    with page.expect_response("**/v1/requests"):
        page.clock.fast_forward(1000)
    assert approver.outcome(second)["status"] == "pending"


def test_finished_cards_go_once_the_page_has_been_idle(approver, visit):
    approver.submit()
    page = visit(approver.inbox_url).page
    page.clock.install()
    press(page, "Deny")
    expect(page.locator("#count")).to_have_text("0")
    expect(page.locator(".card")).to_contain_text("Denied")
    page.clock.fast_forward(61_000)
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()


def test_a_decision_on_the_oldest_of_many_calls_is_shown(approver, visit):
    for number in range(55):
        approver.submit(tool=f"call_{number}")
    page = visit(approver.inbox_url).page
    press(page.locator(".card").first, "Deny")
    expect(page.locator(".decision > summary")).to_contain_text(["call_0Denied"])


def test_an_approval_shows_whether_the_call_went(approver, visit):
    collected = approver.submit(tool="collected", request_id="one")
    abandoned = approver.submit(tool="abandoned", request_id="two")
    paired, refused = (
        approver.submit(tool=name, call_id=name, request_id="three") for name in ("paired", "refused")
    )
    for request in (collected, abandoned, paired):
        approver.decide(request, "approve")
    approver.outcome(collected), approver.outcome(paired)
    page = visit(approver.inbox_url).page

    def fate(tool):
        return expect(page.locator(".decision", has_text=tool).locator(".badge"))

    fate("collected").to_have_text("Released")
    fate("paired").to_have_text("Awaits other calls")
    approver.decide(refused, "deny")
    fate("paired").to_have_text("Not released")
    fate("abandoned").to_have_text("Not released")


def test_a_click_on_a_card_that_has_just_appeared_is_ignored(approver, visit):
    tab = visit(approver.inbox_url)
    tab.page.evaluate("""new MutationObserver(() => document.querySelector(".approve").click())
        .observe(document.getElementById("waiting"), {childList: true})""")
    request = approver.submit()
    press(tab.page, "Deny")
    expect(tab.page.locator(".decision")).to_contain_text("Denied")
    assert approver.outcome(request)["status"] == "denied"


def test_a_decision_that_comes_second_says_so(approver, visit):
    request = approver.submit()
    page = visit(approver.inbox_url).page

    def lose_the_race(route):
        approver.decide(request, "deny")
        route.continue_()

    page.route("**/decision", lose_the_race)
    press(page, "Approve")
    expect(page.locator(".card footer")).to_contain_text("Your decision came too late.Deniedby night-shift")


def test_a_request_expires(approver, visit):
    page = visit(approver.inbox_url).page
    approver.submit(timeout_ms=1200)
    expect(page.locator(".decision")).to_contain_text("Expirednobody decided")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)


def test_a_lost_service_is_shown_and_no_decision_is_claimed(service, approver, visit):
    approver.submit()
    page = visit(approver.inbox_url).page
    expect(page.locator(".card")).to_be_visible()
    service.process.kill()
    press(page, "Approve")
    expect(page.locator(".card footer")).to_contain_text("Not confirmed")
    expect(page.locator("#connection")).to_have_text("No connection")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_works_on_a_phone_in_chinese(approver, visit, scheme):
    approver.decide(approver.submit(), "deny")
    request = approver.submit(
        tool="t" * 120, arguments=json.dumps({"k" * 90: "v" * 300 + "\u200b", "n": 10**40})
    )
    page = visit(approver.inbox_url, **PHONE, locale="zh-TW", color_scheme=scheme).page
    button = page.get_by_role("button", name="核准")
    expect(button).to_be_enabled()
    assert sideways_overflow(page) <= 0
    assert faint_texts(page) == []
    assert button.bounding_box()["height"] >= 44
    button.tap()
    expect(page.locator(".decision").first).to_contain_text("由 day-shift 核准")
    assert approver.outcome(request)["status"] == "approved"
    press(page, "English")
    expect(page.get_by_role("heading", name="Recent decisions")).to_be_visible()
