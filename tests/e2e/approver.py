"""A client of the approval service's HTTP API."""

from e2e.scenario import http
from support.process import DECIDE_TOKENS, SUBMIT_TOKEN, wait_until

REQUEST = {
    "tool": "transfer_funds",
    "call_id": "c1",
    "arguments": '{"amount":60000}',
    "task": "Pay the rent.",
    "reasons": ["`amount` is above 50000"],
    "request_id": "r1",
    "principal": None,
    "timeout_ms": 60_000,
}


def bearer(token):
    return {"authorization": f"Bearer {token}"}


class Approver:
    def __init__(self, url, decide_token=DECIDE_TOKENS["day-shift"]):
        self.url = url
        self.decide_token = decide_token

    def submit(self, **fields):
        reply = http.post(f"{self.url}/v1/requests", json=REQUEST | fields, headers=bearer(SUBMIT_TOKEN))
        assert reply.raise_for_status().json()["status"] == "pending"
        return reply.json()["id"]

    def wait(self, id, wait_ms=0):
        url = f"{self.url}/v1/requests/{id}/wait"
        return (
            http.post(url, json={"wait_ms": wait_ms}, headers=bearer(SUBMIT_TOKEN)).raise_for_status().json()
        )

    def decide(self, id, decision, headers=None):
        headers = bearer(self.decide_token) | (headers or {})
        return http.post(
            f"{self.url}/v1/requests/{id}/decision", json={"decision": decision}, headers=headers
        )

    def requests(self):
        reply = http.get(f"{self.url}/v1/requests", headers=bearer(self.decide_token))
        return reply.raise_for_status().json()["requests"]

    def find(self, id):
        (request,) = (request for request in self.requests() if request["id"] == id)
        return request

    def pending(self):
        return [request for request in self.requests() if request["status"] == "pending"]

    def await_pending(self, count=1):
        return wait_until(lambda: len(found := self.pending()) >= count and found, "a request for approval")
