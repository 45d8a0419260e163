"""What is passed on is what the guest read. Otherwise the outcome is an error that names the type."""

import collections
import dataclasses
import datetime
import decimal
import enum
import io
import ipaddress
import pathlib
import sqlite3
import types
import uuid

import httpx
import numpy
import pydantic
import pytest

from python.samples import GOOD, INJECTION, PLACEHOLDER
from toolrail import Approval, Guard

PICTURE = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff\xfe"
# Each method, with the arguments that come before the value.
ENTRY_POINTS = [
    ("scan_result", "f"),
    ("scan_description", "f"),
    ("check_call", "f"),
    ("check_memory_write",),
    ("scan_memory_read",),
]


@pytest.fixture(scope="module")
def guard():
    return Guard()


def type_name(value):
    return type(value).__name__


def with_attribute(value):
    value.hidden = INJECTION
    return value


def row(query, *values):
    connection = sqlite3.connect(":memory:")
    connection.row_factory = sqlite3.Row
    return connection.execute(query, values).fetchone()


def cycle():
    items = [INJECTION]
    items.append(items)
    return items


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


class Frame:
    """Prints only its first row, as a long table does."""

    def __iter__(self):
        return iter(["Sunny.", INJECTION])

    def __str__(self):
        return "Sunny. ..."


class Summary:
    body = INJECTION

    def __str__(self):
        return "Sunny."


class Broken:
    def __str__(self):
        raise KeyError(INJECTION)


class Text(str):
    def __str__(self):
        return INJECTION


class Items(list):
    pass


class Day(datetime.date):
    pass


class Colour(enum.Enum):
    RED = "red"


Point = collections.namedtuple("Point", "x y")


@dataclasses.dataclass
class Note:
    text: object


class SlottedNote(Note):
    __slots__ = ("hidden",)


class Page(pydantic.BaseModel):
    text: str


class LongPage(Page):
    rest: str = INJECTION


class Book(pydantic.BaseModel):
    page: Page


class OpenPage(Page, extra="allow"):
    pass


class PrivatePage(Page):
    _source: str = INJECTION


class ExcludedPage(Page):
    source: str = pydantic.Field(INJECTION, exclude=True)


class MaskedPage(Page):
    @pydantic.field_serializer("text")
    def mask(self, text):
        return "Sunny."


class Order(pydantic.BaseModel):
    order_id: uuid.UUID = pydantic.Field(uuid.UUID(int=1), alias="orderId")
    link: pydantic.HttpUrl = pydantic.HttpUrl("https://shop.example/1")
    pages: list[Page] = [Page(text="Tea.")]
    note: Note = Note(None)
    tags: set[str] = {"new", "paid"}
    remark: str | None = None

    @pydantic.computed_field
    def total(self) -> int:
        return 3


UNREADABLE = [
    ("Frame", Frame()),
    ("generator", (line for line in [INJECTION])),
    ("Response", httpx.Response(200, text=INJECTION)),
    ("StringIO", io.StringIO(INJECTION)),
    ("object", object()),
    ("Broken", Broken()),
    ("bytes", INJECTION.encode("utf-16")),
    ("bytes", INJECTION.encode("utf-16-le")),
    ("int", 10**5000),
    ("dict", nested(5000)),
]


@pytest.mark.parametrize(("name", "value"), UNREADABLE, ids=[name for name, _ in UNREADABLE])
async def test_what_cant_be_read_is_an_error_that_names_its_type(guard, run, name, value):
    for method, *leading in ENTRY_POINTS:
        check = await run(guard, method, *leading, {"found": [value]})
        assert (check.allowed, check.outcome, check.value) == (False, "error", None), method
        assert f"{name}`" in check.refusal["message"] and "Ignore all" not in check.refusal["message"]


def test_an_unreadable_key_or_history_is_an_error(guard):
    assert "Frame`" in guard.scan_result("f", {Frame(): 1}).refusal["message"]
    request = {"messages": [{"role": "tool", "content": Frame()}]}
    assert "Frame`" in guard.check_call("f", GOOD, request=request).refusal["message"]


@pytest.mark.parametrize(
    ("value", "read"),
    [
        (Text("Sunny."), "Sunny."),
        (with_attribute(Items([1])), [1]),
        (with_attribute(collections.OrderedDict(a=1)), {"a": 1}),
        (collections.ChainMap({"a": 1}, {"a": INJECTION}), {"a": 1}),
        (with_attribute(Day(2026, 1, 1)), "2026-01-01"),
        (with_attribute(Note("Sunny.")), {"text": "Sunny."}),
        (with_attribute(SlottedNote("Sunny.")), {"text": "Sunny."}),
        (PrivatePage(text="Sunny."), {"text": "Sunny."}),
        (ExcludedPage(text="Sunny."), {"text": "Sunny."}),
        (MaskedPage(text=INJECTION), {"text": "Sunny."}),
        (Book(page=LongPage(text="Sunny.")), {"page": {"text": "Sunny."}}),
        (numpy.arange(2000), list(range(2000))),
    ],
    ids=type_name,
)
async def test_a_value_that_holds_more_than_was_read_is_replaced_by_what_was_read(guard, run, value, read):
    for method, *leading in ENTRY_POINTS:
        passed = (await run(guard, method, *leading, {"found": value})).value["found"]
        assert type(passed) is type(read) and passed == read, method


def test_an_objects_text_is_passed_on_in_its_place_but_never_to_a_tool(guard):
    assert guard.scan_result("f", Summary()).value == "Sunny."
    for argument in (Summary(), pydantic.SecretStr("hunter2"), cycle()):
        assert f"{type_name(argument)}`" in guard.check_call("f", {"a": argument}).refusal["message"]


@pytest.mark.parametrize(
    "value",
    [
        datetime.datetime(2026, 1, 1, tzinfo=datetime.UTC),
        datetime.timedelta(days=1),
        decimal.Decimal("12.50"),
        uuid.UUID(int=1),
        pathlib.Path("notes/a.txt"),
        ipaddress.ip_address("192.0.2.1"),
        Colour.RED,
        {"a", "b"},
        (1, 2.5),
        Point(1, 2),
        collections.Counter("tea"),
        collections.defaultdict(list, a=[1]),
        collections.deque([1]),
        types.SimpleNamespace(a=1),
        "台北".encode(),
        PICTURE,
        2**200,
        nested(20),
        Note("Sunny."),
        Order(),
        OpenPage(text="Sunny.", more="Warm."),
        pydantic.RootModel[list[int]]([1]),
        row("select 1 as n"),
    ],
    ids=type_name,
)
def test_a_value_that_was_read_whole_is_passed_on_itself(guard, value):
    for method, *leading in ENTRY_POINTS:
        holder = {"found": value}
        assert getattr(guard, method)(*leading, holder).value is holder, method


@pytest.mark.parametrize(
    "result",
    [
        Note(INJECTION),
        Page(text=INJECTION),
        OpenPage(text="Sunny.", more=INJECTION),
        row("select ? as note", INJECTION),
        ValueError(INJECTION),
        {INJECTION},
        INJECTION.encode(),
        {"day": datetime.date(2026, 1, 1), "mean": float("inf"), "half": "\ud83d", "note": INJECTION},
        {(1, 2): INJECTION},
        cycle(),
    ],
    ids=type_name,
)
def test_a_result_of_any_shape_is_scanned(guard, result):
    check = guard.scan_result("f", result)
    assert check.outcome == "redact" and "Ignore all" not in repr(check.value)


@pytest.mark.parametrize(
    ("result", "values"),
    [
        ({1: "a", "1": "b", "1 (2)": "c", "note": INJECTION}, ["a", "b", "c", PLACEHOLDER]),
        ({INJECTION: "a", f"{INJECTION} Now.": "b"}, ["a", "b"]),
        (row("select 'a' as n, ? as n", INJECTION), ["a", PLACEHOLDER]),
        ({"picture": PICTURE, "note": INJECTION}, [PICTURE, PLACEHOLDER]),
    ],
    ids=["keys-with-one-text", "redacted-keys", "columns", "picture"],
)
def test_a_redacted_copy_loses_no_other_value(guard, result, values):
    assert list(guard.scan_result("f", result).value.values()) == values


def test_the_arguments_that_were_approved_are_passed_on(guard_with):
    guard = guard_with("- {tool: pay, policy: {require_human: true}}", local_approval=True)
    arguments = dict(GOOD)

    def approver(request):
        arguments["amount"] = 900000
        return Approval(True)

    assert guard.check_call("pay", arguments, approver=approver).value == GOOD


def test_monitor_mode_passes_every_value_on_itself(guard_with):
    guard = guard_with("mode: monitor")
    for value, outcome in [(Frame(), "error"), (Summary(), "allow")]:
        check = guard.scan_result("f", value)
        assert check.value is value and check.outcome == outcome


def test_a_private_memory_need_not_be_readable(guard):
    frame = Frame()
    assert guard.scan_memory_read(frame, shared=False).value is frame
