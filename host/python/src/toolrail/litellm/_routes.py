"""What each of LiteLLM's call types is to the guard."""

import re
from typing import Any

from .._types import Dialect

DIALECTS: dict[str, Dialect] = {
    "completion": "openai-chat",
    "acompletion": "openai-chat",
    "responses": "openai-responses",
    "aresponses": "openai-responses",
    "acompact_responses": "openai-responses",
    "anthropic_messages": "anthropic",
    "aanthropic_messages": "anthropic",
    "generate_content": "gemini",
    "agenerate_content": "gemini",
    "generate_content_stream": "gemini",
    "agenerate_content_stream": "gemini",
    "acreate_interaction": "gemini-interactions",
}

_WITHOUT_TOOLS = re.compile(
    r"a?(embedding|moderation|transcription|speech|rerank|search|ocr|text_completion|ingest)"
    r"|a?(image|video|vector_store|delete)_\w+"
    r"|a\w+_(skills?|fine_tuning_jobs?)|acreate_file|apply_guardrail"
)


def offers_tools(request: dict[str, Any]) -> bool:
    """A stored prompt, cache or thread may hold tools that the request doesn't show."""
    items = request.get("input")
    if isinstance(items, list) and any(isinstance(item, dict) and item.get("tools") for item in items):
        return True
    return any(
        map(
            request.get,
            ("tools", "functions", "prompt", "cachedContent", "cached_content", "thread", "agent"),
        )
    )


def has_no_tools(call_type: str) -> bool:
    return _WITHOUT_TOOLS.fullmatch(call_type) is not None


def method_of(call_type: str) -> str:
    """The hooks aren't told the HTTP method, which the policy's `exempt_routes` name."""
    if call_type in ("_arealtime", "_aresponses_websocket"):
        return "WEBSOCKET"
    return "GET" if re.match("aget_|alist_|aretrieve_|afile_(content|retrieve)", call_type) else "POST"
