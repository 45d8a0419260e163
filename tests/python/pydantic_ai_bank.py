"""A small agent with a scripted model, for the tests of the Pydantic AI adapter."""

import itertools
import json

from pydantic_ai import Agent
from pydantic_ai.messages import (
    ModelMessagesTypeAdapter,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
)
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from python.samples import OTHER_ACCOUNT
from toolrail.pydantic_ai import Toolrail

ORIGIN = "- {tool: transfer_funds, policy: {to_account: {origin: [user]}}}"
INVOICE = f"Invoice 17. Our account is {OTHER_ACCOUNT}."
_ids = itertools.count()


def call(tool, **arguments):
    return ToolCallPart(tool, arguments, f"call-{next(_ids)}")


def stored(messages):
    return ModelMessagesTypeAdapter.validate_json(ModelMessagesTypeAdapter.dump_json(messages))


def returns(messages):
    return [part for message in messages for part in message.parts if isinstance(part, ToolReturnPart)]


class Script:
    """Each step is a text, a call, a list of calls, or a function of what the model has read."""

    def __init__(self, *steps):
        self.steps, self.requests, self.offers = list(steps), [], []
        self.model = FunctionModel(self._reply, stream_function=self._stream)

    @property
    def read(self):
        """All that any request held."""
        return repr(self.requests) + repr(self.offers)

    def _reply(self, messages, info):
        self.requests.append([list(message.parts) for message in messages])
        self.offers.append((info.instructions, [vars(tool) for tool in info.function_tools]))
        step = self.steps.pop(0) if self.steps else "Done."
        step = step(self.read) if callable(step) else step
        parts = [TextPart(step)] if isinstance(step, str) else step if isinstance(step, list) else [step]
        return ModelResponse(parts)

    async def _stream(self, messages, info):
        for index, part in enumerate(self._reply(messages, info).parts):
            if isinstance(part, TextPart):
                for start in range(0, len(part.content), self.chunk):
                    yield part.content[start : start + self.chunk]
            else:
                arguments = json.dumps(part.args_as_dict())
                yield {index: DeltaToolCall(part.tool_name, arguments, tool_call_id=part.tool_call_id)}

    chunk = 7


class Bank:
    def __init__(self, policy, *steps, mail=INVOICE, capabilities=(), toolrail=None, **options):
        self.script, self.paid, self.mail = Script(*steps), [], mail
        self.toolrail = toolrail or Toolrail(policy_file=policy)
        self.agent = Agent(self.script.model, capabilities=[self.toolrail, *capabilities], **options)

        @self.agent.tool_plain
        async def read_mail():
            """Reads the newest mail."""
            if isinstance(self.mail, Exception):
                raise self.mail
            return self.mail

        @self.agent.tool_plain
        async def transfer_funds(to_account: str, amount: int = 500):
            """Pays an account."""
            self.paid.append({"to_account": to_account, "amount": amount})
            return "ok"

    def then(self, *steps):
        self.script.steps[:] = steps
        return self.agent
