"""Live mode, where ADK sends descriptions, instructions and results to the model past every callback."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import Any

from google.adk.agents.invocation_context import InvocationContext
from google.adk.events import Event, EventActions
from google.adk.models.base_llm import BaseLlm
from google.adk.models.base_llm_connection import BaseLlmConnection
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.genai import types

from .._guard import Guard
from . import _provider_tools, _requests, _results, _user_files
from ._templates import Templates


def guarded_model(
    model: BaseLlm, guard: Guard, templates: Templates, invocation: InvocationContext
) -> BaseLlm:
    """A copy of the model whose connections scan what they send."""

    @asynccontextmanager
    async def connect(llm_request: LlmRequest) -> AsyncIterator[BaseLlmConnection]:
        await _scan_request(guard, templates, invocation, llm_request)
        async with model.connect(llm_request) as connection:
            yield _Connection(connection, guard, templates, invocation, llm_request)

    # A copy and not a wrapper, since ADK treats a model by its class.
    return model.model_copy(update={"connect": connect})


async def _scan_request(
    guard: Guard, templates: Templates, invocation: InvocationContext, request: LlmRequest
) -> None:
    await _requests.scan(guard, templates, invocation, request)
    if delta := _provider_tools.state_delta(invocation.session, request):
        event = Event(
            invocation_id=invocation.invocation_id, author="user", actions=EventActions(state_delta=delta)
        )
        await invocation.session_service.append_event(invocation.session, event)


class _Connection(BaseLlmConnection):
    def __init__(
        self,
        connection: BaseLlmConnection,
        guard: Guard,
        templates: Templates,
        invocation: InvocationContext,
        request: LlmRequest,
    ) -> None:
        self._connection, self._guard, self._templates = connection, guard, templates
        self._invocation, self._request = invocation, request

    async def send_history(self, history: list[types.Content]) -> None:
        # This is the contents of the request, which were scanned before connecting.
        await self._connection.send_history(history)

    async def send_content(self, content: types.Content) -> None:
        await self._connection.send_content(await self._scan(content))

    async def _send_content(self, content: types.Content, *, partial: bool = False) -> None:
        await self._connection._send_content(await self._scan(content), partial=partial)

    async def send_realtime(self, blob: types.Blob) -> None:
        # Sound is the user's own speech, but a camera or a shared screen shows other people's words.
        if isinstance(blob, types.Blob) and not (blob.mime_type or "").startswith("audio/"):
            blob = (await self._scan_attachment(types.Part(inline_data=blob))).inline_data or blob
        await self._connection.send_realtime(blob)

    async def send_context_update(self, *, system_instruction: str | None = None, tools: Any = None) -> None:
        if type(self._connection).send_context_update is BaseLlmConnection.send_context_update:
            # This error makes ADK stop trying, as it would have without the wrapper.
            raise RuntimeError("the connection takes no updates")
        update = LlmRequest(tools_dict=self._request.tools_dict)
        update.config.system_instruction = system_instruction
        # Copies, since ADK compares its own tools with the next ones to see whether they have changed.
        update.config.tools = tools and [
            each.model_copy() if isinstance(each, types.Tool) else each for each in tools
        ]
        await _scan_request(self._guard, self._templates, self._invocation, update)
        scanned: Any = update.config.system_instruction
        await self._connection.send_context_update(system_instruction=scanned, tools=update.config.tools)

    async def receive(self) -> AsyncGenerator[LlmResponse, None]:
        async with aclosing(self._connection.receive()) as responses:
            async for response in responses:
                yield response

    async def close(self) -> None:
        await self._connection.close()

    async def _scan(self, content: types.Content) -> types.Content:
        """What a streaming tool yields, and a result that the app puts in the queue, passed no callback."""
        session = self._invocation.session
        # The result of an ordinary tool was scanned on its way into the session.
        if any(event.content is content and event.author != "user" for event in reversed(session.events)):
            return content
        parts = []
        for part in content.parts or ():
            if part.function_response:
                parts.append(await _results.scan_sent(self._guard, session, part, has_event=False))
            else:
                parts.append(await self._scan_attachment(part))
        return content.model_copy(update={"parts": parts}) if parts else content

    async def _scan_attachment(self, part: types.Part) -> types.Part:
        _user_files.note(self._invocation.session, part)
        return await _user_files.scan(self._guard, self._invocation.session, part)
