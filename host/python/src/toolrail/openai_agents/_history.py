"""Decides who wrote each item that a model is about to read, and scans those that nothing has scanned."""

import json
import re
import secrets
from typing import Any

from agents.handoffs import get_conversation_history_wrappers
from agents.tool_context import ToolContext

from .._adapters import digest
from .._conversation import Conversation, Json
from . import _calls, _items
from ._internals import Running
from ._run import SESSION, Run

_ADDED = "added_message"
_STAND_IN = re.compile(r"MASKED_[A-Z0-9_]+")
_HANDED_OFF = "handed off"


async def read_input(run: Run, running: Running | None) -> None:
    """Takes in the run's input as the app gave it, before any filter has changed it."""
    items = [_items.plain(item) for item in run.context.turn_input]
    mark, given = run.mark("input"), digest([_items.key(item) for item in items])
    before = run.marks.get(mark)
    is_under_way = before is not None and running is not None and running.has_responses
    if before == _HANDED_OFF or (is_under_way and before != given):
        _note_rewritten(run, items)
    elif before != given:
        if not run.parent:
            run.begin()
        # The prompt of a sub-agent is a model's words, even if its caller is not protected.
        has_unseen_caller = isinstance(run.context, ToolContext) and not run.parent
        if has_unseen_caller or not running or not _recall_chain(run, running):
            run.add_gap()
        await _read_history(run, items, is_users=not run.parent and not has_unseen_caller)
        if "session" in run.guard.description["reads"] and not run.parent:
            _name_session(run, running)
    run.marks[mark] = given


def note_handoff(run: Run) -> None:
    run.marks[run.mark("input")] = _HANDED_OFF


async def check_request(run: Run, request: list[Any], later_input: list[Any]) -> list[tuple[int, Any]]:
    """Returns each item that must take the place of one in `request`, with its position."""
    items = [_items.plain(item) for item in request]
    keys = [_items.key(item) for item in items]
    users = {_items.key(_items.plain(item)) for item in later_input}
    seen = _seen(run)
    is_shortened = not seen <= set(keys)
    calls: dict[str, Json] = {}
    for item, key in zip(items, keys, strict=True):
        if key in seen:
            continue
        if _items.is_output(item) and run.mark("made", item.get("call_id")) in run.marks:
            _calls.note_output(run, item["call_id"], key)
        elif item.get("role") == "user" and key not in users:
            await _read_added(run, item, is_summary=is_shortened)
        else:
            await _read_item(run, item, calls, is_users=not run.parent)
        _see(run, key)

    read = [_items.texts(item) for item in items]
    scanned = [
        json.loads(run.marks.get(f"shown {key}", "null")) or old for key, old in zip(keys, read, strict=True)
    ]
    masked = iter(await _mask_all(run, [text for texts in scanned for text in texts]))
    shown = [[next(masked) for _ in texts] for texts in scanned]
    changed = [position for position, texts in enumerate(read) if texts != shown[position]]
    return [(position, _items.with_texts(items[position], shown[position])) for position in changed]


def note_response(run: Run, output: list[Any]) -> None:
    items = [_items.plain(item) for item in output]
    if items:
        _remember_rewritten(run, _items.key(items[0]))
    for item in items:
        _see(run, _items.key(item))
        if _items.is_call(item):
            run.marks[run.mark("made", item.get("call_id"))] = _items.call_key(item)
        elif "role" in item:
            _add_said(run, item)


def remember_chain(run: Run, response_id: str | None, conversation_id: str | None) -> None:
    """For a later run whose history the provider keeps."""
    for kind, name in (("response", response_id), ("conversation", conversation_id)):
        if name and not run.parent:
            run.remember(run.entries(), kind, name)


def _recall_chain(run: Run, running: Running) -> bool:
    """Whether all that the provider will add to the request is known."""
    for kind, name in (("response", running.previous_response_id), ("conversation", running.conversation_id)):
        if name:
            return run.resume(kind, name)
    return True


def _name_session(run: Run, running: Running | None) -> None:
    """A history that has no name keeps the one that came with its remembered results."""
    if name := running and (running.session_id or running.conversation_id):
        run.marks[SESSION] = name
    run.marks.setdefault(SESSION, secrets.token_hex(16))


async def _read_history(run: Run, items: list[Json], *, is_users: bool) -> None:
    keys = [_items.key(item) for item in items]
    calls: dict[str, Json] = {}
    for position, (item, key) in enumerate(zip(items, keys, strict=True)):
        if "role" in item and run.recall("rewritten", key) is not None:
            await _read_rewritten(run, item, keys[position + 1 :])
        else:
            await _read_item(run, item, calls, is_users=is_users)
        _see(run, key)


async def _read_item(run: Run, item: Json, calls: dict[str, Json], *, is_users: bool) -> None:
    facts = Conversation()
    if _items.is_call(item):
        calls[item.get("call_id", "")] = item
    elif _items.is_output(item):
        await _read_output(run, item, calls.get(item.get("call_id", ""), {}))
    elif item.get("role") == "user" and is_users:
        facts.add_user("\n".join(_items.texts(item)))
    elif "role" in item:
        # A system message in the input may hold recalled memory, so it vouches for nothing.
        _add_said(run, item)
        is_nested_history = get_conversation_history_wrappers()[0] in "".join(_items.texts(item))
        if is_nested_history and run.mark("rewritten") not in run.marks:
            facts.add_gap()
    elif item.get("type") in (None, "item_reference", "compaction"):
        facts.add_gap()
    elif item["type"].endswith("_call") and item["type"] != "tool_search_call":
        facts.add_provider_tool(item["type"].removesuffix("_call"))
    if "role" in item:
        for kind in _items.attachments(item):
            facts.add_outside_text(kind, "")
            run.skip("attachment", kind)
    if facts.items or facts.tools:
        run.add(facts)


async def _read_output(run: Run, item: Json, call: Json) -> None:
    """An earlier run's result. It is scanned as it stands, unless this process did so under this policy."""
    call_id, keys = item.get("call_id", ""), (_items.call_key(call), _items.key(item))
    tool = call.get("name") or call.get("type", "").removesuffix("_call")
    if run.resume(*keys):
        if run.recall("scanned", run.guard._digest, *keys) is None:
            await _scan(run, tool, item, call_id)
        return
    facts = Conversation()
    if call:
        facts.add_call(call_id, tool, call.get("arguments", "{}"))
    facts.add_result(call_id, tool, _items.as_result(_items.texts(item)))
    await _scan(run, tool, item, call_id)
    run.add(facts, call_id=call_id)


async def _read_added(run: Run, item: Json, *, is_summary: bool) -> None:
    """A filter's message may sum up the conversation, or bring in text from anywhere."""
    await _scan(run, _ADDED, item)
    text = "\n".join(_items.texts(item))
    facts = Conversation()
    # A summary repeats the stand-ins of the results that it replaced. That must not make forgeries of them.
    facts.add_outside_text(_ADDED, _STAND_IN.sub("", text) if is_summary else text)
    run.add(facts)


def _add_said(run: Run, item: Json) -> None:
    facts = Conversation()
    facts.add_said("\n".join(_items.texts(item)))
    run.add(facts)


async def _scan(run: Run, tool: str, item: Json, call_id: str = "") -> None:
    texts = _items.texts(item)
    shown = await _calls.scan(run, tool, _items.as_result(texts), call_id=call_id)
    if (new := _items.from_result(shown, len(texts))) != texts:
        run.marks[f"shown {_items.key(item)}"] = json.dumps(new)


def _note_rewritten(run: Run, items: list[Json]) -> None:
    """What a hand-off's filter puts into the input is in `to_input_list()` too, so later runs get it."""
    seen = _seen(run)
    new = [key for item in items if "role" in item and (key := _items.key(item)) not in seen]
    run.marks[run.mark("rewritten")] = " ".join(new)


def _remember_rewritten(run: Run, reply: str) -> None:
    """The reply is a part of the key, so that nobody gets a conversation by typing its summary."""
    for key in run.marks.pop(run.mark("rewritten"), "").split():
        run.remember([], "rewritten", key)
        entries = [] if run.parent else run.entries()
        known = run.recall("rewritten", key, reply)
        # Where two conversations have the same summary and reply, neither may get the other's record.
        is_ambiguous = known is not None and known != entries
        run.remember([] if is_ambiguous else entries, "rewritten", key, reply)


async def _read_rewritten(run: Run, item: Json, later: list[str]) -> None:
    key = _items.key(item)
    if not any(
        run.recall("rewritten", key, reply) and run.resume("rewritten", key, reply) for reply in later
    ):
        run.add_gap()
    if item["role"] == "user":
        await _read_added(run, item, is_summary=True)


def _see(run: Run, key: str) -> None:
    run.marks[run.mark("seen") + key] = ""


def _seen(run: Run) -> set[str]:
    start = run.mark("seen")
    return {mark.removeprefix(start) for mark in list(run.marks) if mark.startswith(start)}


async def _mask_all(run: Run, texts: list[str]) -> list[str]:
    """One check for all, since each check reads the whole conversation."""
    if not run.has_masks or not texts:
        return texts
    separator = "\n\x1e\x1f\x1e\n"
    masked = (await run.mask(separator.join(texts))).split(separator)
    return masked if len(masked) == len(texts) else [await run.mask(text) for text in texts]
