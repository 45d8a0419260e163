"""The scan of what a tool gives back, by any way."""

import json
import re
from collections.abc import Awaitable
from dataclasses import replace
from typing import Any

from pydantic_ai import ModelRetry, ToolFailed, ToolReturn
from pydantic_ai.exceptions import ToolFailedError, ToolRetryError
from pydantic_ai.messages import ToolCallPart, ToolReturnPart

from .._adapters import arestore
from .._conversation import Conversation
from .._types import GuardError, MemoryRefused
from ._content import Content
from ._run import Refused, Run


async def scan_outcome(run: Run, call: ToolCallPart, running: Awaitable[Any]) -> Any:
    """Errors are raised afresh, since a trace would show the text of their causes."""
    try:
        result = await running
    except Refused:
        run.answered.add(call.tool_call_id)
        raise
    except MemoryRefused as error:
        run.answered.add(call.tool_call_id)
        raise Refused(await run.mask(str(error))) from None
    except ToolFailedError as error:
        content = await _scan_error(run, call, error.tool_failed.content)
        raise ToolFailedError(replace(error.tool_failed, content=content)) from None
    except ToolRetryError as error:
        assert isinstance(error.tool_retry, ToolReturnPart)
        content = await _scan_error(run, call, error.tool_retry.content)
        raise ToolRetryError(replace(error.tool_retry, content=content)) from None
    except (ToolFailed, ModelRetry) as error:
        kind = ToolFailed if isinstance(error, ToolFailed) else ModelRetry
        raise kind(await _scan_error(run, call, error.message)) from None
    except Exception as error:
        await _mask_error(run, error)
        raise
    run.answered.add(call.tool_call_id)
    if not isinstance(result, ToolReturn):
        return await scan(run, call.tool_name, result, call)
    result = replace(result, return_value=await scan(run, call.tool_name, result.return_value, call))
    if result.content:
        result.content = await scan(run, call.tool_name, result.content, call, is_extra=True)
        run.tool_contents.append(result.content)
    return result


async def scan(
    run: Run, tool: str, value: object, call: ToolCallPart | None, *, is_extra: bool = False
) -> Any:
    """Records a result and returns what to show of it. Raises `Refused`."""
    content, facts = Content(value), Conversation()
    call_id = call.tool_call_id if call else ""
    if call and not is_extra:
        facts.add_call(call_id, tool, Content(call.args_as_dict()).plain)
    answers = run.answers.get(call_id, [])
    if content.plain in answers:
        # The results behind a guarded agent's answer are in the ledger already.
        facts.add_said(content.plain if isinstance(content.plain, str) else json.dumps(content.plain))
    else:
        facts.add_result(call_id, tool, await _without_stand_ins_of(answers, run, content.plain))
    try:
        return await shown(run, tool, content, call)
    finally:
        run.ledger.add(facts)


async def shown(run: Run, tool: str, content: Content, call: ToolCallPart | None = None) -> Any:
    if content.has_files:
        run.skip("file", tool)
    # Only masking reads the conversation here.
    conversation = run.conversation() if run.has_masks else Conversation()
    check = await run.guard.ascan_result(
        tool,
        content.plain,
        call_id=call.tool_call_id if call else "",
        arguments=call.args_as_dict() if call else None,
        **conversation.evidence(),
        **run.caller,
    )
    if check.refusal:
        raise Refused(check.refusal["message"])
    return content.shown(check.value)


async def _without_stand_ins_of(answers: list[Any], run: Run, plain: object) -> object:
    """In a result, those that a guarded agent answered with would pass for forged ones."""
    if not answers or not run.has_masks:
        return plain
    # The guard tells which words are stand-ins, by putting values in their place.
    words = sorted(set(re.split(r"\\u....|\\.|\W", json.dumps(answers))))
    try:
        real: Any = await arestore(run.guard, "", {"words": words}, run.conversation())
    except GuardError:
        return plain
    text = json.dumps(plain)
    for word, value in zip(words, real["words"], strict=True):
        if word != value:
            text = text.replace(word, "")
    return json.loads(text)


async def _scan_error(run: Run, call: ToolCallPart, content: object) -> Any:
    run.answered.add(call.tool_call_id)
    try:
        return await scan(run, call.tool_name, content, call)
    except Refused as refusal:
        return refusal.message


async def _mask_error(run: Run, error: BaseException | None) -> None:
    """No model reads an error that ends the run, but a trace records it."""
    seen = set()
    while run.has_masks and error and id(error) not in seen:
        seen.add(id(error))
        error.args = tuple([await run.mask(each) if isinstance(each, str) else each for each in error.args])
        if isinstance(error, ModelRetry | ToolFailed):
            error.message = await run.mask(error.message)
        error = error.__cause__ or error.__context__
