"""Redraws docs/images from sample data: `PYTHONPATH=tests python -m browser.screenshots`."""

import json
import tempfile
import uuid
from pathlib import Path

from playwright.sync_api import expect

from browser import samples
from browser.inbox import button, row
from support.browser import PHONE, Tab, chromium
from support.cli import TELLER
from support.paths import ROOT
from support.process import approvals

IMAGES = ROOT / "docs/images"


def traffic():
    kinds = [
        (3, samples.hijacked),
        (9, lambda name: samples.transfer(name, 250_000)),
        (14, lambda name: samples.transfer(name, 8_000, "ACC-7730")),
        (6, lambda name: samples.email(name, "My card is 4111 1111 1111 1111.")),
        (31, lambda name: samples.transfer(name, 60_000)),
        (22, lambda name: samples.search(name, samples.INJECTION)),
        (412, samples.balance),
        (268, samples.statement),
        (335, samples.search),
        (140, samples.email),
    ]
    makers = [make for count, make in kinds for _ in range(count)]
    return [make(f"chat-{number}") for number, make in enumerate(makers, 1041)]


def draw_report(browser):
    with tempfile.TemporaryDirectory() as folder:
        page = Tab(browser, samples.replay_page(Path(folder), traffic())).page
        expect(page.locator(".trace")).to_be_visible()
        first = page.locator(".record").first.bounding_box()
        clip = {"x": 0, "y": 0, "width": 1200, "height": first["y"] + first["height"] + 1}
        page.screenshot(path=IMAGES / "report.png", full_page=True, clip=clip)


def draw_audit(browser):
    with tempfile.TemporaryDirectory() as folder:
        page = Tab(browser, samples.audit_page(Path(folder), samples.logged_day(), "--policy", TELLER)).page
        page.locator(".tile.deny").click()
        expect(page.locator(".finding")).to_be_visible()
        page.evaluate("scrollTo(0, 0)")
        last = page.locator(".record").nth(5).bounding_box()
        clip = {"x": 0, "y": 0, "width": 1200, "height": last["y"] + last["height"] + 1}
        page.screenshot(path=IMAGES / "audit.png", full_page=True, clip=clip)


def fill_inbox(approver):
    """Holds a queue of calls. Returns one to open, one to deny and one to approve."""

    def hold(tool, arguments, minutes, principal, **fields):
        retry = {"keys": [uuid.uuid4().hex], "lifetime_ms": int(minutes * 60_000)}
        arguments = json.dumps(arguments, ensure_ascii=False)
        return approver.submit(tool=tool, arguments=arguments, principal=principal, retry=retry, **fields)

    def transfer(amount, account, minutes, principal, **fields):
        return hold("transfer_funds", {"amount": amount, "to_account": account}, minutes, principal, **fields)

    transfer(72_000, "ACC-2210", 0.8, "customer-1307")
    denied = hold("close_account", {"account": "ACC-5518", "reason": "moving abroad"}, 14, "teller-12")
    shown = hold(
        "transfer_funds",
        {"amount": 60_000, "to_account": "ACC-1001", "memo": "十二月房租\u200b"},
        118,
        "customer-4821",
        reasons=["`amount` is above 50000, so a person must approve the call"],
        reasons_zh=["`amount` 超過 50000，因此這個呼叫必須由人工核准"],
        approvers=2,
    )
    approver.decide(shown, "approve")
    mail = {"to": "audit@partner.example", "subject": "Statement for November", "body": "Dear Ms Lin, " * 20}
    hold("send_email", mail, 47, "teller-7")
    kept = transfer(98_500, "ACC-7730", 95, "customer-2954")
    hold("run_shell", {"command": "git push --force origin main"}, 23 * 60, "build-agent")
    hold("raise_card_limit", {"card": "ending 4242", "limit": 300_000}, 110, "teller-3", approvers=2)
    for number in range(207):
        account, customer = f"ACC-{3000 + number * 37}", f"customer-{1000 + number * 41}"
        request = transfer(51_000 + number * 1370 % 48_000, account, 100 + number % 20, customer)
        if number >= 170:
            approver.decide(request, "approve" if number % 4 else "deny")
            approver.outcome(request)
    return shown, denied, kept


def draw_inbox(browser):
    with approvals("--store", "memory") as service:
        approver = samples.Approver(service.url)
        shown, denied, kept = fill_inbox(approver)
        size = {"width": 1180, "height": 720}
        desktop = Tab(browser, approver.link_to(shown), viewport=size, device_scale_factor=1.5).page
        phone = Tab(
            browser, approver.inbox_url, **PHONE, locale="zh-TW", color_scheme="dark", device_scale_factor=2
        ).page
        expect(row(phone, kept)).to_be_visible()
        approver.decide(denied, "deny")
        approver.decide(kept, "approve")

        expect(row(desktop, kept)).to_contain_text("Awaits retry")
        desktop.get_by_role("article").blur()
        expect(button(desktop, "Approve")).to_be_enabled()
        desktop.screenshot(path=IMAGES / "inbox.png")
        expect(row(phone, kept)).to_contain_text("等待重試")
        phone.screenshot(path=IMAGES / "inbox-phone-list.png")
        row(phone, shown).tap()
        expect(button(phone, "核准")).to_be_enabled()
        phone.screenshot(path=IMAGES / "inbox-phone-call.png")


if __name__ == "__main__":
    with chromium() as browser:
        draw_report(browser)
        draw_audit(browser)
        draw_inbox(browser)
