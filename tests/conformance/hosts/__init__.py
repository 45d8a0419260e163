"""A host takes trials grouped by policy, and yields a `Seen` for each trial in order."""

from collections.abc import Callable
from dataclasses import dataclass

from conformance.hosts import component, gateways, lines, python


@dataclass(frozen=True)
class Host:
    name: str
    run: Callable
    takes: Callable = lambda trial: True


HOSTS = [
    Host("native", lines.native),
    Host("component", component.replay, component.can_record),
    Host("python", python.guard),
    Host("node", lines.node),
    Host("serve", gateways.serve, gateways.is_live_http),
    Host("envoy", gateways.envoy, gateways.is_live_http),
    Host("smg", gateways.smg, gateways.fits_smg),
]
