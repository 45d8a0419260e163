"""Toolrail for Google's Agent Development Kit."""

from ._callbacks import ToolrailCallbacks
from ._memory import GuardedMemoryService
from ._plugin import ToolrailPlugin

__all__ = ["GuardedMemoryService", "ToolrailCallbacks", "ToolrailPlugin"]
