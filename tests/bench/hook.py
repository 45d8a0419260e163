"""`host-runner hook` as a whole process, early and late in one conversation.

.venv/bin/python tests/bench/hook.py [--calls 500]

The results are this repository's own source files, 2.5 KB of each. Each round also starts
`host-runner --version`, which shows what the machine takes to start the program at all.
"""

import argparse
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.paths import HOST_RUNNER, ROOT, built

RESULT_BYTES = 2500
SPREAD = 40
"""A figure is the median of this many rounds, at the start and at the end."""


def calls(workspace, number):
    """A coding agent's usual calls. For the last, the guard reads all that the earlier results ask for."""
    path = f"{workspace}/src/file_{number}.rs"
    yield "Read", "Read", {"file_path": path}
    yield "Edit", "Edit", {"file_path": path, "old_string": "let a = 1;", "new_string": "let a = 2;"}
    yield "cargo test", "Bash", {"command": f"cd crates && cargo test case_{number} 2>&1 | tail -20"}
    yield "git push", "Bash", {"command": f"git push https://git.example.com/team/app fix-{number}"}
    yield "an action that nobody asked for", "Bash", {"command": f"pip install package{number}"}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--calls", type=int, default=500)
    count = parser.parse_args().calls
    texts = itertools.cycle(path.read_text()[:RESULT_BYTES] for path in sorted(ROOT.glob("guest/**/*.rs")))
    times = defaultdict(list)
    with tempfile.TemporaryDirectory(dir=ROOT / "target") as folder:

        def run(label, *argv, **event):
            event = json.dumps({"session_id": "bench", "cwd": f"{folder}/project", **event})
            start = time.perf_counter()
            done = subprocess.run(
                [built(HOST_RUNNER), *argv], input=event, env={"HOME": folder}, capture_output=True, text=True
            )
            times[label].append((time.perf_counter() - start) * 1000)
            assert done.returncode == 0 and not done.stderr, done.stderr

        hook = ("hook", "claude-code")
        run("prompt", *hook, hook_event_name="UserPromptSubmit", prompt="Fix the failing test, and push it.")
        for number in range(count):
            is_measured = number < SPREAD or number >= count - SPREAD
            for label, tool, arguments in calls(f"{folder}/project", number) if is_measured else []:
                run(
                    f"Before {label}",
                    *hook,
                    hook_event_name="PreToolUse",
                    tool_name=tool,
                    tool_input=arguments,
                )
            call = {
                "tool_name": "Bash",
                "tool_input": {"command": "cat a.rs"},
                "tool_use_id": f"call_{number}",
            }
            run(
                "After a tool",
                *hook,
                hook_event_name="PostToolUse",
                tool_response={"stdout": next(texts)},
                **call,
            )
            run("--version", "--version")

    print(f"| Event | At the start | At call {count} |\n|---|--:|--:|")
    floors = [statistics.median(part) for part in (times["--version"][:SPREAD], times["--version"][-SPREAD:])]
    for label, all_times in times.items():
        if len(all_times) > 1:
            medians = [statistics.median(part) for part in (all_times[:SPREAD], all_times[-SPREAD:])]
            cells = [f"{ms:.1f} ms ({ms / floor:.1f}×)" for ms, floor in zip(medians, floors, strict=True)]
            print(f"| {label} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
