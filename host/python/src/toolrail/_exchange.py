"""One request and its response."""

import asyncio
import codecs
import contextlib
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Generator, Iterable, Iterator
from functools import partial
from typing import Self, TypeVar

from . import _native
from ._native import Need, Step
from ._types import Answer, Approver, GuardError, Verdict
from ._waits import APPROVER, Waits

_KEEP_ALIVE_SECONDS = 1.0
# Scanning this much takes a few milliseconds at most. For less, a hop to a thread isn't worth its cost.
_MAX_INLINE_BYTES = 32 * 1024

_T = TypeVar("_T")


class Exchange:
    """Made by `Guard.exchange`. Pass traffic on only if the action is `forward` or `replace`."""

    def __init__(self, guard: _native.Guard, native: _native.Exchange, approver: Approver | None) -> None:
        self._guard, self._approver = guard, approver
        self._open: _native.Exchange | None = native
        self._size = 0
        """How much the guest was given. A short step may have to search all of it."""
        self._is_streaming = False
        self.verdict: Verdict | None = None
        """The latest verdict. A stream sets it when it ends."""

    def pre_call(self, request: str | bytes) -> Verdict:
        """Checks the tool results and descriptions of a request."""
        return self._finish(self._guest.pre_call(self._counted(request)))

    async def apre_call(self, request: str | bytes) -> Verdict:
        return await self._afinish(await self._off_loop(self._guest.pre_call, self._counted(request)))

    def post_call(self, response: str | bytes) -> Verdict:
        """Checks the calls of a whole successful response: JSON, or the text of an event stream."""
        return self._finish(self._guest.post_call(self._counted(response)))

    async def apost_call(self, response: str | bytes) -> Verdict:
        return await self._afinish(await self._off_loop(self._guest.post_call, self._counted(response)))

    def abort(self, cause: str) -> Verdict:
        """The verdict on traffic that the caller can't hand over. Its outcome is `error`."""
        return self._finish(self._guest.abort(cause, self._is_streaming))

    async def aabort(self, cause: str) -> Verdict:
        return await self._afinish(await self._off_loop(self._guest.abort, cause, self._is_streaming))

    def stream(self, chunks: Iterable[str | bytes]) -> Generator[str, None, None]:
        """Yields what to send in place of an event stream's chunks, which may be cut anywhere."""
        # In monitor mode the guest emits each chunk as it came, even if it isn't UTF-8.
        yield from codecs.iterdecode(self._stream_bytes(chunks), "utf-8", errors="replace")

    async def astream(self, chunks: AsyncIterable[str | bytes]) -> AsyncGenerator[str, None]:
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        async with contextlib.aclosing(self._astream_bytes(chunks)) as emitted:
            async for data in emitted:
                if text := decoder.decode(data):
                    yield text
        if text := decoder.decode(b"", final=True):
            yield text

    def close(self) -> None:
        self._open = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _guest(self) -> _native.Exchange:
        if self._open is None:
            raise GuardError("the exchange is closed")
        return self._open

    def _stream_bytes(self, chunks: Iterable[str | bytes]) -> Generator[bytes, None, None]:
        self._is_streaming, self.verdict = True, None
        source = iter(chunks)
        needs: list[Need] = []
        while self.verdict is None:
            if needs:
                with self._asking(needs) as answers:
                    while not answers.wait(_KEEP_ALIVE_SECONDS):
                        yield self._guest.keep_alive()
                step = self._guest.resume(self._collected(answers))
            else:
                step = self._chunk_step(next(source, None))()
            needs, self.verdict = step.needs, step.verdict
            yield step.emit

    async def _astream_bytes(self, chunks: AsyncIterable[str | bytes]) -> AsyncGenerator[bytes, None]:
        self._is_streaming, self.verdict = True, None
        source = aiter(chunks)
        needs: list[Need] = []
        while self.verdict is None:
            if needs:
                with self._asking(needs, asyncio.get_running_loop()) as answers:
                    while not await answers.wait_async(_KEEP_ALIVE_SECONDS):
                        yield await self._off_loop(self._guest.keep_alive)
                step = await self._off_loop(self._guest.resume, self._collected(answers))
            else:
                step = await self._off_loop(self._chunk_step(await anext(source, None)))
            needs, self.verdict = step.needs, step.verdict
            yield step.emit

    def _text_step(self, piece: str, is_last: bool) -> Callable[[], Step]:
        """For the text that follows an event, which never waits for a service."""
        return partial(self._guest.post_call_chunk, self._counted(piece), last=is_last)

    def _chunk_step(self, chunk: object) -> Callable[[], Step]:
        if chunk is None:
            return partial(self._guest.post_call_chunk, b"", last=True)
        if isinstance(chunk, str | bytes):
            return partial(self._guest.post_call_chunk, self._counted(chunk), last=False)
        return partial(self._guest.abort, f"a chunk has the unknown type `{type(chunk).__name__}`", True)

    def _finish(self, step: Step) -> Verdict:
        while step.needs:
            with self._asking(step.needs) as answers:
                while not answers.wait():
                    pass
            step = self._guest.resume(self._collected(answers))
        return self._conclude(step)

    async def _afinish(self, step: Step) -> Verdict:
        while step.needs:
            with self._asking(step.needs, asyncio.get_running_loop()) as answers:
                while not await answers.wait_async():
                    pass
            step = await self._off_loop(self._guest.resume, self._collected(answers))
        return self._conclude(step)

    def _conclude(self, step: Step) -> Verdict:
        if step.verdict is None:
            raise GuardError("the guard gave no verdict on a whole body")
        self.verdict = step.verdict
        return step.verdict

    def _counted(self, body: str | bytes) -> bytes:
        self._size += len(body)
        # Half of a surrogate pair becomes bytes that aren't UTF-8, and the guest decides about those.
        return body.encode(errors="surrogatepass") if isinstance(body, str) else body

    def _collected(self, waits: Waits) -> list[Answer]:
        answers = [future.result() for future in waits.futures]
        self._size += sum(len(body) for _, _, body, _ in answers)
        return answers

    async def _off_loop(self, step: Callable[..., _T], *arguments: object) -> _T:
        """Runs a step in a thread, unless it is short and can start at once."""
        if self._size <= _MAX_INLINE_BYTES and self._guest.is_ready():
            return step(*arguments)
        return await asyncio.to_thread(step, *arguments)

    @contextlib.contextmanager
    def _asking(self, needs: list[Need], loop: asyncio.AbstractEventLoop | None = None) -> Iterator[Waits]:
        """Starts every call. Leaving early, as on cancellation or Ctrl-C, drops those that are unanswered."""
        waits = Waits()
        try:
            for need in needs:
                if self._approver and need.service == APPROVER:
                    waits.ask_locally(self._approver, need, loop)
                else:
                    waits.call_service(self._guard, need)
            yield waits
        finally:
            waits.cancel()
