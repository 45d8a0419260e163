"""A named pipe whose reader can stop reading, as a stuck log shipper does."""

import fcntl
import os
from contextlib import suppress


class Pipe:
    def __init__(self, path):
        os.mkfifo(path)
        self.path = path
        self._reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        # The smallest size, so that a few lines fill it.
        fcntl.fcntl(self._reader, fcntl.F_SETPIPE_SZ, 4096)
        self._data = bytearray()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self._reader)

    def read(self):
        """Empties the pipe, and gives all the whole lines that it has ever had."""
        self.empty()
        return self._data.decode(errors="replace").split("\n")[:-1]

    def empty(self):
        with suppress(BlockingIOError):
            while data := os.read(self._reader, 1 << 16):
                self._data += data
