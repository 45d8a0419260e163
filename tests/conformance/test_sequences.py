"""Every sequence, in every dialect that can express it, through every host that can name a caller."""

import pytest

from conformance.batches import check_each, run_selected, runs_on
from conformance.checks import check
from conformance.hosts import SEQUENCE_HOSTS
from conformance.sequences import SEQUENCES


@pytest.fixture(scope="module")
def batches(request):
    return run_selected(request)


@pytest.mark.parametrize(("host", "case"), runs_on(SEQUENCE_HOSTS, SEQUENCES))
def test_sequence(host, case, batches):
    check_each(check, host, case, batches[host])
