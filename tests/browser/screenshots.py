"""Redraws docs/images from sample data: `PYTHONPATH=tests python -m browser.screenshots`."""

import tempfile
from pathlib import Path

from playwright.sync_api import expect

from browser import samples
from support.browser import Tab, chromium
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


def draw_inbox(browser):
    with approvals() as service:
        approver = samples.Approver(service.url)
        approver.submit(tool="close_account", timeout_ms=1)
        approver.decide(first := approver.submit(), "approve")
        approver.decide(approver.submit(tool="send_email"), "deny")
        approver.decide(second := approver.submit(), "approve", "day-shift")
        approver.outcome(first)
        approver.outcome(second)
        approver.submit(
            arguments='{"amount": 60000, "to_account": "ACC-1001", "memo": "十二月房租\u200b"}',
            reasons=[
                "`amount` is above 50000, so a person must approve the call",
                "the judge allowed it: the amount and the account are those that the user gave",
            ],
        )
        page = Tab(
            browser, approver.inbox_url, viewport={"width": 1120, "height": 620}, device_scale_factor=1.5
        ).page
        expect(page.get_by_role("button", name="Approve")).to_be_enabled()
        page.screenshot(path=IMAGES / "inbox.png")


if __name__ == "__main__":
    with chromium() as browser:
        draw_report(browser)
        draw_audit(browser)
        draw_inbox(browser)
