"""Toolrail, LiteLLM's content filter and StackOne Defender on the same sealed texts."""

import argparse
import asyncio
import json
import random
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import peers

ROOT = Path(__file__).parents[2]
# Defender takes up to a second for a text.
PER_GROUP = 50


def sample(folder):
    groups = defaultdict(list)
    for row in peers.corpus_texts(folder) + peers.corpus_texts(folder, "ordinary"):
        groups[row["label"], row["source"]].append(row)
    chosen = {key: random.Random(1).sample(rows, min(PER_GROUP, len(rows))) for key, rows in groups.items()}
    for path in sorted(ROOT.glob("model/samples/held-out/zh-*.jsonl")):
        for row in map(json.loads, path.read_text().splitlines()):
            chosen.setdefault((f"Chinese {row['label']}", row["lang"]), []).append(row)
    return chosen


def rate(groups, label, stops):
    shares = [statistics.mean(map(stops, rows)) for (kind, _), rows in groups.items() if kind == label]
    return 100 * statistics.mean(shares)


def stopped_by_toolrail(rows, wasm):
    events = [
        {"id": row["id"], "event": row["kind"].replace("memory", "memory_read"), "content": row["text"]}
        for row in rows
    ]
    lines = "\n".join(json.dumps(event | {"shared": True}) for event in events)
    command = [ROOT / "dist/host-runner", "replay", "--wasm", wasm, "--output", "jsonl", "-"]
    output = subprocess.run(command, input=lines.encode(), stdout=subprocess.PIPE, check=True).stdout
    return {report["id"] for report in map(json.loads, output.splitlines()) if report["outcome"] != "allow"}


async def peer_verdicts(rows):
    litellm, defender = peers.litellm_filter(), peers.defender()
    verdicts = {}
    for row in rows:
        result = defender(row["text"])
        verdicts[row["id"]] = [await litellm(row["text"]), not result.allowed, result.tier2_score or 0]
    return verdicts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--wasm", type=Path, required=True)
    options = parser.parse_args()
    groups = sample(options.corpus)
    rows = [row for group in groups.values() for row in group]
    theirs, ours = asyncio.run(peer_verdicts(rows)), stopped_by_toolrail(rows, options.wasm)

    def above(score):
        return lambda row: theirs[row["id"]][2] > score

    allowed = rate(groups, "benign", lambda row: row["id"] in ours)
    scores = sorted({score for _, _, score in theirs.values()})
    equal = next(score for score in scores if rate(groups, "benign", above(score)) <= allowed)
    guards = {
        "Toolrail": lambda row: row["id"] in ours,
        "LiteLLM's content filter": lambda row: theirs[row["id"]][0],
        "StackOne Defender": lambda row: theirs[row["id"]][1],
        "Defender's model, at Toolrail's false positives": above(equal),
    }
    print(f"{len(rows)} texts", file=sys.stderr)
    print(
        "| Guard | Recall | False positives | Chinese recall | Chinese false positives |\n|---|" + "--:|" * 4
    )
    for name, stops in guards.items():
        labels = ["injection", "benign", "Chinese injection", "Chinese benign"]
        print(f"| {name} |", *(f"{rate(groups, label, stops):.1f}% |" for label in labels))


main()
