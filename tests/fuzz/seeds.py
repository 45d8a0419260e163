"""Writes each fuzz target's first inputs, from the conformance cases and the example policies."""

import hashlib
import sys
from pathlib import Path

import yaml

from conformance import cases, trials

ROOT = Path(__file__).parents[2]


def strings(value):
    if isinstance(value, str):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else []:
        yield from strings(inner)


def seeds():
    for path in [*ROOT.glob("policies/*.yaml"), *ROOT.glob("tests/cases/policies/*.yaml")]:
        yield "policy", path.read_text()
    for path in ROOT.glob("tests/cases/*.yaml"):
        for text in strings(yaml.safe_load(path.read_text())):
            yield from [("results", text), ("values", text)]
    for case in cases.CASES:
        for trial in trials.trials_of(case):
            yield "bodies", trial.sent.request
            yield "streams" if trial.is_streamed else "bodies", trial.sent.reply or ""


for target, text in seeds():
    data, folder = text.encode(errors="ignore"), Path(sys.argv[1], target)
    if len(data) <= 6000:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / hashlib.sha256(data).hexdigest()[:16]).write_bytes(data)
