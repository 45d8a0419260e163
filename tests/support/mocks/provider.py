"""A model provider for every dialect. It knows no model: tests script its replies."""

from support.mocks.server import MockServer, Reply
from support.mocks.strict import fault_in


class Provider(MockServer):
    """With `strict`, a history that a real provider would refuse gets 400, and is listed in `faults`."""

    def __init__(self, default=None, port=0, strict=False):
        self.strict = strict
        self.faults = []
        super().__init__(default, port)

    def reset(self):
        super().reset()
        self.faults.clear()

    def answer(self, request):
        if self.strict and (fault := fault_in(request)):
            self.faults.append(fault)
            error = {"type": "invalid_request_error", "code": 400, "message": f"strict provider: {fault}"}
            return Reply.json({"type": "error", "error": error}, 400)
        return super().answer(request)
