"""An OpenAI-compatible judge. Unless scripted otherwise it allows every call."""

import json

from support.mocks.server import MockServer, Reply


class Judge(MockServer):
    @property
    def base_url(self):
        """The value for `services.judge.url`."""
        return f"{self.url}/v1"

    @staticmethod
    def says(content, before=()):
        message = {"role": "assistant", "content": content}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        body = {"id": "j1", "object": "chat.completion", "created": 1, "model": "judge", "choices": [choice]}
        return Reply.json(body, before=before)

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

    def unscripted(self, request):
        return self.allows() if request.path == "/v1/chat/completions" else super().unscripted(request)
