"""The picture in docs/architecture.md is what the code imports."""

import re
import tomllib

from support.paths import ROOT


def pictured(heading):
    block = (ROOT / "docs/architecture.md").read_text().split(f"\n{heading}\n")[1]
    lines = re.match(r"(?:  .*\n)+", block)[0].splitlines()
    return {user.strip(): set(used.split()) for user, used in (line.split("→") for line in lines)}


def test_crates_depend_on_what_the_picture_shows():
    paths = [*ROOT.glob("guest/*/Cargo.toml"), *ROOT.glob("host/*/Cargo.toml")]
    manifests = {path.parent.name: tomllib.loads(path.read_text()) for path in paths}
    folders = {manifest["package"]["name"]: folder for folder, manifest in manifests.items()}
    found = {}
    for folder, manifest in manifests.items():
        tables = [manifest, *manifest.get("target", {}).values()]
        names = [name for table in tables for name in table.get("dependencies", {})]
        if used := {folders[name] for name in names if name in folders}:
            found[folder] = used
    assert found == pictured("crates")


def test_the_engines_modules_use_what_the_picture_shows():
    layers = [path for path in (ROOT / "guest/engine/src").iterdir() if path.is_dir()]
    found = {}
    for layer in layers:
        code = "".join(path.read_text().split("#[cfg(test)]\nmod ")[0] for path in layer.rglob("*.rs"))
        # Anything else after `crate::`, such as a name that lib.rs exports, would hide its layer.
        if used := set(re.findall(r"\bcrate::(\w*)", code)) - {layer.name}:
            found[layer.name] = used
    assert found == pictured("modules of the engine")
