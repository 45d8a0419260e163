"""Finds what is new in the messages, decides who wrote it, and checks it before a model reads it."""

from dataclasses import replace
from typing import Any, Literal

from pydantic_ai import RunContext
from pydantic_ai.messages import (
    CachePoint,
    CapabilityPart,
    CompactionPart,
    DataCapabilityPart,
    InstructionCapabilityPart,
    ModelMessage,
    ModelResponse,
    NativeToolReturnPart,
    RetryFeedbackPart,
    RetryPromptPart,
    TextContent,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from .._adapters import digest
from .._conversation import Conversation
from . import _internals, _results
from ._content import Content
from ._ledger import has_notes
from ._run import Refused, Run

Writer = Literal["user", "model", "outside"]

_ADDED = "added_message"
_ATTACHMENT = "attachment"


async def take_in_given(run: Run, ctx: RunContext[Any]) -> None:
    """For the history that a run starts with. What has no notes is the app's word on who wrote it."""
    messages = ctx.messages
    run.ledger.load(messages)
    noted = max((index for index, message in enumerate(messages) if has_notes(message)), default=-1)
    calls: dict[str, ToolCallPart] = {}
    for index, message in enumerate(messages):
        # `ToolReturn.content` follows its result, in the same message.
        has_results = any(isinstance(part, ToolReturnPart) for part in message.parts)
        writer: Writer = "outside" if index < noted or has_results else _prompt_writer(run)
        calls |= _calls(message)
        messages[index] = await _take_in(run, ctx, message, writer, calls, is_given=True)


async def take_in(run: Run, ctx: RunContext[Any], messages: list[ModelMessage], writer: Writer) -> None:
    """`writer` is who is taken to have written a user's message that is not the run's prompt."""
    calls: dict[str, ToolCallPart] = {}
    for index, message in enumerate(messages):
        calls |= _calls(message)
        checked = await _take_in(run, ctx, message, writer, calls, is_given=False)
        if checked is not message:
            messages[index] = checked


def marks(messages: list[ModelMessage]) -> set[str]:
    """Of the parts that a summary could be made from."""
    parts = (part for message in messages for part in message.parts)
    responses = {_mark(message) for message in messages if isinstance(message, ModelResponse)}
    return responses | {_mark(part) for part in parts if isinstance(part, UserPromptPart | ToolReturnPart)}


def record_response(run: Run, response: ModelResponse, *, is_given: bool = False) -> None:
    """A call is recorded later, with its result, so that one that was refused never counts as made."""
    facts = Conversation()
    for part in response.parts:
        if isinstance(part, TextPart):
            facts.add_said(part.content)
        elif isinstance(part, NativeToolReturnPart):
            facts.add_outside_text(part.tool_name, Content(part.content).plain)
        elif isinstance(part, CompactionPart) and is_given:
            facts.add_gap()
    run.ledger.add(facts, mark=_mark(response))


def store(run: Run, ctx: RunContext[Any], messages: list[ModelMessage]) -> None:
    if not messages:
        return
    metadata = run.ledger.note_for(messages, start=run.first_entry)
    if messages[-1].run_id == ctx.run_id:
        messages[-1].metadata = metadata
    else:
        messages[-1] = replace(messages[-1], metadata=metadata)


async def _take_in(
    run: Run,
    ctx: RunContext[Any],
    message: ModelMessage,
    writer: Writer,
    calls: dict[str, ToolCallPart],
    *,
    is_given: bool,
) -> ModelMessage:
    if isinstance(message, ModelResponse):
        if _mark(message) not in run.ledger.marks:
            record_response(run, message, is_given=is_given)
        return message
    parts = [await _checked_part(run, part, writer, calls, is_given) for part in message.parts]
    if all(new is old for new, old in zip(parts, message.parts, strict=True)):
        return message
    # Pydantic AI knows this run's messages by identity. Any other may be in the app's hands too.
    if message.run_id != ctx.run_id:
        return replace(message, parts=parts)
    message.parts = parts
    return message


async def _checked_part(
    run: Run, part: Any, writer: Writer, calls: dict[str, ToolCallPart], is_given: bool
) -> Any:
    is_answer = isinstance(part, ToolReturnPart | RetryPromptPart | RetryFeedbackPart)
    is_data = isinstance(part, DataCapabilityPart) and isinstance(part.content, str)
    if not (is_answer or is_data or isinstance(part, UserPromptPart)):
        _note_unread(run, part, is_given)
        return part
    if _mark(part) in run.ledger.marks:
        return part
    if is_answer:
        return await _checked_answer(run, part, calls)
    if is_data:
        return await _checked_addition(run, part, "outside")
    if is_given:
        return await _checked_prompt(run, part, writer)
    if part.content in run.tool_contents:
        run.tool_contents.remove(part.content)
        return _marked(run, part, part.content)
    if run.prompt is not None and part.content == run.prompt:
        run.prompt = None
        return await _checked_prompt(run, part, _prompt_writer(run))
    return await _checked_addition(run, part, writer)


def _note_unread(run: Run, part: object, is_given: bool) -> None:
    if isinstance(part, CapabilityPart) and not isinstance(part, InstructionCapabilityPart):
        run.skip("capability_part", part.kind)
    elif isinstance(part, CompactionPart) and is_given and not run.ledger.entries:
        gap = Conversation()
        gap.add_gap()
        run.ledger.add(gap)


def _prompt_writer(run: Run) -> Writer:
    if not run.is_nested:
        return "user"
    # With no guarded parent, the results behind the prompt are unknown.
    return "model" if run.parent else "outside"


async def _checked_prompt(run: Run, part: UserPromptPart, writer: Writer) -> Any:
    if writer == "outside":
        return await _checked_addition(run, part, writer)
    facts, items = Conversation(), []
    for item in [part.content] if isinstance(part.content, str) else part.content:
        content = Content(item)
        if isinstance(item, str | TextContent):
            (facts.add_user if writer == "user" else facts.add_said)(content.plain)
            items.append(content.shown(await run.mask(content.plain)))
        elif isinstance(item, CachePoint):
            items.append(item)
        else:
            facts.add_outside_text(_ATTACHMENT, content.plain)
            items.append(await _shown_or_refusal(run, _ATTACHMENT, content))
    run.ledger.add(facts)
    return _marked(run, part, items[0] if isinstance(part.content, str) else items)


async def _checked_addition(run: Run, part: Any, writer: Writer) -> Any:
    """For text that a hook, a history processor or `enqueue` put in."""
    content, facts = Content(part.content), Conversation()
    shown = await _shown_or_refusal(run, _ADDED, content)
    if writer == "outside":
        facts.add_outside_text(_ADDED, content.plain)
    else:
        facts.add_said(content.plain if isinstance(content.plain, str) else "\n".join(content.plain))
    # A hook may add the same text to each request.
    run.ledger.add(facts, id=digest(content.plain))
    return _marked(run, part, shown)


async def _checked_answer(run: Run, part: Any, calls: dict[str, ToolCallPart]) -> Any:
    call_id = getattr(part, "tool_call_id", "")
    if call_id in run.answered:
        run.answered.remove(call_id)
        return _marked(run, part, part.content)
    if getattr(part, "outcome", None) == "denied":
        run.spent.deny(run.ledger, call_id)
    if not _is_from_a_tool(part):
        content = Content(part.content)
        return _marked(run, part, content.shown(await run.mask(content.plain)))
    try:
        return _marked(run, part, await _results.scan(run, part.tool_name, part.content, calls.get(call_id)))
    except Refused as refusal:
        failed = ToolReturnPart(part.tool_name, refusal.message, call_id, outcome="failed")
        return _marked(run, failed, failed.content)


def _is_from_a_tool(part: Any) -> bool:
    """Pydantic AI answers some calls itself, and so does a person who denies one."""
    if not isinstance(part, ToolReturnPart):
        return bool(getattr(part, "tool_name", None))
    if part.outcome == "retried":
        return part.retry is None or part.retry.cause == "model_retry"
    is_status = isinstance(part.content, str) and part.content in _internals.OUTPUT_STATUSES
    return part.outcome in ("success", "failed") and not is_status


async def _shown_or_refusal(run: Run, source: str, content: Content) -> Any:
    try:
        return await _results.shown(run, source, content)
    except Refused as refusal:
        return refusal.message


def _marked(run: Run, part: Any, content: object) -> Any:
    if content is not part.content and content != part.content:
        part = replace(part, content=content)
    run.ledger.add(mark=_mark(part))
    return part


def _mark(item: Any) -> str:
    """A result stays known if a history processor shortens it. A user's message that is changed does not."""
    if isinstance(item, UserPromptPart | DataCapabilityPart):
        return digest(item.timestamp, Content(item.content).plain)
    return digest(item.timestamp, getattr(item, "tool_call_id", ""))


def _calls(message: ModelMessage) -> dict[str, ToolCallPart]:
    return {part.tool_call_id: part for part in message.parts if isinstance(part, ToolCallPart)}
