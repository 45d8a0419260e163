"""A stand-in for a model's API: it answers "Refund 40 on A-1001" with a call to `refund_order`."""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


def reply_to(prompt: str) -> dict[str, object]:
    asked = re.search(r"Refund (\d+) on (\S+)", prompt)
    if not asked:
        message = {"role": "assistant", "content": 'I only understand "Refund 40 on A-1001".'}
        return {"index": 0, "message": message, "finish_reason": "stop"}
    arguments = json.dumps({"amount": int(asked[1]), "order_id": asked[2]})
    call = {"id": "call_1", "type": "function", "function": {"name": "refund_order", "arguments": arguments}}
    return {"index": 0, "message": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"}


class Model(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.answer({"object": "list", "data": [{"id": "stand-in", "object": "model"}]})

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.answer({"object": "chat.completion", "choices": [reply_to(request["messages"][-1]["content"])]})

    def answer(self, value: object) -> None:
        body = json.dumps(value).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Model).serve_forever()
