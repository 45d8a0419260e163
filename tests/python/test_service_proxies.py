"""Which services are reached through the environment's HTTP proxy."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import toolrail
from support.mocks import Judge

# The variables are read once in a process, so each test starts its own.
PROGRAM = """
import sys, toolrail
for policy in sys.argv[1:]:
    print(toolrail.Guard(policy).check_call("pay", {}).outcome)
"""


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "all_proxy"])
def test_only_a_remote_service_is_reached_through_the_proxy(policy_file, variable):
    with Judge() as judge, Judge() as proxy:
        judge.default = lambda request: Judge.blocks()
        local = ["127.0.0.1", "LocalHost", "0.0.0.0", "127.1", "[::ffff:127.0.0.1]"]
        rules = [{"tool": "pay", "policy": {"require_l3": True}}]
        policies = []
        for host in [*local, "localhost.judge.example"]:
            service = {"url": judge.base_url.replace("127.0.0.1", host), "model": "j"}
            policies.append(policy_file(json.dumps({"services": {"judge": service}, "tools": rules})))
        others = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        outcomes = subprocess.check_output(
            [sys.executable, "-c", PROGRAM, *policies],
            env=others | {variable: proxy.url},
            cwd=Path(toolrail.__file__).parents[1],
            text=True,
        )
    assert [request.headers["host"].split(":")[0] for request in proxy.requests] == [
        "localhost.judge.example"
    ]
    assert outcomes.split()[: len(local)] == ["deny"] * len(local)
    assert len(judge.requests) >= 4
