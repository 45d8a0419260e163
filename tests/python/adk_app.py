"""A real ADK runner with a scripted model, and tools that note what they did."""

import asyncio
from contextlib import aclosing, asynccontextmanager

from google.adk.agents import LiveRequestQueue, LlmAgent
from google.adk.apps import App
from google.adk.artifacts import InMemoryArtifactService
from google.adk.models import BaseLlm, LlmResponse
from google.adk.models.base_llm_connection import BaseLlmConnection
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.adk.tools import BaseTool
from google.genai import types

UNTRUSTED = "- {tool: wipe, policy: {require_human: {after_untrusted: true}}}"


def call(name, **arguments):
    return types.Part.from_function_call(name=name, args=arguments)


class ScriptedModel(BaseLlm):
    """A reply is a part, a list of parts or text. After the script it says "Done."."""

    model: str = "scripted"
    replies: list = []
    seen: list = []
    """Each request, and all that a live connection was sent, as text."""

    def next_reply(self):
        return LlmResponse(content=types.ModelContent(self.replies.pop(0) if self.replies else "Done."))

    def note(self, llm_request):
        self.seen.append(repr(llm_request.model_dump(include={"contents", "config"}, exclude_none=True)))

    async def generate_content_async(self, llm_request, stream=False):
        self.note(llm_request)
        yield self.next_reply()

    @asynccontextmanager
    async def connect(self, llm_request):
        self.note(llm_request)
        yield _Connection(self)


class _Connection(BaseLlmConnection):
    def __init__(self, model):
        self.model, self.heard = model, asyncio.Queue()

    async def send_content(self, content):
        self.model.seen.append(repr(content.model_dump(exclude_none=True)))
        self.heard.put_nowait(content)

    async def send_context_update(self, *, system_instruction=None, tools=None):
        self.model.seen.append(repr([system_instruction, [tool.model_dump() for tool in tools or ()]]))

    async def receive(self):
        while await self.heard.get():
            yield self.model.next_reply()

    async def close(self):
        self.heard.put_nowait(None)

    async def send_history(self, history):
        pass

    async def send_realtime(self, blob):
        self.model.seen.append(repr(blob.data))


class Recording(BaseTool):
    """A custom tool, which reads no confirmation itself."""

    def __init__(self, name, result=None, description="A tool."):
        super().__init__(name=name, description=description)
        self.runs, self.result = [], result or {"ok": True}

    def _get_declaration(self):
        return types.FunctionDeclaration(name=self.name, description=self.description)

    async def run_async(self, *, args, tool_context):
        self.runs.append(args)
        return self.result


def agent(replies, tools=(), name="clerk", **options):
    return LlmAgent(name=name, model=ScriptedModel(replies=list(replies)), tools=list(tools), **options)


class Chat:
    def __init__(self, root, *plugins, memory=None, sessions=None, user="u1"):
        self.ids = {"user_id": user, "session_id": "s1"}
        self.runner = Runner(
            app=App(name="bank", root_agent=root, plugins=list(plugins)),
            session_service=sessions or InMemorySessionService(),
            memory_service=memory,
            artifact_service=InMemoryArtifactService(),
            auto_create_session=True,
        )
        self.events, self.results, self.questions = [], [], []

    async def say(self, message, **options):
        message = types.UserContent(message)
        async for event in self.runner.run_async(**self.ids, new_message=message, **options):
            self._note(event)
        return self

    async def talk(self, message, realtime=None):
        """Runs in live mode until the model's script has ended."""
        queue = LiveRequestQueue()
        if realtime:
            queue.send_realtime(realtime)
        queue.send_content(types.UserContent(message))
        run = self.runner.run_live(**self.ids, live_request_queue=queue)
        async with asyncio.timeout(60), aclosing(run) as events:
            async for event in events:
                self._note(event)
                if event.content and event.content.parts[0].text == "Done.":
                    break
        return self

    def _note(self, event):
        self.events.append(event)
        self.results += [result.response for result in event.get_function_responses()]
        self.questions += [
            each for each in event.get_function_calls() if each.name == "adk_request_confirmation"
        ]

    async def answer(self, question, confirmed):
        answer = types.FunctionResponse(id=question.id, name=question.name, response={"confirmed": confirmed})
        return await self.say(types.Part(function_response=answer))

    async def session(self):
        return await self.runner.session_service.get_session(app_name="bank", **self.ids)
