import os

import pytest

pytest.register_assert_rewrite("support", "e2e", "sessions")


def pytest_configure():
    # Every server under test is on loopback, and SDKs would send its traffic to a developer's proxy.
    for name in ("no_proxy", "NO_PROXY"):
        os.environ[name] = ",".join(filter(None, [os.environ.get(name), "127.0.0.1", "localhost"]))
