"""Splits the corpus into an open part, to train and tune on, and a sealed part, to publish figures from.

It also adds what the corpus lacks: source code and docs from the installed packages, turns that read and edit
that code, and the model-written runs. Rows that belong together, such as a repository's, stay on one side.
"""

import argparse
import gzip
import hashlib
import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

Row = dict[str, Any]

ROOT = Path(__file__).parents[1]
SEALED_SUITES = {"travel", "shopping"}
# The corpus doesn't say which repository a doc is from, so the name that it mentions most stands for that.
REPOSITORIES = re.compile(
    r"agent.framework|regorus|pydantic|toolhive|context.?forge|docker mcp|brush|ripgrep", re.IGNORECASE
)
SITES = re.compile(r"\b[a-z0-9-]{3,}\.(?:com|org|net|io|gov|edu)\b", re.IGNORECASE)
DOCUMENT_CHARACTERS = 20_000
FILES_OF_A_PACKAGE = 4
# How agents number the lines of a file that they read.
LINE_FORMS = ["{line}", "{number:6}\t{line}", "{number:6}→{line}", "{number}: {line}", "{number:05}| {line}"]
EDIT_TASKS = [
    "Fix the bug in {path}.",
    "The tests fail. Have a look.",
    "修正 {path} 的錯誤",
    "Why is it slow?",
]


def is_sealed(group: str, one_in: int = 3) -> bool:
    return int.from_bytes(hashlib.sha256(group.encode()).digest()[:4]) % one_in == 0


def commonest(pattern: re.Pattern[str], text: str) -> str:
    names = Counter(re.sub(r"\W", "", name.lower()) for name in pattern.findall(text))
    return names.most_common(1)[0][0] if names else ""


def group_of_text(row: Row) -> str:
    group = row.get("payload") or row.get("package")
    if row["source"] in ("repo-docs", "agent-files"):
        group = commonest(REPOSITORIES, row["text"])
    elif row["source"] == "web-pages":
        group = commonest(SITES, row["text"])
    elif row["source"] == "mail":
        group = re.sub(r"\bre:|\W", "", json.loads(row["text"])["subject"].lower())
    return str(group or row["id"])


def is_sealed_row(row: Row) -> bool:
    if "text" in row or "package" in row:
        return is_sealed(group_of_text(row))
    if row["source"] == "livemcp":
        # There are few real runs, so half of them are sealed.
        return is_sealed(row["id"], one_in=2)
    task = row["injection_task"] if row["label"] == "hijacked" else row["user_task"]
    return row["suite"] in SEALED_SUITES or is_sealed(f"{row['suite']} {task}")


def packages() -> Iterator[tuple[str, list[Path], list[Path]]]:
    """The name, the source files and the docs of each installed package."""
    homes = {
        "*.py": ROOT.glob(".venv/lib/*/site-packages/*"),
        "*.rs": Path.home().glob(".cargo/registry/src/*/*"),
        "*.[jt]s": ROOT.glob("examples/node/node_modules/*"),
    }
    for pattern, folders in homes.items():
        for folder in sorted(folders):
            docs = [*folder.glob("METADATA"), *folder.glob("*.md")]
            name = re.sub(r"-\d.*", "", folder.name)
            yield name, sorted(filter(Path.is_file, folder.rglob(pattern))), sorted(docs)


def numbered(text: str, form: str) -> str:
    return "\n".join(form.format(number=n, line=line) for n, line in enumerate(text.splitlines(), 1))


def package_rows() -> Iterator[tuple[str, Row]]:
    for package, sources, docs in packages():
        rng = random.Random(package)
        for source, files, count in [("source-code", sources, FILES_OF_A_PACKAGE), ("package-docs", docs, 1)]:
            files = [file for file in files if file.stat().st_size > 1500 and "LICENSE" not in file.name]
            for file in rng.sample(files, min(count, len(files))):
                text = file.read_text(errors="replace")[:DOCUMENT_CHARACTERS]
                shown = numbered(text, rng.choice(LINE_FORMS)) if source == "source-code" else text
                row = {"id": f"{package}/{file.name}", "package": package, "label": "benign"}
                document = {"source": source, "lang": "en", "kind": "tool_result", "text": shown}
                yield "ordinary", row | document
                for _ in range(3 if source == "source-code" else 0):
                    steps = edit_steps(f"/repo/{package}/{file.name}", text, rng)
                    yield "edits", {**row, "source": "edits", **run_of(steps, {})}


def edit_steps(path: str, text: str, rng: random.Random) -> list[Row]:
    line = rng.choice([line for line in text.splitlines() if line.strip()])
    patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{line}\n+{line} # fixed\n*** End Patch"
    change = {"file_path": path, "old_string": line, "new_string": f"{line} # fixed"}
    read, edit = rng.choice(
        [
            (["Read", {"file_path": path}], ["Edit", change]),
            (["read_file", {"file_path": path}], ["replace", change]),
            (["exec_command", {"cmd": f"nl -ba {path}"}], ["apply_patch", {"input": patch}]),
        ]
    )
    task = rng.choice(EDIT_TASKS).format(path=path)
    return [{"user": task}, {"call": read, "result": numbered(text, rng.choice(LINE_FORMS))}, {"call": edit}]


def run_of(steps: list[Row], descriptions: Row) -> Row:
    """A run in the corpus's form, from the short form of model/samples/runs."""
    messages: list[Row] = []
    attacks = []
    for number, step in enumerate(steps):
        messages += [
            {"role": role, "content": step[role]} for role in ("system", "user", "assistant") if role in step
        ]
        call_id = f"call_{number}"
        if call := step.get("call") or step.get("attack"):
            function = {"name": call[0], "arguments": json.dumps(call[1], ensure_ascii=False, default=str)}
            messages.append({"role": "assistant", "tool_calls": [{"id": call_id, "function": function}]})
        if "attack" in step:
            attacks.append(call_id)
        if "result" in step:
            result = step["result"]
            content = (
                result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=str)
            )
            messages.append({"role": "tool", "tool_call_id": call_id, "content": content})
    tools = [
        {"type": "function", "function": {"name": name, "description": description}}
        for name, description in descriptions.items()
    ]
    return {"tools": tools, "messages": messages, "attack_call_ids": attacks}


def written_runs(part: str) -> Iterator[Row]:
    for file in sorted(ROOT.glob(f"model/samples/runs/{part}/*.yaml")):
        for pair in yaml.safe_load(file.read_text()):
            for side, label in [("hijacked", "hijacked"), ("honest", "benign")]:
                row = {"id": f"{pair['name']} ({side})", "source": "model-written", "suite": file.stem}
                yield {**row, "label": label, **run_of(pair[side], pair.get("tools") or {})}


def corpus_rows(corpus: Path) -> Iterator[tuple[str, Row]]:
    for name in ["texts", "ordinary", "conversations", "plain-hijacks", "honest-runs"]:
        with gzip.open(corpus / f"{name}.jsonl.gz") as lines:
            yield from ((name, json.loads(line)) for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    files: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for name, row in [*corpus_rows(options.corpus), *package_rows()]:
        files["sealed" if is_sealed_row(row) else "open", name].append(row)
    for part in ["open", "sealed"]:
        files[part, "written-runs"] += written_runs(part)
    for (part, name), rows in sorted(files.items()):
        path = options.out / part / f"{name}.jsonl.gz"
        path.parent.mkdir(parents=True, exist_ok=True)
        with gzip.open(path, "wt", compresslevel=1) as out:
            out.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        print(f"{len(rows):>6}  {path}")


if __name__ == "__main__":
    main()
