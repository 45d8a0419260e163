"""A sequence is several cases in order, each from a caller, on one store."""

import json
from dataclasses import dataclass
from functools import cache
from itertools import count

import yaml

from conformance.cases import FOLDER, Case, policy_named
from conformance.trials import trials_of

_runs = count()


@dataclass(eq=False)
class Sequence:
    id: str
    steps: list[dict]

    @property
    def policy(self):
        return policy_named(self.steps[0]["policy"])

    def cases(self):
        """The steps, with names that no other run has, so that its totals start at nothing."""
        run = next(_runs)
        text = json.dumps(self.steps).replace("$ANN", f"ann-{run}").replace("$BOB", f"bob-{run}")
        return [Case(f"step {number}", step) for number, step in enumerate(json.loads(text), 1)]


def _form(trial):
    return trial.dialect, trial.is_streamed


@cache
def trials_of_sequence(sequence):
    """One run after another: in each dialect that can express all steps, streamed and not."""
    forms = [list(map(_form, trials_of(case))) for case in sequence.cases()]
    trials = []
    for form in (form for form in forms[0] if all(form in others for others in forms)):
        for case in sequence.cases():
            (trial,) = (trial for trial in trials_of(case) if _form(trial) == form)
            caller = {key: case.written.get(key) for key in ("principal", "claims", "session")}
            trial.sent.caller = {key: value for key, value in caller.items() if value}
            trials.append(trial)
    assert trials, f"no dialect can express {sequence.id}"
    return trials


def _read(file):
    shared = yaml.safe_load(file.read_text())
    for name, steps in shared.pop("sequences").items():
        yield Sequence(f"{file.stem}: {name}", [shared | step for step in steps])


SEQUENCES = [sequence for file in sorted(FOLDER.glob("sequences/*.yaml")) for sequence in _read(file)]
