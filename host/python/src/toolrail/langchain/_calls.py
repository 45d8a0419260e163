"""The check before a tool runs."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest

from .. import _events
from .._adapters import DECLINED, call_digest, is_for_the_app
from .._conversation import Conversation, Json
from .._types import Check
from . import _history, _internals, _tracing
from ._pause import Pause
from ._results import Results
from ._run import Parent, Run, running_call

NO_CHECKPOINTER = " Nobody can be asked for approval, since this run has no checkpointer."
NOT_ALONE = " Make this call again with no other call beside it, so that a person can be asked."


class Call:
    """One tool call, from its check to its result."""

    def __init__(self, run: Run, request: ToolCallRequest) -> None:
        self._run = run
        messages_key, messages = _messages_in(request.state)
        _history.admit(run, messages, is_input=lambda _: not run.has_ledger, can_edit=run.has_ledger)
        offered = Conversation()
        for tool in request.runtime.tools:
            offered.add_tool(tool.name, tool.description)
        run.tools = offered.tools

        last = next((message for message in reversed(messages) if isinstance(message, AIMessage)), None)
        self._is_alone = run.has_ledger or not last or len(last.tool_calls) == 1
        self._pauses: list[Pause] = []
        self._passed: set[str] = set()
        self._parent = Parent(run, {})
        self.results = Results(run, _call_in(request), self._parent, messages_key)

    def check(self, request: ToolCallRequest) -> Json | ToolMessage:
        """Gives the arguments to run with, or the reply to a call that must not run."""
        call, pause = self._begin(request)
        if pause.passed is not None:
            return self._pass(call, pause.passed)
        check = self._run.guard.check_call(call["name"], call["args"], **self._options(call, pause))
        return self._conclude(call, pause, check)

    async def acheck(self, request: ToolCallRequest) -> Json | ToolMessage:
        call, pause = self._begin(request)
        if pause.passed is not None:
            return self._pass(call, pause.passed)
        check = await self._run.guard.acheck_call(call["name"], call["args"], **self._options(call, pause))
        return self._conclude(call, pause, check)

    def handed_on(self, request: ToolCallRequest, arguments: Json) -> ToolCallRequest:
        call: ToolCall = {**request.tool_call, "args": arguments}
        return _Watched(call, request.tool, request.state, request.runtime, self)

    @contextmanager
    def running(self) -> Iterator[None]:
        token = running_call.set(self._parent)
        try:
            with _tracing.switched_off() if self._run.is_secret else nullcontext():
                yield
        except BaseException as error:
            if not isinstance(error, GraphBubbleUp):
                for pause in self._pauses:
                    pause.note_failure()
            _internals.save_scratchpad(self._run.config)
            raise
        finally:
            running_call.reset(token)

    def gated(self, tool: BaseTool, request: ToolCallRequest) -> BaseTool:
        """A copy that checks the call again if a later middleware has changed it."""

        def with_arguments(given: Json, arguments: Json) -> Json:
            own = request.tool_call["args"]
            injected = {key: value for key, value in given["args"].items() if own.get(key, own) is not value}
            return {**given, "args": {**arguments, **injected}}

        def traced(config: RunnableConfig | None) -> RunnableConfig | None:
            return _tracing.without_tracers(config) if config and self._run.is_secret else config

        def invoke(given: Json, config: RunnableConfig | None = None, **options: Any) -> Any:
            if not self._has_passed(request):
                if isinstance(checked := self.check(request), ToolMessage):
                    return checked
                given = with_arguments(given, checked)
            return tool.invoke(given, traced(config), **options)

        async def ainvoke(given: Json, config: RunnableConfig | None = None, **options: Any) -> Any:
            if not self._has_passed(request):
                if isinstance(checked := await self.acheck(request), ToolMessage):
                    return checked
                given = with_arguments(given, checked)
            return await tool.ainvoke(given, traced(config), **options)

        # It keeps its type, since middleware may look at that.
        gate = tool.model_copy()
        vars(gate).update(invoke=invoke, ainvoke=ainvoke, _toolrail_original=tool)
        return gate

    def _has_passed(self, request: ToolCallRequest) -> bool:
        call = _call_in(request)
        return call_digest(call["name"], call["args"]) in self._passed

    def _begin(self, request: ToolCallRequest) -> tuple[ToolCall, Pause]:
        call = self.results.call = _call_in(request)
        self._pauses.append(Pause(self._run, call["name"], call["args"], is_alone=self._is_alone))
        return call, self._pauses[-1]

    def _options(self, call: ToolCall, pause: Pause) -> dict[str, Any]:
        return {
            "call_id": call["id"] or "",
            "approver": (lambda _: pause.answer) if pause.answer else None,
            **self._run.conversation().evidence(),
            **self._run.caller,
        }

    def _conclude(self, call: ToolCall, pause: Pause, check: Check) -> Json | ToolMessage:
        if not check.refusal:
            # A refusal stands even if, this time, the guard would have asked nobody.
            if pause.answer and not pause.answer.approved:
                return self.results.refusal(DECLINED)
            pause.note_pass(check.value)
            return self._pass(call, check.value)
        message = check.refusal["message"]
        if check.outcome != "error":
            message = self._run.mask(message)
        if is_for_the_app(check) and not pause.answer:
            if pause.is_possible:
                pause.ask(call["name"], self._for_a_person(call), message)
            message += NOT_ALONE if _internals.scratchpad(self._run.config) else NO_CHECKPOINTER
        return self.results.refusal({**check.refusal, "message": message})

    def _pass(self, call: ToolCall, arguments: Json) -> Json:
        self._passed.add(call_digest(call["name"], arguments))
        self._parent.arguments = arguments
        # A later middleware may edit them in place, and the model's own call must stay as it is.
        return copy.deepcopy(arguments)

    def _for_a_person(self, call: ToolCall) -> object:
        if not self._run.has_masks or self._run.is_secret:
            return call["args"]
        evidence = self._run.conversation().evidence()
        event = _events.content("restore", call["args"], tool=call["name"], **evidence)
        return _events.value_or_error(self._run.guard._check(event))


@dataclass
class _Watched(ToolCallRequest):
    """`override` keeps a request's type, so whatever tool it ends up with is gated."""

    call: Call

    def __post_init__(self) -> None:
        if self.tool:
            tool = vars(self.tool).get("_toolrail_original", self.tool)
            vars(self)["tool"] = self.call.gated(tool, self)


def _call_in(request: ToolCallRequest) -> ToolCall:
    """A middleware can swap the tool and leave the call's name."""
    return {**request.tool_call, "name": request.tool.name if request.tool else request.tool_call["name"]}


def _messages_in(state: Any) -> tuple[str, list[BaseMessage]]:
    """A plain graph's state may be a list, a mapping or an object, with its messages under any key."""
    if isinstance(state, list):
        return "messages", convert_to_messages(state)
    fields = state if isinstance(state, Mapping) else vars(state)
    for key in ("messages", *fields):
        value = fields.get(key)
        if isinstance(value, list | tuple) and any(isinstance(each, AIMessage) for each in value):
            return key, convert_to_messages(value)
    return "messages", []
