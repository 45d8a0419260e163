import subprocess

from support.paths import ROOT, built

EXAMPLE = ROOT / "examples/node"


def test_the_example_allows_denies_and_redacts():
    built(EXAMPLE / "dist/toolrail.js")
    done = subprocess.run(["node", "example.mjs"], cwd=EXAMPLE, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == [
        'use {"amount":500}',
        "stop Toolrail blocked the call to `transfer_funds`: `amount` is above the limit of 100000.",
        'use {"body":"[removed by Toolrail: suspected prompt injection]"}',
    ]
