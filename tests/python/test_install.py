"""The package works in a fresh environment, outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from python.samples import INJECTION, PLACEHOLDER
from support.paths import COMPONENT, ROOT, built

UV = Path(sys.executable).with_name("uv")
PROGRAM = f"""
import importlib.resources, toolrail
assert (importlib.resources.files("toolrail") / "py.typed").is_file()
print(toolrail.__file__, toolrail.Guard().scan_result("read", {INJECTION!r}).value, sep="\\n")
"""


def run(*argv, cwd):
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    env = inherited | {"TOOLRAIL_COMPONENT": str(built(COMPONENT))}
    done = subprocess.run(argv, cwd=cwd, env=env, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT / "host/python", cwd=folder)
    return next(folder.glob("toolrail-*-py3-none-any.whl"))


def git_url(folder):
    """Of a repository with today's files, committed or not."""
    repository = folder / "repository"
    ignored = shutil.ignore_patterns("*.wasm", "__pycache__")
    shutil.copytree(ROOT / "host/python", repository / "host/python", ignore=ignored)
    shutil.copy(ROOT / "LICENSE", repository)
    for command in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", *command, cwd=repository)
    return f"toolrail @ git+{repository.as_uri()}#subdirectory=host/python"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_works(tmp_path, source):
    python = tmp_path / "env/bin/python"
    run(UV, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    run(UV, "pip", "install", "--python", python, source(tmp_path), cwd=tmp_path)
    location, value = run(python, "-c", PROGRAM, cwd=tmp_path).splitlines()
    assert Path(location).is_relative_to(tmp_path) and value == PLACEHOLDER
