"""Who a request is from."""

import hashlib
import json
from typing import Any

from .._guard import Caller

# What LiteLLM looked up for the key. It takes `end_user_id` from the request, so that is not among them.
_CLAIMS = (
    "user_id",
    "user_role",
    "team_id",
    "team_alias",
    "org_id",
    "key_alias",
    "metadata",
    "team_metadata",
)


def caller_of(key: Any) -> Caller:
    claims = {name: value for name in _CLAIMS if (value := getattr(key, name, None)) is not None}
    # Metadata may hold anything that custom authentication put there.
    plain = json.loads(json.dumps(claims, default=str, skipkeys=True), parse_constant=lambda _: None)
    return {"principal": principal_of(key), "claims": plain}


def principal_of(key: Any) -> str | None:
    """Sessions belong to the principal, so even a key with no user and no alias has one."""
    if name := getattr(key, "user_id", None) or getattr(key, "key_alias", None):
        return str(name)
    if secret := getattr(key, "api_key", None):
        # An approver gets to see the principal, and custom authentication may leave the key itself here.
        return f"key-{hashlib.sha256(secret.encode()).hexdigest()[:32]}"
    return None
