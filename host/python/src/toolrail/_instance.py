"""One instance of the component, with a policy loaded."""

import threading
import time
from collections import deque
from dataclasses import dataclass
from typing import Any

from wasmtime import Store, WasmtimeError
from wasmtime.component import Linker, ResourceAny

from ._function import Function
from ._runtime import runtime
from ._types import GuardError, PolicyError

_INTERFACE = "toolrail:guard/hooks@0.1.0"
# The policy is the operator's own, so a tight deadline for traffic must not keep it from loading.
_LOAD_SECONDS = 60.0


@dataclass(frozen=True)
class Source:
    name: str
    text: str


@dataclass(frozen=True)
class Limits:
    deadline_seconds: float
    memory_bytes: int


class Instance:
    """A store serves one thread at a time: hold `lock` for every call."""

    def __init__(self, limits: Limits) -> None:
        self.lock = threading.RLock()
        self.is_dead = False
        self._limits = limits
        self._runtime = runtime()
        self._store = Store(self._runtime.engine)
        self._store.set_limits(memory_size=limits.memory_bytes)
        self._runtime.set_deadline(self._store, _LOAD_SECONDS)
        try:
            self._exports = Linker(self._runtime.engine).instantiate(self._store, self._runtime.component)
        except WasmtimeError as error:
            raise GuardError(f"the guard can't start within {self._memory_limit()}: {error}") from error
        self._functions: dict[str, Function] = {}
        self._guard: ResourceAny | None = None
        self._bytes_by_exchange: dict[ResourceAny, int] = {}
        self._closed: deque[ResourceAny] = deque()

    def list_names(self, policy: Source) -> list[str]:
        names: list[str] = _unless_refused(self._call("[static]guard.list-names", _LOAD_SECONDS, policy))
        return names

    def load(self, policy: Source, lists: list[Source]) -> None:
        self._guard = _unless_refused(self._call("[static]guard.load", _LOAD_SECONDS, policy, lists))

    def check_services(self, services: list[str]) -> None:
        _unless_refused(self.ask_guard("check-services", services))

    def ask_guard(self, method: str, *arguments: object) -> Any:
        return self._call(f"[method]guard.{method}", self._limits.deadline_seconds, self._guard, *arguments)

    @property
    def held_bytes(self) -> int:
        """How much text its open exchanges were given."""
        return sum(list(self._bytes_by_exchange.values()))

    def _call(self, name: str, seconds: float, *arguments: object) -> Any:
        if self.is_dead:
            raise GuardError("another exchange stopped the guard's instance")
        function = self._functions.get(name) or self._find(name)
        started = time.monotonic()
        self._runtime.set_deadline(self._store, seconds)
        try:
            while self._closed:
                self._closed.popleft().drop(self._store)
            return function(*arguments)
        except WasmtimeError as error:
            self.is_dead = True
            if time.monotonic() - started >= seconds:
                raise GuardError(f"the check ran past its deadline of {seconds:g} s") from error
            raise GuardError(f"the check failed, or needed more than {self._memory_limit()}") from error

    def _find(self, name: str) -> Function:
        interface = self._exports.get_export_index(self._store, _INTERFACE)
        index = self._exports.get_export_index(self._store, name, interface)
        function = None if index is None else self._exports.get_func(self._store, index)
        if function is None:
            raise GuardError(f"the component has no `{name}`")
        return self._functions.setdefault(name, Function(self._store, function))

    def _memory_limit(self) -> str:
        return f"the memory limit of {self._limits.memory_bytes / 2**20:g} MiB"


class OpenExchange:
    """It closes with its last reference, so a cancelled task can't pull it from under a thread."""

    def __init__(self, instance: Instance, context: object) -> None:
        self.instance = instance
        self._resource: ResourceAny = instance.ask_guard("begin", context)

    def ask(self, method: str, arguments: tuple[object, ...], *, held_bytes: int) -> Any:
        self.instance._bytes_by_exchange[self._resource] = held_bytes
        seconds = self.instance._limits.deadline_seconds
        return self.instance._call(f"[method]exchange.{method}", seconds, self._resource, *arguments)

    def __del__(self) -> None:
        # This may run in any thread, and can't wait for the lock. The instance's next call frees the memory.
        if hasattr(self, "_resource"):
            self.instance._bytes_by_exchange.pop(self._resource, None)
            self.instance._closed.append(self._resource)


def _unless_refused(result: tuple[str, Any]) -> Any:
    case, payload = result
    if case == "error":
        raise PolicyError(payload)
    return payload
