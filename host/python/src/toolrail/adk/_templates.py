"""State and artifacts on their way into an instruction.

A tool may put a page or a mail in the state, where other tools need it unchanged. So it is scanned when an
instruction reads it. The finished instruction can't be scanned instead: an author's own orders to the model
look just like an injection.
"""

import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from google.adk.agents.readonly_context import ReadonlyContext
from google.adk.sessions import Session
from google.adk.tools.load_artifacts_tool import as_safe_part_for_llm
from google.adk.utils.instructions_utils import InstructionProvider, inject_session_state
from google.genai import types

from .._guard import Guard
from . import _notes, _refused, _results
from ._per_run import PerRun

_STATE_TOOL = "session_state"
_REFUSED = "[unknown: Toolrail refused the last write of this value]"


class Templates:
    def __init__(self, guard: Guard, is_unchecked: Callable[[str], bool]) -> None:
        self._guard, self._is_unchecked = guard, is_unchecked
        self._scanned: PerRun[dict[tuple[str, str, str], dict[str, Any] | None]] = PerRun(dict)
        self.rendered: PerRun[set[str]] = PerRun(set)
        """The instructions that were made in this run."""

    async def render(
        self, source: str | InstructionProvider, context: ReadonlyContext, *, is_template: bool
    ) -> str:
        text, _ = await self._render(source, context, is_template)
        self.rendered.of(context.session).add(text)
        return text

    async def needs_redaction(self, source: str | InstructionProvider, context: ReadonlyContext) -> bool:
        _, was_redacted = await self._render(source, context, isinstance(source, str))
        return was_redacted

    async def _render(
        self, source: str | InstructionProvider, context: ReadonlyContext, is_template: bool
    ) -> tuple[str, bool]:
        """Only a run of `source` shows what it reads. If some of that is redacted, it runs again."""
        invocation, session = context._invocation_context, context.session
        values = dict(session.state)
        if is_template:
            # A function may expect a list or a number, so it finds no key instead.
            values |= dict.fromkeys(_refused.marks_in(session.state), _REFUSED)
        service = invocation.artifact_service
        artifacts = _Artifacts(service, self._guard, session) if service else None
        done: set[str] = set()
        was_redacted = False
        while True:
            state = _WatchedState(values, session.state)
            update = {"session": session.model_copy(update={"state": state}), "artifact_service": artifacts}
            text = await _run(source, ReadonlyContext(invocation.model_copy(update=update)))
            must_repeat = False
            for key in sorted((state.read & values.keys()) - done):
                done.add(key)
                if values[key] is _REFUSED or (shown := await self.scan(session, key, values[key])) is None:
                    continue
                del values[key]
                values |= shown
                done.update(shown)
                must_repeat = was_redacted = True
            if not must_repeat:
                return text, was_redacted or bool(artifacts and artifacts.was_redacted)

    async def scan(self, session: Session, key: str, value: object) -> dict[str, Any] | None:
        """The key and the value to show in place of these, or `None` if they may pass."""
        if self._is_unchecked(key):
            return None
        scanned, entry = self._scanned.of(session), (self._guard._digest, key, repr(value))
        # The `repr` of other objects may leave out what has changed.
        if entry not in scanned or not isinstance(value, str | dict | list):
            scanned[entry] = await self._scan(session, key, value)
        return scanned[entry]

    async def _scan(self, session: Session, key: str, value: object) -> dict[str, Any] | None:
        read = {key: value}
        check = await self._guard.ascan_memory_read(read)
        if check.outcome == "error" and not isinstance(value, str):
            # The state may hold any object, and a template shows its text.
            read = {key: str(value)}
            check = await self._guard.ascan_memory_read(read)
        if check.report["findings"]:
            _notes.keep(session, _STATE_TOOL, None, read)
        if not _results.is_changed(check, read):
            return None
        if isinstance(check.value, dict):
            return check.value
        # A key with spaces could be the injection itself.
        return {key: _results.as_text(check.refusal or check.value)} if re.fullmatch(r"[\w:]+", key) else {}


@dataclass(frozen=True)
class Screened:
    """An instruction provider that makes `source` from scanned values."""

    source: str | InstructionProvider
    templates: Templates

    async def __call__(self, context: ReadonlyContext) -> str:
        return await self.templates.render(self.source, context, is_template=isinstance(self.source, str))


async def _run(source: str | InstructionProvider, context: ReadonlyContext) -> str:
    if isinstance(source, str):
        return await inject_session_state(source, context)
    text = source(context)
    return await text if inspect.isawaitable(text) else text


class _WatchedState(dict[str, Any]):
    """A copy of the state that notes which keys are read."""

    def __init__(self, values: dict[str, Any], real: dict[str, Any]) -> None:
        super().__init__(values)
        self.read: set[str] = set()
        self._real = real

    def __getitem__(self, key: str) -> Any:
        self.read.add(key)
        return super().__getitem__(key)

    def get(self, key: str, default: Any = None) -> Any:
        self.read.add(key)
        return super().get(key, default)

    def __setitem__(self, key: str, value: Any) -> None:
        self._real[key] = value
        super().__setitem__(key, value)

    def copy(self) -> dict[str, Any]:
        values = dict(super().items())
        self.read.update(values)
        return values

    def __iter__(self) -> Iterator[str]:
        return iter(self.copy())

    def keys(self) -> Any:
        return self.copy().keys()

    def values(self) -> Any:
        return self.copy().values()

    def items(self) -> Any:
        return self.copy().items()

    def __repr__(self) -> str:
        return repr(self.copy())

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.copy(),)


class _Artifacts:
    """An artifact service that scans what `{artifact.NAME}` loads."""

    def __init__(self, service: Any, guard: Guard, session: Session) -> None:
        self._service, self._guard, self._session = service, guard, session
        self.was_redacted = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._service, name)

    async def load_artifact(self, *, filename: str, **where: Any) -> types.Part | None:
        artifact: types.Part | None = await self._service.load_artifact(filename=filename, **where)
        if artifact is None or not (text := as_safe_part_for_llm(artifact, filename).text):
            return artifact
        shown = await _results.scan_text(self._guard, self._session, "load_artifacts", None, text)
        if shown == text:
            return artifact
        self.was_redacted = True
        return types.Part(text=shown)
