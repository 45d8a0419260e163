"""Every case through every host that can carry it. `in_one_dialect` says in which dialects."""

import pytest

from conformance.batches import check_each, run_selected, runs_on
from conformance.checks import check
from conformance.hosts import HOSTS


@pytest.fixture(scope="module")
def batches(request):
    return run_selected(request)


@pytest.mark.parametrize(("host", "case"), runs_on(HOSTS))
def test_case(host, case, batches):
    check_each(check, host, case, batches[host])
