"""Whatever goes wrong in the hook, it blocks."""

import json
import subprocess

import pytest

from support.mocks import MockServer, Reply
from support.paths import HOST_RUNNER


@pytest.mark.parametrize(
    ("event", "says"),
    [
        ("", "not JSON"),
        ('{"hook_event_name": "PreToolUse", "tool_name": "Bash"', "not JSON"),
        ("[]", "hook_event_name"),
        ('{"hook_event_name": "BeforeEverything", "session_id": "a"}', "has no event"),
        ('{"hook_event_name": "$CALL", "session_id": "a", "tool_input": {}}', "tool_name"),
        ('{"hook_event_name": "$CALL", "session_id": "a", "tool_name": "Bash"}', "tool_input"),
        ('{"hook_event_name": "$CALL", "tool_name": "Bash", "tool_input": {}}', "session_id"),
        (
            '{"hook_event_name": "$CALL", "session_id": "a", "tool_name": "a", "tool_input": [1]}',
            "JSON object",
        ),
    ],
)
def test_bad_input_blocks_and_names_its_cause(hook, event, says):
    answer = hook.answer_to(event.replace("$CALL", "BeforeTool" if hook.agent == "gemini" else "PreToolUse"))
    assert answer.decision == "deny" and says in answer.text


def test_an_event_as_an_editor_saves_it_is_the_same_event(hook):
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "a"}, indent=2)
    assert hook.answer_to("\ufeff" + event.replace("\n", "\r\n") + "\r\n").decision == "pass"


def test_a_broken_policy_blocks_prompts_calls_and_results_but_not_the_end_of_a_turn(with_policy):
    hook = with_policy("[{tool: Bash, policy: {command: {shel: {}}}}]")
    assert hook.prompt("Go on.").decision == "deny"
    answer = hook.shell("ls")
    assert answer.decision == "deny" and "did you mean `shell`" in answer.text
    answer = hook.result("Bash", "unchecked text")
    assert (
        answer.decision != "pass" and "could not check" in answer.text and "unchecked text" not in answer.text
    )
    assert hook.send("Stop").decision == "pass"


@pytest.mark.parametrize("name", ["store.db", "audit.jsonl"])
def test_state_that_cannot_be_written_blocks(hook, name):
    (hook.state / name).mkdir(parents=True)
    answer = hook.shell("ls")
    assert answer.decision == "deny" and name in answer.text


def test_a_judge_that_hangs_blocks_at_the_deadline(with_policy):
    with MockServer(default=Reply.json({}, before=[60])) as judge:
        services = {"judge": {"url": judge.url, "model": "m", "timeout_ms": 60_000}}
        hook = with_policy(json.dumps({"services": services, "tools": [{"tool": "pay", "action": "review"}]}))
        hook.flags += ("--deadline-ms", "500")
        answer = hook.call("pay", {})
    assert answer.decision == "deny" and "deadline" in answer.text


def test_input_that_never_ends_blocks_at_the_deadline(hook):
    argv = [HOST_RUNNER, "hook", hook.agent, "--deadline-ms", "100"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stderr=subprocess.PIPE, env=hook.env) as process:
        assert process.wait(30) == 2 and b"deadline" in process.stderr.read()
