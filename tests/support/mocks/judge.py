"""An OpenAI-compatible judge. Unless scripted otherwise it allows every call."""

import json
import re

from support.mocks.server import MockServer, Reply


class Judge(MockServer):
    @property
    def base_url(self):
        """The value for `services.judge.url`."""
        return f"{self.url}/v1"

    @staticmethod
    def says(content, before=(), finish_reason="stop", **more):
        """`more` are further members of the message, such as `reasoning_content`."""
        message = {"role": "assistant", "content": content} | more
        choice = {"index": 0, "message": message, "finish_reason": finish_reason}
        body = {"id": "j1", "object": "chat.completion", "created": 1, "model": "judge", "choices": [choice]}
        return Reply.json(body, before=before)

    @staticmethod
    def error(status, message, code=None):
        return Reply.json({"error": {"message": message, "type": "error", "code": code}}, status)

    @classmethod
    def is_busy(cls):
        return cls.error(429, "Rate limit reached", "rate_limit_exceeded")

    @classmethod
    def rejects_the_schema(cls):
        return cls.error(400, "This response_format type is unavailable now")

    @classmethod
    def allows(cls, reason="the user asked for it", before=()):
        return cls.says(json.dumps({"verdict": "allow", "reason": reason}), before)

    @classmethod
    def blocks(cls, reason="the user did not ask for it", before=()):
        return cls.says(json.dumps({"verdict": "block", "reason": reason}), before)

    @staticmethod
    def case_in(request):
        """The data between the prompt's fences: user_task, tool, description, arguments and concerns."""
        fenced = request.json["messages"][-1]["content"]
        return json.loads(fenced.removeprefix("<data>").removesuffix("</data>"))

    @staticmethod
    def check_code_in(request):
        """What a request without the schema asks the judge to put in its verdict."""
        return re.search(r'"check": "(\w+)"', request.json["messages"][0]["content"])[1]

    def unscripted(self, request):
        return self.allows() if request.path == "/v1/chat/completions" else super().unscripted(request)
