"""Writes each fuzz target's first inputs, from the conformance cases and the example policies."""

import gzip
import hashlib
import json
import re
import sys
from pathlib import Path

import yaml
import zstandard

from conformance import cases, trials

ROOT = Path(__file__).parents[2]
CONDITION = re.compile(r"when: '?(.*?)'?(?:, (?:action|policy):.*)?$", re.MULTILINE)
ARGUMENTS = json.dumps(
    {"n": 2, "price": 1.5, "total": "1,000.50", "name": " Ann ", "items": [{"n": 1}], "to": ["a@b.example"]}
    | {"url": "https://b.example/a", "path": "/srv/a", "roles": ["teller"], "scope": "a b", "auth_time": 1}
)


def strings(value):
    if isinstance(value, str):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else []:
        yield from strings(inner)


def seeds():
    for path in [*ROOT.glob("policies/*.yaml"), *ROOT.glob("tests/cases/policies/*.yaml")]:
        yield "policy", path.read_text()
        for when in CONDITION.findall(path.read_text()):
            yield "expressions", when
    for name in ("coding.yaml", "coding.test.yaml"):
        yield from [
            ("shell", text) for text in strings(yaml.safe_load((ROOT / "policies" / name).read_text()))
        ]
    for line in re.findall(r'r#"(.*?)"#', (ROOT / "guest/shell/tests/read.rs").read_text(), re.DOTALL):
        yield "shell", line
    # The unit tests call every function.
    unit_tests = (ROOT / "guest/engine/src/policy/expression/tests.rs").read_text()
    for when in re.findall(r'r#"(.*?)"#', unit_tests):
        yield from [("expressions", when), ("expressions", f"{when}\n{ARGUMENTS}")]
    for path in ROOT.glob("tests/cases/*.yaml"):
        for text in strings(yaml.safe_load(path.read_text())):
            yield from [("results", text), ("values", text), ("links", text)]
    for case in cases.CASES[::20]:
        request = trials.trials_of(case)[0].sent.request.encode(errors="ignore")
        yield from [("unpack", gzip.compress(request)), ("unpack", zstandard.compress(request))]
    for case in cases.CASES:
        for trial in trials.trials_of(case):
            yield "bodies", trial.sent.request
            yield "streams" if trial.is_streamed else "bodies", trial.sent.reply or ""


for target, text in seeds():
    data = text if isinstance(text, bytes) else text.encode(errors="ignore")
    folder = Path(sys.argv[1], target)
    if len(data) <= 6000:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / hashlib.sha256(data).hexdigest()[:16]).write_bytes(data)
