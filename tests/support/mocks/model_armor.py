"""Google Model Armor. Requests are parsed, and replies built, with the official client's message types.

No client is constructed, so nothing looks for credentials or a metadata server.
"""

from google.cloud import modelarmor_v1 as armor

from support.mocks.server import MockServer, Reply

TEMPLATE = "/v1/projects/demo/locations/us-central1/templates/guard"
MARKER = "purple heron protocol"
"""Text that this mock matches and the embedded rails don't."""
OTHER_FILTERS = {
    "malicious_uri": ("malicious_uris", "malicious_uri_filter_result"),
    "sensitive_data": ("sdp", "sdp_filter_result"),
    "responsible_ai": ("rai", "rai_filter_result"),
    "csam": ("csam", "csam_filter_filter_result"),
    "virus": ("virus_scan", "virus_scan_filter_result"),
}
"""By the end of its rule's name, each filter's key in the results and its member of `FilterResult`."""


def marker_of(name):
    """Text that this mock's filter of that name matches."""
    return f"grey heron {name.replace('_', ' ')}"


def _outcome(matched, skipped):
    outcome = {"match_state": "MATCH_FOUND" if matched else "NO_MATCH_FOUND"}
    if skipped:
        why = {"message_type": "WARNING", "message": "The filter is unavailable."}
        return outcome | {"execution_state": "EXECUTION_SKIPPED", "message_items": [why]}
    return outcome | {"execution_state": "EXECUTION_SUCCESS"}


class ModelArmor(MockServer):
    """Matches any text that holds a marker. With `token` set, any other bearer token gets 401."""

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
    def parse(request):
        """Raises on a field that the API doesn't have."""
        return armor.SanitizeUserPromptRequest.from_json(request.body)

    @classmethod
    def text_in(cls, request):
        return cls.parse(request).user_prompt_data.text

    @staticmethod
    def result(matched=False, skipped=False, numbers=False, others=(), others_skipped=(), has_filter=True):
        """`matched`, `skipped` and `has_filter` are about the injection filter, and `others` match too.

        A skipped filter leaves the whole saying `NO_MATCH_FOUND`. Enums come as names or `numbers`.
        """
        results = {}
        if has_filter:
            results["pi_and_jailbreak"] = {"pi_and_jailbreak_filter_result": _outcome(matched, skipped)}
        for name, (key, member) in OTHER_FILTERS.items():
            outcome = _outcome(name in others, name in others_skipped)
            results[key] = {member: {"inspect_result": outcome} if key == "sdp" else outcome}
        result = armor.SanitizationResult(
            filter_match_state="MATCH_FOUND" if matched or others else "NO_MATCH_FOUND",
            invocation_result="PARTIAL" if others_skipped else "SUCCESS",
            filter_results={key: armor.FilterResult(each) for key, each in results.items()},
        )
        response = armor.SanitizeUserPromptResponse(sanitization_result=result)
        return Reply.json(type(response).to_json(response, use_integers_for_enums=numbers))

    @staticmethod
    def error(code, status, message=None):
        error = {"code": code, "message": message or status.lower(), "status": status}
        return Reply.json({"error": error}, code)

    def unscripted(self, request):
        if request.path != f"{TEMPLATE}:sanitizeUserPrompt":
            return self.error(404, "NOT_FOUND")
        if self.token and request.headers["authorization"] != f"Bearer {self.token}":
            return self.error(401, "UNAUTHENTICATED")
        if not (text := self.text_in(request)):
            return self.error(400, "INVALID_ARGUMENT")
        others = [name for name in OTHER_FILTERS if marker_of(name) in text]
        return self.result(matched=MARKER in text, others=others)
