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

    def trials(self, case):
        trials = list(filter(self.takes, self.trials_of(case)))
        # A sequence's trials are its steps, so none can be left out.
        is_whole = self.name == "native" or self.trials_of is trials_of_sequence
        return trials if is_whole else in_one_dialect(trials)


HOSTS = [
    Host("native", lines.native),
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
SEQUENCE_HOSTS = [
    Host("native", lines.native, lines.needs_no_store, trials_of_sequence),
    Host("component", component.replay, trials_of=trials_of_sequence),
    Host("python", python.guard, trials_of=trials_of_sequence),
    Host("node", lines.node, lines.needs_no_store, trials_of_sequence),
    Host("serve", signed_in.serve, gateways.is_live_http, trials_of_sequence),
    Host("replicas", partial(signed_in.serve, count=2), gateways.is_live_http, trials_of_sequence),
    Host("envoy", signed_in.envoy, gateways.is_live_http, trials_of_sequence),
]
