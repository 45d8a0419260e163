"""Starting a host is slow, so each runs all of its selected cases as one batch."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from conformance.cases import CASES


def runs_on(hosts, cases=CASES):
    return [
        pytest.param(host, case, id=f"{host.name}-{case.id}")
        for host in hosts
        for case in cases
        if host.trials(case)
    ]


def _run(host, cases):
    groups = {}
    for case in cases:
        groups.setdefault(case.policy, []).extend(host.trials(case))
    trials = [trial for group in groups.values() for trial in group]
    return dict(zip(trials, host.run(groups), strict=True))


def run_selected(request):
    """By host, the future of its batch. The last hosts are the slowest, so they go first."""
    selected = {}
    for item in request.session.items:
        if item.path == request.path:
            selected.setdefault(item.callspec.params["host"], []).append(item.callspec.params["case"])
    with ThreadPoolExecutor(2) as pool:
        return {host: pool.submit(_run, host, cases) for host, cases in reversed(selected.items())}


def check_each(check, host, case, batch):
    if error := batch.exception():
        pytest.fail(f"{host.name} could not run: {type(error).__name__}: {error}", pytrace=False)
    for trial in host.trials(case):
        try:
            check(trial, batch.result()[trial])
        except Exception as error:
            error.add_note(f"in {trial}")
            raise
