"""The wheel that `make wheel` built works in a fresh environment, outside the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from python.samples import INJECTION, PLACEHOLDER
from support.paths import DIST, ROOT

UV = Path(sys.executable).with_name("uv")
PROGRAM = f"""
import toolrail
print(toolrail.__file__, toolrail.Guard().scan_result("read", {INJECTION!r}).value, sep="\\n")
"""


@pytest.fixture
def wheel():
    wheels = list(DIST.glob("toolrail-*-cp311-abi3-*.whl"))
    assert len(wheels) == 1, "run `make wheel`"
    return wheels[0]


def run(*argv, cwd, env=None):
    done = subprocess.run(argv, cwd=cwd, env=env, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_wheel_works_with_no_other_package_or_program(tmp_path, wheel):
    python = tmp_path / "env/bin/python"
    run(UV, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    run(UV, "pip", "install", "--no-index", "--python", python, wheel, cwd=tmp_path)
    # A small container has no certificates either, and a policy with no services needs none.
    bare = {"PATH": "", "SSL_CERT_FILE": os.devnull, "SSL_CERT_DIR": ""}
    location, value = run(python, "-c", PROGRAM, cwd=tmp_path, env=bare).splitlines()
    assert Path(location).is_relative_to(tmp_path) and value == PLACEHOLDER


def test_the_wheel_has_every_source_file_its_types_and_the_licence(wheel):
    source = ROOT / "host/python/src"
    expected = {str(path.relative_to(source)) for path in source.rglob("*.py")}
    expected |= {"toolrail/py.typed", "toolrail/_native.pyi", "toolrail/_native.abi3.so"}
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        (licence,) = (archive.read(name) for name in names if name.endswith("/LICENSE"))
    assert sorted(name for name in names if name.startswith("toolrail/")) == sorted(expected)
    assert licence == (ROOT / "LICENSE").read_bytes()
