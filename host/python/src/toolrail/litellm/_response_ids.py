"""LiteLLM encrypts a response's id after the guardrail has seen it, and decrypts it after the next check.

A session is found by the id, so the guest must see the same one on both turns. LiteLLM's own hook does the
work here too, since it also refuses an id that belongs to another user.
"""

from typing import Any

from litellm.caching.dual_cache import DualCache
from litellm.proxy.hooks.responses_id_security import ResponsesIDSecurity
from litellm.types.llms.openai import ResponsesAPIResponse
from litellm.types.utils import ADDRESSED_RESPONSE_ID_FIELD

_security = ResponsesIDSecurity()


async def decrypt_previous(data: dict[str, Any], key: Any, cache: DualCache) -> None:
    """Raises LiteLLM's own refusal if the caller may not continue that response."""
    await _security.async_pre_call_hook(key, cache, data, "aresponses")


async def encrypt_previous(data: dict[str, Any], key: Any) -> None:
    """LiteLLM will go back to the id that the client sent. The guest may have put another in its place."""
    if previous := data.get("previous_response_id"):
        stand_in = ResponsesAPIResponse.model_construct(id=previous)
        await _security.async_post_call_success_hook(data, key, stand_in)
        data[ADDRESSED_RESPONSE_ID_FIELD] = stand_in.id
