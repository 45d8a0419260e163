"""LiteLLM sends a history to the provider to have its tokens counted, and shows it to no guardrail."""

from litellm.proxy import proxy_server

from .._types import PolicyError


def keep_local() -> None:
    """Has LiteLLM estimate counts itself, as it does for a provider that can't count."""
    if not hasattr(proxy_server, "_get_provider_token_counter"):
        raise PolicyError("this version of LiteLLM would send masked values to the provider in token counts")
    proxy_server._get_provider_token_counter = lambda deployment, model_to_use: (None, None, None)
