"""The scan of what a tool gives back, by any way."""

import json
import uuid
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from langchain_core.messages import BaseMessage, RemoveMessage, ToolCall, ToolMessage, convert_to_messages
from langgraph.types import Command, Overwrite, Send
from pydantic import BaseModel

from .._conversation import Conversation
from . import _content
from ._ledger import KEY, Entry, as_shown, carrying, entry_for, key_of, missing_from
from ._run import Parent, Run

# A shorter answer could be part of any other text by chance.
_DISTINCT_LENGTH = 16


class Results:
    def __init__(self, run: Run, call: ToolCall, below: Parent, messages_key: str) -> None:
        self.call = call
        self._run, self._below, self._messages_key = run, below, messages_key
        self._start = len(run.ledger.entries)

    def refusal(self, refusal: Mapping[str, str]) -> ToolMessage:
        """A call that didn't run leaves no evidence."""
        message = ToolMessage(
            json.dumps(refusal, ensure_ascii=False),
            id=str(uuid.uuid4()),
            name=self.call["name"],
            tool_call_id=self.call["id"] or "",
            status="error",
        )
        self._run.ledger.add(entry_for(message, Conversation(), message.content))
        return message

    def scan(self, result: Any) -> ToolMessage | Command[Any]:
        """A tool may also return a list of those, which LangChain's types leave out."""
        self._run.ledger.add(*self._below.entries.values())
        shown: Any = [self._one(each) for each in result] if isinstance(result, list) else self._one(result)
        self._run.report_to_parent()
        return shown  # type: ignore[no-any-return]

    def mask_error(self, error: BaseException | None) -> None:
        """A trace records it before any middleware has made a message of it."""
        seen = set()
        while self._run.is_secret and error and id(error) not in seen:
            seen.add(id(error))
            error.args = tuple(
                self._error_text(each) if isinstance(each, str) else each for each in error.args
            )
            error = error.__cause__ or error.__context__

    def _error_text(self, text: str) -> Any:
        return _content.scan(self._run, self.call["name"], text, self.call)[0]

    def _one(self, result: Any) -> Any:
        if not isinstance(result, Command):
            return self._messages([result])[0]
        # The agent's private state doesn't go along with a hand-off.
        leaves = result.graph is not None
        goto = result.goto
        # `ToolNode` treats a list of targets otherwise than a tuple.
        sent = type(goto)(map(self._send, goto)) if isinstance(goto, list | tuple) else self._send(goto)
        return replace(result, update=self._state(result.update, leaves), goto=sent)

    def _send(self, target: Any) -> Any:
        if not isinstance(target, Send):
            return target
        return Send(target.node, self._state(target.arg, leaves=True), timeout=target.timeout)

    def _state(self, state: Any, leaves: bool) -> Any:
        key = self._messages_key
        if isinstance(state, Mapping):
            return {**state, key: self._update(state[key], leaves)} if state.get(key) else state
        if isinstance(state, list | tuple) and all(isinstance(each, tuple) for each in state):
            return [(name, self._update(value, leaves) if name == key else value) for name, value in state]
        if isinstance(state, list) and any(isinstance(each, BaseMessage) for each in state):
            return self._messages(state, leaves)
        if isinstance(state, BaseModel) and getattr(state, key, None):
            return state.model_copy(update={key: self._update(getattr(state, key), leaves)})
        if is_dataclass(state) and key in [each.name for each in fields(state)]:
            return replace(state, **{key: self._update(getattr(state, key), leaves)})  # type: ignore[type-var]
        return state

    def _update(self, value: Any, leaves: bool) -> Any:
        if isinstance(value, Overwrite):
            return Overwrite(self._update(value.value, leaves))
        is_many = isinstance(value, list) or (isinstance(value, tuple) and not isinstance(value[0], str))
        return self._messages(value if is_many else [value], leaves)

    def _messages(self, given: Any, leaves: bool = False) -> list[BaseMessage]:
        shown = [self._message(message) for message in convert_to_messages(given)]
        entries = self._run.own_entries if leaves else self._run.ledger.entries[self._start :]
        for index in reversed(range(len(shown))):
            if not isinstance(shown[index], RemoveMessage):
                missing = missing_from(shown, entries) if leaves else entries
                shown[index] = carrying(shown[index], missing, is_secret=self._run.is_secret)
                break
        return shown

    def _message(self, message: BaseMessage) -> BaseMessage:
        if isinstance(message, RemoveMessage):
            return message
        # A hand-off passes the history on, and a refusal is Toolrail's own text.
        if entry := self._run.ledger.by_key.get(key_of(message)):
            return as_shown(message, entry)
        metadata = {key: value for key, value in message.response_metadata.items() if key != KEY}
        message = message.model_copy(
            update={"id": message.id or str(uuid.uuid4()), "response_metadata": metadata}
        )
        shown, is_refused = _content.scan(self._run, self.call["name"], message.content, self.call)
        entry = self._entry(message, shown)
        self._run.ledger.add(entry)
        if is_refused and isinstance(message, ToolMessage):
            message.status = "error"
        return as_shown(message, entry)

    def _entry(self, message: BaseMessage, shown: Any) -> Entry:
        facts, tool, call_id = Conversation(), self.call["name"], self.call["id"] or ""
        if isinstance(message, ToolMessage):
            facts.add_call(call_id, tool, self.call["args"])
        for part in _content.parts_of(message.content):
            rest = self._without_models_words(part, facts, is_result=isinstance(message, ToolMessage))
            if rest or rest == part:
                facts.add_result(call_id if isinstance(message, ToolMessage) else "", tool, rest)
        return entry_for(message, facts, shown)

    def _without_models_words(self, part: Any, facts: Conversation, *, is_result: bool) -> Any:
        """Their stand-ins would pass for forged ones, and the results behind them are in the ledger."""
        if not isinstance(part, str):
            return part
        # A hand-off's message is often the task that the model wrote into the call.
        tasks = [] if is_result else [each for each in self.call["args"].values() if isinstance(each, str)]
        for words in filter(None, [*self._below.answers, *tasks]):
            for form in (words, json.dumps(words, ensure_ascii=False)[1:-1]):
                if form == part or (len(form) >= _DISTINCT_LENGTH and form in part):
                    facts.add_said(words)
                    part = part.replace(form, "")
        return part
