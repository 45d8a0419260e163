"""Puts the component into the wheel: the file named by TOOLRAIL_COMPONENT, or else a fresh build."""

import os
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ComponentHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        repository = Path(self.root).resolve().parents[1]
        if given := os.environ.get("TOOLRAIL_COMPONENT"):
            component = Path(given).resolve()
        else:
            subprocess.run(["make", "-C", repository, "guests"], check=True)
            component = repository / "dist/toolrail.wasm"
        if not component.is_file():
            raise FileNotFoundError(f"there is no component at {component}")
        build_data["force_include"][str(component)] = "toolrail/toolrail.wasm"
        build_data["force_include"][str(repository / "LICENSE")] = "toolrail/LICENSE"
