"""`host-runner hook install` and `uninstall`."""

import json
import shutil
import subprocess
import tomllib

import pytest

from support.cli import write
from support.hooks import Hook
from support.paths import HOST_RUNNER

FILES = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}
OWN_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./lint.sh"}]}


def before_tool(hook):
    return "BeforeTool" if hook.agent == "gemini" else "PreToolUse"


def settings(hook, folder=None):
    path = (folder or hook.home) / FILES[hook.agent]
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def succeeds(done):
    assert done.returncode == 0, done.stderr
    return done


def run_installed(hook, path, command):
    """Runs the installed command line through a shell, as the agent would."""
    (handler,) = json.loads(path.read_text())["hooks"][before_tool(hook)][-1]["hooks"]
    event = {"hook_event_name": before_tool(hook), "session_id": "a", "tool_name": "Bash"}
    event = json.dumps(event | {"tool_input": {"command": command}})
    return subprocess.run(
        handler["command"], shell=True, input=event, env=hook.env, capture_output=True, text=True
    )


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_what_is_there_stays_and_comes_back_as_it_was(hook, newline):
    own = {"description": "我的設定", "hooks": {before_tool(hook): [OWN_HOOK]}}
    original = json.dumps(own, indent=4, ensure_ascii=False).replace("\n", newline) + newline
    path = write(settings(hook), original)
    path.chmod(0o640)
    for _ in range(2):
        succeeds(hook.run("install", hook.agent))
    groups = json.loads(path.read_text())["hooks"][before_tool(hook)]
    assert len(groups) == 2 and groups[0] == OWN_HOOK and path.stat().st_mode & 0o777 == 0o640
    succeeds(hook.run("uninstall", hook.agent))
    assert path.read_bytes().decode() == original


def test_a_projects_hook_runs_with_its_policy_whatever_its_path_holds(hook):
    write(hook.workspace / "it's $mine/p.yaml", "[{tool: Bash, action: deny, message: Not today.}]")
    succeeds(hook.run("install", hook.agent, "--project", "--policy", "it's $mine/p.yaml"))
    path = settings(hook, hook.workspace)
    assert "Not today." in run_installed(hook, path, "ls").stdout and not settings(hook).exists()
    succeeds(hook.run("uninstall", hook.agent, "--project"))
    assert not path.exists()


def test_a_program_that_has_been_moved_blocks(hook):
    program = hook.folder / "host-runner"
    shutil.copy(HOST_RUNNER, program)
    subprocess.run([program, "hook", "install", hook.agent], env=hook.env, check=True)
    program.unlink()
    done = run_installed(hook, settings(hook), "ls")
    assert done.returncode == 2 and "blocked" in done.stderr


@pytest.mark.parametrize("text", ['{"hooks": ', "[]", '{"hooks": []}'])
def test_settings_that_are_not_valid_are_left_alone(hook, text):
    path = write(settings(hook), text)
    done = hook.run("install", hook.agent)
    assert done.returncode == 2 and str(path) in done.stderr and path.read_text() == text


def test_a_policy_that_does_not_load_is_not_installed(hook):
    done = hook.run("install", hook.agent, "--policy", write(hook.workspace / "p.yaml", "tols: []"))
    assert done.returncode == 2 and "did you mean `tools`" in done.stderr and not settings(hook).exists()


def test_comments_and_a_link_are_kept(tmp_path):
    hook, original = Hook("gemini", tmp_path), '{\n  // Dark is easier to read.\n  "theme": "dark"\n}\n'
    kept = write(tmp_path / "dotfiles/gemini.json", original)
    settings(hook).symlink_to(kept)
    succeeds(hook.run("install", "gemini"))
    assert "// Dark" in kept.read_text() and "BeforeTool" in kept.read_text()
    succeeds(hook.run("uninstall", "gemini"))
    assert settings(hook).is_symlink() and kept.read_text() == original


def test_codex_is_told_to_trust_the_hook_and_no_other(tmp_path):
    hook, original = Hook("codex", tmp_path), '# Mine\nmodel = "m"\n'
    write(settings(hook), json.dumps({"hooks": {"PreToolUse": [OWN_HOOK]}}))
    config = write(hook.home / ".codex/config.toml", original)
    succeeds(hook.run("install", "codex"))
    trusted = tomllib.loads(config.read_text())["hooks"]["state"]
    assert [key for key in trusted if "pre_tool_use" in key] == [f"{settings(hook)}:pre_tool_use:1:0"]
    succeeds(hook.run("uninstall", "codex"))
    assert config.read_text() == original


def test_codex_still_trusts_a_later_hook_once_ours_is_gone(tmp_path):
    hook = Hook("codex", tmp_path)
    succeeds(hook.run("install", "codex"))
    hooks, config = json.loads(settings(hook).read_text()), hook.home / ".codex/config.toml"
    hooks["hooks"]["PreToolUse"].append(OWN_HOOK)
    settings(hook).write_text(json.dumps(hooks))
    key = f"{settings(hook)}:pre_tool_use"
    config.write_text(f'{config.read_text()}[hooks.state."{key}:1:0"]\ntrusted_hash = "mine"\n')
    succeeds(hook.run("uninstall", "codex"))
    assert tomllib.loads(config.read_text())["hooks"]["state"] == {f"{key}:0:0": {"trusted_hash": "mine"}}


def test_a_config_that_switches_codexs_hooks_off_is_named_and_kept(tmp_path):
    hook, original = Hook("codex", tmp_path), b"[features]\r\nhooks = false\r\n"
    config = write(hook.home / ".codex/config.toml", "")
    config.write_bytes(original)
    assert "config.toml switches all hooks off" in hook.run("install", "codex").stderr
    succeeds(hook.run("uninstall", "codex"))
    assert config.read_bytes() == original


def test_a_hook_that_is_commented_out_is_kept(tmp_path):
    hook = Hook("gemini", tmp_path)
    write(settings(hook), '{"hooks": {"BeforeTool": [\n// {"hooks": []}\n]}}')
    succeeds(hook.run("install", "gemini"))
    succeeds(hook.run("uninstall", "gemini"))
    assert '// {"hooks": []}' in settings(hook).read_text()
