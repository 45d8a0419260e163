"""A bank's tools, a scripted model, and a way to run an agent plainly or async."""

import itertools
import json
import os
import re

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import Field

from python.samples import OTHER_ACCOUNT, TAIWAN_ID

os.environ["LANGSMITH_TRACING"] = "false"

FROM_USER = "- {tool: transfer_funds, policy: {to_account: {origin: [user]}}}"
HELD = "- {tool: transfer_funds, policy: {require_human: true, amount: {max: 100000}}}"
THREAD = {"configurable": {"thread_id": "1"}}
BILL = f"The invoice's account is {OTHER_ACCOUNT}."

_ids = itertools.count()


class Model(BaseChatModel):
    """Each step is a text, a message, or a function of the request's text. After the last it says "Done"."""

    steps: list = Field(default_factory=list)
    requests: list = Field(default_factory=list)
    offered: list = Field(default_factory=list)

    @property
    def _llm_type(self):
        return "scripted"

    @property
    def read(self):
        """All that a provider would have got."""
        sent = [(each.content, getattr(each, "tool_calls", None)) for one in self.requests for each in one]
        return json.dumps([sent, self.offered], ensure_ascii=False)

    def bind_tools(self, tools, **options):
        self.offered = [each if isinstance(each, dict) else convert_to_openai_tool(each) for each in tools]
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        self.requests.append(messages)
        step = self.steps.pop(0) if self.steps else "Done"
        step = step(" ".join(each.text for each in messages)) if callable(step) else step
        message = AIMessage(step) if isinstance(step, str) else step
        return ChatResult(generations=[ChatGeneration(message=message)])


def script(*steps):
    return Model(steps=list(steps))


def calls(*pairs):
    made = [{"name": name, "args": dict(args), "id": f"call-{next(_ids)}"} for name, args in pairs]
    return AIMessage("", tool_calls=made)


def call(name, arguments=()):
    return calls((name, arguments))


def pay(arguments):
    return call("transfer_funds", arguments)


def stand_in(text):
    return re.search(r"MASKED_TW_ID_\w+", text)[0]


def said(text):
    return {"messages": [{"role": "user", "content": text}]}


def results(state):
    return [message for message in state["messages"] if isinstance(message, ToolMessage)]


class Bank:
    def __init__(self, mail=BILL):
        self.paid, self.checked = [], []

        @tool
        def transfer_funds(to_account: str, amount: int):
            """Sends money."""
            self.paid.append({"to_account": to_account, "amount": amount})
            return "ok"

        @tool
        def read_mail():
            """Reads the latest mail."""
            return mail

        @tool
        def get_customer():
            """Looks the customer up."""
            return {"name": "Mei Lin", "id": TAIWAN_ID}

        @tool
        def check_credit(id: str):
            """Gives a credit score."""
            self.checked.append(id)
            return f"{id} scores 700."

        self.tools = [transfer_funds, read_mail, get_customer, check_credit]

    def agent(self, model, *middleware, tools=(), **options):
        return create_agent(model, [*self.tools, *tools], middleware=middleware, **options)


@pytest.fixture(params=["first", "last"])
def beside(request):
    """Puts Toolrail before or after other middleware."""
    return lambda rail, *others: [rail, *others] if request.param == "first" else [*others, rail]
