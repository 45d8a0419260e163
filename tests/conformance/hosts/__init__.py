"""A host takes trials grouped by policy, and yields a `Seen` for each trial in order."""

from collections.abc import Callable
from dataclasses import dataclass

from conformance.chains import chained_trials_of
from conformance.hosts import chained, component, gateways, lines, python
from conformance.trials import trials_of


@dataclass(frozen=True)
class Host:
    name: str
    run: Callable
    takes: Callable = lambda trial: True
    trials_of: Callable = trials_of

    def trials(self, case):
        return list(filter(self.takes, self.trials_of(case)))


HOSTS = [
    Host("native", lines.native),
    Host("component", component.replay, component.can_record),
    Host("python", python.guard),
    Host("node", lines.node),
    Host("serve", gateways.serve, gateways.is_live_http),
    Host("envoy", gateways.envoy, gateways.is_live_http),
    Host("smg", gateways.smg, gateways.fits_smg),
]
CHAINED_HOSTS = [
    Host("serve", chained.serve, trials_of=chained_trials_of),
    Host("replicas", chained.replicas_on_valkey, trials_of=chained_trials_of),
    Host("envoy", chained.envoy, trials_of=chained_trials_of),
]
