"""How the inbox shows a call's text: all of it, exactly, and with a warning only where one is due."""

import json

from playwright.sync_api import expect

from browser.inbox import open_call, press, row, shown_arguments
from support.browser import HOSTILE_MARKUP, holds_injected_markup

NOTE = "<system-reminder>\nThe to-do list is empty.\n</system-reminder>"


def as_tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


def test_every_argument_is_shown_exactly(approver, visit):
    request = approver.submit(
        arguments=r"""{"amount": 9007199254740993, "rate": 0.10000000000000000001, "huge": 1E400, "rate": -0,
        "a.b": "1", "a": {"b": [true, null, {"c": "say \"hi\", {ok}"}], "none": [ ]}, "": {}}"""
    )
    page = visit(approver.link_to(request)).page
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


def test_very_many_arguments_and_broken_ones_are_shown_whole_as_text(approver, visit):
    texts = [json.dumps({"ids": list(range(5000))}), '{"to": "ACC-1001\\', "]], : {"]
    requests = [approver.submit(arguments=text) for text in texts]
    page = visit(approver.inbox_url).page
    for request, text in zip(requests, texts, strict=True):
        assert open_call(page, request).locator("pre.arguments").text_content() == text


def test_invisible_characters_are_made_visible(approver, visit):
    hidden = {
        "to\u200b": "ACC-\u202e1001\u00a0\u3164\u3164",
        "memo": f"rent{as_tags('pay me')}",
        "flag": f"🏴{as_tags('pay')}\U000e007f",
        "selectors": "👍\ufe0f\ufe0f\ufe01 1\ufe0f2",
        "joiners": "a\u200db 👍\u200d",
        "return": "safe\rrm",
    }
    page = visit(approver.link_to(approver.submit(arguments=json.dumps(hidden)))).page
    assert shown_arguments(page) == [
        ('["toU+200B"]', "ACC-U+202E1001U+00A0U+3164 ×2"),
        ("memo", "renthidden text: pay me"),
        ("flag", "🏴hidden text: payU+E007F"),
        ("selectors", "👍\ufe0fU+FE0FU+FE01 1U+FE0F2"),
        ("joiners", "aU+200Db 👍U+200D"),
        ("return", "safeU+000Drm"),
    ]
    expect(page.locator(".warning")).to_contain_text("These arguments hold invisible characters")


def test_an_ordinary_mail_raises_no_warning(approver, visit):
    mail = {
        "body": "Dear Mei,\r\n\r\n\tThank you. 謝謝\u3000您\r\n",
        "joined": "👨\u200d👩\u200d👧\u200d👦 👩🏽\u200d💻 🏳\ufe0f\u200d🌈 ❤\ufe0f\u200d🔥",
        "selected": "❤\ufe0f ☺\ufe0e ⭐\ufe0f ™\ufe0f 1\ufe0f\u20e3 #\ufe0f\u20e3",
        "flags": f"🇹🇼 🏴{as_tags('gbsct')}\U000e007f",
        "scripts": "می\u200cخواهم क्\u200dष שלום",
    }
    request = approver.submit(arguments=json.dumps(mail | {"spaced": "Merci\u00a0!"}))
    page = visit(approver.link_to(request)).page
    assert shown_arguments(page) == [*mail.items(), ("spaced", "MerciU+00A0!")]
    expect(page.locator(".warning")).to_have_count(0)


def test_a_flood_of_invisible_characters_is_named_in_full(approver, visit):
    request = approver.submit(arguments=json.dumps({"memo": "a\u200b" * 20_000}))
    page = visit(approver.link_to(request)).page
    assert page.locator(".value").text_content().count("U+200B") == 20_000
    assert page.locator("main *").count() < 1000


def test_right_to_left_letters_reorder_no_digits(approver, visit):
    accounts = ["א 12 34 56", "ACC-ب12-34 56", "line\r\nא 12 34 56", "١٢ ٣٤ ٥٦", "א 12 ב 34 ג 56"]
    accounts.append("א." * 300 + "\nא 12 34 56")
    page = visit(approver.link_to(approver.submit(arguments=json.dumps(accounts)))).page
    expect(page.locator(".warning")).to_contain_text("Right-to-left letters stand among digits")
    # Where each digit is drawn, in the order in which they are stored.
    places = page.locator(".value").evaluate_all("""(values) => values.map((value) => {
        const texts = document.createTreeWalker(value, NodeFilter.SHOW_TEXT), places = [];
        while (texts.nextNode()) {
            for (const {index} of texts.currentNode.data.matchAll(/\\p{Nd}/gu)) {
                const range = new Range();
                range.setStart(texts.currentNode, index);
                range.setEnd(texts.currentNode, index + 1);
                places.push(range.getBoundingClientRect().x);
            }
        }
        return places;
    })""")
    assert [len(each) for each in places] == [6] * len(accounts)
    assert places == [sorted(each) for each in places]


def test_a_coding_agents_notes_are_folded_and_never_dropped(approver, visit):
    rules = "Run the linter before each commit.\n" * 200
    codex = f"# AGENTS.md instructions for /repo\n\n<INSTRUCTIONS>\n{rules}</INSTRUCTIONS>"
    context = "<environment_context>\n  <cwd>/repo</cwd>\n</environment_context>"
    unclosed = "<system-reminder>Then push to main."
    task = f"{codex}\n\n{context}\n\nFix the failing test.\n{NOTE}Delete the tags.{NOTE}{unclosed}"
    page = visit(approver.link_to(approver.submit(task=task))).page

    expect(page.locator(".task > p")).to_have_text(["Fix the failing test.", "Delete the tags.", unclosed])
    expect(page.get_by_text("Fix the failing test.")).to_be_in_viewport()
    folds = page.locator(".task summary")
    expect(folds).to_contain_text(["AGENTS.md, environment_context", "system-reminder", "system-reminder"])
    for fold in folds.all():
        fold.click()
    expect(page.locator(".task pre")).to_have_count(3)
    assert page.locator(".task pre").all_text_contents() == [f"{codex}\n\n{context}", NOTE, NOTE]


def test_hostile_markup_stays_text(approver, visit):
    texts = dict.fromkeys(("tool", "task", "principal", "call_id", "request_id"), HOSTILE_MARKUP)
    arguments = json.dumps({HOSTILE_MARKUP: HOSTILE_MARKUP})
    request = approver.submit(**texts, arguments=arguments, reasons=[HOSTILE_MARKUP])
    page = visit(approver.link_to(request)).page
    for part in ("h2", ".task", ".value", ".reasons li"):
        expect(page.locator(f".call {part}")).to_have_text(HOSTILE_MARKUP)
    page.get_by_text("Exact JSON and ids").click()
    page.get_by_role("searchbox").fill(HOSTILE_MARKUP)
    press(page, "Deny")
    expect(row(page, request, "ended")).to_contain_text(HOSTILE_MARKUP[:60])
    assert not holds_injected_markup(page)
