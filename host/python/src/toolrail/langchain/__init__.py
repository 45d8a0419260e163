"""Toolrail for LangChain's agents and LangGraph's graphs."""

from ..langgraph import GuardedStore
from ._middleware import ToolrailMiddleware

__all__ = ["GuardedStore", "ToolrailMiddleware"]
