"""Tools that the provider runs itself, which pass no callback and may leave no event."""

from typing import Any

from google.adk.agents.callback_context import CallbackContext
from google.adk.models.llm_request import LlmRequest
from google.adk.sessions import Session
from google.genai import types

# In the state, since what one agent has read reaches other agents, later turns and other workers.
STATE_KEY = "toolrail_provider_tools"
# For the plain callbacks, which see no model request. By name, as some need extras to import.
_KINDS = {
    "BuiltInCodeExecutor": "codeExecution",
    "EnterpriseWebSearchTool": "enterpriseWebSearch",
    "GoogleMapsGroundingTool": "googleMaps",
    "GoogleSearchTool": "googleSearch",
    "UrlContextTool": "urlContext",
    "VertexAiRagRetrieval": "retrieval",
    "VertexAiSearchTool": "retrieval",
}


def state_delta(session: Session, request: LlmRequest) -> dict[str, Any]:
    """The write that notes this request's tools. It is empty if all of them are known."""
    known = set(session.state.get(STATE_KEY) or ())
    kinds = known.copy()
    for tool in request.config.tools or ():
        if isinstance(tool, types.Tool):
            kinds.update(tool.model_dump(by_alias=True, exclude_none=True, exclude={"function_declarations"}))
    return {} if kinds == known else {STATE_KEY: sorted(kinds)}


def offered(context: CallbackContext) -> list[str]:
    """As keys of a Gemini tool."""
    invocation = context.get_invocation_context()
    listed: list[object] = getattr(invocation.agent, "tools", [])
    tools = invocation.canonical_tools_cache or listed
    executor = getattr(invocation.agent, "code_executor", None)
    classes = {base.__name__ for each in (*tools, executor) for base in type(each).__mro__}
    return [*(context.state.get(STATE_KEY) or ()), *(_KINDS[name] for name in _KINDS if name in classes)]
