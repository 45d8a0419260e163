"""The guest's side of one exchange. Whatever goes wrong in it comes back as a step that stops the traffic."""

import asyncio
from collections.abc import Callable
from typing import Any

from wasmtime.component import ResourceAny

from ._instance import Instance
from ._pool import Pool
from ._steps import Context, Step, read_step
from ._types import GuardError

# Checking this much takes about a millisecond. For less, a hop to a thread costs more than it frees.
_MAX_INLINE_BYTES = 64 * 1024


class Session:
    def __init__(self, pool: Pool, context: Context) -> None:
        self._pool, self._context = pool, context
        self._open: tuple[Instance, ResourceAny] | None = None
        self._size = 0
        self.is_streaming = False

    @property
    def is_lost(self) -> bool:
        return self._open is not None and self._open[0].is_dead

    def reserve(self, size: int) -> None:
        """Counts text that the next step hands over."""
        self._size += size

    def step(self, method: str, *arguments: object) -> Step:
        try:
            return read_step(self._ask(method, *arguments))
        except GuardError as error:
            self.close()
            return self.abort(400, str(error))

    def abort(self, status: int, cause: str) -> Step:
        if self.is_lost:
            self.close()
        return read_step(self._ask("abort", status, cause, self.is_streaming))

    def keep_alive(self) -> str:
        try:
            return str(self._ask("keep-alive"))
        except GuardError:
            return ""  # The next step reports it.

    async def off_loop(self, work: Callable[[], Any]) -> Any:
        """Runs `work` in a thread, unless it is short and has no instance to wait for."""
        instance = self._try_acquire() if self._size <= _MAX_INLINE_BYTES else None
        if instance is None:
            return await asyncio.to_thread(work)
        try:
            return work()
        finally:
            instance.lock.release()

    def close(self) -> None:
        opened, self._open, self._size = self._open, None, 0
        if opened:
            opened[0].release(opened[1])

    __del__ = close

    def _try_acquire(self) -> Instance | None:
        if self._open is None:
            return self._pool.try_acquire(self._size)
        instance = self._open[0]
        return instance if instance.lock.acquire(blocking=False) else None

    def _ask(self, method: str, *arguments: object) -> Any:
        if opened := self._open:
            instance = opened[0]
            instance.lock.acquire()
        else:
            instance = self._pool.acquire(self._size)
        try:
            if opened is None:
                opened = self._open = instance, instance.ask_guard("begin", self._context)
            instance.hold(opened[1], self._size)
            return instance.ask_exchange(opened[1], method, *arguments)
        finally:
            instance.lock.release()
