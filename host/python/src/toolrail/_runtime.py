"""The compiled component and the clock behind its deadlines: one of each in a process."""

import contextlib
import functools
import math
import os
import threading
import time
from importlib import resources

from wasmtime import Config, Engine, Store, WasmtimeError
from wasmtime.component import Component

_TICK_SECONDS = 0.02


class Runtime:
    def __init__(self) -> None:
        config = Config()
        config.epoch_interruption = True
        # The disk cache only saves compiling, and a container may have nowhere to keep it.
        with contextlib.suppress(WasmtimeError):
            config.cache = True
        self.engine = Engine(config)
        self.component = Component(self.engine, (resources.files("toolrail") / "toolrail.wasm").read_bytes())
        self._ticking_in: int | None = None

    def set_deadline(self, store: Store, seconds: float) -> None:
        # Threads don't survive fork(), so each process starts its own.
        if self._ticking_in != os.getpid():
            self._start_clock()
        store.set_epoch_deadline(math.ceil(seconds / _TICK_SECONDS) + 1)

    def _start_clock(self) -> None:
        with _lock:
            if self._ticking_in != os.getpid():
                threading.Thread(target=self._tick, name="toolrail-clock", daemon=True).start()
                self._ticking_in = os.getpid()

    def _tick(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            self.engine.increment_epoch()


_lock = threading.Lock()
_compile = functools.cache(Runtime)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


def runtime() -> Runtime:
    with _lock:
        return _compile()
