"""Toolrail for Pydantic AI: `Agent(model, capabilities=[Toolrail(policy_file=...)])`."""

from ._capability import Toolrail

__all__ = ["Toolrail"]
