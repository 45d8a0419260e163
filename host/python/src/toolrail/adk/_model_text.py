"""The model's own text on its way out, and the prompts on their way in that may hold masked values."""

import json

from google.adk.agents.callback_context import CallbackContext
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.genai import types

from .. import _events
from .._adapters import amask_prompt
from .._guard import Guard
from .._reply_stream import ReplyStream
from . import _conversation
from ._per_run import PerRun

_streams: PerRun[dict[tuple[str, str | None], ReplyStream]] = PerRun(dict)


async def defuse_links(guard: Guard, context: CallbackContext, response: LlmResponse) -> None:
    """Edits the response in place, so that the callbacks after this one still run."""
    parts = (response.content.parts or []) if response.content else []
    texts = [part for part in parts if part.text and not part.thought]
    streams = _streams.of(context.session)
    key = (f"{id(guard)} {context.agent_name}", context.get_invocation_context().branch)
    if response.partial:
        for part in texts:
            if key not in streams:
                streams[key] = ReplyStream(guard, await _conversation.evidence_for(context))
            part.text = await streams[key].apush(part.text or "")
        return
    # ADK repeats the whole text after its pieces, so what the stream still holds is not lost.
    streams.pop(key, None)
    if not texts:
        return
    whole = "".join(part.text or "" for part in texts)
    check = await guard.acheck_reply(whole, **await _conversation.evidence_for(context))
    if (passed := _events.value_or_error(check)) != whole:
        for part in texts:
            part.text = str(passed) if part is texts[0] else ""


async def mask_prompts(guard: Guard, context: CallbackContext, request: LlmRequest) -> None:
    """A sub-agent's task, the user's words and an instruction may repeat a value that a result had masked."""
    if not guard.description["has_masks"]:
        return
    # Copies, since a request shares its parts with the session's events.
    request.contents = [
        content.model_copy(update={"parts": [part.model_copy() for part in content.parts or []]})
        for content in request.contents
    ]
    parts: list[types.Part] = [
        part for content in request.contents for part in content.parts or [] if part.text
    ]
    instruction = request.config.system_instruction
    texts = [instruction if isinstance(instruction, str) else "", *(part.text for part in parts)]
    evidence = await _conversation.evidence_for(context)
    masked_instruction, *masked = json.loads(await amask_prompt(guard, json.dumps(texts), evidence))
    request.config.system_instruction = masked_instruction or instruction
    for part, text in zip(parts, masked, strict=True):
        part.text = text
