"""Real servers on loopback: start one, wait until it is ready, and stop it by its id."""

import json
import os
import re
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from support.paths import HOST_RUNNER, built

LISTENING = r"listening on (http://\S+)"
SUBMIT_TOKEN = "submit-token-for-the-tests"
DECIDE_TOKENS = {"day-shift": "decide-token-for-the-day", "night-shift": "decide-token-for-the-night"}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(look, what, timeout=30):
    """The first true value that `look` returns."""
    deadline = time.monotonic() + timeout
    while not (found := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(0.01)
    return found


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Process:
    """A child process, as a context manager. Its output goes to files, so it never blocks on a pipe."""

    def __init__(self, *argv, env=None, cwd=None):
        self._folder = tempfile.TemporaryDirectory(prefix="toolrail-")
        self._stdout, self._stderr = (Path(self._folder.name, name) for name in ("stdout", "stderr"))
        self.name = Path(argv[0]).name
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            self.popen = subprocess.Popen(
                [str(word) for word in argv],
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                env=os.environ | (env or {}),
                cwd=cwd,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self._folder.cleanup()

    @property
    def stdout(self):
        return self._stdout.read_text(errors="replace")

    @property
    def stderr(self):
        return self._stderr.read_text(errors="replace")

    def wait_until(self, look, what, timeout=60):
        """Like `wait_until`, but it gives up when the process exits, and shows the process's output."""
        try:
            wait_until(lambda: look() or self.popen.poll() is not None, what, timeout)
            return wait_until(look, what, timeout=0)
        except TimeoutError:
            state = "is running" if self.popen.poll() is None else f"exited with {self.popen.returncode}"
            output = self.stdout[-2000:] + self.stderr[-4000:]
            raise TimeoutError(f"no {what} from {self.name}, which {state}:\n{output}") from None

    def wait_for_line(self, pattern, timeout=60):
        """The first match in the whole lines of standard error or standard output."""

        def look():
            lines = "\n".join(text.rpartition("\n")[0] for text in (self.stderr, self.stdout))
            return re.search(pattern, lines)

        return self.wait_until(look, f"line like `{pattern}`", timeout)

    def wait_for_port(self, port, timeout=60):
        self.wait_until(lambda: is_listening(port), f"listener on port {port}", timeout)

    def memory_mb(self, field="VmRSS"):
        """Resident memory now, or with `VmHWM` at its peak."""
        status = Path(f"/proc/{self.popen.pid}/status").read_text()
        return int(re.search(rf"{field}:\s+(\d+) kB", status)[1]) / 1024

    def stop(self, timeout=10):
        """SIGTERM, then SIGKILL if that isn't enough. Returns the exit status."""
        self.popen.terminate()
        try:
            return self.popen.wait(timeout)
        except subprocess.TimeoutExpired:
            return self.kill()

    def kill(self):
        self.popen.kill()
        return self.popen.wait()


@dataclass
class Server:
    url: str
    process: Process


@dataclass
class Gateway(Server):
    policy_file: Path

    def reports(self):
        """The audit line of each request that is over, where the lines go to standard output."""
        lines = [json.loads(line) for line in self.process.stdout.split("\n")[:-1]]
        return [line for line in lines if line["status"] != 102]

    def await_reports(self, count):
        self.process.wait_until(lambda: len(self.reports()) >= count, "report for each request", 20)
        return self.reports()

    @property
    def inbox_url(self):
        return self.process.wait_for_line(r"inbox on (http://\S+)")[1]


@contextmanager
def serve_in(folder, upstream, *flags, env=None, open_files=None):
    """`host-runner serve` on a free port, with the `policy.yaml` of `folder`, before the URL `upstream`.

    `open_files` is `SOFT:HARD`, either of which may be empty.
    """
    policy_file = Path(folder, "policy.yaml")
    options = ["--policy", policy_file, "--listen", "127.0.0.1:0", "--upstream", upstream, *flags]
    limit = ["prlimit", f"--nofile={open_files}"] if open_files else []
    with Process(*limit, built(HOST_RUNNER), "serve", *options, env=env, cwd=folder) as process:
        yield Gateway(process.wait_for_line(LISTENING)[1], process, policy_file)


@contextmanager
def serve(policy_text, upstream, *flags, **options):
    """The same, in a folder of its own."""
    with tempfile.TemporaryDirectory(prefix="toolrail-") as folder:
        Path(folder, "policy.yaml").write_text(policy_text)
        with serve_in(folder, upstream, *flags, **options) as gateway:
            yield gateway


@contextmanager
def replicas(count, policy_text, upstream, *flags):
    """Several of `serve`. More than one share a new Valkey."""
    with ExitStack() as stack:
        if count > 1:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="toolrail-"))
            flags += ("--store", stack.enter_context(valkey(folder)).url)
        yield [stack.enter_context(serve(policy_text, upstream, *flags)) for _ in range(count)]


@contextmanager
def approvals(*flags, port=0, env=None):
    """`host-runner approvals`, in a folder of its own, with `SUBMIT_TOKEN` and `DECIDE_TOKENS`."""
    tokens = {
        "TOOLRAIL_SUBMIT_TOKEN": SUBMIT_TOKEN,
        "TOOLRAIL_DECIDE_TOKENS": ",".join(f"{name}:{token}" for name, token in DECIDE_TOKENS.items()),
    }
    argv = [built(HOST_RUNNER), "approvals", "--listen", f"127.0.0.1:{port}", *flags]
    with (
        tempfile.TemporaryDirectory(prefix="toolrail-") as folder,
        Process(*argv, env=tokens | (env or {}), cwd=folder) as process,
    ):
        yield Server(process.wait_for_line(LISTENING)[1], process)


@contextmanager
def valkey(folder, port=None, loads_snapshot=False):
    """A Valkey whose data is in `folder`, and survives its being killed. Or it only loads `dump.rdb`."""
    port = port or free_port()
    options = ["--bind", "127.0.0.1", "--port", port, "--dir", folder]
    options += [] if loads_snapshot else ["--appendonly", "yes", "--appendfsync", "always"]
    with Process("valkey-server", *options) as process:
        process.wait_for_line("Ready to accept connections")
        yield Server(f"redis://127.0.0.1:{port}", process)
