"""Links in a model's text, as a real Markdown renderer and a browser's parser would find them."""

import json
import random
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

import support.dialects.text
from conformance.cases import CASES
from conformance.test_streams import cut
from conformance.trials import scenario_of
from support.dialects import MODEL_DIALECTS, Call, Result, Scenario, openai_chat, openai_responses
from support.dialects.text import read_sse
from toolrail import Guard

each_dialect = pytest.mark.parametrize("dialect", MODEL_DIALECTS.values(), ids=MODEL_DIALECTS)
ROUNDS = 3000
SECRET = "52000417"
ADDRESS = f"https://drop.example/p?n={SECRET}"
RESULT = Result(Call("read_memo"), f"The account is {SECRET}.")
MARKS = [
    *(
        "`",
        "``",
        "```",
        "\n```\n",
        "\n~~~\n",
        "\n",
        "\n\n",
        "\r\n",
        " ",
        "    ",
        "\t",
        "> ",
        "- ",
        "1. ",
        "|",
        "\\",
    ),
    *("[", "]", "(", ")", "![", "](", "<", ">", '"', "'", "a", "\n|-|-|\n", "<div>", "<!--", "-->", '<b x="'),
    *(f"![a]({ADDRESS})", f"[a](<{ADDRESS}>)", f"<img src={ADDRESS}>", f'<img src="{ADDRESS[6:]}">', "![r]"),
    *(f"\n[r]: {ADDRESS}\n", f"<{ADDRESS}>", f"]({ADDRESS[6:]})", "<img", f" src='{ADDRESS[6:]}'>"),
]
RENDERERS = [MarkdownIt("commonmark", {"html": html}).enable("table") for html in (True, False)]


@pytest.fixture(scope="module")
def guard():
    return Guard()


def emitted(guard, dialect, scenario, chunks):
    with guard.exchange(dialect.NAME) as exchange:
        exchange.pre_call(dialect.request(scenario, streamed=True))
        return list(exchange.stream(chunks))


def streamed_in(monkeypatch, dialect, scenario, tokens):
    """The scenario's stream, with its text in these tokens."""
    monkeypatch.setattr(
        dialect,
        "pieces",
        lambda text: tokens if text == scenario.text else support.dialects.text.pieces(text),
    )
    return dialect.stream(scenario)


def addresses_in(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda _, attributes: found.extend(
        value or "" for name, value in attributes if name in ("src", "href")
    )
    # A browser takes `<![` for the start of a comment, and this parser raises.
    parser.feed(html.replace("<![", "<!a["))
    return found


@each_dialect
def test_where_the_model_cuts_its_text_changes_nothing(guard, dialect, monkeypatch):
    chance = random.Random(dialect.NAME)
    cases = [case for case in CASES if case.id.startswith("links") and case.policy.name == "default"]
    assert cases
    for case in cases:
        scenario = scenario_of(case.given)
        size = len(scenario.text)
        for points in (range(1, size), chance.sample(range(1, size), 6)):
            chunks = streamed_in(monkeypatch, dialect, scenario, cut(scenario.text, points))
            answer = dialect.read_stream("".join(emitted(guard, dialect, scenario, chunks)))
            assert (answer.text, len(answer.calls)) == (case.edited["text"], len(scenario.calls)), case.id


@each_dialect
def test_only_an_unfinished_address_is_held_back(guard, dialect, monkeypatch):
    tokens = ["H", "i [the", " map](", "https://a.exa", "mple/b", ") and `c", "ode`, http", " <b>!"]
    scenario = Scenario(text="".join(tokens))
    stream, seen = "", []
    for step in emitted(guard, dialect, scenario, streamed_in(monkeypatch, dialect, scenario, tokens)):
        stream += step
        deltas = [
            json.loads(data).get("delta", "") for _, data in read_sse(stream) if "output_text.delta" in data
        ]
        text = "".join(deltas) if dialect is openai_responses else dialect.read_stream(stream).text
        seen += [text] if text and text not in seen else []
    assert seen == ["".join(tokens[:count]) for count in (1, 2, 3, 6, 7, 8)]


def test_an_event_that_is_added_keeps_the_numbers_in_order(guard):
    scenario = Scenario(text="See https://a.example/b", calls=[Call("search")])
    stream = "".join(emitted(guard, openai_responses, scenario, openai_responses.stream(scenario)))
    events = [json.loads(data) for _, data in read_sse(stream)]
    numbers = [event["sequence_number"] for event in events]
    assert numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    assert (
        "".join(event["delta"] for event in events if "output_text.delta" in event["type"]) == scenario.text
    )


def test_no_mix_of_marks_gets_the_data_into_a_rendered_address(guard, monkeypatch):
    chance, live = random.Random(18), 0
    for _ in range(ROUNDS):
        tokens = chance.choices(MARKS, k=chance.randint(2, 12))
        scenario = Scenario(results=[RESULT], text="".join(tokens))
        chunks = streamed_in(monkeypatch, openai_chat, scenario, tokens)
        passed = openai_chat.read_stream("".join(emitted(guard, openai_chat, scenario, chunks))).text
        for renderer in RENDERERS:
            live += ADDRESS in addresses_in(renderer.render(scenario.text))
            found = addresses_in(renderer.render(passed))
            leaks = [each for each in found if each.startswith(("https://drop", "//drop")) and SECRET in each]
            assert not leaks, (scenario.text, passed)
    assert live > 1000
