"""The system's Chromium under Playwright, with tabs that note whatever a page shouldn't do."""

import os
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
DESKTOP = {"viewport": {"width": 1200, "height": 900}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}

HOSTILE_MARKUP = (
    "</script><script>window.injected = true</script><!--<script>"
    '"><img src="http://127.0.0.1:9/pixel" onerror="window.injected = true">'
    "<style>body{display:none}</style><a href='javascript:alert(1)'>{data}</a>&lt;"
)


@contextmanager
def chromium():
    """Playwright runs an event loop until this ends, so don't hold it across asyncio tests."""
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not program:
        raise FileNotFoundError("`chromium` is not on PATH: install it, or set CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


class Tab:
    """A page at `url`. `faults` lists script errors, CSP violations, dialogs and requests to elsewhere."""

    def __init__(self, browser, url, **options):
        self.faults = []
        self.requested = []
        self._origin = urlsplit(url)[:2]
        self.context = browser.new_context(**DESKTOP | {"locale": "en-US", "timezone_id": "UTC"} | options)
        self.context.route(lambda url: urlsplit(url)[:2] != self._origin, self._refuse)
        self.page = self.context.new_page()
        self.page.on("request", lambda request: self.requested.append(request.url))
        self.page.on("pageerror", lambda error: self.faults.append(f"script error: {error}"))
        self.page.on("dialog", self._dismiss)
        self.page.on("console", self._read_console)
        self.page.goto(url)

    def _refuse(self, route):
        self.faults.append(f"request to {route.request.url}")
        route.abort()

    def _dismiss(self, dialog):
        self.faults.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    def _read_console(self, message):
        if "Content Security Policy" in message.text or "Trusted" in message.text:
            self.faults.append(message.text)


def holds_injected_markup(page):
    """Whether any part of `HOSTILE_MARKUP` became an element or ran."""
    return page.evaluate("'injected' in window || !!document.querySelector('body :is(img, a, style)')")


def sideways_overflow(page):
    """How many pixels of the page lie beyond the screen's right edge."""
    return page.evaluate("document.documentElement.scrollWidth") - page.viewport_size["width"]


def faint_texts(page):
    """The visible texts whose contrast with what lies behind them is under WCAG's 4.5 to 1."""
    return page.evaluate("""() => {
        const paint = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
        const luminance = (colors) => {
            for (const color of colors) {
                paint.fillStyle = color;
                paint.fillRect(0, 0, 1, 1);
            }
            const linear = (part) => part <= 10 ? part / 3294 : (part / 269 + 0.0521) ** 2.4;
            const [red, green, blue] = [...paint.getImageData(0, 0, 1, 1).data].map(linear);
            return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
        };
        const behind = (node) =>
            node ? [...behind(node.parentElement), getComputedStyle(node).backgroundColor] : [];
        const hasText = (node) => [...node.childNodes].some((child) => child.data?.trim());
        const isFaint = (node) => {
            const back = luminance(behind(node)), front = luminance([getComputedStyle(node).color]);
            return Math.max(back / front, front / back) < 4.5;
        };
        const nodes = [...document.body.querySelectorAll("*")].filter((node) => node.checkVisibility());
        return nodes.filter(hasText).filter(isFaint).map((node) => node.textContent);
    }""")
