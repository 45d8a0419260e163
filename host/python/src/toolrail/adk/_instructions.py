"""The system text that an app's author wrote."""

from collections.abc import Iterator

from google.adk.agents.invocation_context import InvocationContext
from google.adk.plugins.global_instruction_plugin import GlobalInstructionPlugin
from google.genai import types

from ._templates import Screened


def as_written(context: InvocationContext) -> list[str]:
    """Without the state that ADK or a function fills in, which a model may have written."""
    agent, plugins = context.agent, context.plugin_manager.plugins
    sources = [
        *(each.global_instruction for each in plugins if isinstance(each, GlobalInstructionPlugin)),
        getattr(getattr(agent, "root_agent", None), "global_instruction", None),
        *(getattr(agent, name, None) for name in ("static_instruction", "instruction", "description")),
    ]
    return list(_texts(sources))


def _texts(source: object) -> Iterator[str]:
    match source:
        case str() if source:
            yield source
        case Screened():
            yield from _texts(source.source)
        case types.Part():
            yield from _texts(source.text)
        case types.Content():
            yield from _texts(source.parts)
        case list():
            for each in source:
                yield from _texts(each)
