"""Every case, in every dialect that can express it, through every host that can carry it."""

from functools import lru_cache

import pytest

from conformance.cases import CASES
from conformance.checks import check
from conformance.hosts import HOSTS
from conformance.trials import trials_of

RUNS = [
    pytest.param(host, case, id=f"{host.name}-{case.id}")
    for host in HOSTS
    for case in CASES
    if any(map(host.takes, trials_of(case)))
]


@pytest.fixture(scope="module")
def batch(request):
    """Runs all of a host's selected cases at once, since a host is slow to start."""
    selected = [item.callspec.params for item in request.session.items if item.path == request.path]

    @lru_cache(maxsize=1)
    def run(host):
        groups = {}
        for case in (each["case"] for each in selected if each["host"] == host):
            groups.setdefault(case.policy, []).extend(filter(host.takes, trials_of(case)))
        trials = [trial for group in groups.values() for trial in group]
        try:
            return dict(zip(trials, host.run(groups), strict=True))
        except Exception as error:  # Remembered, so that a broken host is not started again for each case.
            return error

    return run


@pytest.mark.parametrize(("host", "case"), RUNS)
def test_case(host, case, batch):
    seen = batch(host)
    if isinstance(seen, Exception):
        pytest.fail(f"{host.name} could not run: {type(seen).__name__}: {seen}", pytrace=False)
    for trial in filter(host.takes, trials_of(case)):
        try:
            check(trial, seen[trial])
        except Exception as error:
            error.add_note(f"in {trial}")
            raise
