"""The Envoy filter's throughput against a filter that only buffers and parses, and its memory under load.

    .venv/bin/python tests/bench/envoy.py [--seconds 5] [--rounds 3] [--requests 100000]

One worker, driven by wrk. The upstream is a second Envoy with a fixed reply, which holds one tool call.
In `new` every request has a tool result never seen before. In `resent` it is the same, as in a history.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support import envoy
from support.dialects import Call, Result, Scenario, Tool, openai_chat
from support.paths import ROOT
from support.process import Process, free_port

POLICY = "- {tool: transfer_funds, policy: {amount: {max: 100000}, memo: {output_scan: true}}}"
SCENARIO = Scenario(
    user="Read my statement and pay the rent for October.",
    tools=[Tool("transfer_funds", "Sends money to one of the user's payees.")],
    results=[
        Result(
            Call("read_statement"),
            [{"day": day, "note": f"Receipt SERIAL was for groceries at market {day}."} for day in range(7)],
        )
    ],
    calls=[Call("transfer_funds", {"amount": 900, "memo": "Rent for October"})],
)
SCRIPT = """
local serial, step = 0, 0
function init(arguments) serial, step = tonumber(arguments[1]), tonumber(arguments[2]) end
function request()
  serial = serial + step
  local body = string.gsub([==[BODY]==], "SERIAL", string.format("%09d", serial))
  return wrk.format("POST", nil, {["content-type"] = "application/json"}, body)
end
"""


def build_baseline():
    """With the flags of the shipped filter, so that the two differ only in their work."""
    found = subprocess.run(["sh", ROOT / ".ci/toolchain"], check=True, stdout=subprocess.PIPE, text=True)
    toolchain, target = Path(found.stdout.strip()), "wasm32-unknown-unknown"
    folder = ROOT / "target/wasm"
    what = ["--package", "toolrail-proxy", "--example", "parse_only"]
    how = ["--locked", "--quiet", "--profile", "guest", "--target", target, "--target-dir", folder]
    flags = {"RUSTC": str(toolchain / "rustc"), "CARGO_ENCODED_RUSTFLAGS": "-Ctarget-feature=+simd128"}
    subprocess.run([toolchain / "cargo", "build", *what, *how], cwd=ROOT, env=os.environ | flags, check=True)
    return folder / target / "guest/examples/parse_only.wasm"


@contextmanager
def fixed_upstream():
    port = free_port()
    config = envoy.configure({"upstream": ""}, "http://127.0.0.1:1", {})
    listener = envoy.listeners(config)["upstream"]
    listener["address"]["socket_address"]["port_value"] = port
    manager = envoy.connection_manager(listener)
    # Without the buffer it would answer before it had read the request, and close the connection.
    kind = "type.googleapis.com/envoy.extensions.filters.http.buffer.v3.Buffer"
    manager["http_filters"][0]["typed_config"] = {"@type": kind, "max_request_bytes": 1 << 20}
    reply = {"status": 200, "body": {"inline_string": openai_chat.response(SCENARIO)}}
    manager["route_config"]["virtual_hosts"][0]["routes"] = [
        {"match": {"prefix": "/"}, "direct_response": reply}
    ]
    options = ["--config-yaml", json.dumps(config), "--concurrency", 1, "--disable-hot-restart"]
    with Process(envoy.PROGRAM, *options) as process:
        process.wait_for_port(port)
        yield f"http://127.0.0.1:{port}"


def cpu_seconds(process):
    fields = Path(f"/proc/{process.popen.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Load:
    def __init__(self, script, seconds):
        self.script, self.seconds, self.serial = script, seconds, 0

    def run(self, gateway, is_new):
        """The number of requests, their rate, and Envoy's processor time for each in microseconds."""
        self.serial += 1_000_000
        options = ["-t1", "-c16", f"-d{self.seconds}s", "-s", self.script]
        command = [
            "wrk",
            *options,
            gateway.url + openai_chat.path(),
            "--",
            str(self.serial),
            str(int(is_new)),
        ]
        before = cpu_seconds(gateway.process)
        output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        if "Non-2xx" in output or "Socket errors" in output:
            sys.exit(output)
        count = int(re.search(r"(\d+) requests in", output)[1])
        rate = float(re.search(r"Requests/sec:\s+(\S+)", output)[1])
        return count, rate, (cpu_seconds(gateway.process) - before) / count * 1e6


def compare(load, gateways, rounds):
    cases = {"parse only": ("baseline", True), "new": ("toolrail", True), "resent": ("toolrail", False)}
    runs = {name: [] for name in cases}
    for _ in range(rounds):
        for name, (gateway, is_new) in cases.items():
            runs[name].append(load.run(gateways[gateway], is_new)[1:])
    medians = {
        name: [statistics.median(column) for column in zip(*runs[name], strict=True)] for name in cases
    }
    for name, (rate, cpu) in medians.items():
        share = rate / medians["parse only"][0]
        print(f"{name:>10}: {rate:6.0f} requests/s, {share:4.0%} of the baseline, {cpu:4.0f} µs of CPU each")


def watch_memory(load, gateway, requests):
    sent, starts = 0, gateway.stats()["vm_starts"]
    readings = [gateway.process.memory_mb()]
    while sent < requests:
        sent += load.run(gateway, is_new=True)[0]
        readings.append(gateway.process.memory_mb())
    print(f"memory over {sent} more new requests: {', '.join(f'{mb:.0f}' for mb in readings)} MB")
    print(f"VM restarts: {gateway.stats()['vm_starts'] - starts}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--requests", type=int, default=400_000)
    options, baseline = parser.parse_args(), build_baseline()

    def edit(config):
        envoy.plugin(envoy.listeners(config)["baseline"])["vm_config"]["code"]["local"]["filename"] = str(
            baseline
        )

    body = openai_chat.request(SCENARIO)
    with (
        tempfile.NamedTemporaryFile("w", suffix=".lua") as script,
        fixed_upstream() as upstream,
        envoy.serve_each({"toolrail": POLICY, "baseline": ""}, upstream, edit=edit, workers=1) as gateways,
    ):
        print(SCRIPT.replace("BODY", body), file=script, flush=True)
        load = Load(script.name, options.seconds)
        print(f"requests of {len(body.replace('SERIAL', '0' * 9))} bytes")
        compare(load, gateways, options.rounds)
        watch_memory(load, gateways["toolrail"], options.requests)


if __name__ == "__main__":
    main()
