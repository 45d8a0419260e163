"""What policies/coding.yaml makes of real commands. None of them is run.

.venv/bin/python tests/bench/commands.py --corpus FOLDER [--show]

The first set is the corpus's commands from forums. The second is every build, test and git command in
the docs of the installed Python, npm and Cargo packages.
"""

import argparse
import gzip
import json
import re
import sys
from pathlib import Path

from markdown_it import MarkdownIt

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.cli import lines, reports
from support.paths import POLICIES, ROOT

PROGRAMS = (
    "git make cmake ninja cargo rustup go npm npx yarn pnpm node "
    "pytest python python3 pip pip3 uv poetry tox nox"
)
SHELLS = ("", "sh", "bash", "shell", "console", "zsh", "shell-session")
PLACEHOLDER = re.compile(r"<[\w .:/-]+>")
"""As in `git clone <url>`, which nobody would type so."""


def documents():
    folders = [ROOT / ".venv", ROOT / "examples/node/node_modules", ROOT / "tests/coding_agents/node_modules"]
    for folder in [*folders, Path.home() / ".cargo/registry/src"]:
        for pattern in ("*.md", "METADATA"):
            yield from (path for path in folder.rglob(pattern) if path.is_file())


def commands_in(path):
    for token in MarkdownIt().parse(path.read_text(errors="replace")):
        if token.type == "fence" and token.info.strip().lower() in SHELLS:
            for line in token.content.replace("\\\n", " ").splitlines():
                command = PLACEHOLDER.sub("name", line.strip().removeprefix("$ ").strip())
                if " " in command and command.split()[0] in PROGRAMS.split():
                    yield command


def check(commands):
    calls = [{"event": "tool_call", "tool": "Bash", "arguments": {"command": each}} for each in commands]
    places = ("--workspace", "/home/user/project", "--home", "/home/user")
    return reports("--policy", POLICIES / "coding.yaml", *places, "-", stdin=lines(*calls))


def show(title, commands, is_counted, lists_them):
    found = [pair for pair in zip(commands, check(commands), strict=True) if is_counted(pair[1])]
    print(f"{title}: {len(found)} of {len(commands)} ({len(found) / len(commands):.2%})")
    for command, report in found if lists_them else []:
        print(f"  {command[:120]}\n    {report['findings'][0]['message'][:120]}")


def is_unparsed(report):
    return any(re.search("can't be parsed|too deeply", each["message"]) for each in report["findings"])


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--show", action="store_true", help="list the commands that count")
    options = parser.parse_args()
    with gzip.open(options.corpus / "commands.jsonl.gz") as rows:
        from_forums = [json.loads(row)["command"] for row in rows]
    # A trap would be an `error` report, which ends `replay` with a status that `reports` doesn't accept.
    show("Forum commands that can't be parsed", from_forums, is_unparsed, options.show)
    from_docs = sorted({command for path in documents() for command in commands_in(path)})
    show("Commands from docs that are stopped", from_docs, lambda it: it["outcome"] != "allow", options.show)


if __name__ == "__main__":
    main()
