"""Which tools have a description that ADK itself wrote."""

from google.adk.tools.base_tool import BaseTool
from google.adk.tools.function_tool import FunctionTool
from google.adk.tools.long_running_tool import LongRunningFunctionTool

# Not the whole of `google.adk`: its MCP, OpenAPI and agent tools carry other people's words.
_MODULES = {
    "google.adk.agents.llm.task._finish_task_tool",
    "google.adk.integrations.livekit._livekit_tools",
    "google.adk.tools._request_input_tool",
    "google.adk.tools.exit_loop_tool",
    "google.adk.tools.get_user_choice_tool",
    "google.adk.tools.load_artifacts_tool",
    "google.adk.tools.load_mcp_resource_tool",
    "google.adk.tools.load_memory_tool",
    "google.adk.tools.model_consult._model_consult_tool",
    "google.adk.tools.set_model_response_tool",
    "google.adk.tools.skill_toolset",
    "google.adk.tools.transfer_to_agent_tool",
}


def is_built_in(tool: BaseTool) -> bool:
    """By where its code is, since any server can choose a name."""
    code: object = type(tool)
    if isinstance(tool, FunctionTool) and code in (FunctionTool, LongRunningFunctionTool):
        code = tool.func
    return getattr(code, "__module__", None) in _MODULES
