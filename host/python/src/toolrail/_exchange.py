"""One request and its response."""

import asyncio
import codecs
import concurrent.futures
import dataclasses
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Generator, Iterable
from functools import partial
from typing import Self

from ._services import Services
from ._session import Session
from ._steps import Answer, Step
from ._types import Approver, GuardError, Verdict

_MAX_BODY_BYTES = 32 * 2**20
_KEEP_ALIVE_SECONDS = 1.0

_Work = Callable[[], Step]


class Exchange:
    """Made by `Guard.exchange`. Pass traffic on only if the action is `forward` or `replace`."""

    def __init__(
        self, session: Session, services: Services, approver: Approver | None, *, is_monitor: bool
    ) -> None:
        self._session, self._services, self._approver = session, services, approver
        self._is_monitor = is_monitor
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self.verdict: Verdict | None = None
        """The latest verdict. A stream sets it when it ends."""

    def pre_call(self, request: str | bytes) -> Verdict:
        """Checks the tool results and descriptions of a request."""
        return self._finish(self._body("pre-call", request))

    async def apre_call(self, request: str | bytes) -> Verdict:
        return await self._afinish(self._body("pre-call", request))

    def post_call(self, response: str | bytes) -> Verdict:
        """Checks the calls of a whole successful response: JSON, or the text of an event stream."""
        return self._finish(self._body("post-call", response))

    async def apost_call(self, response: str | bytes) -> Verdict:
        return await self._afinish(self._body("post-call", response))

    def abort(self, cause: str) -> Verdict:
        """The verdict on traffic that the caller can't hand over. Its outcome is `error`."""
        return self._finish(partial(self._session.abort, 400, cause))

    async def aabort(self, cause: str) -> Verdict:
        return await self._afinish(partial(self._session.abort, 400, cause))

    def stream(self, chunks: Iterable[str | bytes]) -> Generator[str, None, None]:
        """Yields what to send in place of an event stream's chunks, which may be cut anywhere."""
        self._session.is_streaming, self.verdict = True, None
        source = iter(chunks)
        while self.verdict is None:
            step = self._chunk(next(source, None))()
            while True:
                if step.emit:
                    yield step.emit
                if not step.needs:
                    break
                answers = self._services.ask(step.needs, self._approver)
                try:
                    while not concurrent.futures.wait([answers], _KEEP_ALIVE_SECONDS).done:
                        yield self._session.keep_alive()
                finally:
                    answers.cancel()
                step = self._resume(answers.result())()
            self.verdict = step.verdict

    async def astream(self, chunks: AsyncIterable[str | bytes]) -> AsyncGenerator[str, None]:
        self._session.is_streaming, self.verdict = True, None
        source = aiter(chunks)
        while self.verdict is None:
            step = await self._session.off_loop(self._chunk(await anext(source, None)))
            while True:
                self.verdict = step.verdict
                if step.emit:
                    yield step.emit
                if not step.needs:
                    break
                answers = asyncio.wrap_future(self._services.ask(step.needs, self._approver))
                try:
                    while (await asyncio.wait([answers], timeout=_KEEP_ALIVE_SECONDS))[1]:
                        yield await self._session.off_loop(self._session.keep_alive)
                finally:
                    answers.cancel()
                step = await self._session.off_loop(self._resume(answers.result()))

    def close(self) -> None:
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _body(self, method: str, body: str | bytes) -> _Work:
        self._session.reserve(len(body))
        return partial(self._hand_over, method, body)

    def _hand_over(self, method: str, body: str | bytes) -> Step:
        # The guest has this limit too, but a body of any size would first be copied into it.
        if len(body) > _MAX_BODY_BYTES:
            return self._session.abort(413, "the body is over the limit of 32 MiB")
        try:
            return self._session.step(method, body if isinstance(body, str) else body.decode())
        except UnicodeError:
            return self._session.abort(400, "the body is not valid UTF-8")

    def _chunk(self, chunk: str | bytes | None) -> _Work:
        if not isinstance(chunk, str | bytes | None):
            return partial(self._session.abort, 400, f"a chunk has the unknown type `{type(chunk).__name__}`")
        self._session.reserve(len(chunk or ""))
        return partial(self._hand_over_chunk, chunk or b"", chunk is None)

    def _hand_over_chunk(self, chunk: str | bytes, is_last: bool) -> Step:
        if len(chunk) > _MAX_BODY_BYTES:
            return self._session.abort(413, "a chunk of the stream is over the limit of 32 MiB")
        try:
            text = self._decoder.decode(chunk.encode() if isinstance(chunk, str) else chunk, is_last)
        except UnicodeError:
            return self._session.abort(400, "the stream is not valid UTF-8")
        return self._session.step("post-call-chunk", text, is_last)

    def _resume(self, answers: list[Answer]) -> _Work:
        return partial(self._session.step, "resume", answers)

    def _finish(self, work: _Work) -> Verdict:
        step = work()
        while step.needs:
            step = self._resume(self._services.ask(step.needs, self._approver).result())()
        return self._conclude(step)

    async def _afinish(self, work: _Work) -> Verdict:
        step = await self._session.off_loop(work)
        while step.needs:
            answers = await asyncio.wrap_future(self._services.ask(step.needs, self._approver))
            step = await self._session.off_loop(self._resume(answers))
        return self._conclude(step)

    def _conclude(self, step: Step) -> Verdict:
        if step.verdict is None:
            raise GuardError("the guard gave no verdict on a whole body")
        self.verdict = step.verdict
        # Monitor mode changes nothing, even where this host could not hand the body over.
        if self._is_monitor and step.verdict.action == "respond":
            self.verdict = dataclasses.replace(
                step.verdict, action="forward", body="", status=200, headers={}
            )
        return self.verdict
