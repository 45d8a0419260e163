"""Every case, in every dialect that can express it, through every host that can carry it."""

from concurrent.futures import ThreadPoolExecutor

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


def run(host, cases):
    groups = {}
    for case in cases:
        groups.setdefault(case.policy, []).extend(filter(host.takes, trials_of(case)))
    trials = [trial for group in groups.values() for trial in group]
    return dict(zip(trials, host.run(groups), strict=True))


@pytest.fixture(scope="module")
def batches(request):
    """Each host runs its selected cases as one batch. The last hosts are the slowest, so they go first."""
    selected = {}
    for item in request.session.items:
        if item.path == request.path:
            selected.setdefault(item.callspec.params["host"], []).append(item.callspec.params["case"])
    with ThreadPoolExecutor(2) as pool:
        return {host: pool.submit(run, host, cases) for host, cases in reversed(selected.items())}


@pytest.mark.parametrize(("host", "case"), RUNS)
def test_case(host, case, batches):
    if error := batches[host].exception():
        pytest.fail(f"{host.name} could not run: {type(error).__name__}: {error}", pytrace=False)
    for trial in filter(host.takes, trials_of(case)):
        try:
            check(trial, batches[host].result()[trial])
        except Exception as error:
            error.add_note(f"in {trial}")
            raise
