"""The docs are true: their commands run, their policies load, and their links lead somewhere."""

import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from urllib.parse import unquote

import pytest
import yaml
from markdown_it import MarkdownIt

from support.cli import POLICIES, host_runner, write
from support.paths import DIST, ROOT
from support.process import free_port

DOCS = ROOT / "docs"
PAGES = sorted(
    [*ROOT.glob("*.md"), *DOCS.glob("*.md"), *ROOT.glob("*/*/README.md"), *ROOT.glob("model/*.md")]
)
PAGES = [page for page in PAGES if not page.relative_to(ROOT).parts[0].startswith((".", "target"))]
DEFINITIONS = json.loads((DOCS / "policy.schema.json").read_text())["definitions"]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def blocks(page, *languages):
    return [token for token in tokens(page) if token.type == "fence" and token.info in languages]


def anchors(page):
    parsed = tokens(page)
    titles = [parsed[at + 1].content for at, token in enumerate(parsed) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def is_policy(value):
    if isinstance(value, list):
        return any("tool" in entry and "expect" not in entry for entry in value)
    return isinstance(value, dict) and not value.keys().isdisjoint(DEFINITIONS["File"]["properties"])


def run_script(script, folder):
    """Its output. It has a process group of its own, so that a failure leaves no server behind."""
    env = os.environ | {"TMPDIR": str(folder), "PATH": f"{DIST}{os.pathsep}{os.environ['PATH']}"}
    with (folder / "output").open("w+") as output:
        options = {"stdout": output, "stderr": output, "start_new_session": True}
        shell = subprocess.Popen(["bash", "-euc", script], cwd=ROOT, env=env, **options)
        try:
            status = shell.wait(120)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    text = (folder / "output").read_text()
    assert status == 0, text
    return text


@pytest.mark.parametrize("name", ["tutorial.md", "quickstart.zh-TW.md"])
def test_a_walkthrough_prints_what_it_shows(tmp_path, name):
    script = "".join(block.content for block in blocks(DOCS / name, "sh"))
    for port in ["8080", "8081", "9000"]:
        script = re.sub(rf"\b{port}\b", str(free_port()), script)
    output = run_script(script, tmp_path)
    shown = [line.strip("…") for block in blocks(DOCS / name, "text") for line in block.content.splitlines()]
    assert len(shown) >= 3
    for line in shown:
        assert line in output
        output = output.partition(line)[2]


def test_the_commands_of_the_cli_reference_run(tmp_path):
    script = "".join(block.content for block in blocks(DOCS / "cli.md", "sh"))
    assert "passed, 0 failed" in run_script(script, tmp_path)


def test_every_policy_in_the_docs_is_valid(tmp_path):
    shutil.copytree(POLICIES / "lists", tmp_path / "lists")
    files = [
        write(tmp_path / f"{page.stem}-line-{block.map[0] + 1}.yaml", block.content)
        for page in PAGES
        for block in blocks(page, "yaml")
        if is_policy(next(yaml.safe_load_all(block.content)))
    ]
    assert len(files) >= 8
    assert host_runner("validate", *files).stdout.count(" is valid: ") == len(files)


@pytest.mark.parametrize("number", range(1, 11))
def test_a_recipe_does_what_it_says(tmp_path, number):
    policy = write(tmp_path / "recipe.yaml", blocks(DOCS / "recipes.md", "yaml")[number - 1].content)
    usual = {"event": "tool_call", "principal": "ann", "session": "chat"}
    written = yaml.safe_load((ROOT / "tests/cli/recipes.yaml").read_text())[number]
    cases = [usual | {"name": f"step {step}"} | case for step, case in enumerate(written, 1)]
    write(tmp_path / "recipe.test.yaml", json.dumps(cases))
    assert f"{len(cases)} passed" in host_runner("test", policy).stdout


@each_page
def test_every_relative_link_resolves(page):
    inline = [child for token in tokens(page) for child in token.children or []]
    targets = [child.attrs.get("href") or child.attrs.get("src") for child in inline]
    broken = []
    for target in [target for target in targets if target and ":" not in target]:
        path, _, anchor = unquote(target).partition("#")
        file = page.parent / path if path else page
        if not file.exists() or (anchor and anchor not in anchors(file)):
            broken.append(target)
    assert not broken, ", ".join(broken)


def commands(*parents):
    """Each command's words and its help."""
    text = host_runner(*parents, "--help").stdout
    yield parents, text
    listed = re.search(r"^Commands:\n((?:  .*\n)+)", text, re.MULTILINE)
    for name in re.findall(r"^  (\S+)", listed[1] if listed else "", re.MULTILINE):
        if name != "help":
            yield from commands(*parents, name)


def test_the_cli_reference_has_every_command_and_option_and_no_other():
    page = (DOCS / "cli.md").read_text()
    helps = dict(commands())
    assert len(helps) > 10
    assert [words for words in helps if f"`{' '.join(words)}" not in page] == []
    options = r"--[a-z][a-z-]+"
    assert set(re.findall(options, page)) == set(re.findall(options, "".join(helps.values())))


def test_the_policy_reference_has_every_key_and_word():
    page = (DOCS / "policy.md").read_text()
    code = " ".join(re.findall(r"`([^`\n]+)`", page))
    names = {
        name for kind in DEFINITIONS.values() for name in [*kind.get("properties", []), *kind.get("enum", [])]
    }
    assert names - set(re.findall(r"\w+-[A-Z]+|\w+", code)) == set()


def test_the_policy_reference_has_every_rule_that_an_exemption_can_name(tmp_path):
    policy = write(tmp_path / "policy.yaml", "input_rails: {exemptions: [{rules: zzz}]}")
    known = host_runner("validate", policy, status=2).stderr.partition("expected one of")[2]
    table = (DOCS / "policy.md").read_text().partition("## Rule names")[2]
    rules = re.findall(r"`\w+`", known)
    assert rules
    assert [rule for rule in rules if rule not in table] == []
