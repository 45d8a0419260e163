import pytest
from playwright.sync_api import expect

from browser.samples import Approver
from support.browser import Tab, chromium
from support.process import approvals

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a URL. The test fails if that page throws, breaks its CSP or asks another origin for anything."""
    tabs = []

    def visit(url, **options):
        tabs.append(Tab(browser, url, **options))
        return tabs[-1]

    yield visit
    for tab in tabs:
        tab.context.close()
    assert [fault for tab in tabs for fault in tab.faults] == []


@pytest.fixture
def approver():
    with approvals("--store", "memory") as service:
        yield Approver(service.url)
