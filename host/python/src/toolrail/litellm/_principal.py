"""Who a request is from."""

import hashlib
from typing import Any


def principal_of(key: Any) -> str | None:
    """Sessions belong to the principal, so even a key with no user and no alias has one."""
    if name := getattr(key, "user_id", None) or getattr(key, "key_alias", None):
        return str(name)
    if secret := getattr(key, "api_key", None):
        # An approver gets to see the principal, and custom authentication may leave the key itself here.
        return f"key-{hashlib.sha256(secret.encode()).hexdigest()[:32]}"
    return None
