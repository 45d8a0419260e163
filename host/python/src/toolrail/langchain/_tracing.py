"""Keeps masked values out of LangSmith, which records each tool's real arguments and result."""

from collections.abc import Iterator
from contextlib import contextmanager

from langchain_core.callbacks import BaseCallbackManager
from langchain_core.runnables import RunnableConfig
from langchain_core.tracers import LangChainTracer
from langchain_core.tracers.context import tracing_v2_callback_var
from langsmith import tracing_context
from langsmith.utils import tracing_is_enabled


def is_traced(config: RunnableConfig) -> bool:
    return bool(_tracers(config) or tracing_is_enabled())


def without_tracers(config: RunnableConfig) -> RunnableConfig:
    callbacks = config.get("callbacks")
    if not isinstance(callbacks, BaseCallbackManager):
        return config
    callbacks = callbacks.copy()
    for tracer in _tracers(config):
        callbacks.remove_handler(tracer)
    return {**config, "callbacks": callbacks}


@contextmanager
def switched_off() -> Iterator[None]:
    """Or LangChain would put a tracer back."""
    token = tracing_v2_callback_var.set(None)
    try:
        with tracing_context(enabled=False):
            yield
    finally:
        tracing_v2_callback_var.reset(token)


def _tracers(config: RunnableConfig) -> list[LangChainTracer]:
    handlers = getattr(config.get("callbacks"), "handlers", [])
    return [handler for handler in handlers if isinstance(handler, LangChainTracer)]
