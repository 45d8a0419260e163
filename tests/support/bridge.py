"""`bridge.py FROM=TO...` relays connections. An address is a loopback port, or a Unix socket's path.

Unix sockets cross network namespaces, so one bridge on each side joins two loopbacks.
"""

import asyncio
import sys
from contextlib import suppress
from functools import partial


async def copy(reader, writer):
    with suppress(OSError):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
    writer.close()


async def relay(target, reader, writer):
    try:
        if target.isdigit():
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", target)
        else:
            far_reader, far_writer = await asyncio.open_unix_connection(target)
    except OSError:
        return writer.close()
    await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))


async def main():
    servers = []
    for source, target in (pair.split("=") for pair in sys.argv[1:]):
        listen = partial(asyncio.start_server, host="127.0.0.1", port=source)
        listen = listen if source.isdigit() else partial(asyncio.start_unix_server, path=source)
        servers.append(await listen(partial(relay, target)))
    print("bridged", file=sys.stderr)
    await asyncio.gather(*(server.serve_forever() for server in servers))


if __name__ == "__main__":
    asyncio.run(main())
