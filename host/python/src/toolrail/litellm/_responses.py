"""LiteLLM's response objects and stream chunks, to and from the text that a client would get."""

import json
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from typing import Any

from litellm.llms.openai.responses.transformation import OpenAIResponsesAPIConfig
from litellm.types.utils import ModelResponseStream
from pydantic import BaseModel, ValidationError

from .._json import to_json
from .._types import Dialect


def body_of(response: object) -> str:
    if isinstance(response, BaseModel):
        return to_json(response.model_dump(by_alias=True, warnings=False))
    return to_json(response)


def rebuilt(response: object, body: str) -> object:
    fields = json.loads(body)
    if not isinstance(response, BaseModel):
        return fields
    copy: Any = type(response)(**fields)
    # LiteLLM reads the cost and the provider's headers from here.
    if hidden := getattr(response, "_hidden_params", None):
        copy._hidden_params = hidden
    return copy


class StreamCodec:
    """LiteLLM streams objects on OpenAI's routes, and server-sent events as bytes on the others."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._latest: tuple[str, object] = ("", None)
        self._latest_bytes = b""

    async def events(self, chunks: AsyncIterable[Any]) -> AsyncIterator[Any]:
        async for chunk in chunks:
            if isinstance(chunk, BaseModel):
                data = to_json(chunk.model_dump(exclude_none=True, exclude_unset=True, warnings=False))
                self._latest = (data, chunk)
                yield f"data: {data}\n\n"
            elif isinstance(chunk, dict):
                yield f"data: {to_json(chunk)}\n\n"
            elif isinstance(chunk, bytes):
                self._latest_bytes = chunk
                yield chunk
            else:
                # The exchange ends the stream on anything but text. It would take `None` for the end.
                yield NotImplemented if chunk is None else chunk
        if self._dialect == "openai-chat":
            yield "data: [DONE]\n\n"

    def chunks(self, events: bytes) -> Iterator[object]:
        if not events:
            return
        # Bytes that the guest left alone may be cut anywhere, and in monitor mode they need not be UTF-8.
        if events == self._latest_bytes or self._dialect not in ("openai-chat", "openai-responses"):
            yield events
            return
        for event in filter(None, events.decode(errors="replace").split("\n\n")):
            lines = (line for line in event.split("\n") if line.startswith("data:"))
            data = "\n".join(line.removeprefix("data:").strip() for line in lines)
            # LiteLLM writes its own `[DONE]`.
            if data != "[DONE]":
                yield (self._as_object(data) if data else None) or f"{event}\n\n".encode()

    def _as_object(self, data: str) -> object:
        """Later hooks expect objects: they restore the model's name and encrypt a response's id."""
        if data == self._latest[0]:
            return self._latest[1]
        fields = json.loads(data)
        if self._dialect == "openai-chat":
            return None if "error" in fields else ModelResponseStream(**fields)
        model = OpenAIResponsesAPIConfig.get_event_model_class(fields.get("type"))
        try:
            return model.model_validate(fields)
        except ValidationError:
            return model.model_construct(**fields)
