import os

import pytest

pytest.register_assert_rewrite("support", "e2e", "sessions")


def pytest_configure():
    # Every server under test is on loopback, and SDKs would send its traffic to a developer's proxy.
    for name in ("no_proxy", "NO_PROXY"):
        os.environ[name] = ",".join(filter(None, [os.environ.get(name), "127.0.0.1", "localhost"]))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A worker takes a whole file. Envoy is slow to start, so where files share one, it takes the folder."""
    for item in items:
        folder = item.path.parent.name
        group = folder if folder in ("e2e", "sessions") else f"{folder}/{item.path.stem}"
        item.add_marker(pytest.mark.xdist_group(group))
