"""`make bench`: Toolrail and its peers in one run, as the tables of docs/benchmarks.md."""

import argparse
import asyncio
import gzip
import json
import subprocess
import tempfile
import time
from pathlib import Path

import documents
import peers
from litellm.proxy._types import UserAPIKeyAuth
from litellm.proxy.guardrails.guardrail_hooks.tool_permission import ToolPermissionGuardrail
from litellm.types.utils import ModelResponse

ROOT = Path(__file__).parents[2]
# Defender is timed on a sample, and so is Toolrail for that ratio.
DEFENDER_TEXTS = 150
# The two sides of a ratio take turns, since a shared machine's speed changes from minute to minute.
TURNS = 3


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


def time_ours(folder, part):
    return json.loads(
        subprocess.check_output([ROOT / "target/release/examples/speed", folder / "texts.json", part])
    )


def print_table(header, rows):
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    print(*(f"| {' | '.join(line)} |" for line in lines), "", sep="\n", flush=True)


def share_of_parsing(times):
    return f"{times['parse'] / times['ours']:.1%}"


async def time_scans(folder, name, texts, peer):
    """The best seconds for each byte, of each way to read the texts."""

    async def through_peer():
        for text in texts:
            await peer(text)

    size, runs = sum(len(text.encode()) for text in texts), []
    for _ in range(TURNS):
        runs.append(time_ours(folder, name) | {"peer": await best(1, through_peer) / size})
    return {way: min(run[way] for run in runs) for way in runs[0]}


async def print_scans(folder, sets):
    litellm = peers.litellm_filter()
    scans = {name: await time_scans(folder, name, texts, litellm) for name, texts in sets.items()}
    rows = [
        [
            name,
            f"{1e-6 / times['ours']:.0f}",
            f"{times['peer'] / times['ours']:.3g}×",
            f"{scans['English']['ours'] / times['ours']:.0%}",
            share_of_parsing(times),
        ]
        for name, times in scans.items()
    ]
    print_table(["Texts", "MB/s", "Against LiteLLM's filter", "Of the English speed", "Of parsing"], rows)


def print_agents(folder):
    rows = [
        [
            at_once,
            f"{times['cold'] * 1e3:.0f} ms",
            f"{times['ours'] * 1e3:.1f} ms",
            f"{times['ours'] / times['cold']:.2f}",
            f"{times['memory'] / 2**20:.0f} MiB",
            share_of_parsing(times),
        ]
        for at_once, times in time_ours(folder, "agents").items()
    ]
    print_table(["Open at once", "First turn", "Later turns", "Ratio", "Memory", "Of parsing"], rows)
    rows = [
        [name, f"{times['ours'] * 1e3:.0f} ms", share_of_parsing(times)]
        for name, times in time_ours(folder, "replies").items()
    ]
    print_table(["The model replies with", "A later turn", "Of parsing"], rows)


def print_sizes(folder):
    rows = [
        [name, f"{times['ours'] / times['tenth']:.1f}×", share_of_parsing(times)]
        for name, times in time_ours(folder, "growth").items()
    ]
    print_table(["Ten times the", "Time", "Of parsing"], rows)
    rows = [
        [shape, f"{(memory - 16e6) / body:.1f}×", f"{seconds:.1f} s"]
        for shape, (body, memory, seconds) in time_ours(folder, "memory").items()
    ]
    print_table(["A body of 28 MB holds", "Memory beyond 16 MB", "Checked in"], rows)


async def print_others(corpus, folder, sample):
    calls = [time_ours(folder, "call") | {"peer": await tool_permission()} for _ in range(TURNS)]
    call = {way: min(run[way] for run in calls) for way in calls[0]}
    print(
        f"One tool call: {call['ours'] * 1e6:.1f} µs, {share_of_parsing(call)} of the speed of parsing,",
        end=" ",
    )
    print(f"{call['peer'] / call['ours']:.1f}× LiteLLM's tool_permission")
    defender = peers.defender()

    async def through_defender(text):
        defender(text)

    times = await time_scans(folder, "Sample", sample, through_defender)
    print(f"{len(sample)} short results: {times['peer'] / times['ours']:,.0f}× StackOne Defender")
    print(f"replay on two cores: {await replay_speed_up(corpus, folder):.2f}× one core")


async def main(corpus, folder):
    sets = documents.load(corpus)
    sample = sets["Short results"][:DEFENDER_TEXTS]
    (folder / "texts.json").write_text(json.dumps(sets | {"Sample": sample}))
    await print_scans(folder, sets)
    print_agents(folder)
    print_sizes(folder)
    await print_others(corpus, folder, sample)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--corpus", type=Path, required=True)
with tempfile.TemporaryDirectory() as scratch:
    asyncio.run(main(parser.parse_args().corpus, Path(scratch)))
