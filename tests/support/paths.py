"""Where the build leaves what the tests run."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DIST = ROOT / "dist"
POLICIES = ROOT / "policies"

COMPONENT = DIST / "toolrail.wasm"
HOST_RUNNER = DIST / "host-runner"
PROXY_WASM = DIST / "toolrail-proxy.wasm"
SMG_WASM = DIST / "toolrail-smg.wasm"
NATIVE = ROOT / "target/release/examples/native"


def built(artifact):
    """The artifact's path. A missing one fails the test, and says how to build it."""
    if not artifact.exists():
        raise FileNotFoundError(f"{artifact.relative_to(ROOT)} is not built: run `make test`")
    return artifact
