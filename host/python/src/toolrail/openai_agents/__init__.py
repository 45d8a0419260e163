"""Toolrail for the OpenAI Agents SDK: `agent = protect(agent, policy_file="policy.yaml")`."""

from ._agent import protect
from ._calls import held_because

__all__ = ["held_because", "protect"]
