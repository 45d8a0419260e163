import itertools
import os

import pytest

from python.litellm_proxy import OFFLINE
from toolrail import Guard

os.environ.update(OFFLINE)


@pytest.fixture
def policy_file(tmp_path):
    """Writes a policy and returns its path."""
    numbers = itertools.count()

    def write(text):
        path = tmp_path / f"policy-{next(numbers)}.yaml"
        path.write_text(text)
        return path

    return write


@pytest.fixture
def guard_with(policy_file):
    return lambda text, **options: Guard(policy_file(text), **options)


@pytest.fixture(params=["plain", "async"])
def run(request):
    """Calls a method, or its async twin."""

    async def call(target, name, *arguments, **options):
        if request.param == "plain":
            return getattr(target, name)(*arguments, **options)
        return await getattr(target, f"a{name}")(*arguments, **options)

    return call
