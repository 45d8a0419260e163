"""Defuses the links in the model's text."""

from dataclasses import replace

from pydantic_ai.messages import ModelResponse, TextPart

from ._run import Run


async def clean_text(run: Run, text: str) -> str:
    check = await run.guard.acheck_reply(text, **run.conversation().evidence(), **run.caller)
    return check.refusal["message"] if check.refusal else str(check.value)


async def clean_response(run: Run, response: ModelResponse) -> ModelResponse:
    parts = [
        replace(part, content=await clean_text(run, part.content)) if isinstance(part, TextPart) else part
        for part in response.parts
    ]
    return response if parts == list(response.parts) else replace(response, parts=parts)
