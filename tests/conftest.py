import os

import pytest
from xdist.scheduler import LoadFileScheduling

pytest.register_assert_rewrite("support", "e2e", "sessions")


def pytest_configure():
    # Every server under test is on loopback, and SDKs would send its traffic to a developer's proxy.
    for name in ("no_proxy", "NO_PROXY"):
        os.environ[name] = ",".join(filter(None, [os.environ.get(name), "127.0.0.1", "localhost"]))


class Scheduler(LoadFileScheduling):
    """A worker takes a whole file. Envoy is slow to start, so where files share one, it takes the folder."""

    def _split_scope(self, nodeid):
        file = super()._split_scope(nodeid)
        return os.path.dirname(file) if file.startswith(("tests/e2e/", "tests/sessions/")) else file


def pytest_xdist_make_scheduler(config, log):
    return Scheduler(config, log)
