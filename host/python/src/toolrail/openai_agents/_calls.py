"""The checks before and after a tool of any kind runs, and the pause for a person."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from agents import ToolApprovalItem
from agents.result import RunResultBase

from .._adapters import DECLINED, is_for_the_app
from .._conversation import Conversation, Json
from .._json import data_to_json
from .._types import Approval, Check
from . import _cache, _internals, _items
from ._run import SESSION, Calling, Run, calling

_NOBODY_TO_ASK = " Nobody could be asked to approve this call."


class Refused(Exception):
    """Its text is the tool's error, as the model reads it."""

    def __init__(self, message: str, error: str = "blocked_by_policy") -> None:
        super().__init__(json.dumps({"error": error, "message": message}, ensure_ascii=False))


@dataclass
class Call:
    run: Run
    tool: str
    id: str
    arguments: Any
    """As the model wrote them: JSON text or a dict."""
    namespace: str = ""

    async def must_wait(self, *, asks_itself: bool) -> bool:
        """For the SDK's `needs_approval`."""
        if self._mark("verdict") in self.run.marks:
            return False
        # A call that passes counts against limits, so the check waits for the answer to the tool's question.
        reasons = None
        if not asks_itself:
            check = await self._check(None)
            if check.allowed or not is_for_the_app(check):
                self.run.marks[self._mark("verdict")] = json.dumps([check.value, check.refusal])
                return False
            reasons = check.refusal and check.refusal["message"]
        question = self.run.marks.setdefault(self.run.mark("question", self.id), secrets.token_hex(16))
        self.run.marks[self._mark("asked")] = f"{question} {self._mark('asked')}"
        if reasons:
            self.run.marks[f"held {self.tool} {self.id}"] = reasons
        return True

    async def release(self, *, is_resumable: bool = False) -> Any:
        """Returns the arguments to run with, or raises `Refused`.

        The SDK invokes a resumable tool again each time that its sub-agent has waited for a person.
        """
        mark = self._mark("verdict")
        verdict = self.run.marks.pop(mark, None)
        value, refusal = json.loads(verdict) if verdict else await self._check_again()
        if refusal:
            raise Refused(await self.run.mask(refusal["message"]), refusal["error"])
        if is_resumable:
            self.run.marks[mark] = json.dumps([value, None])
        self.arguments = value
        facts = Conversation()
        facts.add_call(self._recorded_id, self._full_name, value)
        if self.id:
            self.run.add(facts, call_id=self.id)
        return value

    @contextmanager
    def running(self) -> Iterator[Calling]:
        token = calling.set(current := Calling(self.run, self.id))
        try:
            yield current
        finally:
            calling.reset(token)

    async def result(self, content: object, *, is_said: bool = False) -> Any:
        """Returns what the model may read. `is_said` is for the answer of a sub-agent that was guarded."""
        shown = await scan(self.run, self._full_name, content, call_id=self.id, arguments=self.arguments)
        facts = Conversation()
        if is_said:
            facts.add_said(str(content))
        else:
            facts.add_result(self._recorded_id, self._full_name, json.loads(data_to_json(content)))
        self.run.add(facts, call_id=self.id)
        # The run may end with this result, so that no request shows the item that is made of it.
        note_output(self.run, self.id, _items.output_key(self.id, [str(shown)]))
        return shown

    async def _check_again(self) -> tuple[Any, Json | None]:
        answer = None
        question = self.run.marks.pop(self._mark("asked"), None)
        if question and _internals.is_approved_singly(self.run.context, self.id):
            # An app can resume one stored pause twice, and the second run doesn't know of the first.
            is_fresh = _cache.answered.take(question) and _cache.answered.get(question.split()[0]) is None
            if not is_fresh and not self.run.is_monitor:
                return None, {**DECLINED, "message": "Toolrail blocked the call: it was answered already."}
            answer = Approval(True, self.run.caller().get("principal") or "")
        check = await self._check(answer)
        if check.refusal and is_for_the_app(check):
            return None, {**check.refusal, "message": check.refusal["message"] + _NOBODY_TO_ASK}
        return check.value, check.refusal

    async def _check(self, answer: Approval | None) -> Check:
        caller = self.run.caller()
        caller["session"] = self.run.marks.get(SESSION)
        return await self.run.guard.acheck_call(
            self.tool,
            self.arguments,
            namespace=self.namespace,
            call_id=self.id,
            approver=(lambda _: answer) if answer else None,
            **self.run.evidence(),
            **caller,
        )

    def _mark(self, step: str) -> str:
        parsed = isinstance(self.arguments, str) and _internals.parse_arguments(self.arguments)
        return self.run.mark(step, self.id, self.namespace, self.tool, parsed or self.arguments)

    @property
    def _full_name(self) -> str:
        """As a policy names a tool that is in a namespace."""
        return f"{self.namespace}__{self.tool}" if self.namespace else self.tool

    @property
    def _recorded_id(self) -> str:
        return "/".join((*self.run.path, self.id))


async def scan(run: Run, tool: str, content: object, *, call_id: str = "", arguments: object = None) -> Any:
    """Returns what the model may read in the place of `content`."""
    # Only a mask needs the conversation: a result may echo a value that another result had masked.
    evidence = (run.conversation() if run.has_masks else Conversation()).evidence()
    check = await run.guard.ascan_result(
        tool, content, call_id=call_id, arguments=arguments, **evidence, **run.caller()
    )
    return str(Refused(**check.refusal)) if check.refusal else check.value


def note_output(run: Run, call_id: str, key: str) -> None:
    """Ties what is known of a call to the item by which later runs will know it, and closes its question."""
    if call := run.marks.get(run.mark("made", call_id)):
        run.remember(run.entries((*run.path, call_id)[0]), call, key)
    if question := run.marks.pop(run.mark("question", call_id), None):
        _cache.answered.take(question)


def held_because(result: RunResultBase, interruption: ToolApprovalItem) -> str | None:
    """Toolrail's reasons for one of `result.interruptions`, or `None` if the tool itself asked."""
    marks = _internals.notes(result.context_wrapper, "marks")
    return marks.get(f"held {interruption.tool_name} {interruption.call_id}")
