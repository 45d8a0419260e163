"""The checks on a model's request and on its reply."""

import json
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function

from .._conversation import Conversation, Json
from .._guard import Guard
from .._types import GuardError
from . import _content, _history, _internals
from ._ledger import Entry, carrying, missing_from
from ._run import Run

# The app runs these, or they give only descriptions that were scanned.
_NOT_THE_PROVIDERS = (
    *("function", "custom", "namespace", "tool_search"),
    *("apply_patch", "bash_", "computer", "local_shell", "memory_", "text_editor_"),
)


class Descriptions:
    """Each step of each run offers the same tools again, so their scans are kept, by the policy's digest."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._scanned = lru_cache(maxsize=1024)(self._scan)

    def shown(self, tool: BaseTool | Json) -> Any:
        """`None` if the model must not be offered it."""
        definition = tool if isinstance(tool, dict) else convert_to_openai_function(tool)
        name = str(definition.get("function", definition).get("name", ""))
        try:
            checked = self._scanned(self._guard._digest, name, json.dumps(definition, default=str))
        except GuardError:
            return None
        if checked is True:
            return tool
        if not isinstance(checked, dict):
            return None
        if not isinstance(tool, BaseTool):
            return checked
        texts = {"description": checked.get("description", ""), "args_schema": checked["parameters"]}
        return tool.model_copy(update=texts)

    def _scan(self, _policy: str, name: str, definition: str) -> Any:
        """`True` if it passes as it is. An error is raised, so that it isn't kept."""
        check = self._guard.scan_description(name, given := json.loads(definition))
        if check.outcome == "error" and not check.allowed:
            raise GuardError
        return check.value == given or check.value


class ModelCall:
    def __init__(self, run: Run, descriptions: Descriptions) -> None:
        self._run, self._descriptions = run, descriptions

    def request(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        run = self._run
        # An earlier middleware may have left some of the state's messages out of the request.
        _history.admit(run, request.state["messages"])
        values = {each.name: getattr(request, each.name) for each in fields(request)}
        values["messages"] = _history.admit(run, request.messages)
        values["tools"] = [shown for tool in request.tools if (shown := self._tool(tool)) is not None]
        if (prompt := request.system_message) and prompt.text not in run.system_texts:
            # It is mostly the operator's own orders, which a scan would take for injections.
            run.skip("computed_instructions")
            masked = _content.edit_texts(prompt.content, run.mask)
            values["system_message"] = prompt.model_copy(update={"content": masked})
        watched = _Watched(**values)
        vars(watched)["_toolrail_call"] = self
        return watched

    def reply(self, request: ModelRequest[Any], response: ModelResponse[Any]) -> ModelResponse[Any]:
        run = self._run
        result = [self._defused(each) if isinstance(each, AIMessage) else each for each in response.result]
        if result:
            missing = missing_from(request.state["messages"], run.own_entries)
            result[0] = carrying(result[0], missing, is_secret=run.is_secret)
            run.report_to_parent(str(result[0].text))
        return replace(response, result=result)

    def _tool(self, tool: BaseTool | Json) -> Any:
        kind = _provider_kind(tool) if isinstance(tool, dict) else None
        if not kind:
            return self._descriptions.shown(tool)
        facts = Conversation()
        facts.add_provider_tool(kind)
        self._run.ledger.add(Entry([f"provider:{kind}"], tools=facts.tools))
        self._run.skip("provider_tool", kind)
        return tool

    def _defused(self, message: AIMessage) -> BaseMessage:
        run, text = self._run, str(message.text)
        if not text:
            return message
        if _internals.streams_tokens(run.config):
            run.skip("streamed_text")
        # A link can span blocks, so their texts are checked as one.
        check = run.guard.check_reply(text, **run.conversation().evidence())
        shown = check.refusal["message"] if check.refusal else check.value
        if shown == text:
            return message
        if isinstance(message.content, str):
            return message.model_copy(update={"content": shown})
        blocks = list(message.content)
        texts = [i for i, block in enumerate(blocks) if isinstance(block, str) or block.get("type") == "text"]
        blocks[texts[0]] = _content.with_text(blocks[texts[0]], shown)
        return message.model_copy(update={"content": [b for i, b in enumerate(blocks) if i not in texts[1:]]})


class _Watched(ModelRequest[Any]):
    """What a later middleware puts into the request is checked too."""

    def override(self, **overrides: Any) -> ModelRequest[Any]:
        call: ModelCall | None = vars(self).get("_toolrail_call")
        changed = super().override(**overrides)
        return call.request(changed) if call else changed


def _provider_kind(tool: Json) -> str | None:
    if tool.get("type", "object") != "object":
        return None if str(tool["type"]).startswith(_NOT_THE_PROVIDERS) else str(tool["type"])
    if tool.keys() & {"name", "title", "toolSpec", "function_declarations", "cachePoint"}:
        return None
    # Gemini's have the form `{"google_search": {}}`.
    return next(iter(tool), None)
