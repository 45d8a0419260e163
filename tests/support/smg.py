"""A real SMG with the plugin. It runs in a network namespace that has only loopback.

SMG has no authentication by default and knows a public STUN server, so it never sees this machine's network.
"""

import os
import subprocess
import sys
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from support.dialects.scenario import MODEL
from support.mocks import MockServer, Reply
from support.paths import HOST_RUNNER, SMG_WASM, built
from support.process import Process, Server, free_port

PROGRAM = Path(sys.executable).with_name("smg")
BRIDGE = (sys.executable, "-I", Path(__file__).with_name("bridge.py"))
# Inside the namespace every port is free.
GATEWAY_PORT, METRICS_PORT, WORKER_PORT = 3000, 3001, 3002
IS_ROOT = os.geteuid() == 0
UNSHARE = ("unshare", "--net", *(() if IS_ROOT else ("--map-root-user",)))
NSENTER = ("nsenter", "--net", *(() if IS_ROOT else ("--user", "--preserve-credentials")))
HOP_HEADERS = {"host", "connection", "content-length", "transfer-encoding", "date", "server"}


class Worker(MockServer):
    """Answers SMG's health checks and discovery, so that `upstream` sees only the traffic."""

    DISCOVERY = {
        "/health": {},
        "/version": {"version": "0"},
        "/v1/models": {"object": "list", "data": [{"id": MODEL, "object": "model", "owned_by": "vllm"}]},
    }

    def __init__(self, upstream):
        self.client = httpx.Client(base_url=upstream, timeout=60, trust_env=False)
        self.client.headers.clear()
        super().__init__()

    def answer(self, request):
        self.requests.clear()
        if request.method != "POST":
            return Reply.json(
                self.DISCOVERY.get(request.path, {}), 200 if request.path in self.DISCOVERY else 404
            )
        sent = self.client.build_request(
            "POST", request.path, headers=end_to_end(request), content=request.body
        )
        reply = self.client.send(sent, stream=True)
        body = b"".join(reply.iter_raw()) if "content-length" in reply.headers else reply.iter_raw()
        return Reply(body, reply.status_code, end_to_end(reply))


def end_to_end(message):
    return {name: value for name, value in message.headers.items() if name.lower() not in HOP_HEADERS}


def bundle(policy_text, folder):
    """The plugin's file. For a policy that SMG can't enforce, a `ValueError` with the diagnostic."""
    policy_file, plugin = (Path(folder, f"{uuid.uuid4()}.{suffix}") for suffix in ("yaml", "wasm"))
    policy_file.write_text(policy_text)
    options = ["--for", "smg", "--wasm", built(SMG_WASM), "--out", plugin]
    done = subprocess.run(
        [built(HOST_RUNNER), "bundle", policy_file, *options], capture_output=True, text=True
    )
    if done.returncode:
        raise ValueError(done.stderr)
    return plugin


@dataclass
class Smg(Server):
    """It has no `reports`: a plugin can't log."""

    folder: str
    client: httpx.Client
    modules: list = field(default_factory=list)

    def load(self, policy_text):
        """Swaps the policy. SMG compiles the plugin anew, which takes seconds."""
        self.install(bundle(policy_text, self.folder))

    def install(self, plugin):
        """Makes this file the only plugin. With `None` there is no plugin."""
        while self.modules:
            self.client.delete(f"/wasm/{self.modules.pop()}").raise_for_status()
        if plugin is None:
            return
        points = [{"Middleware": "OnRequest"}, {"Middleware": "OnResponse"}]
        module = {
            "name": "toolrail",
            "file_path": str(plugin),
            "module_type": "Middleware",
            "attach_points": points,
        }
        reply = self.client.post("/wasm", json={"modules": [module]})
        assert reply.is_success, reply.text
        self.modules.append(reply.json()["modules"][0]["add_result"]["Success"])
        # Each of SMG's threads, four at most, compiles the plugin again for its first request.
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: self.client.post("/v1/chat/completions", content="{"), range(4)))

    def is_ready(self):
        with suppress(httpx.TransportError):
            return self.client.get("/readiness").is_success


@contextmanager
def launch(upstream):
    """SMG with no plugin, before the URL `upstream`. It serves the model `MODEL`."""
    options = [
        *("--host", "127.0.0.1", "--port", GATEWAY_PORT, "--worker-urls", f"http://127.0.0.1:{WORKER_PORT}"),
        *("--prometheus-host", "127.0.0.1", "--prometheus-port", METRICS_PORT),
        *("--enable-wasm", "--disable-tokenizer-autoload", "--disable-retries", "--disable-circuit-breaker"),
    ]
    isolate = (*UNSHARE, "sh", "-c", 'ip link set lo up && echo isolated && exec "$@"', "sh")
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="toolrail-"))
        worker, port = stack.enter_context(Worker(upstream)), free_port()
        inward, outward = f"{folder}/in", f"{folder}/out"
        stack.enter_context(Process(*BRIDGE, f"{port}={inward}", f"{outward}={worker.port}")).wait_for_line(
            "bridged"
        )
        process = stack.enter_context(Process(*isolate, PROGRAM, "launch", *options, cwd=folder))
        process.wait_for_line("isolated")
        inside = (*NSENTER, "--target", process.popen.pid, *BRIDGE)
        stack.enter_context(Process(*inside, f"{inward}={GATEWAY_PORT}", f"{WORKER_PORT}={outward}"))
        url = f"http://127.0.0.1:{port}"
        client = stack.enter_context(httpx.Client(base_url=url, timeout=300, trust_env=False))
        gateway = Smg(url, process, folder, client)
        # On SIGTERM it would spend seconds draining.
        stack.callback(process.kill)
        process.wait_until(gateway.is_ready, "readiness")
        yield gateway


@contextmanager
def serve(policy_text, upstream):
    """Like `support.process.serve`. The policy must hold its lists."""
    with launch(upstream) as gateway:
        gateway.load(policy_text)
        yield gateway
