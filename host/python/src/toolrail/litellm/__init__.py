"""Toolrail as a guardrail of the LiteLLM proxy."""

from ._guardrail import ToolrailGuardrail

__all__ = ["ToolrailGuardrail"]
