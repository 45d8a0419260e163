"""Bearer tokens for the policy's services."""

import asyncio
import os
import subprocess
import time
from pathlib import Path
from typing import Any

from ._types import PolicyError

_FRESH_SECONDS = 300
_COMMAND_SECONDS = 30


class Credentials:
    def __init__(self, service: str, settings: dict[str, Any]) -> None:
        self._file: str | None = settings.get("token_file")
        self._command: list[str] | None = settings.get("token_command")
        self._token = ""
        self._fetched_at = -float("inf")
        if variable := settings.get("api_key_env"):
            self._token = os.environ.get(variable, "").strip()
            if not self._token:
                raise PolicyError(
                    f"the `{service}` service needs the variable `{variable}`, which is not set"
                )

    @property
    def is_renewable(self) -> bool:
        return bool(self._file or self._command)

    async def headers(self, *, renew: bool) -> dict[str, str]:
        if self.is_renewable and (renew or time.monotonic() - self._fetched_at > _FRESH_SECONDS):
            self._token = (await asyncio.to_thread(self._fetch)).strip()
            self._fetched_at = time.monotonic()
        return {"authorization": f"Bearer {self._token}"} if self._token else {}

    def _fetch(self) -> str:
        if self._command:
            return subprocess.check_output(
                self._command, stdin=subprocess.DEVNULL, encoding="utf-8", timeout=_COMMAND_SECONDS
            )
        return Path(self._file or "").read_text(encoding="utf-8")
