import os
import subprocess

import pytest

from support import envoy
from support.paths import ROOT
from support.smg import UNSHARE


def test_a_bad_policy_stops_envoy_with_its_diagnostic():
    policy = "- tool: search\n  policy:\n    query: {max_length: 500}\n"
    with (
        pytest.raises(TimeoutError, match="exited with 1") as stopped,
        envoy.serve(policy, "http://127.0.0.1:1"),
    ):
        pass
    assert "configuration:3:13" in str(stopped.value)
    assert "did you mean `max_len`?" in str(stopped.value)


def test_the_example_is_valid_as_it_stands():
    """It names a real provider, so this Envoy gets no network."""
    keys = {"JUDGE_API_KEY": "unused", "TOOLRAIL_SUBMIT_TOKEN": "unused"}
    command = [*UNSHARE, envoy.PROGRAM, "--mode", "validate", "-c", envoy.EXAMPLE]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | keys, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "in enforce mode" in done.stderr
