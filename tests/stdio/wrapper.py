"""`host-runner mcp` around the scripted server, as a client sees it line by line."""

import json
import queue
import subprocess
import sys
import threading
from pathlib import Path

from support.cli import write
from support.paths import HOST_RUNNER, built

SERVER = Path(__file__).parent / "scripted_server.py"


def tool(name, description="Does a thing."):
    return {"name": name, "description": description, "inputSchema": {"type": "object"}}


class Wrapper:
    def __init__(self, folder, policy="[]", *flags, home=None, env=None):
        self.folder, self.home = folder, home or folder
        policy = write(folder / "policy.yaml", policy)
        if not (folder / "tools.json").exists():
            self.offer(tool("echo"))
        argv = [built(HOST_RUNNER), "mcp", "--policy", policy, *flags, "--", sys.executable, SERVER, folder]
        with (folder / "stderr").open("w") as stderr:
            streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr}
            self.process = subprocess.Popen(argv, env={"HOME": str(self.home)} | (env or {}), **streams)
        self._lines = queue.Queue()
        threading.Thread(
            target=lambda: [self._lines.put(line) for line in self.process.stdout], daemon=True
        ).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def offer(self, *tools, **more):
        write(self.folder / "tools.json", json.dumps({"tools": tools} | more))

    def send_line(self, line):
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()

    def send(self, **message):
        self.send_line(json.dumps({"jsonrpc": "2.0"} | message))

    def receive(self):
        return json.loads(self._lines.get(timeout=30))

    def request(self, method, **params):
        self.send(id=1, method=method, params=params)
        return self.receive()

    def call(self, name="echo", **arguments):
        """The text of the result, and whether it is an error."""
        result = self.request("tools/call", name=name, arguments=arguments)["result"]
        return result["content"][0]["text"], result.get("isError", False)

    def listed(self):
        return [tool["name"] for tool in self.request("tools/list")["result"]["tools"]]

    def received(self):
        """What has reached the server. A ping first lets it catch up."""
        assert "result" in self.request("ping")
        lines = (self.folder / "received").read_text().splitlines()
        return [message for message in map(json.loads, lines) if message.get("method") != "ping"]

    @property
    def stderr(self):
        return (self.folder / "stderr").read_text()
