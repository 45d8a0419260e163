"""A question to a local approver, which is a plain function or an async one."""

import asyncio
import contextlib
import contextvars
import inspect
import json
import threading
import time
from collections.abc import Awaitable
from concurrent.futures import Future, InvalidStateError

from ._native import Need
from ._types import Answer, Approval, ApprovalRequest, Approver


class Question:
    """Cancelling `future`, or a call of `expire`, tells the approver that nobody waits any more."""

    def __init__(self, need: Need, future: Future[Answer]) -> None:
        asked = json.loads(need.body)
        self._need, self._future = need, future
        self._request = ApprovalRequest(
            asked["tool"], asked["call_id"], asked["arguments"], asked["task"], asked["reasons"]
        )
        self._has_returned = False
        self.deadline: float = time.monotonic() + asked["timeout_ms"] / 1000
        future.add_done_callback(self._abandon)

    def ask(self, approver: Approver, loop: asyncio.AbstractEventLoop | None) -> None:
        """`loop` is that of an async caller, whose async approver runs there too.

        A person may never answer, so each question has a thread that doesn't keep the interpreter alive.
        An async approver gives its thread up at once, unless there is no loop to run it on.
        """
        run, arguments = contextvars.copy_context().run, (self._call, approver, loop)
        threading.Thread(target=run, args=arguments, name="toolrail-approver", daemon=True).start()

    def expire(self) -> None:
        self._answer("expired")

    def _call(self, approver: Approver, loop: asyncio.AbstractEventLoop | None) -> None:
        try:
            approval = approver(self._request)
            if not inspect.isawaitable(approval):
                self._decide(approval)
            elif loop:
                asyncio.run_coroutine_threadsafe(self._wait_for(approval), loop)
            else:
                asyncio.run(self._wait_for(approval))
        except BaseException as error:
            self._fail(error)

    async def _wait_for(self, approval: Awaitable[Approval]) -> None:
        try:
            task = asyncio.ensure_future(approval)
            self._future.add_done_callback(lambda _: _cancel(task))
            self._decide(await task)
        except (Exception, asyncio.CancelledError) as error:
            self._fail(error)

    def _decide(self, approval: Approval) -> None:
        if time.monotonic() > self.deadline:
            self.expire()
        else:
            self._has_returned = True
            self._answer("approved" if approval.approved is True else "denied", approval.by)

    def _answer(self, status: str, by: str = "") -> None:
        body = json.dumps({"id": "local", "status": status, "decided_by": by})
        # Whichever comes first stands: the decision, the deadline or the cancellation.
        with contextlib.suppress(InvalidStateError):
            self._future.set_result((self._need.id, 200, body, 0))

    def _fail(self, error: BaseException) -> None:
        self._has_returned = True
        with contextlib.suppress(InvalidStateError):
            self._future.set_exception(error)

    def _abandon(self, _: Future[Answer]) -> None:
        if not self._has_returned:
            self._request.abandoned.set()


def _cancel(task: asyncio.Future[Approval]) -> None:
    """From any thread, even after the task's loop has closed."""
    with contextlib.suppress(RuntimeError):
        task.get_loop().call_soon_threadsafe(task.cancel)
