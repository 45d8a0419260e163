"""The guest's side of one exchange. Whatever goes wrong in it comes back as a step that stops the traffic."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from ._instance import Instance, OpenExchange
from ._pool import Pool
from ._steps import Context, Step, read_step
from ._types import GuardError

# Scanning this much takes a few milliseconds at most. For less, a hop to a thread isn't worth its cost.
_MAX_INLINE_BYTES = 32 * 1024

_T = TypeVar("_T")


class Session:
    def __init__(self, pool: Pool, context: Context) -> None:
        self._pool, self._context = pool, context
        self._open: OpenExchange | None = None
        self._request: object = None
        self._size = 0
        self.is_streaming = False

    def reserve(self, size: int) -> None:
        """Counts text that the next step hands over."""
        self._size += size

    def step(self, method: str, *arguments: object) -> Step:
        try:
            if method == "pre-call":
                self._request = arguments[0]
            elif method != "resume":
                self._recover()
            return read_step(self._ask(method, *arguments))
        except GuardError as error:
            return self.abort(400, str(error))

    def abort(self, status: int, cause: str) -> Step:
        if self._is_lost:
            self.close()
        return read_step(self._ask("abort", status, cause, self.is_streaming))

    def keep_alive(self) -> str:
        try:
            return str(self._ask("keep-alive"))
        except GuardError:
            return ""  # The next step reports it.

    async def off_loop(self, work: Callable[[], _T]) -> _T:
        """Runs `work` in a thread, unless it is short and has no instance to wait for."""
        instance = self._try_acquire() if self._size <= _MAX_INLINE_BYTES and not self._is_lost else None
        if instance is None:
            return await asyncio.to_thread(work)
        try:
            return work()
        finally:
            instance.lock.release()

    def close(self) -> None:
        self._open, self._request, self._size = None, None, 0

    @property
    def _is_lost(self) -> bool:
        return (opened := self._open) is not None and opened.instance.is_dead

    def _recover(self) -> None:
        """Reads the request again, if another exchange stopped the instance while the model was working."""
        request, self._request = self._request, None
        if request is not None and self._is_lost:
            self._open = None
            verdict = read_step(self._ask("pre-call", request)).verdict
            if verdict is None or verdict.action == "respond":
                raise GuardError("another exchange stopped the guard's instance")

    def _try_acquire(self) -> Instance | None:
        if self._open is None:
            return self._pool.try_acquire(self._size)
        return self._open.instance if self._open.instance.lock.acquire(blocking=False) else None

    def _ask(self, method: str, *arguments: object) -> Any:
        if opened := self._open:
            instance = opened.instance
            instance.lock.acquire()
        else:
            instance = self._pool.acquire(self._size)
        try:
            if opened is None:
                opened = self._open = OpenExchange(instance, self._context)
            return opened.ask(method, arguments, held_bytes=self._size)
        finally:
            instance.lock.release()
