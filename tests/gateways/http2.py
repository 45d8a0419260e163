"""A bare HTTP/2 client and server, since the usual ones neither send trailers nor choose their frames."""

import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection


@dataclass
class Message:
    headers: dict = field(default_factory=dict)
    frames: list = field(default_factory=list)
    trailers: dict = field(default_factory=dict)
    is_reset: bool = False

    @property
    def text(self):
        return b"".join(self.frames).decode()


class Peer:
    def __init__(self, connection, is_client):
        self.socket = connection
        self.h2 = H2Connection(H2Configuration(is_client, header_encoding="utf-8"))
        self.h2.initiate_connection()
        self.events = []

    def exchange_bytes(self):
        self.socket.sendall(self.h2.data_to_send())
        if not (data := self.socket.recv(1 << 16)):
            raise ConnectionResetError
        self.events += self.h2.receive_data(data)

    def send(self, stream, message):
        self.h2.send_headers(stream, message.headers.items())
        for number, frame in enumerate(message.frames, 1):
            while self.h2.local_flow_control_window(stream) < len(frame):
                self.exchange_bytes()
            self.h2.send_data(stream, frame, number == len(message.frames) and not message.trailers)
        if message.trailers:
            self.h2.send_headers(stream, message.trailers.items(), end_stream=True)
        self.socket.sendall(self.h2.data_to_send())

    def receive(self):
        """The next whole message, and its stream."""
        message = Message()
        while True:
            while not self.events:
                self.exchange_bytes()
            match event := self.events.pop(0):
                case events.RequestReceived() | events.ResponseReceived():
                    message.headers = dict(event.headers)
                case events.DataReceived():
                    message.frames.append(event.data)
                    self.h2.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
                case events.TrailersReceived():
                    message.trailers = dict(event.headers)
                case events.StreamEnded() | events.StreamReset():
                    message.is_reset = isinstance(event, events.StreamReset)
                    return event.stream_id, message


def frames(text, size):
    data = text.encode()
    return [data[start : start + size] for start in range(0, len(data), size)]


def post(url, body_frames, trailers=None):
    url = urlsplit(url)
    headers = {":method": "POST", ":scheme": "http", ":authority": url.netloc, ":path": url.path}
    with socket.create_connection((url.hostname, url.port), timeout=60) as connection:
        client = Peer(connection, is_client=True)
        client.send(1, Message(headers, body_frames, trailers or {}))
        return client.receive()[1]


class Server:
    """Answers each request with `reply`, and keeps the last as `request`."""

    def __init__(self):
        self.request = self.reply = None
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=self._listener.accept()[:1], daemon=True).start()

    def _serve(self, connection):
        with connection, suppress(OSError):
            peer = Peer(connection, is_client=False)
            while True:
                stream, message = peer.receive()
                if not message.is_reset:
                    self.request = message
                    peer.send(stream, self.reply)
