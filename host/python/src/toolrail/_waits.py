"""Each thing that the guest waits for, as a future: a service's answer, or a local approver's."""

import asyncio
import contextvars
import itertools
import json
import logging
import os
import threading
from concurrent.futures import Future

from . import _native
from ._types import ApprovalRequest, Approver

APPROVER = "approver"

Answer = tuple[int, int | None, str, int]
"""The need's id, the status, the body and the elapsed milliseconds."""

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


def ask_locally(approver: Approver, need: _native.Need, future: Future[Answer]) -> None:
    """A person may never answer, so each question has a thread that doesn't keep the interpreter alive."""

    def ask() -> None:
        try:
            future.set_result(_decision(approver, need))
        except BaseException as error:
            future.set_exception(error)

    future.set_running_or_notify_cancel()
    context = contextvars.copy_context()
    threading.Thread(target=context.run, args=(ask,), name="toolrail-approver", daemon=True).start()


def _decision(approver: Approver, need: _native.Need) -> Answer:
    asked = json.loads(need.body)
    approval = approver(
        ApprovalRequest(asked["tool"], asked["call_id"], asked["arguments"], asked["task"], asked["reasons"])
    )
    status = "approved" if approval.approved is True else "denied"
    return need.id, 200, json.dumps({"id": "local", "status": status, "decided_by": approval.by}), 0


async def all_done(futures: list[Future[Answer]], seconds: float | None = None) -> bool:
    """Waits on the running loop, whichever it is. False if the time ran out first."""
    if pending := [asyncio.wrap_future(future) for future in futures if not future.done()]:
        await asyncio.wait([asyncio.gather(*pending, return_exceptions=True)], timeout=seconds)
    return all(future.done() for future in futures)
