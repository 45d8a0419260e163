"""The policy in force. Rust decides when an edit takes effect, and one thread here asks it for all guards."""

import json
import logging
import os
import threading
import time
from typing import Any
from weakref import WeakSet

from . import _native
from ._types import PolicyError
from ._waits import this_process

_POLL_SECONDS = 0.25

_log = logging.getLogger("toolrail")


class Version:
    """One version of a policy, with all that is derived from it. A check uses only one."""

    def __init__(self, native: _native.Guard) -> None:
        self.native = native
        self.services = native.service_names()
        self.description: dict[str, Any] = json.loads(native.description())
        self.skips_private_memory: bool | None = None
        """`None` until the guest has been asked."""

    def log_warnings(self) -> None:
        for warning in self.description["warnings"]:
            _log.warning("%s", warning)


class LivePolicy:
    def __init__(self, native: _native.Reloading, file: str | None) -> None:
        """`file` is the absolute path of the policy, or `None` if it is never reloaded."""
        self.file = file
        self._last_used = loaded = _Loaded(native, file)
        self._by_process = {os.getpid(): loaded}
        self.first_digest: str = loaded.version.description["digest"]
        loaded.version.log_warnings()
        if file:
            _watcher().add(loaded)

    def current(self) -> Version:
        pid = os.getpid()
        if pid not in self._by_process:
            self._last_used = self._by_process.setdefault(pid, self._load_again())
        return self._by_process[pid].version

    def _load_again(self) -> "_Loaded":
        """A forked process can't use its parent's instances, threads or connections, so it loads its own."""
        loaded = _Loaded(self._last_used.version.native.load_again(this_process().native), self.file)
        if self.file:
            # A worker's first check may come hours after its fork, and must not miss the edits since.
            loaded.poll()
            _watcher().add(loaded)
        return loaded


class _Loaded:
    """A policy in one process."""

    def __init__(self, native: _native.Reloading, file: str | None) -> None:
        self._native, self._file = native, file
        self.version = Version(native.current())

    def poll(self) -> None:
        try:
            if not self._native.poll():
                return
        except PolicyError as error:
            _log.warning("can't reload %s, so the previous policy stays in force:\n%s", self._file, error)
            return
        self.version = Version(self._native.current())
        self.version.log_warnings()
        _log.info("reloaded the policy %s: %s", self._file, self.version.description["digest"])


class _Watcher:
    """Its thread keeps neither a guard nor the interpreter alive, and ends with the last guard."""

    def __init__(self) -> None:
        self._watched: WeakSet[_Loaded] = WeakSet()
        self._lock = threading.Lock()
        self._is_running = False

    def add(self, loaded: _Loaded) -> None:
        with self._lock:
            self._watched.add(loaded)
            if not self._is_running:
                threading.Thread(target=self._run, name="toolrail-reload", daemon=True).start()
                self._is_running = True

    def _run(self) -> None:
        time.sleep(_POLL_SECONDS)
        while self._poll_all():
            time.sleep(_POLL_SECONDS)

    def _poll_all(self) -> bool:
        with self._lock:
            watched = list(self._watched)
            self._is_running = bool(watched)
        for loaded in watched:
            try:
                loaded.poll()
            except Exception:
                # If the thread ended, every guard would keep its policy for good.
                _log.exception("a reload failed")
        return bool(watched)


_watchers: dict[int, _Watcher] = {}


def _watcher() -> _Watcher:
    """A forked process has none of its parent's threads, and may have inherited a held lock."""
    return _watchers.setdefault(os.getpid(), _Watcher())
