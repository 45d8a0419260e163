"""Gives a tool's validation the real values, since a stand-in would fail a field's pattern.

`check_call` restores too, but it also runs the rules and counts against limits, so it has to come after the
validation. It gets the stand-ins again, and has the last word on which values reach the tool.
"""

import json
import re
from typing import Any

from ._run import Run

_STAND_IN = re.compile(r"MASKED_[A-Z_]+_[2-9](?:[B-DF-HJ-NP-TV-XZ]{9}|[B-DF-HJ-NP-TV-XZ]{4})", re.IGNORECASE)


def found_in(plain: object) -> set[str]:
    return {each.upper() for each in _STAND_IN.findall(json.dumps(plain))}


def replaced(plain: Any, values: dict[str, str]) -> Any:
    """`values` are as JSON writes them between the quotes."""
    return json.loads(_STAND_IN.sub(lambda it: values.get(it[0].upper(), it[0]), json.dumps(plain)))


async def restored(run: Run, arguments: str | dict[str, Any]) -> str | dict[str, Any]:
    if not run.has_masks or not found_in(arguments):
        return arguments
    results = [item["output"] for item in run.ledger.conversation().items if "output" in item]
    # A masked number comes back in quotes, which would put the two texts out of step.
    results = json.loads(json.dumps(results), parse_int=str)
    values = _differences(json.dumps(results), json.dumps(await run.mask(results)))
    # A validator may change a value so that `check_call` no longer sees which stand-in it came from.
    forged = {_short(each) for each in found_in(results)}
    values = {stand_in: value for stand_in, value in values.items() if _short(stand_in) not in forged}
    if isinstance(arguments, str):
        return _STAND_IN.sub(lambda it: values.get(it[0].upper(), it[0]), arguments)
    return dict(replaced(arguments, values))


async def put_back(run: Run, plain: object, written: object) -> object:
    """Gives validated arguments the model's stand-ins again, unless a validator has reshaped a value."""
    used = found_in(written) if run.has_masks else set()
    masked = await run.mask(plain) if used else plain
    return masked if found_in(masked) <= used else plain


def _short(stand_in: str) -> str:
    return stand_in[: stand_in.rindex("_") + 6]


def _differences(original: str, masked: str) -> dict[str, str]:
    """What the original has in the place of each stand-in."""
    first, *between = _STAND_IN.split(masked)
    values, start = {}, len(first)
    for stand_in, following in zip(_STAND_IN.findall(masked), between, strict=True):
        end = original.find(following, start + 1)
        if end < 0:
            break
        value = original[start:end]
        if value != stand_in and '"' not in value:
            values[stand_in.upper()] = value
        start = end + len(following)
    return values
