"""A model provider that keeps conversations: stored responses and interactions, and Anthropic's threads."""

from dataclasses import dataclass, field, replace
from uuid import uuid4

from support.dialects import MODEL_DIALECTS, Scenario, anthropic, gemini_interactions, openai_responses
from support.mocks.provider import Provider
from support.mocks.server import Reply

THREADS_BETA = "message-threads-2026-08-12"


@dataclass
class _KeptTurn:
    messages: list = field(default_factory=list)
    """All that the client has sent, up to this turn."""
    open_calls: list[str] = field(default_factory=list)
    is_paused: bool = False
    is_continued: bool = False


class _Refused(Exception):
    def __init__(self, code, message, status=400):
        self.code, self.message, self.status = code, message, status

    def reply(self):
        """One body in which both APIs' SDKs find their code."""
        error = {"type": "invalid_request_error", "message": self.message, "code": self.code}
        error["details"] = {"error_code": self.code}
        return Reply.json({"type": "error", "error": error}, self.status)


class ChainingProvider(Provider):
    """Its script may hold a `Scenario`, whose reply it gives in the request's API and under a new id.

    As real providers do, it refuses an unknown id, a call left unanswered and a thread continued twice.
    `faults` lists the code of each refusal. `read` is what the model read for its last reply, over all turns.
    """

    def __init__(self):
        self.read = []
        self._turns = {}
        super().__init__()

    def keep(self, reply_id):
        """Lets a request continue from a reply that is scripted as bytes."""
        self._turns[reply_id] = _KeptTurn()

    def answer(self, request):
        # LiteLLM asks for the list of models.
        if request.method != "POST":
            return self.unscripted(request)
        path, body = request.path.partition("?")[0], request.json
        is_streamed = bool(body.get("stream")) or "stream" in path
        # Google's SDK has two versions of its API.
        route = path.removeprefix("/v1/")
        dialect = next(each for each in MODEL_DIALECTS.values() if route in each.path(is_streamed))
        try:
            self.read = messages = self._conversation(dialect, body, request.headers)
        except _Refused as refusal:
            self.faults.append(refusal.code)
            return refusal.reply()
        reply = super().answer(request)
        if not isinstance(reply, Scenario):
            return reply
        reply_id = f"{'msg' if dialect is anthropic else 'resp'}_{uuid4().hex}"
        reply = replace(reply, reply_id=reply_id, conversation=body.get("conversation"))
        turn = _KeptTurn(messages, [call.id for call in reply.calls], reply.is_paused)
        if reply.conversation:
            self._turns[reply.conversation] = turn
        if "thread" in body or (
            dialect in (openai_responses, gemini_interactions) and body.get("store", True)
        ):
            self._turns[reply.reply_id] = turn
        return (
            Reply.stream("".join(dialect.stream(reply)))
            if is_streamed
            else Reply.json(dialect.response(reply))
        )

    def _conversation(self, dialect, body, headers):
        if dialect is openai_responses:
            return self._responses(body)
        if dialect is gemini_interactions:
            return self._interactions(body)
        if dialect is anthropic and "thread" in body:
            return self._thread(body, headers)
        return body.get("messages")

    def _responses(self, body):
        items = body.get("input", [])
        items = [{"role": "user", "content": items}] if isinstance(items, str) else items
        if previous := body.get("previous_response_id"):
            earlier = self._find(previous, "previous_response_not_found", 400)
        elif conversation := body.get("conversation"):
            earlier = self._turns.get(conversation, _KeptTurn())
        else:
            return items
        _require_answers(
            earlier, [item["call_id"] for item in items if item.get("type") == "function_call_output"]
        )
        return earlier.messages + items

    def _interactions(self, body):
        steps = body.get("input", [])
        steps = [{"role": "user", "content": steps}] if isinstance(steps, str) else steps
        if len({step.get("type") in ("text", "image", "audio", "video", "document") for step in steps}) > 1:
            raise _Refused("mixed_input", "`input` holds either steps or content")
        if not (previous := body.get("previous_interaction_id")):
            return steps
        earlier = self._find(previous, "not_found", 404)
        results = [step for step in steps if step.get("type") == "function_result"]
        _require_answers(earlier, [result["call_id"] for result in results if result.get("name")])
        return earlier.messages + steps

    def _thread(self, body, headers):
        messages = body["messages"]
        if THREADS_BETA not in headers.get("anthropic-beta", ""):
            raise _Refused("beta_missing", "`thread` needs its beta header")
        if body["thread"]["type"] == "create":
            return messages
        earlier = self._find(body["thread"]["previous_message_id"], "thread_not_found", 404)
        if earlier.is_continued:
            raise _Refused("thread_already_continued", "that message has been continued")
        if body.keys() & {"system", "tools"}:
            raise _Refused("create_only_field", "a thread keeps the `system` and `tools` that it began with")
        if not messages and not earlier.is_paused:
            raise _Refused("no_messages", "only a paused turn goes on without a message")
        _require_answers(earlier, _leading_results(messages))
        earlier.is_continued = True
        return earlier.messages + messages

    def _find(self, reply_id, code, status):
        if reply_id not in self._turns:
            raise _Refused(code, f"there is no reply with the id {reply_id}", status)
        return self._turns[reply_id]


def _require_answers(earlier, answered):
    if sorted(answered) != sorted(earlier.open_calls):
        raise _Refused("calls_unanswered", f"the calls {earlier.open_calls} have the results {answered}")


def _leading_results(messages):
    """Anthropic joins consecutive user messages, and wants their results before anything else."""
    answered = []
    for message in messages:
        if message["role"] != "user" or isinstance(message["content"], str):
            break
        for block in message["content"]:
            if block["type"] != "tool_result":
                return answered
            answered.append(block["tool_use_id"])
    return answered
