"""The hooks that the LiteLLM proxy calls."""

import asyncio
import contextlib
import json
import logging
import time
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import litellm
from litellm.exceptions import GuardrailRaisedException
from litellm.integrations.custom_guardrail import CustomGuardrail
from litellm.proxy.litellm_pre_call_utils import add_guardrails_from_auth_metadata
from litellm.types.guardrails import GuardrailEventHooks as Hook
from litellm.types.llms.openai import ResponsesAPIResponse
from litellm.types.utils import CallTypes, GuardrailStatus, ModelResponse

from .._exchange import Exchange
from .._guard import Caller, Guard
from .._json import to_json
from .._types import Check, Dialect, PolicyError, UncheckedRoute, Verdict
from .._values import Unreadable
from . import _gateway, _mcp, _response_ids, _routes, _token_counts
from ._principal import caller_of
from ._request import Request, Uncheckable
from ._responses import StreamCodec, body_of, rebuilt

_log = logging.getLogger("toolrail")
_STREAM_HOOK = "async_post_call_streaming_iterator_hook"
_GUARD_OPTIONS = ("store", "reload", "deadline_seconds", "memory_mib", "threads")
_TYPED_RESPONSES: dict[type, Dialect] = {
    ModelResponse: "openai-chat",
    ResponsesAPIResponse: "openai-responses",
}


class ToolrailGuardrail(CustomGuardrail):
    """Checks tool results and descriptions before each model call, and tool calls after it."""

    def __init__(
        self, policy_file: str | None = None, allow_pass_through_tools: bool = False, **kwargs: Any
    ) -> None:
        try:
            options = {name: kwargs.pop(name) for name in _GUARD_OPTIONS if name in kwargs}
            self.guard = Guard(policy_file, **options)
            super().__init__(**kwargs)
        except (TypeError, ValueError) as error:
            # On these two, LiteLLM would start without the guardrail.
            raise PolicyError(f"the guardrail's settings are wrong: {error}") from error
        if not all(map(self._event_hook_is_event_type, (Hook.pre_call, Hook.post_call))):
            raise PolicyError("the guardrail needs `mode: [pre_call, post_call]`")
        self._allows_pass_through_tools = allow_pass_through_tools is True
        # By the request's logging object. A client can choose `litellm_call_id`, so two may share one.
        self._open: WeakKeyDictionary[object, tuple[Dialect, Exchange]] = WeakKeyDictionary()
        self._checked: WeakKeyDictionary[object, tuple[Request, Caller]] = WeakKeyDictionary()
        """Each request as the client sent it, with its caller."""
        _gateway.install(_guards_for)
        _token_counts.keep_local_under_masks(self.guard)

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        # LiteLLM looks for this hook on the leaf class alone.
        setattr(cls, _STREAM_HOOK, getattr(cls, _STREAM_HOOK))

    def should_run_guardrail(self, data: Any, event_type: Hook) -> bool:
        """The MCP gateway needs no mode of its own."""
        event_type = Hook.pre_call if event_type == Hook.pre_mcp_call else event_type
        return super().should_run_guardrail(data, event_type)

    async def async_pre_call_hook(
        self, user_api_key_dict: Any, cache: Any, data: dict[str, Any], call_type: str
    ) -> dict[str, Any]:
        if call_type in ("aresponses", "acompact_responses"):
            await _response_ids.decrypt_previous(data, user_api_key_dict, cache)
        previous_id = data.get("previous_response_id")
        with self._failing_closed():
            if call_type == "call_mcp_tool":
                await self._check_mcp_call(data, user_api_key_dict)
            elif call_type == "list_mcp_tools":
                await self._check_mcp_definition(data)
            elif dialect := await self._dialect_of_request(call_type, data, user_api_key_dict):
                caller = caller_of(user_api_key_dict)
                request = await self._check_request(
                    dialect, partial(Request.from_client, dialect, data), data, caller
                )
                if request and (call := data.get("litellm_logging_obj")):
                    self._checked[call] = (request, caller)
                if data.get("previous_response_id") != previous_id:
                    await _response_ids.encrypt_previous(data, user_api_key_dict)
        return data

    async def async_pre_call_deployment_hook(
        self, kwargs: dict[str, Any], call_type: CallTypes | None
    ) -> dict[str, Any]:
        """LiteLLM has now added the parameters of the deployment or the fallback that it picked."""
        kwargs = await super().async_pre_call_deployment_hook(kwargs, call_type) or kwargs
        if (call := kwargs.get("litellm_logging_obj")) and call in self._checked and call_type:
            request, caller = self._checked[call]
            # LiteLLM comes here again after it has translated a request to another API.
            if _routes.DIALECTS.get(call_type.value) == request.dialect:
                with self._failing_closed():
                    read = partial(request.for_deployment, kwargs)
                    await self._check_request(request.dialect, read, kwargs, caller)
        return kwargs

    async def async_pre_call_hook_on_messages(
        self, request_data: Mapping[str, object], messages: Sequence[Any]
    ) -> tuple[Any, ...]:
        """LiteLLM words what it found in a vector store as a user's message, but it is outside text."""
        scanned = list(messages)
        with self._failing_closed():
            for index, message in enumerate(messages):
                started = time.time()
                check = await self.guard.ascan_result("vector_store_search", message["content"])
                self._enforce(check, dict(request_data), Hook.pre_call, started)
                scanned[index] = {**message, "content": check.value}
        return tuple(scanned)

    async def async_post_call_success_hook(
        self, data: dict[str, Any], user_api_key_dict: Any, response: Any
    ) -> Any:
        with self._failing_closed():
            if opened := await self._take_exchange(data, user_api_key_dict, response):
                started = time.time()
                with opened[1] as exchange:
                    verdict = await exchange.apost_call(body_of(response))
                self._enforce(verdict, data, Hook.post_call, started)
                if verdict.action != "forward":
                    return rebuilt(response, verdict.body)
        return response

    async def async_post_call_streaming_iterator_hook(
        self, user_api_key_dict: Any, response: Any, request_data: dict[str, Any]
    ) -> AsyncGenerator[Any, None]:
        chunks = aiter(response)
        opened = await self._take_exchange(request_data, user_api_key_dict, response)
        if opened is None:
            async for chunk in chunks:
                yield chunk
            return
        dialect, exchange = opened
        codec, started = StreamCodec(dialect), time.time()
        try:
            async with contextlib.aclosing(exchange._astream_bytes(codec.events(chunks))) as checked:
                async for events in checked:
                    for chunk in codec.chunks(events):
                        yield chunk
        finally:
            exchange.close()
            if exchange.verdict:
                self._record(exchange.verdict, request_data, Hook.post_call, started)
        if exchange.verdict and exchange.verdict.outcome != "error":
            # LiteLLM counts the spend when the provider's stream runs out.
            async for _ in chunks:
                pass

    async def async_post_call_failure_hook(self, request_data: dict[str, Any], *_: Any, **__: Any) -> None:
        if (call := request_data.get("litellm_logging_obj")) and (opened := self._open.pop(call, None)):
            opened[1].close()

    async def async_post_mcp_tool_call_hook(
        self, kwargs: dict[str, Any], response_obj: Any, start_time: Any, end_time: Any
    ) -> None:
        # LiteLLM calls this on every guardrail, even one that the call didn't ask for.
        call = kwargs.get(self._mcp_mark)
        if call is None and not self.default_on:
            return
        # `response_obj` is a copy without the structured content, so the result itself is edited.
        result, started = kwargs["original_response"], time.time()
        try:
            caller, request_id = _gateway.caller(), kwargs.get("litellm_call_id")
            with self.guard.exchange(
                "openai-chat", request_id=request_id, principal=caller.principal, session=caller.session
            ) as exchange:
                verdict = await exchange.apre_call(_mcp.result_as_request(call or _mcp.UNKNOWN_CALL, result))
            self._record(verdict, kwargs.get("litellm_params", {}), Hook.post_mcp_call, started)
            if verdict.action == "replace":
                _mcp.put_result(result, verdict.body)
            elif verdict.action == "respond":
                _mcp.withhold_result(result, _message_of(verdict))
            _gateway.note_scanned(self.guard)
        except Exception:
            # LiteLLM would log the exception and deliver the result.
            _log.exception("the check of an MCP result failed")
            if not self.guard._is_monitor:
                _mcp.withhold_result(result, "Toolrail could not check the result.")

    async def _dialect_of_request(self, call_type: str, data: dict[str, Any], key: Any) -> Dialect | None:
        if call_type in _routes.DIALECTS or _routes.has_no_tools(call_type):
            return _routes.DIALECTS.get(call_type)
        path = getattr(key, "request_route", None) or f"/{call_type}"
        dialect = await asyncio.to_thread(self.guard.route, _routes.method_of(call_type), path)
        has_tools = dialect == "mcp" or _routes.offers_tools(data)
        if dialect and has_tools and not (self._allows_pass_through_tools or self.guard._is_monitor):
            raise UncheckedRoute(
                "Toolrail refused the request: LiteLLM doesn't show it the tool calls of a pass-through "
                "route. Use LiteLLM's own route for this API, or set `allow_pass_through_tools`."
            )
        return dialect if dialect in _routes.DIALECTS.values() else None

    async def _check_request(
        self,
        dialect: Dialect,
        read: Callable[[], Request | None],
        data: dict[str, Any],
        caller: Caller,
    ) -> Request | None:
        started = time.time()
        with contextlib.ExitStack() as cleanup:
            exchange = cleanup.enter_context(self._begin(dialect, data, caller))
            try:
                request = read()
            except (Uncheckable, Unreadable) as error:
                self._enforce(await exchange.aabort(str(error)), data, Hook.pre_call, started)
                return None
            if request is None:
                return None
            verdict = await exchange.apre_call(request.text)
            self._enforce(verdict, data, Hook.pre_call, started)
            if verdict.action == "replace":
                request.apply(verdict.body, data)
            # It stays open because it holds the results as they were, which value origin needs.
            if call := data.get("litellm_logging_obj"):
                self._open[call] = (dialect, exchange)
                cleanup.pop_all()
        return request

    async def _take_exchange(
        self, data: dict[str, Any], key: Any, response: object
    ) -> tuple[Dialect, Exchange] | None:
        if (call := data.get("litellm_logging_obj")) and (opened := self._open.pop(call, None)):
            return opened
        # A reply with no request is checked with its history missing. Other routes were decided earlier.
        dialect = _TYPED_RESPONSES.get(type(response))
        path = getattr(key, "request_route", None) or "/"
        with contextlib.suppress(UncheckedRoute):
            dialect = dialect or await asyncio.to_thread(self.guard.route, "POST", path)
        if dialect and dialect in _routes.DIALECTS.values():
            return dialect, self._begin(dialect, data, caller_of(key))
        return None

    def _begin(self, dialect: Dialect, data: dict[str, Any], caller: Caller) -> Exchange:
        return self.guard.exchange(dialect, request_id=data.get("litellm_call_id"), **caller)

    async def _check_mcp_call(self, data: dict[str, Any], key: Any) -> None:
        tool, server, started = data["mcp_tool_name"], data.get("mcp_server_name") or "", time.time()
        arguments = data.get("modified_arguments") or data.get("mcp_arguments") or {}
        caller: Caller = {**caller_of(key), "session": _gateway.caller().session}
        check = await self.guard.acheck_call(tool, arguments, namespace=server, **caller)
        self._enforce(check, data, Hook.pre_mcp_call, started)
        if check.value is not arguments:
            data["modified_arguments"] = check.value
        if call := data.get("litellm_logging_obj"):
            name = f"{server}__{tool}" if server else tool
            call.model_call_details[self._mcp_mark] = {"name": name, "arguments": to_json(check.value)}

    async def _check_mcp_definition(self, data: dict[str, Any]) -> None:
        definition, started = _mcp.definition_in(data), time.time()
        check = await self.guard.ascan_description(data["mcp_tool_name"], definition)
        self._enforce(check, data, Hook.pre_mcp_call, started)
        if check.value is not definition:
            _mcp.put_definition(data, check.value)

    @property
    def _mcp_mark(self) -> str:
        return f"toolrail_tool:{self.guardrail_name}"

    def _enforce(self, verdict: Verdict | Check, data: dict[str, Any], hook: Hook, started: float) -> None:
        self._record(verdict, data, hook, started)
        is_policy = verdict.outcome != "error"
        if isinstance(verdict, Check) and verdict.refusal:
            raise self._refusal(verdict.refusal["message"], is_policy=is_policy)
        if isinstance(verdict, Verdict) and verdict.status >= 400:
            raise self._refusal(_message_of(verdict), verdict.status, is_policy=is_policy)

    def _record(self, verdict: Verdict | Check, data: dict[str, Any], hook: Hook, started: float) -> None:
        status: GuardrailStatus = "guardrail_flagged" if verdict.report["findings"] else "success"
        if verdict.outcome == "error":
            status = "guardrail_failed_to_respond"
        elif verdict.outcome != "allow" and verdict.report.get("mode") != "monitor":
            status = "guardrail_intervened"
        now = time.time()
        self.add_standard_logging_guardrail_information_to_request_data(
            guardrail_json_response=verdict.report,
            request_data=data,
            guardrail_status=status,
            start_time=started,
            end_time=now,
            duration=now - started,
            guardrail_provider="toolrail",
            event_type=hook,
        )

    def _refusal(self, message: str, status: int = 400, *, is_policy: bool = False) -> Exception:
        return GuardrailRaisedException(
            guardrail_name=self.guardrail_name,
            message=message,
            should_wrap_with_default_message=False,
            status_code=status,
            blocked_content=is_policy,
        )

    @contextlib.contextmanager
    def _failing_closed(self) -> Iterator[None]:
        """LiteLLM turns any other exception into a 500, which clients retry."""
        try:
            yield
        except GuardrailRaisedException:
            raise
        except UncheckedRoute as refusal:
            raise self._refusal(str(refusal)) from None
        except Exception as error:
            _log.exception("a check failed")
            if not self.guard._is_monitor:
                # Another exception's text might quote the traffic.
                cause = error if isinstance(error, Unreadable) else type(error).__name__
                raise self._refusal(f"Toolrail could not check this: {cause}.") from error


def _guards_for(key: Any) -> list[Guard]:
    """Of the guardrails that LiteLLM would run on an MCP call with this key."""
    metadata: dict[str, Any] = {}
    data = {"metadata": metadata}
    if key is not None:
        add_guardrails_from_auth_metadata(key, data, "metadata")
        metadata.update(user_api_key_metadata=key.metadata, user_api_key_team_metadata=key.team_metadata)
    return [
        callback.guard
        for callback in litellm.callbacks
        if isinstance(callback, ToolrailGuardrail) and callback.should_run_guardrail(data, Hook.pre_mcp_call)
    ]


def _message_of(verdict: Verdict) -> str:
    return str(json.loads(verdict.body)["error"]["message"])
