"""Outside text that arrives as an event and not as a tool's result: remote agents, and the output of code."""

from dataclasses import dataclass, field
from typing import Any
from weakref import WeakSet

from google.adk.agents import BaseAgent
from google.adk.agents.context import Context
from google.adk.events import Event
from google.adk.sessions import Session
from google.adk.utils._sync_runner import _SYNC_CALLABLE_CONTEXT
from google.genai import types

from .._guard import Guard
from . import _callers, _fields, _notes, _results
from ._fields import Field
from ._notes import Result
from ._per_run import PerRun

CODE_TOOL = "code_execution"
# These run their model and their tools where no plugin sees them. By name, as some need extras to import.
_CLASSES = {"AntigravityAgent", "LangGraphAgent", "ManagedAgent", "RemoteA2aAgent"}
_MARK = "__adk_internal_toolrail_remote"


@dataclass
class _Agent:
    nodes: WeakSet[Context] = field(default_factory=WeakSet)
    """The contexts in which it runs as a node."""
    was_redacted: bool = False


_agents: PerRun[dict[str, _Agent]] = PerRun(dict)


def note_agent(session: Session, agent: BaseAgent) -> None:
    """An event names only its author, and an agent that runs as a node can't be looked up by name."""
    if any(base.__name__ in _CLASSES for base in type(agent).__mro__):
        noted = _agents.of(session).setdefault(agent.name, _Agent())
        if node := _SYNC_CALLABLE_CONTEXT.get():
            noted.nodes.add(node)


def is_remote(event: Event) -> bool:
    """ADK's own mark covers the events that the plugin never saw."""
    metadata = event.custom_metadata or {}
    return event.author != "user" and (_MARK in metadata or "a2a:response" in metadata)


def output_of(event: Event) -> Result | None:
    """A remote agent's event as a result. Its text is at `result`, as it is from an `AgentTool`."""
    text, others = _text_of(event), [each.read() for each in _other_fields(event)]
    if others:
        return {"result": text, "parts": others}
    return {"result": text} if _parts_of(event) else None


async def scan(guard: Guard, session: Session, event: Event) -> None:
    """Redacts the event in place."""
    agent = _agents.of(session).get(event.author)
    if agent or is_remote(event):
        await _scan_agent(guard, session, event, agent or _Agent())
        return
    for part in _parts_of(event):
        if (executed := part.code_execution_result) and executed.output:
            shown = await _results.scan(guard, session, CODE_TOOL, event.id, {"output": executed.output})
            executed.output = _results.as_text(shown.get("output", shown))


async def _scan_agent(guard: Guard, session: Session, event: Event, agent: _Agent) -> None:
    event.custom_metadata = {**(event.custom_metadata or {}), _MARK: True}
    if output := output_of(event):
        check = await guard.ascan_result(event.author, output, call_id=event.id)
        if _results.is_changed(check, output):
            agent.was_redacted = True
            _redact(event, check.refusal or check.value, agent)
            if check.outcome != "error":
                _notes.keep(session, event.author, event.id, output, output_of(event))
                # The caller of an `AgentTool` gets only the redacted text, and this session is thrown away.
                for caller in filter(None, _callers.of(session)):
                    _notes.keep(caller, event.author, event.id, output)
    # A task repeats its earlier messages, so its later copies hold the redacted text too.
    if agent.was_redacted:
        _drop_raw_response(event.custom_metadata)


def _redact(event: Event, shown: object, agent: _Agent) -> None:
    text, node_output = _text_of(event), event.output
    edited = shown if isinstance(shown, dict) else {}
    if "result" in edited and _fields.write_all(_other_fields(event), edited.get("parts", [])):
        if edited["result"] != text:
            joined = types.Part(text=edited["result"], thought=_text_parts(event)[0].thought)
            _set_parts(event, [joined, *_other_parts(event)])
    else:
        _set_parts(event, [types.Part(text=_results.as_text(shown))])
        event.error_message = event.error_message and _text_of(event)
        event.long_running_tool_ids = None
        event.output = None if node_output is None else shown
    if node_output == text:
        event.output = _text_of(event)
    # A node has taken its output before any plugin sees the event, and would hand that to the next node.
    for node in agent.nodes:
        if node_output is not None and node.output is node_output:
            node._output_value = event.output


def _drop_raw_response(metadata: dict[str, Any]) -> None:
    """Keeps only the task's state, which ADK needs in order to continue the task."""
    metadata.pop("a2a:error", None)
    if isinstance(response := metadata.get("a2a:response"), dict):
        if isinstance(status := response.get("status"), dict):
            metadata["a2a:response"] = {"status": {"state": status.get("state")}}
        else:
            metadata["a2a:response"] = {"parts": []}


def _other_fields(event: Event) -> list[Field]:
    # Text in several parts is read joined and part by part, since either may hide what the other shows.
    parts = _other_parts(event) if len(_text_parts(event)) == 1 else _parts_of(event)
    fields = [Field(event, "error_message")]
    if event.output != _text_of(event):
        fields.append(Field(event, "output"))
    return _fields.of_parts(parts) + _fields.filled(fields)


def _text_of(event: Event) -> str:
    return "".join(part.text or "" for part in _text_parts(event))


def _text_parts(event: Event) -> list[types.Part]:
    """The answer, or else a progress message, which ADK marks as thoughts."""
    texts = [part for part in _parts_of(event) if part.text]
    return [part for part in texts if not part.thought] or texts


def _other_parts(event: Event) -> list[types.Part]:
    texts = {id(part) for part in _text_parts(event)}
    return [part for part in _parts_of(event) if id(part) not in texts]


def _parts_of(event: Event) -> list[types.Part]:
    return (event.content.parts or []) if event.content else []


def _set_parts(event: Event, parts: list[types.Part]) -> None:
    # In place, since a node's output may be this same object.
    event.content = event.content or types.Content(role="model")
    event.content.parts = parts
