"""A stand-in for a coding agent. It sends `host-runner hook` that agent's events, and reads the answers."""

import json
import subprocess
from dataclasses import dataclass

from support.paths import HOST_RUNNER, built

AGENTS = ["claude-code", "codex", "gemini"]
GEMINI_EVENTS = {
    "UserPromptSubmit": "BeforeAgent",
    "PreToolUse": "BeforeTool",
    "PostToolUse": "AfterTool",
    "Stop": "AfterAgent",
}


@dataclass
class Answer:
    decision: str
    """`pass`, `ask`, `deny`, or `replace`."""
    text: str = ""
    """The reason, or what the model gets in the place of the result."""


class Hook:
    def __init__(self, agent, folder, *flags):
        self.agent, self.folder, self.flags, self.session = agent, folder, flags, "first"
        self.home, self.workspace = folder / "home", folder / "workspace"
        self.workspace.mkdir(exist_ok=True)
        self.env = {"HOME": str(self.home)}
        self.state = self.home / ".local/state/toolrail"

    def run(self, *argv, stdin=""):
        command = [built(HOST_RUNNER), "hook", *argv]
        options = {"env": self.env, "cwd": self.workspace, "encoding": "utf-8", "timeout": 60}
        return subprocess.run(command, input=stdin, capture_output=True, **options)

    def send(self, name, **members):
        name = GEMINI_EVENTS[name] if self.agent == "gemini" else name
        event = {"hook_event_name": name, "session_id": self.session, "cwd": str(self.workspace)} | members
        return self.answer_to(json.dumps(event))

    def answer_to(self, event):
        done = self.run(self.agent, *self.flags, stdin=event)
        if done.returncode == 2 and done.stderr and not done.stdout:
            return Answer("deny", done.stderr)
        assert done.returncode == 0, done.stderr
        if done.stdout == ("{}\n" if self.agent == "gemini" else ""):
            return Answer("pass")
        return self.read(json.loads(done.stdout))

    def read(self, answer):
        specific = answer.get("hookSpecificOutput", {})
        for key in ("updatedToolOutput", "updatedInput", "tool_input"):
            if key in specific:
                decision = specific.get("permissionDecision", answer.get("decision", "replace"))
                assert decision in ("ask", "replace") or key == "updatedToolOutput"
                return Answer(
                    "ask" if decision == "ask" else "replace", json.dumps(specific[key], ensure_ascii=False)
                )
        if self.agent != "gemini" and "permissionDecision" in specific:
            # Codex runs a call that is asked about, and both skip their own prompt for an `allow`.
            assert specific["permissionDecision"] in (["deny"] if self.agent == "codex" else ["deny", "ask"])
            return Answer(specific["permissionDecision"], specific["permissionDecisionReason"])
        assert answer["decision"] in (["deny", "ask"] if self.agent == "gemini" else ["block"])
        return Answer("ask" if answer["decision"] == "ask" else "deny", answer["reason"])

    @property
    def review(self):
        """What a review comes to."""
        return "deny" if self.agent == "codex" else "ask"

    def prompt(self, text, **more):
        return self.send("UserPromptSubmit", prompt=text, **more)

    def call(self, tool, arguments, **more):
        return self.send("PreToolUse", tool_name=tool, tool_input=arguments, **more)

    def shell(self, command, **more):
        tool = "run_shell_command" if self.agent == "gemini" else "Bash"
        return self.call(tool, {"command": command}, **more)

    def write(self, path):
        if self.agent == "codex":
            patch = f"*** Begin Patch\n*** Add File: {path}\n+a\n*** End Patch"
            return self.call("apply_patch", {"command": patch})
        tool = "write_file" if self.agent == "gemini" else "Write"
        return self.call(tool, {"file_path": str(path), "content": "a"})

    def result(self, tool, text, arguments=None):
        response = {
            "claude-code": {"stdout": text, "stderr": "", "interrupted": False},
            "codex": text,
            "gemini": {"llmContent": text, "returnDisplay": text},
        }[self.agent]
        return self.send("PostToolUse", tool_name=tool, tool_input=arguments or {}, tool_response=response)

    def audit(self):
        return [json.loads(line) for line in (self.state / "audit.jsonl").read_text().splitlines()]
