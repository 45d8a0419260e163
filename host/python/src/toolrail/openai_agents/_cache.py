"""What one run leaves for the later runs of its conversation.

Every field of the SDK's history goes to the provider, so originals can't be stored with it. The cache is the
process's, since many apps build a new agent for each request.
"""

import threading
from collections import OrderedDict
from collections.abc import Iterable

from .._adapters import digest

_MAX_CHARACTERS = 64 * 2**20
_OVERHEAD = 200


class Cache:
    """Lists of texts. A text that is in many lists is kept once, and the least recently used go first."""

    def __init__(self) -> None:
        self._texts: OrderedDict[str, str] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def put(self, key: str, texts: Iterable[str]) -> None:
        named = [(digest(text), text) for text in texts]
        with self._lock:
            for name, text in named:
                self._put(name, text)
            self._put(key, " ".join(name for name, _ in named))

    def get(self, key: str) -> list[str] | None:
        """`None` unless all of the list is still here."""
        with self._lock:
            try:
                return [self._get(name) for name in self._get(key).split()]
            except KeyError:
                return None

    def take(self, key: str) -> bool:
        """True only the first time."""
        with self._lock:
            is_new = key not in self._texts
            self._put(key, "")
            return is_new

    def _get(self, key: str) -> str:
        self._texts.move_to_end(key)
        return self._texts[key]

    def _put(self, key: str, text: str) -> None:
        if key in self._texts:
            self._size -= len(self._texts.pop(key)) + _OVERHEAD
        self._texts[key] = text
        self._size += len(text) + _OVERHEAD
        while self._size > _MAX_CHARACTERS:
            self._size -= len(self._texts.popitem(last=False)[1]) + _OVERHEAD


originals = Cache()
# These are kept apart, so that large results can't push them out.
answered = Cache()
