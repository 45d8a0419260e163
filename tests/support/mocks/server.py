"""A scripted HTTP/1.1 server that records what it is sent."""

import json
import socket
import sys
import threading
from collections import deque
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG_UP = object()
"""A step of a reply: drop the connection, as a killed server would."""


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes
    client_port: int
    """Equal for requests that shared a connection."""
    abandoned: threading.Event = field(default_factory=threading.Event)
    """Set when the client went away before the reply's end."""

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    """A body, or the steps of a chunked one.

    A step is text or bytes to send, seconds to sleep, a `threading.Event` to wait for, or `HANG_UP`.
    `before` holds steps, other than data, that come before the status line.
    """

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    before: tuple = ()

    @classmethod
    def json(cls, value, status=200, headers=None, before=()):
        """`value` is serialised unless it is text or bytes already."""
        body = value if isinstance(value, str | bytes) else json.dumps(value, ensure_ascii=False)
        return cls(body, status, {"content-type": "application/json"} | (headers or {}), before)

    @classmethod
    def stream(cls, steps, delay=0, headers=None, before=()):
        """Server-sent events, with `delay` seconds after each step."""
        steps = [steps] if isinstance(steps, str | bytes) else steps
        paced = (paced for step in steps for paced in (step, delay)) if delay else steps
        return cls(paced, 200, {"content-type": "text/event-stream"} | (headers or {}), before)


class MockServer:
    """Answers with the scripted replies in order, and then with `default`.

    Each is a `Reply`, or a function from the `Request` to one.
    """

    def __init__(self, default=None, port=0):
        self.requests = []
        self.default = default
        self._script = deque()
        self._connections = set()
        self._listen(port)

    def _listen(self, port):
        self._closing = threading.Event()
        self._server = _Listener(("127.0.0.1", port), _Handler)
        self._server.mock = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        """Stops listening and drops every connection."""
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    @contextmanager
    def down(self):
        """Refuses connections for a while, then listens on the same port again."""
        self.close()
        try:
            yield
        finally:
            self._listen(self.port)

    def script(self, *replies):
        self._script.extend(replies)

    def reset(self):
        self._script.clear()
        self.requests.clear()

    def answer(self, request):
        try:
            reply = self._script.popleft()
        except IndexError:
            reply = self.default or self.unscripted
        return reply(request) if callable(reply) else reply

    def unscripted(self, request):
        return Reply.json({"error": {"message": f"no reply is scripted for {request.path}"}}, 404)


class _Listener(ThreadingHTTPServer):
    request_queue_size = 1024

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.mock._connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.mock._connections.discard(self.connection)

    def log_message(self, *_):
        pass

    def respond(self):
        request = Request(self.command, self.path, self.headers, self.read_body(), self.client_address[1])
        self.server.mock.requests.append(request)
        try:
            self.send_reply(self.server.mock.answer(request))
        except ConnectionError:
            request.abandoned.set()
            self.close_connection = True

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = respond

    def read_body(self):
        if self.headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        chunks = []
        while size := int(self.rfile.readline() or b"0", 16):
            chunks.append(self.rfile.read(size + 2)[:size])
        self.rfile.readline()
        return b"".join(chunks)

    def send_reply(self, reply):
        for step in reply.before:
            self.take(step)
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        if isinstance(reply.body, str | bytes):
            body = _as_bytes(reply.body)
            self.send_header("content-length", len(body))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)
            return
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for step in reply.body:
            self.take(step)
        self.wfile.write(b"0\r\n\r\n")

    def take(self, step):
        if step is HANG_UP:
            raise ConnectionAbortedError
        if isinstance(step, threading.Event):
            while not step.wait(0.1):
                self.check_connected()
        elif isinstance(step, int | float):
            self.server.mock._closing.wait(step)
        elif data := _as_bytes(step):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def check_connected(self):
        with suppress(BlockingIOError):
            if not self.connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT):
                raise ConnectionResetError


def _as_bytes(data):
    return data.encode() if isinstance(data, str) else data
