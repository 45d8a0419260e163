"""One neutral `Scenario`, spoken in each API. The shapes are those of the official SDKs' types.

Every module has `NAME`, `can_express(scenario)` and `request(scenario)`. All but `event` also have
`path(streamed)`, `response(scenario)`, `stream(scenario)`, `read_response(text)` and `read_stream(text)`.
Bodies are text, so that arguments reach the guard exactly as they were written. A stream is a list of events.
"""

from support.dialects import anthropic, event, gemini, gemini_interactions, mcp, openai_chat, openai_responses
from support.dialects.scenario import Answer, Call, Parts, Result, Scenario, Tool

MODEL_DIALECTS = {
    module.NAME: module for module in (openai_chat, openai_responses, anthropic, gemini, gemini_interactions)
}
DIALECTS = MODEL_DIALECTS | {module.NAME: module for module in (mcp, event)}

__all__ = ["DIALECTS", "MODEL_DIALECTS", "Answer", "Call", "Parts", "Result", "Scenario", "Tool"]
