"""Loopback stand-ins for model providers and cloud services. Each is a context manager with a `url`.

with Provider(strict=True) as provider:
    provider.script(Reply.json({...}), Reply.stream(["data: ...\\n\\n", 0.1, "data: [DONE]\\n\\n"]))
    ...
    assert provider.requests[0].json["model"] == "m"

Model Armor is in `support.mocks.model_armor`, because Google's message types are slow to import.
"""

from support.mocks.chains import ChainingProvider
from support.mocks.judge import Judge
from support.mocks.provider import Provider
from support.mocks.server import HANG_UP, MockServer, Reply, Request

__all__ = ["HANG_UP", "ChainingProvider", "Judge", "MockServer", "Provider", "Reply", "Request"]
