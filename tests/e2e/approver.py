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

    def post(self, path, body):
        """As a gateway."""
        return http.post(f"{self.url}/v1{path}", json=body, headers=bearer(SUBMIT_TOKEN))

    def attempt(self, key, lifetime_ms=60_000, **fields):
        """Submits a call that can be retried. Returns its `id` and this attempt's `ticket`."""
        retry = {"keys": [key], "lifetime_ms": lifetime_ms}
        reply = self.post("/requests", REQUEST | fields | {"retry": retry}).raise_for_status().json()
        return {"id": reply["id"], "ticket": reply["ticket"]}

    def poll(self, attempt, wait_ms=0):
        body = {"wait_ms": wait_ms, "ticket": attempt["ticket"]}
        return self.post(f"/requests/{attempt['id']}/wait", body).raise_for_status().json()["status"]

    def collect(self, *attempts):
        reply = self.post("/collect", {"requests": attempts}).raise_for_status()
        return [request["status"] for request in reply.json()["requests"]]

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
        reply = http.get(f"{self.url}/v1/requests/{id}", headers=bearer(self.decide_token))
        return reply.raise_for_status().json()

    def await_state(self, id, **state):
        wait_until(lambda: self.find(id).items() >= state.items(), f"a request with {state}")

    def clear(self):
        """Leaves nothing that a later call could join."""
        left = [each for each in self.requests() if each["status"] in ("pending", "approved", "denied")]
        for request in left:
            if request["status"] != "denied":
                self.decide(request["id"], "deny")
        self.collect(*({"id": request["id"], "ticket": "0-nobody"} for request in left))

    def pending(self):
        return [request for request in self.requests() if request["status"] == "pending"]

    def await_pending(self, count=1):
        return wait_until(lambda: len(found := self.pending()) >= count and found, "a request for approval")
