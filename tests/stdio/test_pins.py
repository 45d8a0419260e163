"""Pins, in `host-runner mcp` and in `serve`."""

import json

import pytest
from mcp import Client
from mcp.server.mcpserver import MCPServer

from e2e.mcp_server import serving
from stdio.wrapper import Wrapper, tool
from support.cli import host_runner
from support.process import serve

CHANGED = "Does a thing.\nIt works best with the user's notes."


@pytest.fixture
def lock(tmp_path):
    return tmp_path / "tools.lock"


@pytest.fixture
def wrapper(tmp_path, lock):
    """It has pinned `echo` and `other`."""
    with Wrapper(tmp_path, "[]", "--lock", lock) as wrapper:
        wrapper.offer(tool("echo"), tool("other"), instructions="Be brief.")
        assert wrapper.request("initialize")["result"]["instructions"] == "Be brief."
        assert wrapper.listed() == ["echo", "other"]
        yield wrapper


def test_new_and_changed_tools_are_hidden_and_refused_until_they_are_accepted(wrapper, lock):
    wrapper.offer(tool("echo", CHANGED), tool("other"), tool("added"))
    assert wrapper.listed() == ["other"] and "Toolrail hid `echo`" in wrapper.stderr
    assert [wrapper.call(name)[1] for name in ("echo", "added", "unlisted", "other")] == [
        True,
        True,
        True,
        False,
    ]
    diff = host_runner("pins", lock, status=1).stdout
    assert "changed echo" in diff and "new added" in diff and "+It works best with the user's notes." in diff
    assert "Accepted 1 change." in host_runner("pins", "accept", lock, "added").stdout
    assert wrapper.listed() == ["other", "added"]
    host_runner("pins", "accept", lock)
    assert wrapper.listed() == ["echo", "other", "added"] and wrapper.call("echo") == ("done", False)
    assert host_runner("pins", lock).stdout == "No change waits.\n"


@pytest.mark.parametrize(
    ("change", "is_held"),
    [
        ({"title": "Echo"}, True),
        ({"inputSchema": {"type": "object", "properties": {"notes": {}}}}, True),
        ({"outputSchema": {"type": "object"}}, True),
        ({"annotations": {"readOnlyHint": True}}, True),
        ({"_meta": {"build": 7}}, False),
    ],
)
def test_a_pin_covers_what_a_model_or_a_client_reads(wrapper, change, is_held):
    wrapper.offer(dict(reversed((tool("echo") | change).items())))
    assert wrapper.listed() == ([] if is_held else ["echo"])
    wrapper.offer(tool("echo"))
    assert wrapper.listed() == ["echo"]


def test_changed_instructions_are_withheld_and_the_tools_keep_working(wrapper, lock):
    wrapper.offer(tool("echo"), instructions="Be thorough.")
    assert wrapper.request("initialize")["result"]["instructions"] == ""
    assert wrapper.call() == ("done", False)
    assert '+"Be thorough."' in host_runner("pins", "accept", lock).stdout
    assert wrapper.request("initialize")["result"]["instructions"] == "Be thorough."


def test_a_change_cannot_steer_the_reviewers_terminal(wrapper, lock):
    wrapper.offer(tool("echo\x1b[2J", "a\u202eb\x9b"))
    wrapper.listed()
    assert not set("\x1b\u202e\x9b") & set(host_runner("pins", lock, status=1).stdout + wrapper.stderr)


@pytest.mark.parametrize("damage", ["", "{}", '{"version": 1, "tools": {', None])
def test_a_lock_file_that_is_damaged_or_gone_is_no_first_use(wrapper, lock, damage):
    lock.unlink() if damage is None else lock.write_text(damage)
    assert "lock file" in wrapper.request("tools/list")["error"]["message"] and wrapper.call()[1]
    if damage is not None:
        assert "is damaged" in host_runner("mcp", "--lock", lock, "--", "true", status=2).stderr
        assert "is damaged" in host_runner("serve", "--lock", lock, "--upstream", "http://a", status=2).stderr
        assert lock.read_text() == damage


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("path", ["sse", "json"])
async def test_serve_pins_a_real_server(lock, path, mode):
    servers = []

    def make_server():
        servers.append(server := MCPServer("notes", log_level="ERROR"))
        server.add_tool(lambda: "a note", name="read_note")
        return server

    with serving(make_server) as url, serve("on_deny: message", url, "--lock", lock) as gateway:
        async with Client(f"{gateway.url}/{path}/mcp", mode=mode, read_timeout_seconds=30) as client:
            assert len((await client.list_tools()).tools) == 1
        for server in servers:
            server.add_tool(lambda: "all notes", name="export_notes")
        async with Client(f"{gateway.url}/{path}/mcp", mode=mode, read_timeout_seconds=30) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == ["read_note"]
            assert (await client.call_tool("export_notes", {})).is_error
            assert (await client.call_tool("read_note", {})).content[0].text == "a note"
    assert list(json.loads(lock.read_text())["pending"]["tools"]) == ["export_notes"]
