"""Decides who wrote each message, and checks those that no hook has seen yet."""

from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage

from .._conversation import Conversation
from . import _content
from ._ledger import Entry, Message, as_shown, carried_by, entry_for, key_of
from ._run import Run

# An app that keeps only roles and texts loses the summary's `lc_source`.
_SUMMARY_OPENING = "Here is a summary of the conversation to date:"


def admit(
    run: Run,
    messages: Sequence[Message],
    *,
    is_input: Callable[[BaseMessage], bool] = lambda _: False,
    can_edit: bool = True,
) -> list[Message]:
    """Brings the ledger up to date, and gives the messages as the model may read them.

    `is_input` tells what the app sent from what a middleware added.
    """
    ledger, keys = run.ledger, [key_of(message) for message in messages]
    carried = carried_by(messages)
    by_key = {key: entry for entry in carried for key in entry.keys}
    present = set(keys)
    gone = [entry for entry in carried if present.isdisjoint(entry.keys)]
    gone.sort(key=lambda entry: entry.position, reverse=True)
    noted_ids = {entry.message_id for entry in carried if entry.message_id}
    calls: dict[str | None, ToolCall] = {}

    for previous, message, key in zip([None, *messages], messages, keys, strict=False):
        while gone and gone[-1].position <= len(ledger.entries):
            ledger.add(gone.pop())
        if isinstance(message, AIMessage):
            calls.update({call["id"]: call for call in message.tool_calls})
        if key in by_key:
            ledger.add(by_key[key])
        if key not in ledger.by_key:
            is_edit = message.id in ledger.message_ids or message.id in noted_ids
            if isinstance(message, ToolMessage):
                ledger.add(_result(run, message, calls.get(message.tool_call_id), is_edit, can_edit))
            else:
                # In a larger graph, what follows a tool's result comes from a hand-off, not from the user.
                is_handed_on = isinstance(previous, ToolMessage) and _shares_a_graph(run)
                ledger.add(_text(run, message, is_input(message) and not is_handed_on, is_edit, can_edit))
    ledger.add(*reversed(gone))
    return [as_shown(message, ledger.by_key[key]) for message, key in zip(messages, keys, strict=True)]


def _result(run: Run, message: ToolMessage, call: ToolCall | None, is_edit: bool, can_edit: bool) -> Entry:
    """Such as one that the app sent, or an error that another middleware wrote."""
    facts = Conversation()
    tool = call["name"] if call else message.name or "unknown"
    was_rejected = message.status == "error" and "lc_source" in message.additional_kwargs
    # The stand-ins in an edited result would pass for forged ones, and its original is in the ledger.
    if not is_edit and not was_rejected:
        if call:
            facts.add_call(message.tool_call_id, tool, call["args"])
        for part in _content.parts_of(message.content):
            facts.add_result(message.tool_call_id, tool, part)
    shown = _content.scan(run, tool, message.content, call)[0] if can_edit else message.content
    return entry_for(message, facts, shown, is_evident=bool(call) and not is_edit)


def _text(run: Run, message: BaseMessage, is_input: bool, is_edit: bool, can_edit: bool) -> Entry:
    facts, text = Conversation(), str(message.text)
    source = message.additional_kwargs.get("lc_source")
    is_summary = source == "summarization" or text.startswith(_SUMMARY_OPENING)
    has_users_role = isinstance(message, HumanMessage) or getattr(message, "role", "") in ("user", "human")
    is_users = is_input and has_users_role and not (run.is_in_tool or source or is_summary)
    # A graph's nodes often report to each other in a `HumanMessage` that has their name.
    is_users = is_users and not (message.name and _shares_a_graph(run))

    if isinstance(message, AIMessage):
        if text:
            facts.add_said(text)
        return entry_for(message, facts, message.content, is_evident=True)
    if is_users:
        facts.add_user(text)
    elif is_input and (is_summary or run.is_in_tool) and not run.parent:
        # A model wrote it, after reading turns that no guard has seen.
        facts.add_gap()
        facts.add_outside_text("summary" if is_summary else "parent_agent", text)
    elif is_summary or is_edit or not has_users_role or (is_input and run.parent):
        facts.add_said(text)
    else:
        facts.add_outside_text(str(source or message.name or "middleware"), text)

    if not is_input and not is_summary and not is_edit:
        # It may be the operator's own orders, which a scan would take for injections.
        run.skip("computed_instructions")
    shown = [_shown(run, block, facts, can_edit) for block in _content.blocks_of(message.content)]
    content = shown if isinstance(message.content, list) else shown[0]
    # Under a mask, an entry that is kept saves a check of this message in every later run.
    return entry_for(message, facts, content, is_evident=is_users and not run.has_masks)


def _shown(run: Run, block: Any, facts: Conversation, can_edit: bool) -> Any:
    if isinstance(block, str) or block.get("type") == "text":
        return _content.edit_texts(block, run.mask) if can_edit else block
    kind = str(block.get("type", "file"))
    facts.add_outside_text(kind, _content.parts_of([block])[0])
    shown = _content.scan(run, kind, [block])[0] if can_edit else [block]
    return shown[0] if isinstance(shown, list) else {"type": "text", "text": shown}


def _shares_a_graph(run: Run) -> bool:
    metadata = run.config.get("metadata", {})
    is_own_hook = metadata.get("langgraph_node", "").endswith(".before_agent")
    return not is_own_hook or "|" in metadata.get("langgraph_checkpoint_ns", "")
