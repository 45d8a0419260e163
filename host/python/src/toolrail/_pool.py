"""The instances that serve one policy."""

import os
import threading
from pathlib import Path

from ._instance import Instance, Limits, Source
from ._types import PolicyError

# An exchange takes several times the size of its text, so an instance is full well below its limit.
_SHARE_FOR_TEXT = 1 / 16


class Pool:
    """An instance is busy only during a call. Between calls it may hold any number of open exchanges."""

    def __init__(self, policy_file: Path | None, limits: Limits, threads: int) -> None:
        self._limits, self._threads = limits, threads
        self._policy = _read(policy_file, str(policy_file)) if policy_file else Source("defaults", "{}")
        first = Instance(limits)
        folder = (policy_file.parent if policy_file else Path()) / "lists"
        files = {name: folder / f"{name}.txt" for name in first.list_names(self._policy)}
        # The guest names a missing list, with its place in the policy, and a list's line that isn't UTF-8.
        self._lists = [_read(path, name, "replace") for name, path in files.items() if path.exists()]
        first.load(self._policy, self._lists)
        self._instances = [first]
        self._growing = threading.Lock()
        self._process = os.getpid()

    def try_acquire(self, size: int) -> Instance | None:
        """The first idle instance with room, locked. Each caches its scans, so the first has seen most."""
        for instance in self._with_room(size):
            if instance.lock.acquire(blocking=False):
                return instance
        return None

    def acquire(self, size: int) -> Instance:
        while True:
            instance = self.try_acquire(size)
            if instance is None:
                instance = self._grow_or_choose(size)
                instance.lock.acquire()
            if not instance.is_dead:
                return instance
            instance.lock.release()

    def _grow_or_choose(self, size: int) -> Instance:
        with self._growing:
            busy = self._with_room(size)
            if len(busy) >= self._threads:
                return min(busy, key=lambda instance: instance.held_bytes)
            instance = Instance(self._limits)
            instance.load(self._policy, self._lists)
            self._instances = [*(other for other in self._instances if not other.is_dead), instance]
            return instance

    def _with_room(self, size: int) -> list[Instance]:
        if self._process != os.getpid():
            # At the fork, another thread may have been inside any of them.
            self._instances, self._growing, self._process = [], threading.Lock(), os.getpid()
        room = max(self._limits.memory_bytes * _SHARE_FOR_TEXT - size, 0)
        return [each for each in self._instances if not each.is_dead and each.held_bytes <= room]


def _read(path: Path, name: str, errors: str = "strict") -> Source:
    try:
        return Source(name, path.read_text(encoding="utf-8", errors=errors))
    except (OSError, UnicodeDecodeError) as error:
        raise PolicyError(f"can't read {path}: {error}") from error
