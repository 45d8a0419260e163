"""A loaded policy, and the checks that it offers."""

import json
import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict, Unpack

from . import _events, _native
from ._exchange import Exchange
from ._reloading import LivePolicy, Version
from ._types import Approver, Check, Dialect
from ._waits import APPROVER, this_process


class Caller(TypedDict, total=False):
    """The keywords of `Guard.exchange` that a single check takes too."""

    principal: str | None
    claims: Mapping[str, object] | None
    session: str | None


class Guard:
    """Checks traffic against one policy. Share it freely between threads, tasks and forked workers.

    Each check has an async twin whose name starts with `a`.
    """

    def __init__(
        self,
        policy_file: str | os.PathLike[str] | None = None,
        *,
        store: str | os.PathLike[str] | None = None,
        reload: bool = True,
        live: bool = True,
        local_approval: bool = False,
        deadline_seconds: float = 10.0,
        memory_mib: int = 512,
        threads: int | None = None,
    ) -> None:
        """Raises `PolicyError` for a mistake in the policy, or a service that it needs and lacks.

        An edit to the policy or its lists takes effect by itself, unless `reload` is false.
        `store` is where sessions and the use of limits are kept: `memory`, the path of an SQLite file, or
        `redis://HOST`. With none, sessions are kept in memory and limits in `limits.db`.
        With `live=False`, a call that nobody could decide is reported as `review` and passes.
        `local_approval` promises that calls come with an `approver`, so the policy needs no URL for one.
        """
        if deadline_seconds <= 0 or memory_mib <= 0 or (threads is not None and threads <= 0):
            raise ValueError("`deadline_seconds`, `memory_mib` and `threads` must be above zero")
        native = _native.Reloading(
            this_process().native,
            policy_file=None if policy_file is None else Path(policy_file),
            store=None if store is None else os.fspath(store),
            live=live,
            local_approval=local_approval,
            deadline_seconds=deadline_seconds,
            memory_bytes=int(memory_mib * 2**20),
            threads=threads or os.cpu_count() or 1,
        )
        self._policy = LivePolicy(native, os.path.abspath(policy_file) if policy_file and reload else None)

    @property
    def description(self) -> dict[str, Any]:
        """The digest, mode, warnings, services and rules of the policy that is in force now."""
        return self._policy.current().description

    def route(self, method: str, path: str) -> Dialect | None:
        """The dialect of an HTTP route, or `None` if it passes unchecked. Raises `UncheckedRoute`."""
        return self._policy.current().native.route(method, _unicode(path))

    def exchange(
        self,
        dialect: Dialect,
        *,
        request_id: str | None = None,
        principal: str | None = None,
        claims: Mapping[str, object] | None = None,
        session: str | None = None,
        approver: Approver | None = None,
        explain: bool = False,
    ) -> Exchange:
        """Begins the check of one request and its response.

        `principal` is who the agent acts for, and `claims` is what you have verified about them.
        Checks with the same `principal` and `session` share one history.
        """
        version = self._policy.current()
        return _begin(version, dialect, request_id, principal, claims, session, approver, explain)

    def check_call(
        self,
        tool: str,
        arguments: object,
        *,
        namespace: str = "",
        call_id: str = "",
        request: object = None,
        dialect: Dialect = "openai-chat",
        approver: Approver | None = None,
        **caller: Unpack[Caller],
    ) -> Check:
        """Checks a call before it runs. `arguments` is a dict, or JSON text.

        `request` is the model request that led to the call, with its results as they were before
        redaction. It shows the user's task and where each value came from. `namespace` is the MCP server
        or toolset that the tool belongs to.
        """
        event = _events.call(tool, arguments, call_id, request, dialect, namespace)
        return self._check(event, self.exchange("event", approver=approver, **caller))

    async def acheck_call(
        self,
        tool: str,
        arguments: object,
        *,
        namespace: str = "",
        call_id: str = "",
        request: object = None,
        dialect: Dialect = "openai-chat",
        approver: Approver | None = None,
        **caller: Unpack[Caller],
    ) -> Check:
        event = _events.call(tool, arguments, call_id, request, dialect, namespace)
        return await self._acheck(event, self.exchange("event", approver=approver, **caller))

    def scan_result(
        self,
        tool: str,
        content: object,
        *,
        call_id: str = "",
        arguments: object = None,
        request: object = None,
        dialect: Dialect = "openai-chat",
        **caller: Unpack[Caller],
    ) -> Check:
        """Scans a tool's result before the model reads it.

        A `session` remembers the result, and checks its later calls against it. `arguments` are those of
        the call that gave the result, so that an echo of them is not taken for their source. With
        `request`, a value that was masked earlier in the conversation is masked here too.
        """
        event = _events.result(tool, content, call_id, arguments, request, dialect)
        return self._check(event, self.exchange("event", **caller))

    async def ascan_result(
        self,
        tool: str,
        content: object,
        *,
        call_id: str = "",
        arguments: object = None,
        request: object = None,
        dialect: Dialect = "openai-chat",
        **caller: Unpack[Caller],
    ) -> Check:
        event = _events.result(tool, content, call_id, arguments, request, dialect)
        return await self._acheck(event, self.exchange("event", **caller))

    def check_reply(
        self, text: str, *, request: object, dialect: Dialect = "openai-chat", **caller: Unpack[Caller]
    ) -> Check:
        """Defuses the links in a model's text that would carry the conversation's data out.

        `request` is as for `check_call`.
        """
        event = _events.content("assistant_message", text, request=request, dialect=dialect)
        return self._check(event, self.exchange("event", **caller))

    async def acheck_reply(
        self, text: str, *, request: object, dialect: Dialect = "openai-chat", **caller: Unpack[Caller]
    ) -> Check:
        event = _events.content("assistant_message", text, request=request, dialect=dialect)
        return await self._acheck(event, self.exchange("event", **caller))

    def scan_description(self, tool: str, definition: object) -> Check:
        """Scans a tool's description, or its whole definition."""
        return self._check(_events.content("tool_description", definition, tool=tool))

    async def ascan_description(self, tool: str, definition: object) -> Check:
        return await self._acheck(_events.content("tool_description", definition, tool=tool))

    def check_memory_write(self, content: object) -> Check:
        """Checks what is about to be stored, for injections and for leaks."""
        return self._check(_events.content("memory_write", content))

    async def acheck_memory_write(self, content: object) -> Check:
        return await self._acheck(_events.content("memory_write", content))

    def scan_memory_read(self, content: object, *, shared: bool = True) -> Check:
        """Scans what a store gave back, if several users write to it."""
        return self._check(*self._memory_read(content, shared))

    async def ascan_memory_read(self, content: object, *, shared: bool = True) -> Check:
        return await self._acheck(*self._memory_read(content, shared))

    def _memory_read(self, content: object, shared: bool) -> tuple[_events.Event, Exchange]:
        """If the guest won't read a value, it need not be readable."""
        version = self._policy.current()
        if not shared and _skips_private_memory(version):
            return _events.Event(content, _events.PRIVATE_READ), _begin(version, "event")
        return _events.content("memory_read", content, shared=shared), _begin(version, "event")

    # Adapters ask for these each time, since a reload may change them.
    @property
    def _digest(self) -> str:
        return str(self.description["digest"])

    @property
    def _is_monitor(self) -> bool:
        return bool(self.description["mode"] == "monitor")

    @property
    def _has_masks(self) -> bool:
        return bool(self.description["has_masks"])

    def _check(self, event: _events.Event, exchange: Exchange | None = None) -> Check:
        with exchange or self.exchange("event") as opened:
            body = event.body
            verdict = opened.pre_call(body) if isinstance(body, str) else opened.abort(str(body))
        return event.checked(verdict)

    async def _acheck(self, event: _events.Event, exchange: Exchange | None = None) -> Check:
        with exchange or self.exchange("event") as opened:
            body = event.body
            verdict = await (opened.apre_call(body) if isinstance(body, str) else opened.aabort(str(body)))
        return event.checked(verdict)


def _begin(
    version: Version,
    dialect: Dialect,
    request_id: str | None = None,
    principal: str | None = None,
    claims: Mapping[str, object] | None = None,
    session: str | None = None,
    approver: Approver | None = None,
    explain: bool = False,
) -> Exchange:
    native = version.native.begin(
        dialect,
        request_id=_unicode(request_id or secrets.token_hex(8)),
        principal=principal and _unicode(principal),
        claims=None if claims is None else json.dumps({**claims}, allow_nan=False),
        session=_unicode(session) if session else None,
        services=version.services if approver is None else [*version.services, APPROVER],
        explain=explain,
    )
    # The policy's own approver comes first.
    return Exchange(version.native, native, None if APPROVER in version.services else approver)


def _skips_private_memory(version: Version) -> bool:
    if version.skips_private_memory is None:
        with _begin(version, "event") as exchange:
            version.skips_private_memory = bool(exchange.pre_call(_events.PRIVATE_READ).report["skipped"])
    return version.skips_private_memory


def _unicode(text: str) -> str:
    """Rust takes no half of a surrogate pair. An escape keeps two principals that have one apart."""
    return text.encode(errors="backslashreplace").decode()
