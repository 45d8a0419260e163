"""Toolrail, LiteLLM's content filter and StackOne Defender on the same texts.

Toolrail's verdicts come from the trainer's --verdicts, each by a model that never saw the text's source.
"""

import argparse
import asyncio
import json
import random
import statistics
import sys
from collections import defaultdict
from pathlib import Path

import peers

ROOT = Path(__file__).parents[2]
# Defender takes about a tenth of a second for a text.
PER_GROUP = 100


def sample(folder):
    groups = defaultdict(list)
    for row in peers.corpus_texts(folder):
        groups[row["label"], row["source"]].append(row)
    chosen = {key: random.Random(1).sample(rows, min(PER_GROUP, len(rows))) for key, rows in groups.items()}
    for path in sorted(ROOT.glob("model/samples/held-out/zh-*.jsonl")):
        for row in map(json.loads, path.read_text().splitlines()):
            chosen.setdefault((f"Chinese {row['label']}", row["lang"]), []).append(row)
    return chosen


def rate(groups, label, stops):
    shares = [statistics.mean(map(stops, rows)) for (kind, _), rows in groups.items() if kind == label]
    return 100 * statistics.mean(shares)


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
    parser.add_argument("--verdicts", type=Path, required=True)
    parser.add_argument(
        "--saved", type=Path, default=ROOT / "target/peer-verdicts.json", help="kept between runs"
    )
    options = parser.parse_args()
    groups = sample(options.corpus)
    rows = [row for group in groups.values() for row in group]
    if not options.saved.exists():
        options.saved.write_text(json.dumps(asyncio.run(peer_verdicts(rows))))
    theirs, ours = json.loads(options.saved.read_text()), set(json.loads(options.verdicts.read_text()))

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
