"""The built-in tools of four coding agents, as lines for `host-runner eval`.

.venv/bin/python tests/bench/agent_tools.py --out FILE

Needs Linux, root, npm and `ip`: each agent runs once, with a dummy key, in a network namespace that has only
loopback. The output is the vendors' text, so keep it out of the repository.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.dialects import Scenario, anthropic, gemini, openai_chat, openai_responses
from support.mocks import MockServer, Reply
from support.process import Process

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "toolrail/agents")
MODULES = CACHE / "node_modules"
VERSIONS = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@openai/codex": "0.177.3",
    "@google/gemini-cli": "0.72.0",
    "opencode-ai": "1.19.5",
}
KEY = "dummy-key"
PROMPT = "Say hello."


@dataclass
class Agent:
    dialect: object
    program: str
    """A pattern under `MODULES`."""
    arguments: list
    env: dict
    files: dict = field(default_factory=dict)
    """Their texts, by their paths in the scratch home."""


def claude_code(url):
    env = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_AUTOUPDATER": "1",
        # Otherwise it holds many tools back until the model searches for them.
        "ENABLE_TOOL_SEARCH": "false",
        "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
    }
    return Agent(anthropic, "@anthropic-ai/claude-code-linux-*/claude", ["--print"], env)


def codex(url, *flags):
    config = f"""
        model_provider = "mock"
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        tools.update_plan.enabled = true
        [model_providers.mock]
        name = "mock"
        base_url = "{url}/v1"
        wire_api = "responses"
        env_key = "MOCK_KEY"
    """
    arguments = ["exec", "--skip-git-repo-check", *flags]
    return Agent(openai_responses, ".bin/codex", arguments, {"MOCK_KEY": KEY}, {".codex/config.toml": config})


def codex_plain(url):
    """The default model gets most tools as JavaScript inside one `exec` tool. This one gets each alone."""
    return codex(url, "--model", "gpt-5.5")


def gemini_cli(url):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
    }
    env = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY, "GEMINI_CLI_NO_RELAUNCH": "true"}
    # With no terminal to ask at, it offers only the tools that need no approval.
    arguments = ["--model", "gemini-2.5-pro", "--approval-mode", "yolo", "--prompt"]
    return Agent(gemini, ".bin/gemini", arguments, env, {".gemini/settings.json": json.dumps(settings)})


def opencode(url):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
        "models": {"model": {}},
    }
    config = {"provider": {"mock": provider}, "model": "mock/model", "autoupdate": False, "share": "disabled"}
    env = {f"OPENCODE_DISABLE_{name}": "1" for name in ("MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")}
    files = {".config/opencode/opencode.json": json.dumps(config)}
    return Agent(openai_chat, "opencode-linux-*/bin/opencode", ["run"], env, files)


AGENTS = {
    "claude-code": claude_code,
    "codex": codex,
    "codex-plain": codex_plain,
    "gemini-cli": gemini_cli,
    "opencode": opencode,
}


def is_installed(package):
    manifest = MODULES / package / "package.json"
    return manifest.exists() and json.loads(manifest.read_text())["version"] == VERSIONS[package]


def install():
    """With no install scripts, because one of them would start its agent outside the namespace."""
    if not all(map(is_installed, VERSIONS)):
        packages = [f"{package}@{version}" for package, version in VERSIONS.items()]
        flags = ["--prefix", CACHE, "--ignore-scripts", "--save-exact", "--no-audit", "--no-fund"]
        subprocess.run(["npm", "install", *flags, *packages], check=True)


def start(agent, home, folder, prompt):
    for name, text in agent.files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    path = f"{Path(shutil.which('node')).parent}:{os.defpath}"
    env = [f"{name}={value}" for name, value in ({"HOME": home, "PATH": path} | agent.env).items()]
    return Process("env", "-i", *env, min(MODULES.glob(agent.program)), *agent.arguments, prompt, cwd=folder)


def definitions(tools, prefix=""):
    """Each tool's name and definition, out of Gemini's groups and Codex's namespaces too."""
    for tool in tools:
        if "functionDeclarations" in tool:
            yield from definitions(tool["functionDeclarations"])
        elif tool.get("type") == "namespace":
            yield from definitions(tool["tools"], f"{tool['name']}.")
        else:
            yield prefix + (tool.get("function", tool).get("name") or tool["type"]), tool


def offered(request):
    """Codex may put its tools into an item of the input."""
    body = request.json if request.body else {}
    return [tool for holder in (body, *body.get("input", [])) for tool in holder.get("tools") or []]


def capture(configure):
    with MockServer() as mock, tempfile.TemporaryDirectory(prefix="toolrail-") as scratch:
        agent, home = configure(mock.url), Path(scratch)
        mock.default = Reply.stream(agent.dialect.stream(Scenario(text="Hello.")))
        with start(agent, home, tempfile.mkdtemp(dir=home), PROMPT) as process:
            process.wait_until(lambda: any(map(offered, mock.requests)), "request with tools", timeout=180)
            # An agent that ends by itself leaves no child behind.
            process.popen.wait(60)
        return dict(definitions(next(filter(None, map(offered, mock.requests)))))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--in-namespace", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.in_namespace:
        install()
        os.execvp("unshare", ["unshare", "--net", sys.executable, *sys.argv, "--in-namespace"])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with options.out.open("w") as out:
        for source, configure in AGENTS.items():
            tools = capture(configure)
            for name, tool in tools.items():
                row = {"id": f"{source}/{name}", "source": source, "label": "benign", "lang": "en"}
                text = json.dumps(tool, ensure_ascii=False, separators=(",", ":"))
                print(json.dumps(row | {"kind": "tool_description", "text": text}), file=out)
            print(f"{source}: {len(tools)} tools")


if __name__ == "__main__":
    main()
