import pytest

from support.cli import write
from support.hooks import AGENTS, Hook


@pytest.fixture(params=AGENTS)
def hook(request, tmp_path):
    return Hook(request.param, tmp_path)


@pytest.fixture
def with_policy(hook):
    def with_policy(text):
        hook.flags = ("--policy", write(hook.workspace / "guard.yaml", text))
        return hook

    return with_policy
