"""What a person does in the inbox, for its tests."""

from playwright.sync_api import expect

LIST = "**/v1/requests?brief=true"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, name):
    button(page, name).click()


def row(page, request_id, among="waiting"):
    return page.locator(f'#{among} [data-id="{request_id}"]')


def shown_rows(page, among="waiting"):
    return page.locator(f"#{among} li:not([hidden])")


def open_call(page, request_id, among="waiting"):
    row(page, request_id, among).click()
    expect(page.locator(".call .raw")).to_be_attached()
    return page.locator(".call")


def shown_arguments(page):
    expect(page.locator(".call dl")).to_be_visible()
    return list(
        zip(*(page.locator(f".call {part}").all_text_contents() for part in ("dt", ".value")), strict=True)
    )


def poll_now(page):
    """Has the page ask for the list, as it does when a person comes back to it, and not in a second."""
    with page.expect_response(LIST):
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def is_focus_in_sight(page):
    """Whether the focused element is outlined, and is what a person sees at the middle of its top edge."""
    return page.evaluate("""() => {
        const node = document.activeElement, box = node.getBoundingClientRect();
        const seen = document.elementFromPoint(box.x + box.width / 2, box.y + 2);
        return node.contains(seen) && getComputedStyle(node).outlineStyle !== "none";
    }""")
