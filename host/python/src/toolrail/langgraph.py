"""A wrapper for any LangGraph store, which LangMem and graphs write to with no tool call."""

import asyncio
import copy
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from langgraph.store.base import BaseStore, GetOp, Item, ListNamespacesOp, Op, PutOp, Result, TTLConfig

from ._adapters import guard_for
from ._guard import Guard
from ._memory import check_write, checked_write, passed, scanned_read

__all__ = ["GuardedStore"]


class GuardedStore(BaseStore):
    """Checks every write to `store`. A refused one raises `MemoryRefused`, and its batch stores nothing.

    `shared` says that several users write to the store, so that reads are scanned too. It may be a
    function of an item's namespace.
    """

    def __init__(
        self,
        store: BaseStore,
        policy_file: str | os.PathLike[str] | None = None,
        *,
        guard: Guard | None = None,
        shared: bool | Callable[[tuple[str, ...]], bool] = False,
    ) -> None:
        self._store, self._shared = store, shared
        self.guard = guard_for(policy_file, guard)

    @property
    def supports_ttl(self) -> bool:  # type: ignore[override]
        return self._store.supports_ttl

    @property
    def ttl_config(self) -> TTLConfig | None:  # type: ignore[override]
        return self._store.ttl_config

    def __getattr__(self, name: str) -> Any:
        """Gives what the store has beyond `BaseStore`, such as `setup` and `index_config`."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._store, name)

    # Every other method of `BaseStore` goes through one of these two.
    def batch(self, ops: Iterable[Op]) -> list[Result]:
        checked, at_risk = self._checked(ops)
        if at_risk:
            self._refuse_loss(at_risk, self._store.batch(_lookups(at_risk)))
        return self._scanned(checked, self._store.batch(checked))

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        checked, at_risk = await asyncio.to_thread(self._checked, list(ops))
        if at_risk:
            await asyncio.to_thread(self._refuse_loss, at_risk, await self._store.abatch(_lookups(at_risk)))
        results = await self._store.abatch(checked)
        return await asyncio.to_thread(self._scanned, checked, results) if any(results) else results

    def _checked(self, ops: Iterable[Op]) -> tuple[list[Op], list[PutOp]]:
        """Also gives the writes that the guard can decide only beside the value that they overwrite."""
        checked, at_risk = [], []
        for op in ops:
            if isinstance(op, PutOp) and op.value is not None:
                check = check_write(self.guard, {"value": _detached(op.value)}, [*op.namespace, op.key])
                op = op._replace(value=passed(check, dict)["value"])
                if any(finding["rule"] == "placeholder" for finding in check.report["findings"]):
                    at_risk.append(op)
            checked.append(op)
        return checked, at_risk

    def _refuse_loss(self, writes: list[PutOp], stored: list[Result]) -> None:
        for write, item in zip(writes, stored, strict=True):
            if isinstance(item, Item):
                checked_write(self.guard, {"value": write.value}, replaces=item.value)

    def _scanned(self, ops: list[Op], results: list[Result]) -> list[Result]:
        return [self._scanned_result(op, result) for op, result in zip(ops, results, strict=True)]

    def _scanned_result(self, op: Op, result: Any) -> Result:
        if isinstance(op, PutOp) or result is None:
            return None
        if isinstance(op, GetOp):
            return self._scanned_items([result])[0]
        if isinstance(op, ListNamespacesOp):
            # `max_depth` cuts namespaces short, so a function could not tell which of them are shared.
            return [tuple(labels) for labels in scanned_read(self.guard, result, shared=bool(self._shared))]
        return self._scanned_items(result)

    def _scanned_items(self, found: Sequence[Item]) -> list[Item]:
        items = [copy.copy(item) for item in found]
        groups: dict[bool, list[Item]] = {True: [], False: []}
        for item in items:
            groups[bool(self._shared(item.namespace) if callable(self._shared) else self._shared)].append(
                item
            )
        for shared, group in groups.items():
            parts = [[item.namespace, item.key, _detached(item.value)] for item in group]
            scanned = scanned_read(self.guard, parts, shared=shared)
            for item, (namespace, key, value) in zip(group, scanned, strict=True):
                item.namespace, item.key, item.value = tuple(namespace), key, value
        return items


def _lookups(writes: list[PutOp]) -> list[GetOp]:
    return [GetOp(write.namespace, write.key, refresh_ttl=False) for write in writes]


def _detached(value: Any) -> Any:
    """`InMemoryStore` keeps and returns the caller's own objects, so a change to one would be a write."""
    try:
        return copy.deepcopy(value)
    except (TypeError, RecursionError):
        # The check decides what becomes of a value that can't be copied.
        return value
