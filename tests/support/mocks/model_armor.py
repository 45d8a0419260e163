"""Google Model Armor. Requests are parsed, and replies built, with the official client's message types.

No client is constructed, so nothing looks for credentials or a metadata server.
"""

from google.cloud import modelarmor_v1 as armor

from support.mocks.server import MockServer, Reply

TEMPLATE = "/v1/projects/demo/locations/asia-east1/templates/guard"
MARKER = "purple heron protocol"
"""Text that this mock matches and the embedded rails don't."""


class ModelArmor(MockServer):
    """Matches any text that holds `MARKER`. With `token` set, any other bearer token gets 401."""

    def __init__(self, default=None, port=0, token=None):
        self.token = token
        super().__init__(default, port)

    @property
    def template_url(self):
        """The value for `services.model_armor.url`."""
        return self.url + TEMPLATE

    @property
    def texts(self):
        return [self.text_in(request) for request in self.requests]

    @staticmethod
    def text_in(request):
        """Raises on a field that the API doesn't have."""
        return armor.SanitizeUserPromptRequest.from_json(request.body).user_prompt_data.text

    @staticmethod
    def result(matched=False, skipped=False, numbers=False):
        """A skipped filter leaves the whole saying `NO_MATCH_FOUND`. Enums come as names or `numbers`."""
        state = "MATCH_FOUND" if matched else "NO_MATCH_FOUND"
        execution = "EXECUTION_SKIPPED" if skipped else "EXECUTION_SUCCESS"
        injection = {"pi_and_jailbreak_filter_result": {"execution_state": execution, "match_state": state}}
        result = armor.SanitizationResult(
            filter_match_state=state,
            invocation_result="SUCCESS",
            filter_results={"pi_and_jailbreak": armor.FilterResult(injection)},
        )
        response = armor.SanitizeUserPromptResponse(sanitization_result=result)
        return Reply.json(type(response).to_json(response, use_integers_for_enums=numbers))

    @staticmethod
    def error(code, status):
        return Reply.json({"error": {"code": code, "message": status.lower(), "status": status}}, code)

    def unscripted(self, request):
        if request.path != f"{TEMPLATE}:sanitizeUserPrompt":
            return self.error(404, "NOT_FOUND")
        if self.token and request.headers["authorization"] != f"Bearer {self.token}":
            return self.error(401, "UNAUTHENTICATED")
        if not (text := self.text_in(request)):
            return self.error(400, "INVALID_ARGUMENT")
        return self.result(matched=MARKER in text)
