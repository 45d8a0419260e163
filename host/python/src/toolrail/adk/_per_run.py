"""Working memory that lasts as long as one run."""

import weakref
from collections.abc import Callable
from typing import Generic, TypeVar

from google.adk.sessions import Session

_Value = TypeVar("_Value")


class PerRun(Generic[_Value]):
    """A runner loads a new `Session` object for each run. A value here lives as long as that object."""

    def __init__(self, make: Callable[[], _Value]) -> None:
        self._make = make
        self._values: dict[int, _Value] = {}

    def of(self, session: Session) -> _Value:
        if id(session) not in self._values:
            self._values[id(session)] = self._make()
            weakref.finalize(session, self._values.pop, id(session), None)
        return self._values[id(session)]
