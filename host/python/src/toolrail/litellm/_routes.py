"""What each of LiteLLM's call types is to the guard."""

import re
from typing import Any

from .._types import Dialect

DIALECTS: dict[str, Dialect] = {
    "completion": "openai-chat",
    "acompletion": "openai-chat",
    "responses": "openai-responses",
    "aresponses": "openai-responses",
    "anthropic_messages": "anthropic",
    "aanthropic_messages": "anthropic",
    "generate_content": "gemini",
    "agenerate_content": "gemini",
    "generate_content_stream": "gemini",
    "agenerate_content_stream": "gemini",
}

# LiteLLM mixes its own objects, credentials and a copy of the body into a request.
_LITELLM_OWN = re.compile(
    r"_?litellm_\w+|metadata|proxy_server_request|secret_fields|deployment|api_key|\w*headers?"
)

_WITHOUT_TOOLS = re.compile(
    r"a?(embedding|moderation|transcription|speech|rerank|search|ocr|text_completion|ingest)"
    r"|a?(image|video|vector_store|delete)_\w+"
    r"|a\w+_(skills?|fine_tuning_jobs?)|acreate_file|apply_guardrail"
)


def request_in(data: dict[str, Any]) -> dict[str, Any]:
    """All that the client sent, since only the guest knows which keys matter."""
    return {name: value for name, value in data.items() if not _LITELLM_OWN.fullmatch(name)}


def has_no_tools(call_type: str) -> bool:
    return _WITHOUT_TOOLS.fullmatch(call_type) is not None


def method_of(call_type: str) -> str:
    """The hooks aren't told the HTTP method, which the policy's `exempt_routes` name."""
    if call_type in ("_arealtime", "_aresponses_websocket"):
        return "WEBSOCKET"
    return "GET" if re.match("aget_|alist_|aretrieve_|afile_(content|retrieve)", call_type) else "POST"
