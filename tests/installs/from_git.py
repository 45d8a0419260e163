"""Installs the last commit from a git URL, as the docs say to. Each test compiles it from cold."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from python.samples import INJECTION, PLACEHOLDER
from support.paths import ROOT

# A user has none of these, so nothing may come from the checkout's own build.
OURS = ("TOOLRAIL_COMPONENT", "PYO3_NO_PYTHON", "PYTHONPATH")
ENV = {name: value for name, value in os.environ.items() if name not in OURS}


def run(*argv, cwd):
    done = subprocess.run(argv, cwd=cwd, env=ENV, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toolrail")
    run("git", "clone", "--bare", ROOT, folder, cwd=folder)
    return folder.as_uri()


def test_pip_installs_the_package(tmp_path, url):
    python = tmp_path / "env/bin/python"
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    # The pip that comes with Python 3.11 refuses a named requirement whose URL has no host.
    source = url.replace("file://", "git+file://localhost")
    run(python, "-m", "pip", "install", f"toolrail @ {source}#subdirectory=host/python", cwd=tmp_path)
    program = f"""
import toolrail
print(toolrail.__file__, toolrail.Guard().scan_result("read", {INJECTION!r}).value, sep="\\n")
"""
    location, value = run(python, "-c", program, cwd=tmp_path).splitlines()
    assert Path(location).is_relative_to(tmp_path) and value == PLACEHOLDER


def test_cargo_installs_the_program(tmp_path, url):
    run("cargo", "install", "--locked", "--root", tmp_path, "--git", url, "host-runner", cwd=tmp_path)
    shutil.copytree(ROOT / "policies", tmp_path / "policies")
    shutil.copy(ROOT / "examples/demo.jsonl", tmp_path)
    replay = ["replay", "--policy", "policies/bank.yaml", "demo.jsonl"]
    assert "deny" in run(tmp_path / "bin/host-runner", *replay, cwd=tmp_path).lower()


def test_a_crate_depends_on_toolrail(tmp_path, url):
    run("cargo", "init", "--name", "agent", cwd=tmp_path)
    run("cargo", "add", "toolrail", "--git", url, cwd=tmp_path)
    run("cargo", "add", "anyhow", "serde_json", cwd=tmp_path)
    shutil.copy(ROOT / "host/runtime/examples/check.rs", tmp_path / "src/main.rs")
    said = run("cargo", "run", cwd=tmp_path)
    assert said.startswith("Outcome::Deny: ") and PLACEHOLDER in said
