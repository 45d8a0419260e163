"""A host takes trials grouped by policy, and yields a `Seen` for each trial in order."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from conformance.chains import chained_trials_of
from conformance.hosts import chained, component, gateways, lines, python, signed_in
from conformance.sequences import trials_of_sequence
from conformance.trials import IS_EXHAUSTIVE, in_one_dialect, trials_of


@dataclass(frozen=True)
class Host:
    name: str
    run: Callable
    takes: Callable = lambda trial: True
    trials_of: Callable = trials_of
    takes_every_dialect: bool = False

    def trials(self, case):
        trials = list(filter(self.takes, self.trials_of(case)))
        return trials if self.takes_every_dialect else in_one_dialect(trials)


HOSTS = [
    Host("native", lines.native, takes_every_dialect=True),
    Host("component", component.replay, component.can_record),
    Host("python", python.guard),
    Host("node", lines.node),
    Host("serve", gateways.serve, gateways.is_live_http),
    Host("envoy", gateways.envoy, gateways.is_live_http),
    # SMG takes a minute to compile the plugin. tests/gateways/test_smg.py always runs.
    *([Host("smg", gateways.smg, gateways.fits_smg)] if IS_EXHAUSTIVE else []),
]
CHAINED_HOSTS = [
    Host("serve", chained.serve, trials_of=chained_trials_of),
    Host("replicas", partial(chained.serve, count=2), trials_of=chained_trials_of),
    Host("envoy", chained.envoy, trials_of=chained_trials_of),
]
_sequence_host = partial(Host, trials_of=trials_of_sequence, takes_every_dialect=True)
SEQUENCE_HOSTS = [
    _sequence_host("native", lines.native, lines.needs_no_store),
    _sequence_host("component", component.replay),
    _sequence_host("python", python.guard),
    _sequence_host("node", lines.node, lines.needs_no_store),
    _sequence_host("serve", signed_in.serve, gateways.is_live_http),
    _sequence_host("replicas", partial(signed_in.serve, count=2), gateways.is_live_http),
    _sequence_host("envoy", signed_in.envoy, gateways.is_live_http),
]
