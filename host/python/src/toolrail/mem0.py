"""A wrapper for mem0, which writes memories with no tool call."""

import asyncio
import contextlib
import functools
import inspect
import json
import os
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any, Self

from mem0 import AsyncMemory, AsyncMemoryClient, Memory, MemoryClient  # type: ignore[import-untyped]
from mem0.memory.utils import (  # type: ignore[import-untyped]
    extract_json,
    parse_vision_messages,
    remove_code_blocks,
)

from ._adapters import guard_for
from ._guard import Guard
from ._memory import checked_write, scanned_read
from ._types import GuardError, MemoryRefused

__all__ = ["GuardedMemory"]

_WRITES = {"add", "update", "batch_update"}
_READS = {"get", "get_all", "search", "history", "users", "get_summary", "get_profile", "get_memory_export"}
_STORE_NOTHING = {"delete", "delete_all", "batch_delete", "delete_users", "reset", "close", "config"}

_OPERATOR_ROLES = ("system", "developer")

# Every argument of a write that is neither an id nor a setting is checked as content.
_IDS = ("memory_id", "user_id", "agent_id", "run_id", "app_id")
_SETTINGS = {
    "agent_custom_instructions",
    "custom_categories",
    "custom_instructions",
    "expiration_date",
    "infer",
    "llm",
    "memory_type",
    "prompt",
    "structured_data_schema",
    "timestamp",
}


class GuardedMemory:
    """Has the methods of `memory`, and checks every write. A refused one raises `MemoryRefused`.

    `shared` says that several users write to the memory, so that reads are scanned too.
    """

    # Setting one of mem0's attributes here would have no effect, so it is an error.
    __slots__ = ("__weakref__", "_is_local", "_memory", "_shared", "guard")

    def __init__(
        self,
        memory: Memory | AsyncMemory | MemoryClient | AsyncMemoryClient,
        policy_file: str | os.PathLike[str] | None = None,
        *,
        guard: Guard | None = None,
        shared: bool = False,
    ) -> None:
        if not isinstance(memory, Memory | AsyncMemory | MemoryClient | AsyncMemoryClient):
            raise TypeError("`memory` must be mem0's Memory, AsyncMemory, MemoryClient or AsyncMemoryClient")
        self.guard, self._shared = guard_for(policy_file, guard), shared
        self._is_local = isinstance(memory, Memory | AsyncMemory)
        self._memory = _guarded_twin(memory, self.guard) if self._is_local else memory

    def __getattr__(self, name: str) -> Any:
        if name in _STORE_NOTHING:
            return getattr(self._memory, name)
        if name not in _WRITES | _READS:
            raise AttributeError(
                f"GuardedMemory has no `{name}`: it offers only what it knows to be safe or can check. "
                "Use the memory that you wrapped."
            )
        method = getattr(self._memory, name)
        is_async = isinstance(self._memory, AsyncMemory | AsyncMemoryClient)
        return functools.wraps(method)(functools.partial(self._acall if is_async else self._call, name))

    def __enter__(self) -> Self:
        self._memory.__enter__()
        return self

    def __exit__(self, *error: object) -> None:
        self._memory.__exit__(*error)

    async def __aenter__(self) -> Self:
        await self._memory.__aenter__()
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._memory.__aexit__(*error)

    def _call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        method = getattr(self._memory, name)
        if name in _READS:
            return scanned_read(self.guard, method(*args, **kwargs), shared=self._shared)
        arguments = self._checked(name, _by_name(method, args, kwargs))
        with _own_errors():
            return method(**arguments)

    async def _acall(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        method = getattr(self._memory, name)
        if name in _READS:
            found = await method(*args, **kwargs)
            return await asyncio.to_thread(scanned_read, self.guard, found, shared=self._shared)
        arguments = await asyncio.to_thread(self._checked, name, _by_name(method, args, kwargs))
        with _own_errors():
            return await method(**arguments)

    def _checked(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        content = {key: value for key, value in arguments.items() if key not in {*_IDS, *_SETTINGS}}
        ids = [arguments[key] for key in _IDS if key in arguments]
        # The hosted client also takes ids in `filters`.
        ids += (content.pop("filters", None) or {}).values()
        content.pop("messages", None)
        checked = arguments | checked_write(self.guard, content, ids, replaces=name != "add")
        if "messages" in checked:
            checked["messages"] = self._checked_messages(checked)
        if checked.get("llm") is not None:
            checked["llm"] = _CheckedModel(checked["llm"], self.guard)
        return checked

    def _checked_messages(self, arguments: dict[str, Any]) -> list[dict[str, Any]]:
        messages = _listed(arguments["messages"])
        is_procedural = arguments.get("memory_type") and arguments.get("agent_id") is not None
        if self._is_local and not is_procedural and not self._memory.config.llm.config.get("enable_vision"):
            # mem0 drops pictures and joins the parts of a text, which may only say something together.
            messages = parse_vision_messages(messages)
        has_chat = any(message.get("role") not in _OPERATOR_ROLES for message in messages)
        only_extracts = self._is_local and arguments.get("infer", True)
        kept = []
        for message in messages:
            try:
                kept.append(checked_write(self.guard, {"message": message})["message"])
            except MemoryRefused as refusal:
                # Prompts and requests speak to a model by nature, which is no reason to lose the whole chat.
                if has_chat and message.get("role") in _OPERATOR_ROLES:
                    continue
                rules = {finding["rule"] for finding in refusal.report["findings"]}
                if not (only_extracts and message.get("role") == "user" and rules == {"classifier"}):
                    raise
                kept.append(_Unsaved(message))
        return kept


class _Unsaved(dict[str, Any]):
    """A message that mem0's model may draw facts from, but that may not be stored itself."""


class _History:
    """mem0's history database, which also saves the raw messages of each `add`."""

    def __init__(self, database: Any) -> None:
        self._database = database

    def __getattr__(self, name: str) -> Any:
        return getattr(self._database, name)

    def save_messages(self, messages: list[dict[str, Any]], session_scope: str) -> None:
        self._database.save_messages([it for it in messages if not isinstance(it, _Unsaved)], session_scope)


class _CheckedModel:
    """Checks what mem0's model writes, before mem0 embeds it or stores any of the call.

    The stores are too late for that: mem0 swallows their errors, and saves the raw messages all the same.
    """

    def __init__(self, model: Any, guard: Guard) -> None:
        self._model, self._guard = model, guard

    def generate_response(self, *args: Any, **kwargs: Any) -> str:
        text = _cleaned(self._model.generate_response(*args, **kwargs))
        extracted = _parsed(text) if kwargs.get("response_format") else None
        if extracted is None:
            return self._checked_text(text)
        checked = checked_write(self._guard, {"extracted": extracted})["extracted"]
        # mem0 cuts `<think>` blocks from this text, which could join what was checked apart.
        return json.dumps(checked).replace("<", r"\u003c")

    def invoke(self, *args: Any, **kwargs: Any) -> SimpleNamespace:
        """`AsyncMemory.add` takes a LangChain model for a procedural memory."""
        text = _cleaned(self._model.invoke(*args, **kwargs).content)
        return SimpleNamespace(content=self._checked_text(text))

    def _checked_text(self, text: str) -> str:
        return str(checked_write(self._guard, {"extracted": text})["extracted"])


def _guarded_twin(memory: Any, guard: Guard) -> Any:
    """Gives an object that shares all of the memory's state, so that the original needs no patch."""
    guarded = {
        "llm": property(lambda _: _CheckedModel(memory.llm, guard)),
        "db": property(lambda _: memory.db and _History(memory.db), lambda _, db: setattr(memory, "db", db)),
    }
    twin: Any = object.__new__(type(type(memory).__name__, (type(memory),), guarded))
    twin.__dict__ = memory.__dict__
    return twin


def _by_name(method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    bound = inspect.signature(method).bind(*args, **kwargs)
    arguments = dict(zip(bound.signature.parameters, args, strict=False)) | kwargs
    # The hosted client takes the same arguments in an object too.
    options = arguments.pop("options", None)
    return (options.model_dump(exclude_unset=True) if options else {}) | arguments


def _listed(messages: object) -> list[dict[str, Any]]:
    if isinstance(messages, str):
        return [{"role": "user", "content": messages}]
    listed: list[Any] = messages if isinstance(messages, list) else [messages]
    if not all(isinstance(message, dict) for message in listed):
        raise TypeError("`messages` must be a string, a dict or a list of dicts")
    return listed


def _cleaned(response: object) -> str:
    """Cuts fences and thoughts as mem0 does, until it would find no more to cut."""
    text: str = remove_code_blocks(response)
    while (shorter := remove_code_blocks(text)) != text:
        text = shorter
    return text


def _parsed(text: str) -> object:
    for candidate in (text, extract_json(text)):
        with contextlib.suppress(json.JSONDecodeError):
            return json.loads(candidate, strict=False)
    return None


@contextlib.contextmanager
def _own_errors() -> Iterator[None]:
    """mem0 raises an error of its own in place of one that comes from its model."""
    try:
        yield
    except Exception as error:
        if isinstance(error.__cause__, MemoryRefused | GuardError):
            raise error.__cause__ from None
        raise
