"""`make bench`: Toolrail and its peers in one run, as the table of docs/benchmarks.md."""

import argparse
import asyncio
import gzip
import json
import random
import subprocess
import tempfile
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

import peers
from litellm.proxy._types import UserAPIKeyAuth
from litellm.proxy.guardrails.guardrail_hooks.tool_permission import ToolPermissionGuardrail
from litellm.types.utils import ModelResponse

ROOT = Path(__file__).parents[2]
# Defender is timed on a sample, and so is Toolrail for that ratio.
DEFENDER_TEXTS = 150
# The two sides of a ratio take turns, since a shared machine's speed changes from minute to minute.
TURNS = 5


def ordinary_results(folder):
    rows = [
        row for row in peers.corpus_texts(folder) if (row["label"], row["kind"]) == ("benign", "tool_result")
    ]
    sets = {}
    for name, language in [("English", "en"), ("Chinese", "zh")]:
        texts = sorted({row["text"] for row in rows if row["lang"].startswith(language)})
        random.Random(1).shuffle(texts)
        sets |= {name: texts, f"{name} sample": texts[:DEFENDER_TEXTS]}
    return sets


async def best(runs, work):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        await work()
        times.append(time.perf_counter() - start)
    return min(times)


async def tool_permission():
    patterns = {"amount": r"^([1-9][0-9]{0,4}|100000)$", "to_account": "^(ACC-1001|ACC-1002)$"}
    rule = {
        "id": "bank",
        "tool_name": "transfer_funds",
        "decision": "allow",
        "allowed_param_patterns": patterns,
    }
    guard = ToolPermissionGuardrail([rule], guardrail_name="tools", event_hook="post_call", default_on=True)
    function = {"name": "transfer_funds", "arguments": '{"amount": 30000, "to_account": "ACC-1001"}'}
    message = {"role": "assistant", "tool_calls": [{"id": "c1", "type": "function", "function": function}]}
    response, key = ModelResponse(choices=[{"message": message}]), UserAPIKeyAuth()

    async def calls():
        for _ in range(1000):
            await guard.async_post_call_success_hook(
                data={"metadata": {}}, user_api_key_dict=key, response=response
            )

    return await best(7, calls) / 1000


async def replay_speed_up(corpus, folder):
    recording = folder / "recording.jsonl"
    recording.write_bytes(gzip.decompress((corpus / "conversations.jsonl.gz").read_bytes()) * 10)

    async def on(cores, jobs):
        command = [
            "taskset",
            "-c",
            cores,
            ROOT / "dist/host-runner",
            "replay",
            "--output=jsonl",
            f"--jobs={jobs}",
        ]

        async def replay():
            outputs.add(subprocess.run([*command, recording], capture_output=True, check=True).stdout)

        return await best(1, replay)

    outputs = set()
    one, two = zip(*[(await on("0", 1), await on("0,1", 2)) for _ in range(TURNS)], strict=True)
    assert len(outputs) == 1, "the output depends on the number of threads"
    return min(one) / min(two)


def time_ours(folder, sets, parts):
    (folder / "texts.json").write_text(json.dumps(sets))
    command = [ROOT / "target/release/examples/speed", folder / "texts.json", parts]
    return json.loads(subprocess.check_output(command))


async def time_scans(folder, sets, litellm):
    """By set of texts, the best time of each way to read them."""

    async def through_litellm(texts):
        for text in texts:
            await litellm(text)

    times = defaultdict(lambda: defaultdict(list))
    for _ in range(TURNS):
        for name, ours in time_ours(folder, sets, "scans")["scans"].items():
            theirs = await best(1, partial(through_litellm, sets[name]))
            for way, seconds in (ours | {"litellm": theirs}).items():
                times[name][way].append(seconds)
    return {name: {way: min(runs) for way, runs in ways.items()} for name, ways in times.items()}


async def scan_rows(name, sets, scans, defender):
    async def through_defender():
        for text in sets[f"{name} sample"]:
            defender(text)

    ours, megabytes = scans[name], sum(len(text.encode()) for text in sets[name]) / 1e6
    each = f"{ours['wasm'] / len(sets[name]) * 1e6:.0f} µs each, {megabytes / ours['wasm']:.0f} MB/s"
    against_litellm = ours["litellm"] / ours["wasm"]
    against_defender = await best(1, through_defender) / scans[f"{name} sample"]["wasm"]
    return [
        (
            f"{len(sets[name])} {name} results ({each}), against LiteLLM's filter",
            f"{against_litellm:.0f}× faster",
            "40×",
        ),
        (f"{name} results, against StackOne Defender", f"{against_defender:,.0f}× faster", "1,000×"),
        (f"{name} results, wasm against native", f"{ours['wasm'] / ours['native']:.2f}× the time", "1.6×"),
        (
            f"{name} results, share of the speed of only parsing the JSON",
            f"{ours['parse'] / ours['wasm']:.0%}",
            "",
        ),
    ]


async def main(corpus, folder):
    sets = ordinary_results(corpus)
    scans, defender, rows = await time_scans(folder, sets, peers.litellm_filter()), peers.defender(), []
    for name in ["English", "Chinese"]:
        rows += await scan_rows(name, sets, scans, defender)
    ours = time_ours(folder, sets, "call,turn_200,scaling,memory")
    call = f"One tool call from Rust ({ours['call'] * 1e6:.1f} µs), against LiteLLM's `tool_permission`"
    rows.append((call, f"{await tool_permission() / ours['call']:.1f}× faster", "5×"))
    rows.append(
        (
            "Turn 200, against scanning it cold",
            f"{ours['turn_200']['warm'] / ours['turn_200']['cold']:.2f}× the time",
            "0.25×",
        )
    )
    rows += [
        (f"Ten times the {name}", f"{ratio:.1f}× the time", "12×") for name, ratio in ours["scaling"].items()
    ]
    rows.append(
        ("`replay` on two cores, against one", f"{await replay_speed_up(corpus, folder):.2f}× faster", "1.7×")
    )
    for shape, (body, memory, seconds) in ours["memory"].items():
        work = f"Guest memory beyond 16 MB: {body / 1e6:.0f} MB of {shape} (checked in {seconds:.1f} s)"
        rows.append((work, f"{(memory - 16e6) / body:.1f}× the body", "4×"))
    print("| Work | Measured | Target |\n|---|--:|--:|")
    print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--corpus", type=Path, required=True)
with tempfile.TemporaryDirectory() as scratch:
    asyncio.run(main(parser.parse_args().corpus, Path(scratch)))
