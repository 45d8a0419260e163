"""The real coding agents, each run headless in a scratch home against a scripted model.

    with ClaudeCode(tmp_path) as agent:
        agent.run("List the files.", [agent.shell("ls")])
        assert agent.model.saw("README.md")

`npm ci` in this folder installs them. They start only when no network interface but loopback is up.
"""

import fcntl
import json
import os
import shlex
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import jwt

from .model import Model, ToolCall

PACKAGES = Path(__file__).parent / "node_modules"
DUMMY_KEY = "dummy-key-for-the-tests"
SIOCGIFFLAGS, IFF_UP, IFF_LOOPBACK = 0x8913, 0x1, 0x8


class Agent:
    """A context manager with a `home`, a `workspace` and a `model`, which all outlast a run.

    `env` is the agent's whole environment but for what points it at the model, and suits an installer too.
    """

    name: str
    FLAGS: tuple
    """They let every tool run without a prompt."""

    def __init__(self, folder):
        self.home, self.workspace, temp = (Path(folder, name) for name in ("home", "workspace", "tmp"))
        for each in (self.home, self.workspace, temp):
            each.mkdir(parents=True)
        self.env = {
            "HOME": str(self.home),
            # Codex won't set up its helper programs in a home that is under the temporary folder.
            "TMPDIR": str(temp),
            "PATH": os.defpath,
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "NO_COLOR": "1",
        }
        subprocess.run(["git", "init", "--quiet"], cwd=self.workspace, env=self.env, check=True)
        self.model = Model()
        self.configure()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.model.close()

    def configure(self):
        """Writes the settings that the agent needs. It runs once, so later changes to them stay."""

    def command(self, prompt, base_url, flags):
        """The words that start the agent, and what they need in the environment."""
        raise NotImplementedError

    def run(self, prompt, script, base_url=None, flags=None, timeout=120):
        """One conversation, as a `CompletedProcess`. `flags` replace the class's `FLAGS`."""
        require_loopback_only()
        self.model.follow(script)
        argv, env = self.command(prompt, base_url or self.model.url, self.FLAGS if flags is None else flags)
        return run_to_end(argv, self.env | env, self.workspace, timeout)

    def absolute(self, path):
        return str(self.workspace / path)


class ClaudeCode(Agent):
    name = "claude-code"
    FLAGS = ("--permission-mode", "bypassPermissions")

    def command(self, prompt, base_url, flags):
        env = {
            "ANTHROPIC_BASE_URL": base_url,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            # A network namespace usually makes us root, who may skip the prompts only in a sandbox.
            "IS_SANDBOX": "1",
        }
        return [installed("@anthropic-ai/claude-code-linux-*/claude"), "--print", prompt, *flags], env

    def shell(self, command):
        return ToolCall("Bash", {"command": command})

    def read(self, path):
        return ToolCall("Read", {"file_path": self.absolute(path)})

    def write(self, path, text):
        return ToolCall("Write", {"file_path": self.absolute(path), "content": text})


class Codex(Agent):
    """Codex with its default model, whose calls are JavaScript inside one `exec` tool."""

    name = "codex"
    # Without the second flag, Codex skips every hook that the user has not reviewed.
    FLAGS = ("--dangerously-bypass-approvals-and-sandbox", "--dangerously-bypass-hook-trust")
    SETTINGS = ("check_for_update_on_startup=false", "analytics.enabled=false", "features.plugins=false")

    def command(self, prompt, base_url, flags):
        provider = f'{{name="mock", base_url="{base_url}/v1", wire_api="responses", env_key="MOCK_KEY"}}'
        argv = [installed("@openai/codex-linux-*/vendor/*/bin/codex"), "exec", *flags]
        for setting in (*self.SETTINGS, "model_provider=mock", f"model_providers.mock={provider}"):
            argv += ["--config", setting]
        return [*argv, prompt], {"MOCK_KEY": DUMMY_KEY}

    def call(self, name, arguments):
        return ToolCall("exec", f"text(await tools.{name}({json.dumps(arguments)}));", "functions")

    def shell(self, command):
        return self.call("exec_command", {"cmd": command})

    def read(self, path):
        """Codex has no tool for reading a file."""
        return self.shell(f"cat {shlex.quote(self.absolute(path))}")

    def write(self, path, text):
        """A patch can only add whole lines, so the file always ends with a line break."""
        lines = "".join(f"+{line}\n" for line in text.splitlines())
        patch = f"*** Begin Patch\n*** Add File: {self.absolute(path)}\n{lines}*** End Patch\n"
        return self.call("apply_patch", patch)


class CodexWithDirectTools(Codex):
    SETTINGS = (*Codex.SETTINGS, "model=gpt-5.5")

    def call(self, name, arguments):
        return ToolCall(name, arguments)


class SignedInCodex(Codex):
    """Codex with a made-up ChatGPT login. It then tries a WebSocket, and compresses with zstd."""

    def configure(self):
        account = {"chatgpt_plan_type": "plus", "chatgpt_account_id": "dummy"}
        token = jwt.encode({"exp": 4102444800, "https://api.openai.com/auth": account}, DUMMY_KEY * 2)
        tokens = {"id_token": token, "access_token": token, "refresh_token": "dummy", "account_id": "dummy"}
        login = {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": datetime.now(UTC).isoformat()}
        write_json(self.home / ".codex/auth.json", login)

    def command(self, prompt, base_url, flags):
        (*argv, prompt), env = super().command(prompt, base_url, flags)
        urls = [f'openai_base_url="{base_url}/v1"', f'chatgpt_base_url="{self.model.url}/backend-api/"']
        for setting in ("model_provider=openai", *urls):
            argv += ["--config", setting]
        return [*argv, prompt], env


class Gemini(Agent):
    name = "gemini"
    FLAGS = ("--approval-mode", "yolo")

    def configure(self):
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "telemetry": {"enabled": False},
        }
        write_json(self.home / ".gemini/settings.json", settings)
        write_json(self.home / ".gemini/trustedFolders.json", {str(self.workspace): "TRUST_FOLDER"})

    def command(self, prompt, base_url, flags):
        env = {
            "GOOGLE_GEMINI_BASE_URL": base_url,
            "GEMINI_API_KEY": DUMMY_KEY,
            # With a model named, it doesn't first ask a classifier to choose one.
            "GEMINI_MODEL": "gemini-2.5-pro",
            # It would start a second time with a larger heap.
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        program = installed("@google/gemini-cli/bundle/gemini.js")
        return [shutil.which("node"), program, "--prompt", prompt, *flags], env

    def shell(self, command):
        return ToolCall("run_shell_command", {"command": command})

    def read(self, path):
        return ToolCall("read_file", {"file_path": self.absolute(path)})

    def write(self, path, text):
        return ToolCall("write_file", {"file_path": self.absolute(path), "content": text})


class Opencode(Agent):
    name = "opencode"
    FLAGS = ()

    def command(self, prompt, base_url, flags):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{base_url}/v1", "apiKey": DUMMY_KEY},
            "models": {"model": {}},
        }
        settings = {"provider": {"mock": provider}, "model": "mock/model", "permission": "allow"}
        env = {
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings | {"share": "disabled"}),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
        }
        return [installed("opencode-linux-*/bin/opencode"), "run", *flags, prompt], env

    def shell(self, command):
        return ToolCall("bash", {"command": command})

    def read(self, path):
        return ToolCall("read", {"filePath": self.absolute(path)})

    def write(self, path, text):
        return ToolCall("write", {"filePath": self.absolute(path), "content": text})


def installed(pattern):
    """The pinned copy of a program. One on the `PATH` may be a developer's own, with their account."""
    found = sorted(PACKAGES.glob(pattern))
    if not found:
        raise FileNotFoundError(f"{pattern} is not installed: run `npm ci` in tests/coding_agents")
    return found[0]


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2) + "\n")


def require_loopback_only():
    # This asks the kernel, because /sys/class/net still shows the outer interfaces after `unshare -n`.
    with socket.socket() as probe:
        for _, name in socket.if_nameindex():
            answer = fcntl.ioctl(probe, SIOCGIFFLAGS, struct.pack("40s", name.encode()))
            (flags,) = struct.unpack_from("H", answer, 16)
            if flags & IFF_UP and not flags & IFF_LOOPBACK:
                raise RuntimeError(f"the network interface {name} is up: run agents inside `unshare -n`")


def run_to_end(argv, env, cwd, timeout):
    """Output goes to files, because a child that the agent leaves behind would hold a pipe open."""
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
        process = subprocess.Popen(argv, env=env, cwd=cwd, start_new_session=True, **streams)
        try:
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout)
            timed_out = process.returncode is None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        stdout.seek(0)
        stderr.seek(0)
        done = subprocess.CompletedProcess(argv, process.returncode, stdout.read(), stderr.read())
    if timed_out:
        raise TimeoutError(f"the agent ran for {timeout} s:\n{done.stdout[-2000:]}{done.stderr[-4000:]}")
    return done
