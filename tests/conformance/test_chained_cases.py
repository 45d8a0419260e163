"""Every case with a history, sent turn by turn to a provider that keeps it, through each gateway."""

import pytest

from conformance.batches import check_each, run_selected, runs_on
from conformance.chains import check
from conformance.hosts import CHAINED_HOSTS


@pytest.fixture(scope="module")
def batches(request):
    return run_selected(request)


@pytest.mark.parametrize(("host", "case"), runs_on(CHAINED_HOSTS))
def test_case(host, case, batches):
    check_each(check, host, case, batches[host])
