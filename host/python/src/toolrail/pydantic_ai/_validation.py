"""Gives validation the real values, since a stand-in would fail a field's pattern.

`check_call` restores too, but it also runs the rules and counts against limits, so it has to come later.
"""

import json
from typing import Any

from pydantic import ValidationError
from pydantic_ai import ModelRetry
from pydantic_ai.messages import ToolCallPart

from .._adapters import arestore
from .._types import GuardError
from ._run import Refused, Run

RawArguments = str | dict[str, Any]


async def restored(run: Run, tool: str, arguments: RawArguments) -> RawArguments:
    """Returns `arguments` itself if there is nothing to put back. Raises `Refused`."""
    if not run.has_masks:
        return arguments
    try:
        written = json.loads(arguments) if isinstance(arguments, str) else arguments
    except ValueError:
        # Validation will tell the model what is wrong with it.
        return arguments
    try:
        real: Any = await arestore(run.guard, tool, written, run.conversation())
    except GuardError as error:
        raise Refused(str(error)) from None
    if real == written:
        return arguments
    # Pydantic validates JSON by other rules than Python values, so text stays text.
    return json.dumps(real) if isinstance(arguments, str) else dict(real)


async def masked_error(
    run: Run, call: ToolCallPart, validated: RawArguments, error: ValidationError | ModelRetry
) -> Exception:
    """An error may quote a value that was put back."""
    if not run.has_masks or validated == (call.args or {}):
        return error
    text = error.message if isinstance(error, ModelRetry) else error.json(include_url=False)
    run.answered.add(call.tool_call_id)
    return ModelRetry(await run.mask(text))
