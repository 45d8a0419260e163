"""All that this adapter takes from LangGraph's private names."""

import inspect
from typing import Any

from langchain_core.messages import BaseMessage, SystemMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langchain_core.tracers._streaming import _StreamingCallbackHandler
from langgraph._internal._constants import (
    CONFIG_KEY_CALL,
    CONFIG_KEY_CHECKPOINTER,
    CONFIG_KEY_SCRATCHPAD,
    CONFIG_KEY_SEND,
    RESUME,
)
from langgraph._internal._scratchpad import PregelScratchpad
from langgraph.types import Command, Overwrite


def written_prompt(config: RunnableConfig) -> SystemMessage | None:
    """What `create_agent` was given. A middleware only sees what those before it have made of that."""
    try:
        model_node = _loop(config).nodes["model"].bound.func
        prompt = inspect.getclosurevars(model_node).nonlocals["system_message"]
    except (AttributeError, KeyError, TypeError):
        return None
    return prompt if isinstance(prompt, SystemMessage) else None


def is_first_hook(config: RunnableConfig) -> bool:
    first: str = next(name for name in _loop(config).nodes if name.endswith(".before_agent"))
    return first == str(config["metadata"]["langgraph_node"])


def messages_of_input(config: RunnableConfig) -> list[BaseMessage]:
    """What the app sent. The state doesn't tell that from what another middleware has added."""
    given = _loop(config).input
    if isinstance(given, Command):
        given = given.update
    sent = given.get("messages", []) if isinstance(given, dict) else getattr(given, "messages", [])
    if isinstance(sent, Overwrite):
        sent = sent.value
    return convert_to_messages(sent if isinstance(sent, list) else [sent])


def scratchpad(config: RunnableConfig) -> PregelScratchpad | None:
    """Holds the answers to the task's interrupts. `None` if the run could never be resumed."""
    settings = config.get("configurable", {})
    return settings.get(CONFIG_KEY_SCRATCHPAD) if settings.get(CONFIG_KEY_CHECKPOINTER) else None


def save_scratchpad(config: RunnableConfig) -> None:
    if (pad := scratchpad(config)) and pad.resume:
        config["configurable"][CONFIG_KEY_SEND]([(RESUME, pad.resume)])


def streams_tokens(config: RunnableConfig) -> bool:
    handlers = getattr(config.get("callbacks"), "handlers", [])
    return any(isinstance(handler, _StreamingCallbackHandler) for handler in handlers)


def _loop(config: RunnableConfig) -> Any:
    return config["configurable"][CONFIG_KEY_CALL].keywords["schedule_task"].__self__
