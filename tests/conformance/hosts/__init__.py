"""Each host takes a policy and its trials, and yields a `Seen` for each trial in order."""

from collections.abc import Callable
from dataclasses import dataclass

from conformance.hosts import lines, python


@dataclass(frozen=True)
class Host:
    name: str
    run: Callable
    takes: Callable = lambda trial: True


HOSTS = [
    Host("native", lines.native),
    Host("python", python.python),
    Host("node", lines.node),
]
