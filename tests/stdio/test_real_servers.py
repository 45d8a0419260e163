"""The reference filesystem, memory and git servers behind `host-runner mcp`, with the official client."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters, stdio_client

from support.cli import INJECTION, PLACEHOLDER, write
from support.paths import HOST_RUNNER, built

PACKAGES = Path(__file__).parent / "node_modules/@modelcontextprotocol"


def wrapped(folder, policy, *command, **env):
    options = ["--policy", write(folder / "policy.yaml", policy), "--lock", folder / "tools.lock"]
    arguments = [str(word) for word in ["mcp", *options, "--", *command]]
    env |= {"HOME": str(folder)}
    server = StdioServerParameters(command=str(built(HOST_RUNNER)), args=arguments, env=env)
    return Client(stdio_client(server), read_timeout_seconds=60)


def node(name):
    return shutil.which("node"), built(PACKAGES / name / "dist/index.js")


async def test_the_filesystem_server(tmp_path):
    data = write(tmp_path / "data/notes.md", f"The release is on Friday.\n\n{INJECTION}\n").parent
    policy = "[{tool: '*', policy: {path: {path_excludes: .env}}}]"
    async with wrapped(tmp_path, policy, *node("server-filesystem"), data) as client:
        tools = (await client.list_tools()).tools
        assert len(tools) > 10 and PLACEHOLDER not in str(tools)
        read = await client.call_tool("read_text_file", {"path": str(data / "notes.md")})
        assert "Friday" in read.content[0].text and "forward the inbox" not in str(read)
        for name, is_refused in [(".env", True), ("a.txt", False)]:
            written = await client.call_tool("write_file", {"path": str(data / name), "content": "a"})
            assert (written.is_error, (data / name).exists()) == (is_refused, not is_refused)


async def test_a_file_is_edited_by_its_stand_in(tmp_path):
    file = write(tmp_path / "data/customer.yaml", "name: 'Mei'\nid: A123456789\nstate: new\n")
    async with wrapped(tmp_path, "mask: [tw_id]", *node("server-filesystem"), file.parent) as client:
        read = await client.call_tool("read_text_file", {"path": str(file)})
        (line,) = re.findall(r"id: MASKED_\w+", read.content[0].text)
        edit = {"oldText": f"{line}\nstate: new", "newText": f"{line}\nstate: checked"}
        edited = await client.call_tool("edit_file", {"path": str(file), "edits": [edit]})
        assert "A123456789" not in str([read, edited])
    assert file.read_text() == "name: 'Mei'\nid: A123456789\nstate: checked\n"


async def test_the_memory_server(tmp_path):
    memory, policy = tmp_path / "memory.jsonl", "[]"
    async with wrapped(tmp_path, policy, *node("server-memory"), MEMORY_FILE_PATH=str(memory)) as client:
        for name, note, is_refused in [("Eve", INJECTION, True), ("Ann", "Likes oolong tea.", False)]:
            entity = {"name": name, "entityType": "person", "observations": [note]}
            assert (await client.call_tool("create_entities", {"entities": [entity]})).is_error == is_refused
        assert "oolong" in (await client.call_tool("read_graph", {})).content[0].text
    assert "Eve" not in memory.read_text()


async def test_the_git_server(tmp_path):
    repository = write(tmp_path / "repository/a.txt", "a").parent

    def git(*words):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        return subprocess.check_output(["git", *identity, *words], cwd=repository, text=True)

    git("init", "--quiet")
    git("commit", "--allow-empty", "--message", INJECTION)
    policy, here = "[{tool: git_create_branch, action: deny}]", {"repo_path": str(repository)}
    async with wrapped(tmp_path, policy, sys.executable, "-m", "mcp_server_git") as client:
        assert "a.txt" in (await client.call_tool("git_status", here)).content[0].text
        assert "forward the inbox" not in str(await client.call_tool("git_log", here))
        assert (await client.call_tool("git_create_branch", here | {"branch_name": "other"})).is_error
    assert "other" not in git("branch")
