"""LiteLLM sends a history to the provider to have its tokens counted, and shows it to no guardrail."""

import functools
from typing import Any
from weakref import WeakSet

from litellm.proxy import proxy_server

from .._guard import Guard
from .._types import PolicyError

_guards: WeakSet[Guard] = WeakSet()


def keep_local_under_masks(guard: Guard) -> None:
    """While the policy masks, LiteLLM estimates counts itself, as it does for a provider that can't count."""
    _install()
    _guards.add(guard)


@functools.cache
def _install() -> None:
    """Even for a policy with no mask, since an edit may add one."""
    if not hasattr(proxy_server, "_get_provider_token_counter"):
        raise PolicyError("this version of LiteLLM would send masked values to the provider in token counts")
    providers_counter = proxy_server._get_provider_token_counter

    def counter(deployment: dict[Any, Any], model_to_use: str) -> Any:
        if any(guard._has_masks and not guard._is_monitor for guard in list(_guards)):
            return None, None, None
        return providers_counter(deployment, model_to_use)

    proxy_server._get_provider_token_counter = counter
