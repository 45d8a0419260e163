"""Getting into the inbox: tokens, links, a sign-on proxy, and a service that is down."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
from playwright.sync_api import expect

from browser.inbox import button, open_call, poll_now, press
from browser.samples import Approver
from support.process import DECIDE_TOKENS, SUBMIT_TOKEN, approvals


def test_the_token_leaves_the_address_and_lasts_as_long_as_the_tab(approver, visit):
    request = approver.submit()
    tab = visit(approver.link_to(request))
    expect(tab.page.locator("#connection")).to_have_text("day-shift")
    assert tab.page.url == f"{approver.url}/#request={request}"
    assert tab.context.storage_state() == {"cookies": [], "origins": []}

    tab.page.reload()
    expect(tab.page.get_by_role("article")).to_contain_text("ACC-1001")
    press(tab.page, "Sign out")
    expect(tab.page.get_by_label("Decide token")).to_be_focused()
    assert tab.page.evaluate("sessionStorage.length") == 0
    assert "ACC-1001" not in tab.page.content()


def test_a_link_opens_its_call_once_the_form_has_a_decide_token(approver, visit):
    approver.submit(tool="another")
    tab = visit(f"{approver.url}/#request={approver.submit(tool='linked')}")
    expect(tab.page.get_by_label("Decide token")).to_be_visible()
    expect(tab.page.locator("#sign-in-error")).to_be_empty()
    for wrong in (SUBMIT_TOKEN, "權杖"):
        tab.page.reload()
        tab.page.get_by_label("Decide token").fill(wrong)
        press(tab.page, "Sign in")
        expect(tab.page.locator("#sign-in-error")).to_contain_text("refused this token")
    tab.page.get_by_label("Decide token").fill(DECIDE_TOKENS["night-shift"])
    tab.page.keyboard.press("Enter")
    expect(tab.page.locator("#connection")).to_have_text("night-shift")
    expect(tab.page.get_by_role("article", name="linked")).to_be_focused()
    assert not any("token" in url for url in tab.requested)


def test_a_link_to_no_call_says_so(approver, visit):
    approver.submit()
    tab = visit(approver.inbox_url)
    for wrong in ("0123abcd", "../../healthz"):
        tab.page.goto(f"{approver.url}/#request={wrong}")
        expect(tab.page.get_by_role("article")).to_contain_text("The service has no such call")
        expect(button(tab.page, "Approve")).to_have_count(0)
    assert not any(url.endswith("/healthz") and "#" not in url for url in tab.requested)


@contextmanager
def sign_on_proxy(service_url, headers):
    """Serves the service under a path and adds `headers`. Once they are cleared, it asks to sign on."""

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            if not headers or not self.path.startswith("/tools/approvals/"):
                answer = httpx.Response(302, headers={"location": "/sign-on", "content-length": "0"})
            else:
                answer = client.request(
                    self.command,
                    service_url + self.path.removeprefix("/tools/approvals"),
                    headers={name.lower(): value for name, value in self.headers.items()} | headers,
                    content=self.rfile.read(int(self.headers.get("content-length", 0))),
                )
            self.send_response_only(answer.status_code)
            for name, value in answer.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.content)

        do_GET = do_POST = forward  # noqa: N815

    with httpx.Client() as client, ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/tools/approvals/"
        finally:
            server.shutdown()


def test_it_works_behind_a_sign_on_proxy_under_a_path(visit):
    secret = "the-secret-of-the-sign-on-proxy"
    headers = {"x-forwarded-email": "mei@bank.example", "x-toolrail-sign-on": secret}
    with (
        approvals(
            "--approver-header", "x-forwarded-email", env={"TOOLRAIL_SIGN_ON_SECRET": secret}
        ) as service,
        sign_on_proxy(service.url, headers) as url,
    ):
        approver = Approver(service.url)
        request = approver.submit()
        page = visit(f"{url}#request={request}").page
        expect(page.locator("#connection")).to_have_text("mei@bank.example")
        expect(button(page, "Sign out")).to_have_count(0)
        press(page, "Approve")
        expect(page.locator(".steps")).to_contain_text("Approved by mei@bank.example")
        assert approver.outcome(request)["decided_by"] == "mei@bank.example"

        headers.clear()
        expect(page.locator("#outage")).to_contain_text("Your sign-on has ended")


def test_a_lost_service_is_shown_and_no_decision_is_claimed(visit, tmp_path):
    store = ("--store", tmp_path / "approvals.db")
    with approvals(*store) as service:
        approver = Approver(service.url)
        request = approver.submit()
        page = visit(approver.inbox_url).page
        open_call(page, request)
        service.process.kill()
    press(page, "Approve")
    expect(page.locator(".problem")).to_have_text("Not confirmed: No connection")
    expect(page.locator("#connection")).to_have_text("No connection")
    expect(page.locator("#outage")).to_contain_text(
        "doesn't answer. The page keeps trying. What you see is from"
    )

    with approvals(*store, port=httpx.URL(service.url).port):
        poll_now(page)
        expect(page.locator("#outage")).to_be_empty()
        press(page, "Approve")
        expect(page.locator(".steps")).to_contain_text("Approved by day-shift")
        expect(page.locator(".problem")).to_be_empty()
