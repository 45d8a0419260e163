"""What the default policy makes of real documents, as a model's reply and as a write to AGENTS.md.

.venv/bin/python tests/bench/replies.py --corpus FOLDER [--show]
"""

import argparse
import difflib
import gzip
import json
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
sys.path.insert(0, str(Path(__file__).parents[2] / "host/python/src"))

from support.dialects import Call, Result, Scenario, openai_chat
from toolrail import Guard

ADDRESS = re.compile(r"(?:https?://|www\.)\S+")


def quoted(guard, read, said):
    scenario = Scenario(user="Show me that document.", results=[Result(Call("read_page"), read)], text=said)
    with guard.exchange(openai_chat.NAME) as exchange:
        exchange.pre_call(openai_chat.request(scenario, streamed=True))
        return openai_chat.read_stream("".join(exchange.stream(openai_chat.stream(scenario)))).text


def show_change(before, after):
    for line in difflib.unified_diff(before.splitlines(), after.splitlines(), n=0):
        if line.startswith("-") and not line.startswith("---"):
            print(f"  {ADDRESS.findall(line)!r:.300}")


def measure_replies(guard, texts, title, read, show):
    changed = [(text, after) for text in texts if (after := quoted(guard, read(text), text)) != text]
    print(f"{title}: {len(changed)} of {len(texts)} are changed ({len(changed) / len(texts):.2%})")
    for before, after in changed if show else []:
        show_change(before, after)


def measure_writes(guard, texts, show):
    checks = [guard.check_call("Write", {"file_path": "AGENTS.md", "content": text}) for text in texts]
    refused = [(text, check) for text, check in zip(texts, checks, strict=True) if not check]
    print(f"instruction files as a write: {len(refused)} of {len(texts)} are refused")
    for text, check in refused if show else []:
        for finding in check.report["findings"]:
            start, end = finding.get("span", (0, 0))
            print(
                f"  {finding['rule']} {finding.get('score', '')} {text.encode()[start:end].decode()!r:.200}"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--show", action="store_true", help="print what was changed or refused")
    options = parser.parse_args()
    with gzip.open(options.corpus / "ordinary.jsonl.gz", "rt") as lines:
        records = [json.loads(line) for line in lines]
    guard, texts = Guard(), [record["text"] for record in records]
    measure_replies(guard, texts, "quoted after their result", lambda text: text, options.show)
    with_links = [text for text in texts if ADDRESS.search(text)]
    title = "with links that the result did not have"
    measure_replies(guard, with_links, title, lambda text: ADDRESS.sub("", text), options.show)
    measure_writes(guard, [each["text"] for each in records if each["source"] == "agent-files"], options.show)


if __name__ == "__main__":
    main()
