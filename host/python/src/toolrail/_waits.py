"""Each thing that the guest waits for, as a future: a service's answer, or a local approver's."""

import asyncio
import itertools
import logging
import os
import threading
import time
from concurrent.futures import Future, wait

from . import _native
from ._approver import Question
from ._types import Answer, Approver

APPROVER = "approver"

_log = logging.getLogger("toolrail")


class Process:
    """Rust makes the service calls, and one thread here hands each answer to its future."""

    def __init__(self) -> None:
        self.native = _native.Process()
        self._tickets = itertools.count()
        self._waiting: dict[int, tuple[str, Future[Answer]]] = {}
        threading.Thread(target=self._deliver_all, name="toolrail-answers", daemon=True).start()

    def call(self, guard: _native.Guard, need: _native.Need, future: Future[Answer]) -> None:
        """Cancelling the future hangs up on the service."""
        ticket, call = next(self._tickets), _native.Call()
        future.add_done_callback(lambda _: call.cancel())
        future.add_done_callback(lambda _: self._waiting.pop(ticket, None))
        self._waiting[ticket] = (need.service, future)
        if finished := call.start(guard, need, ticket):
            self._deliver(*finished)

    def _deliver_all(self) -> None:
        while finished := self.native.next_finished():
            self._deliver(*finished)

    def _deliver(self, ticket: int, answer: Answer, failure: str | None) -> None:
        if waiting := self._waiting.pop(ticket, None):
            service, future = waiting
            if failure:
                _log.warning("the call to the `%s` service failed: %s", service, failure)
            if future.set_running_or_notify_cancel():
                future.set_result(answer)


_processes: dict[int, Process] = {}


def this_process() -> Process:
    """If two threads are the first to ask, both get the same one."""
    pid = os.getpid()
    return _processes.get(pid) or _processes.setdefault(pid, Process())


class Waits:
    """The needs of one step, which are all asked at once."""

    def __init__(self) -> None:
        self.futures: list[Future[Answer]] = []
        self._questions: list[Question] = []

    def call_service(self, guard: _native.Guard, need: _native.Need) -> None:
        this_process().call(guard, need, self._add())

    def ask_locally(
        self, approver: Approver, need: _native.Need, loop: asyncio.AbstractEventLoop | None
    ) -> None:
        question = Question(need, self._add())
        self._questions.append(question)
        question.ask(approver, loop)

    def wait(self, seconds: float | None = None) -> bool:
        """Whether all are answered. It may return early, so call it until they are."""
        wait(self.futures, self._before_a_deadline(seconds))
        return self._are_answered()

    async def wait_async(self, seconds: float | None = None) -> bool:
        """Waits on the running loop, whichever it is."""
        if pending := [asyncio.wrap_future(future) for future in self.futures if not future.done()]:
            all_done = asyncio.gather(*pending, return_exceptions=True)
            await asyncio.wait([all_done], timeout=self._before_a_deadline(seconds))
        return self._are_answered()

    def cancel(self) -> None:
        for future in self.futures:
            future.cancel()

    def _add(self) -> Future[Answer]:
        self.futures.append(Future())
        return self.futures[-1]

    def _before_a_deadline(self, seconds: float | None) -> float | None:
        """Rust times a service's call, but nothing else would end the wait for a local approver."""
        limits = [max(question.deadline - time.monotonic(), 0) for question in self._questions]
        return min(limits if seconds is None else [*limits, seconds], default=None)

    def _are_answered(self) -> bool:
        for question in list(self._questions):
            if question.deadline <= time.monotonic():
                question.expire()
                self._questions.remove(question)
        return all(future.done() for future in self.futures)
